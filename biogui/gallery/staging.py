"""Temporary directories in which files are built before an atomic rename, and the removal of abandoned ones."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlcipher3

from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.errors import GalleryError
from biogui.messages import _
from biogui.paths import get_default_gallery_path

_PREFIX = ".biogui-"
_LOCK_NAME = ".lock"


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield a private directory in `parent`. It is locked while in use, which marks it as not abandoned."""
    with suppress(OSError):  # Another user's directory in a shared `parent`.
        remove_abandoned_directories(parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name:
        try:
            lock = _acquire_lock(Path(name), timeout=5)
        except sqlcipher3.Error as error:
            raise OSError(0, str(error)) from error
        with closing(lock):
            yield Path(name)


def remove_abandoned_directories(parent: Path) -> None:
    """Delete the staging directories in `parent` whose process has ended, since they may hold copies of a gallery."""
    for directory in parent.glob(_PREFIX + "?" * 8):
        if directory.is_symlink() or not any(entry.name != _LOCK_NAME for entry in directory.glob("*")):
            continue  # An empty directory holds no data, and its owner may not have taken the lock yet.
        try:
            _acquire_lock(directory, timeout=0).close()
        except sqlcipher3.OperationalError:
            continue
        with suppress(FileNotFoundError):
            shutil.rmtree(directory)


@contextmanager
def create_database_file(path: Path, passphrase: str) -> Iterator[FileDatabase]:
    """Yield an empty database, then move it to `path` atomically, with mode 0600. An existing `path` is an error."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_absent(path)
        with create_staging_directory(path.parent) as directory:
            staged_path = directory / "staged"
            staged_path.touch(mode=0o600)
            try:
                with closing(FileDatabase(staged_path, passphrase)) as database:
                    yield database
            except GalleryError as error:
                raise type(error)(str(error).replace(str(staged_path), str(path))) from error
            _require_absent(path)
            staged_path.rename(path)
        sync_directory(path.parent)
    except OSError as error:
        raise GalleryError(_("Cannot create {path}: {cause}.").format(path=path, cause=error.strerror)) from error


@contextmanager
def create_temporary_database(passphrase: str) -> Iterator[FileDatabase]:
    """Yield an empty, encrypted database in the user's data directory, and delete it afterwards."""
    parent = get_default_gallery_path().parent
    try:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with create_staging_directory(parent) as directory:
            (staged_path := directory / "staged").touch(mode=0o600)
            with closing(FileDatabase(staged_path, passphrase)) as database:
                yield database
    except OSError as error:
        raise GalleryError(_("Cannot write to {path}: {cause}.").format(path=parent, cause=error.strerror)) from error


def sync_directory(directory: Path) -> None:
    """Flush `directory`, without which a rename or deletion in it may not survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _acquire_lock(directory: Path, timeout: float) -> sqlcipher3.Connection:
    """Return a connection that holds the lock of `directory`. SQLite's lock is portable, and ends with its process."""
    connection = sqlcipher3.connect(directory / _LOCK_NAME, timeout=timeout, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except BaseException:
        connection.close()
        raise
    return connection


def _require_absent(path: Path) -> None:
    if path.exists(follow_symlinks=False):
        raise GalleryError(_("{path} already exists, and is never overwritten. Choose another name.").format(path=path))
