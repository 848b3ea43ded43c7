"""The owner's PIN."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from biogui.backoff import RetryBackoff
from biogui.errors import BioguiError
from biogui.kiosk import private_files
from biogui.messages import _
from biogui.paths import is_absent

MIN_PIN_LENGTH, MAX_PIN_LENGTH = 6, 12
_RETRY_DELAYS = 5.0, 900.0
"""The initial and the maximum delay, in seconds."""


class PinStore:
    """The PIN's hash and retry state. The file is read at each use, so a new PIN applies to a running kiosk."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._path, self._clock = path, clock

    @classmethod
    def for_current_user(cls) -> PinStore:
        return cls(private_files.get_directory() / "pin.json")

    @property
    def is_set(self) -> bool:
        return not is_absent(self._path)

    def set_pin(self, pin: str) -> None:
        if not re.fullmatch(f"[0-9]{{{MIN_PIN_LENGTH},{MAX_PIN_LENGTH}}}", pin):
            raise BioguiError(
                _("A PIN is {min_pin_length} to {max_pin_length} digits.").format(
                    min_pin_length=MIN_PIN_LENGTH, max_pin_length=MAX_PIN_LENGTH
                )
            )
        salt = secrets.token_bytes(16)
        self._save_record(salt, _hash_pin(pin, salt), RetryBackoff(*_RETRY_DELAYS))

    def get_retry_delay(self) -> float:
        """Return the seconds until the next attempt is accepted."""
        salt, digest, retries = self._load_record()
        last_failure_time, seconds = retries.last_failure_time, retries.get_remaining_delay(self._clock())
        if retries.last_failure_time != last_failure_time:
            self._save_record(salt, digest, retries)
        return seconds

    def verify_pin(self, pin: str) -> bool:
        """Return True if `pin` is correct. Slow. The failure is saved first, so a power cut cannot avoid the delay."""
        if not self.is_set or self.get_retry_delay():
            return False
        salt, digest, retries = self._load_record()
        retries.record_failure(self._clock())
        self._save_record(salt, digest, retries)
        if is_correct := hmac.compare_digest(_hash_pin(pin, salt), digest):
            self._save_record(salt, digest, RetryBackoff(*_RETRY_DELAYS))
        return is_correct

    def _load_record(self) -> tuple[bytes, bytes, RetryBackoff]:
        record = private_files.read_json(self._path)
        try:
            retries = RetryBackoff(*_RETRY_DELAYS, int(record["failures"]), float(record["last"]))
            return bytes.fromhex(record["salt"]), bytes.fromhex(record["scrypt"]), retries
        except KeyError, TypeError, ValueError:
            raise BioguiError(_("{path} is damaged. Run: biogui kiosk --set-pin").format(path=self._path)) from None

    def _save_record(self, salt: bytes, digest: bytes, retries: RetryBackoff) -> None:
        retry_fields = {"failures": retries.failure_count, "last": retries.last_failure_time}
        private_files.write_json(self._path, {"salt": salt.hex(), "scrypt": digest.hex(), **retry_fields})


def _hash_pin(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**16, r=8, p=1, maxmem=2**27, dklen=32)
