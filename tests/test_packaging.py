"""The frozen build's handling of shared libraries."""

import runpy
from importlib import metadata
from pathlib import Path

import pytest

BINARIES = runpy.run_path(str(Path(__file__).parents[1] / "packaging/binaries.py"))


def list_libraries(distribution):
    return [str(file.locate()) for file in metadata.files(distribution) if {".so", ".dll", ".dylib"} & {*file.suffixes}]


def test_the_heif_decoder_is_accepted_and_the_encoder_is_rejected():
    assert any("de265" in path for path in list_libraries("pi-heif"))
    BINARIES["reject_gpl_encoders"](list_libraries("pi-heif"))
    with pytest.raises(SystemExit, match="libx265"):
        BINARIES["reject_gpl_encoders"](list_libraries("pillow-heif"))


def test_the_interpreters_library_replaces_the_systems(tmp_path):
    (tmp_path / "libssl.so.3").touch()
    assert BINARIES["resolve_library"]("libssl.so.3", "/lib/libssl.so.3", tmp_path) == str(tmp_path / "libssl.so.3")
    assert BINARIES["resolve_library"]("libz.so.1", "/lib/libz.so.1", tmp_path) == "/lib/libz.so.1"
