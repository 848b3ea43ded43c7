"""The value types of the gallery's interface."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from biogui.errors import BioguiError
from biogui.fusion.verdict import DEFAULT_TARGET_FPIR
from biogui.gallery import clock
from biogui.messages import _

MAX_NAME_LENGTH = 200
_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
DAY_SECONDS = 86_400
_MAX_RETENTION_DAYS = 36_500


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    reference: str
    """An optional external identifier, such as an employee number."""
    enrolled_at: datetime
    samples: Mapping[str, int]
    """The sample count by trait."""


@dataclass(frozen=True)
class Consent:
    text: str
    """The text that the person agreed to."""
    traits: tuple[str, ...]
    given_at: datetime = field(default_factory=clock.get_current_time)
    retention_seconds: float | None = None
    """The retention period that the person agreed to. The gallery's period at saving applies if it is shorter."""
    language: str | None = None
    """The ISO 639-1 code of the language in which `text` was shown, or None if that was not recorded."""

    @classmethod
    def on_file(cls, traits: Iterable[str]) -> Consent:
        """Return the operator's statement that consent for `traits` is recorded elsewhere."""
        return cls("The operator states that this person's consent is on file.", tuple(dict.fromkeys(traits)))

    @property
    def version(self) -> str:
        """A hash of `text`, so that any edit gives a new version."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]

    @property
    def stored_version(self) -> str:
        """The value of the column `consents.version`: `version`, then a space and `language` if there is one."""
        return f"{self.version} {self.language}" if self.language else self.version


class Action(StrEnum):
    ENROLLED = "enrolled"
    CHANGED = "changed"
    IDENTIFIED = "identified"
    NOT_IDENTIFIED = "not identified"
    """Written by release 0.1.0, for both of the next two."""
    NOT_ENROLLED = "not enrolled"
    UNDECIDED = "undecided"
    VERIFIED = "verified"
    NOT_VERIFIED = "not verified"
    OVERRIDDEN = "overridden"
    EXPORTED = "exported"
    ERASED = "erased"
    BACKED_UP = "backed up"
    RESTORED = "restored"
    LOST = "removed by a restore"
    PASSPHRASE_CHANGED = "passphrase changed"
    SETTINGS_CHANGED = "settings changed"
    CLOCK_CONFIRMED = "clock confirmed"
    PRESENCE_CONFIRMED = "presence confirmed"
    CHECKED_IN = "checked in"
    CHECK_IN_REMOVED = "check-in removed"
    CONFIRMED_BY_ID = "confirmed by ID"
    MERGED = "merged"
    CONSENT_RENEWED = "consent renewed"
    COPIED = "copied"
    SIGNED_IN = "signed in"
    SIGNED_OUT = "signed out"
    SIGN_IN_FAILED = "sign-in failed"
    UNLOCK_FAILED = "unlock failed"
    OPERATOR_CHANGED = "operator changed"


@dataclass(frozen=True)
class AuditEvent:
    at: datetime
    action: Action
    person: str | None
    name: str | None
    """Joined when the log is read, so it is None once the person is erased, or removed by a restore."""
    detail: str
    is_erased: bool = False
    """Whether `name` is None because of an erasure."""
    reference: str = ""
    operator: str | None = None
    """None for an event from format 1, or one that occurred while nobody was signed in."""
    station: str | None = None


@dataclass(frozen=True)
class GallerySettings:
    """Settings that are stored in the gallery, and so apply to every program that opens it."""

    target_fpir: float = DEFAULT_TARGET_FPIR
    """The target false positive identification rate, which is also the target false match rate of verification."""
    retention_seconds: float | None = None
    """The time from enrollment to erasure, or None for no limit."""
    consent_text: str | None = None
    """None selects the default text."""
    checks_liveness: bool = True
    """Whether a face from a camera needs a passed head turn, or an operator's confirmation."""
    consent_translations: dict[str, str] = field(default_factory=dict, hash=False)
    """The gallery's own translations of `consent_text`, by ISO 639-1 code."""
    is_on_server: bool = field(default=False, compare=False)
    """Derived, and not stored. It selects the default consent text, which says where the data is kept."""

    def __post_init__(self) -> None:
        if not 1e-7 <= self.target_fpir <= 0.1:
            raise BioguiError(_("The false-accept target must lie between 0.00001% and 10%."))
        if self.retention_seconds is not None and not 0 < self.retention_seconds <= _MAX_RETENTION_DAYS * DAY_SECONDS:
            raise BioguiError(
                _("The retention period must be longer than zero, and at most {limit:,} days.").format(
                    limit=_MAX_RETENTION_DAYS
                )
            )


def describe_reference_conflict(holder: Person) -> str:
    message = _("The reference {reference} is already that of “{name}” ({id}).")
    return message.format(reference=holder.reference, name=holder.name, id=holder.id)


def normalize_text(text: str, field_name: str = "name") -> str:
    """Return `text` in NFC with collapsed whitespace. Errors name `field_name`."""
    normalized = unicodedata.normalize("NFC", " ".join(text.split()))
    if len(normalized) > MAX_NAME_LENGTH:
        raise BioguiError(
            _("A {field_name} can have at most {limit} characters.").format(
                field_name=field_name, limit=MAX_NAME_LENGTH
            )
        )
    if _CONTROL_OR_SURROGATE.search(normalized):
        raise BioguiError(
            _("The {field_name} {normalized!a} holds a character that is not text.").format(
                field_name=field_name, normalized=normalized
            )
        )
    return normalized


def normalize_name(name: str) -> str:
    if normalized := normalize_text(name):
        return normalized
    raise BioguiError(_("A person needs a name."))
