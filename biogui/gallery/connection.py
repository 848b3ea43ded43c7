"""Opening and keying of SQLCipher connections."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import sqlcipher3

from biogui.gallery.encryption import validate_passphrase
from biogui.gallery.errors import WrongPassphraseError
from biogui.messages import _

PAGE_BYTES = 16384
BUSY_TIMEOUT_SECONDS = 30
_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",  # Deleted content is overwritten with zeros.
    "temp_store = MEMORY",  # Temporary files would not be encrypted.
    "synchronous = EXTRA",  # A commit survives a power cut.
    "fullfsync = ON",  # On macOS, fsync alone leaves the data in the drive's cache.
    "cache_size = -32768",
)
_RAW_KEY = re.compile(r"x'[0-9a-f]+'", re.IGNORECASE)
"""SQLCipher uses a key of this form directly, without PBKDF2, if its length is that of a key."""
_RAW_KEY_ESCAPE = "passphrase:"


def open_connection(path: Path | None, passphrase: str, read_only: bool) -> Any:
    """Return a connection to the existing file `path`, or to a new in-memory database if `path` is None."""
    if path is None:
        return _connect_with_pragmas(":memory:", _PRAGMAS)
    uri = f"{make_file_uri(path.absolute().as_uri())}?mode={'ro' if read_only else 'rw'}"
    # Release 0.1.0 did not escape a raw key, so its files need the second form.
    for key in dict.fromkeys([quote_passphrase(passphrase), _quote_text(passphrase)]):
        key_pragmas = ("cipher_log_level = NONE", f"key = {key}", f"cipher_page_size = {PAGE_BYTES}")
        try:
            return _connect_with_pragmas(uri, (*key_pragmas, *_PRAGMAS, "user_version"))
        except sqlcipher3.DatabaseError as error:
            if "not a database" not in str(error):
                raise
    raise WrongPassphraseError(_("The passphrase is wrong, or {path} is damaged or no gallery.").format(path=path))


def make_file_uri(uri: str) -> str:
    """Return `uri` with the host of a UNC path moved into the path, since SQLite accepts no authority."""
    return uri if uri.startswith("file:///") else "file:////" + uri.removeprefix("file://")


def quote_passphrase(passphrase: str) -> str:
    """Return `passphrase` as an SQL literal from which SQLCipher derives a key. PRAGMA takes no parameters."""
    validate_passphrase(passphrase)
    return _quote_text(_RAW_KEY_ESCAPE + passphrase if _RAW_KEY.fullmatch(passphrase) else passphrase)


def _quote_text(text: str) -> str:
    """Quote `text` in NFC, since keyboards differ in how they encode accents."""
    return "'" + unicodedata.normalize("NFC", text).replace("'", "''") + "'"


def _connect_with_pragmas(uri: str, pragmas: tuple[str, ...]) -> Any:
    connection = sqlcipher3.connect(
        uri, uri=True, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}").fetchall()
    except BaseException:
        connection.close()
        raise
    return connection
