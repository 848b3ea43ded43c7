"""The gallery's errors, and their translation from those of SQLCipher."""

from pathlib import Path

from biogui.errors import BioguiError
from biogui.messages import N_, _


class GalleryError(BioguiError):
    """The gallery cannot be used."""


class DamagedGalleryError(GalleryError):
    pass


class WrongPassphraseError(GalleryError):
    """The first page cannot be decrypted. SQLCipher cannot tell a wrong passphrase from damage to that page."""


class PassphraseChangedError(DamagedGalleryError):
    """An open gallery can no longer be decrypted. `matches_passphrase` with the new passphrase reconnects it."""


class ConnectionLostError(GalleryError):
    """The gallery's server cannot be reached. The next call reconnects."""


class UnknownOutcomeError(ConnectionLostError):
    """The connection was lost during a commit. `Database.is_committed(token)` tells later whether that succeeded."""

    def __init__(self, message: str, token: str) -> None:
        super().__init__(message)
        self.token = token


_ERRORS = {
    "is full": (
        GalleryError,
        N_("The gallery {path} cannot grow, because the disk is full. Free some space; all saved data is safe."),
    ),
    "readonly": (GalleryError, N_("The gallery {path} cannot be changed, because it or its directory is read-only.")),
    "unable to open": (
        GalleryError,
        N_("The gallery {path} cannot be opened. Check the permissions of the file and its directory."),
    ),
    "is locked": (
        GalleryError,
        N_("The gallery {path} is being changed by another program. Try again when that has finished."),
    ),
    "malformed": (DamagedGalleryError, N_("The gallery {path} is damaged. Restore it from a backup.")),
    "not a database": (
        PassphraseChangedError,
        N_("The gallery {path} can no longer be read. Its passphrase was changed elsewhere, or it is damaged."),
    ),
    "disk I/O": (GalleryError, N_("The gallery {path} could not be read or written. Check the disk's free space.")),
}
"""By a fragment of SQLite's message."""


def translate_error(error: BaseException, path: Path | None) -> GalleryError:
    """Return the error to show for SQLCipher's `error` on the gallery at `path`, which is None for one in memory."""
    error_class, template = next(
        (entry for fragment, entry in _ERRORS.items() if fragment in str(error)),
        (GalleryError, N_("The gallery {path} cannot be used ({cause}).")),
    )
    return error_class(_(template).format(path=path or _("in memory"), cause=error))
