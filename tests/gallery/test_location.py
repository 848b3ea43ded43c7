import errno
import os
from pathlib import Path

import pytest

from biogui.engine import BioguiError, Engine


@pytest.mark.parametrize("create", [False, True])
def test_an_inaccessible_gallery_is_not_taken_for_an_absent_one(tmp_path, monkeypatch, create):
    path, original_stat = tmp_path / "gallery.db", os.stat

    def deny_stat(target, **options):
        if Path(target) == path:
            raise PermissionError(errno.EACCES, "Permission denied")
        return original_stat(target, **options)

    monkeypatch.setattr(os, "stat", deny_stat)  # File modes do not stop root.
    with pytest.raises(BioguiError, match=r"Cannot open the gallery .*Permission denied"):
        Engine.open(path, "secret", create=create)
    assert not list(tmp_path.iterdir())
