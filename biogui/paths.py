"""The platform's standard locations for the user's files, and checks on paths."""

import os
from pathlib import Path

from platformdirs import PlatformDirs

_DIRECTORIES = PlatformDirs("biogui", appauthor=False)


def is_absent(path: Path) -> bool:
    """Return whether `path` is known not to exist.

    `not path.exists()` is also true for a path that cannot be examined, such as one in a directory without search
    permission. Such a path counts as present here, so that opening it reports the cause.
    """
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_writable(path: Path) -> bool:
    """Return whether the file `path` can be written, and a journal be created beside it."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def get_default_gallery_path() -> Path:
    return _DIRECTORIES.user_data_path / "gallery.db"


def get_config_directory() -> Path:
    return _DIRECTORIES.user_config_path


def get_model_directory() -> Path:
    return _DIRECTORIES.user_cache_path / "models"


def get_log_path() -> Path:
    return _DIRECTORIES.user_log_path / "biogui.log"
