"""Encryption of column values on the station, so that a server stores only ciphertext."""

import os
import unicodedata
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, AESSIV
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from sqlalchemy import Dialect, LargeBinary, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

from biogui.gallery.errors import GalleryError
from biogui.messages import _

_NONCE_BYTES = 12
_SALT_BYTES = 16
_GCM_KEY_BYTES, _SIV_KEY_BYTES = 32, 64
_KEY_LABEL = "data key"


class Argon2Cost(NamedTuple):
    iterations: int
    lanes: int
    memory_cost: int
    """In KiB."""


ARGON2_COST = Argon2Cost(iterations=3, lanes=4, memory_cost=64 * 1024)
"""For new keys and password hashes. Each stores its own cost, so this can be raised."""


class WrappedKey(NamedTuple):
    """A data key, encrypted with a key that Argon2id derives from the gallery's passphrase."""

    salt: bytes
    cost: Argon2Cost
    ciphertext: bytes


class Cipher:
    """AES-256-GCM with a random nonce, or the deterministic AES-256-SIV for a value that queries compare."""

    def __init__(self, key: bytes) -> None:
        self._randomized, self._deterministic = AESGCM(key[:_GCM_KEY_BYTES]), AESSIV(key[_GCM_KEY_BYTES:])

    def encrypt_value(self, value: bytes, label: str, searchable: bool = False) -> bytes:
        """Encrypt `value`. `label` is authenticated, so the result does not decrypt as another kind of value."""
        if searchable:
            return self._deterministic.encrypt(b"\0" + value, [label.encode()])  # Some OpenSSL versions refuse b"".
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._randomized.encrypt(nonce, value, label.encode())

    def decrypt_value(self, ciphertext: bytes, label: str, searchable: bool = False) -> bytes:
        """Raise `InvalidTag` if `ciphertext` was modified, or was encrypted with another key or `label`."""
        if len(ciphertext) <= _NONCE_BYTES:
            raise InvalidTag
        if searchable:
            return self._deterministic.decrypt(ciphertext, [label.encode()])[1:]
        return self._randomized.decrypt(ciphertext[:_NONCE_BYTES], ciphertext[_NONCE_BYTES:], label.encode())


def generate_key(passphrase: str) -> tuple[Cipher, WrappedKey]:
    """Return the cipher of a new random data key, and that key wrapped with `passphrase`."""
    key, salt = os.urandom(_GCM_KEY_BYTES + _SIV_KEY_BYTES), os.urandom(_SALT_BYTES)
    ciphertext = _derive_cipher(passphrase, salt, ARGON2_COST).encrypt_value(key, _KEY_LABEL)
    return Cipher(key), WrappedKey(salt, ARGON2_COST, ciphertext)


def unwrap_key(wrapped: WrappedKey, passphrase: str) -> Cipher | None:
    """Return the cipher of `wrapped`, or None if `passphrase` is wrong."""
    wrapping_cipher = _derive_cipher(passphrase, wrapped.salt, wrapped.cost)
    try:
        return Cipher(wrapping_cipher.decrypt_value(wrapped.ciphertext, _KEY_LABEL))
    except InvalidTag:
        return None


def create_key_derivation(salt: bytes, length: int, cost: Argon2Cost) -> Argon2id:
    return Argon2id(salt=salt, length=length, **cost._asdict())


def validate_passphrase(passphrase: str) -> None:
    if not passphrase:  # SQLCipher would write plain text.
        raise GalleryError(_("A gallery needs a passphrase that is not empty."))
    if any(unicodedata.category(character) == "Cs" or character == "\0" for character in passphrase):
        raise GalleryError(_("The passphrase holds a character that is not text."))


def encode_secret(secret: str) -> bytes:
    """Encode `secret` in NFC, since keyboards differ in how they encode accents."""
    return unicodedata.normalize("NFC", secret).encode(errors="surrogatepass")


def _derive_cipher(passphrase: str, salt: bytes, cost: Argon2Cost) -> Cipher:
    validate_passphrase(passphrase)
    return Cipher(create_key_derivation(salt, _GCM_KEY_BYTES + _SIV_KEY_BYTES, cost).derive(encode_secret(passphrase)))


class Encrypted(TypeDecorator[Any]):
    """A text or `binary` column that is ciphertext on a server, and plain inside an SQLCipher file.

    SQL can test it for equality if it is `searchable`, and can do nothing else with it. Columns between which SQL
    compares or copies values need the same `label`.
    """

    impl = Text
    cache_ok = True

    def __init__(self, label: str, binary: bool = False, searchable: bool = False) -> None:
        super().__init__()
        self.label, self.binary, self.searchable = label, binary, searchable

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return dialect.type_descriptor(Text() if dialect.name == "sqlite" and not self.binary else LargeBinary())

    def process_bind_param(self, value: Any, dialect: Any) -> Any:
        if value is None or dialect.name == "sqlite":
            return value
        return dialect.cipher.encrypt_value(value if self.binary else value.encode(), self.label, self.searchable)

    def process_result_value(self, value: Any, dialect: Any) -> Any:
        if value is None or dialect.name == "sqlite":
            return value
        plaintext = dialect.cipher.decrypt_value(value, self.label, self.searchable)
        return plaintext if self.binary else plaintext.decode()
