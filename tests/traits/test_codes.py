import pytest

from biogui.traits import Hint, decode_geometry, encode_geometry
from biogui.traits.codes import parse_hint


@pytest.mark.parametrize("stored", ["clean_scanner", "wipe the finger and the glass, and press evenly"])
def test_hint_is_parsed_from_code_or_format_1_text(stored):
    assert parse_hint(stored) is Hint.CLEAN_SCANNER


def test_empty_hint_is_parsed_as_none():
    assert parse_hint("") is None


@pytest.mark.parametrize("trait", ["face", "iris", "finger"])
def test_geometry_round_trip(synthetic_subjects, trait):
    sample = synthetic_subjects.get_sample(0, trait)
    decoded = decode_geometry(trait, encode_geometry(sample))
    assert type(decoded) is type(sample.geometry)
    assert (decoded.to_bytes() if decoded else b"") == encode_geometry(sample)
