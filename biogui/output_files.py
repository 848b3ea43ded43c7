"""Validation and writing of exported files, with errors that name the path."""

from collections.abc import Collection
from pathlib import Path

from biogui.errors import BioguiError
from biogui.messages import _

FIGURE_SUFFIXES = (".svg", ".pdf")


def validate_output_path(path: Path, suffixes: Collection[str]) -> None:
    """Raise unless `path` has one of `suffixes` and its directory exists. Call this before a long computation."""
    if path.suffix.lower() not in suffixes:
        message = _("Cannot tell the format of {name}. End its name with {suffixes}.")
        raise BioguiError(message.format(name=path.name, suffixes=", ".join(suffixes)))
    if not path.parent.is_dir():
        raise BioguiError(_("Cannot write {path}: there is no folder {parent}.").format(path=path, parent=path.parent))


def create_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _make_write_error(path, error) from error


def write_file(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise _make_write_error(path, error) from error


def _make_write_error(path: Path, error: OSError) -> BioguiError:
    return BioguiError(_("Cannot write {path}: {cause}.").format(path=path, cause=error.strerror))
