import sys

import numpy as np
import pytest
import wsq  # noqa: F401  Registers the format with Pillow.

from biogui.formats.images import UnreadableImageError, read_image, to_gray


@pytest.fixture
def wsq_path(synthetic_subjects, tmp_path):
    """A WSQ file from the codec itself, since the package's writer does not work with current Pillow."""
    from wsq.WsqImagePlugin import _wsq

    pixels = to_gray(synthetic_subjects.get_image(0, "finger"))
    (tmp_path / "print.WSQ").write_bytes(_wsq.compress(pixels.tobytes(), *pixels.shape, 12))
    return tmp_path / "print.WSQ"


def test_wsq_round_trip_preserves_pixels(wsq_path, synthetic_subjects):
    assert (
        np.corrcoef(read_image(wsq_path).ravel(), to_gray(synthetic_subjects.get_image(0, "finger")).ravel())[0, 1]
        > 0.95
    )


@pytest.mark.parametrize("length", [2, 40, 3000])
def test_truncated_file_is_refused(wsq_path, length):
    wsq_path.write_bytes(wsq_path.read_bytes()[:length])
    with pytest.raises(UnreadableImageError, match="cut short"):
        read_image(wsq_path)


def test_missing_extra_is_named_in_error(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wsq", None)
    (tmp_path / "print.wsq").write_bytes(b"\xff\xa0")
    with pytest.raises(UnreadableImageError, match=r"\[wsq\]"):
        read_image(tmp_path / "print.wsq")
