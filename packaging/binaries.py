"""Corrections and checks of the shared libraries that PyInstaller collects."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

_GPL_ENCODER_SYMBOL = re.compile(rb"x26[45]_(?:encoder_open|api_get)")
"""Present in x264 and x265, and in a library that links either statically or dynamically."""


def resolve_library(destination: str, source: str, library_directory: Path = Path(sys.base_prefix, "lib")) -> str:
    """Return the interpreter's own copy of the library `destination` if it has one, and otherwise `source`.

    Qt's plugins link the system's OpenSSL, which PyInstaller may collect instead of the newer one that `ssl` needs.
    """
    interpreter_copy = library_directory / destination
    return str(interpreter_copy) if destination == interpreter_copy.name and interpreter_copy.is_file() else source


def reject_gpl_encoders(sources: Iterable[str]) -> None:
    """Exit if one of the files `sources` contains or links x264 or x265, whose GPL would cover the whole build."""
    if encoders := sorted(source for source in sources if _GPL_ENCODER_SYMBOL.search(Path(source).read_bytes())):
        sys.exit(f"The build would bundle a GPL video encoder, in: {', '.join(encoders)}. Exclude its package.")
