"""Finding, opening and creating the database at a gallery's address. psycopg is imported only for a URL."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from biogui.addresses import GalleryAddress
from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.database import Database
from biogui.gallery.errors import GalleryError
from biogui.gallery.staging import create_database_file
from biogui.messages import _
from biogui.paths import is_absent

if TYPE_CHECKING:
    from biogui.gallery.backends.postgresql import ServerDatabase


def is_gallery_absent(address: GalleryAddress) -> bool:
    """Return whether a gallery could be created at `address`. For a URL, this connects to the server."""
    if isinstance(address, Path):
        return is_absent(address) and not address.is_symlink()
    return not _import_server_backend().holds_gallery(address)


def require_gallery(address: GalleryAddress) -> None:
    """Raise `GalleryError` unless `address` is a non-empty file, or holds a gallery. This needs no passphrase."""
    if isinstance(address, Path):
        _require_file(address)
    elif is_gallery_absent(address):
        raise GalleryError(_("There is no gallery at {path}. Enrolling someone creates one.").format(path=address))


def open_database(address: GalleryAddress, passphrase: str, *, read_only: bool = False) -> Database:
    require_gallery(address)
    if isinstance(address, Path):
        return FileDatabase(address, passphrase, read_only=read_only)
    return _import_server_backend().open_gallery(address, passphrase, read_only=read_only)


def create_database(address: GalleryAddress, passphrase: str) -> AbstractContextManager[Database]:
    """Yield an empty database, which appears at `address` when the block ends. An existing gallery is an error."""
    if not isinstance(address, Path):
        return _import_server_backend().create_gallery(address, passphrase)
    if address.is_symlink():
        _require_file(address)  # A dangling link may point to a disk that is not mounted.
    return create_database_file(address, passphrase)


def _import_server_backend() -> type[ServerDatabase]:
    from biogui.gallery.backends.postgresql import ServerDatabase

    return ServerDatabase


def _require_file(path: Path) -> None:
    try:
        if path.is_dir():
            raise GalleryError(_("{path} is a directory, but a gallery is a file.").format(path=path))
        if is_absent(path) and path.is_symlink():
            raise GalleryError(
                _("{path} is a link to {target}, which does not exist. Connect that disk, or remove the link.").format(
                    path=path, target=path.readlink()
                )
            )
        if is_absent(path):
            raise GalleryError(_("There is no gallery at {path}. Enrolling someone creates one.").format(path=path))
        if path.stat().st_size == 0:  # Any passphrase would open it, and write to it.
            raise GalleryError(
                _("{path} is empty, so it is not a gallery. Remove it or choose another file.").format(path=path)
            )
    except OSError as error:
        raise GalleryError(
            _("Cannot open the gallery {path}: {cause}.").format(path=path, cause=error.strerror)
        ) from error
