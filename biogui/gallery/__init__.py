"""The encrypted store of people, consents, samples and templates. All SQL is in this package."""

from biogui.gallery.errors import (
    ConnectionLostError,
    GalleryError,
    PassphraseChangedError,
    UnknownOutcomeError,
    WrongPassphraseError,
)
from biogui.gallery.location import is_gallery_absent, require_gallery
from biogui.gallery.operators import Operator, Role
from biogui.gallery.records import Action, AuditEvent, Consent, GallerySettings, Person
from biogui.gallery.restore import RestoreResult, restore_damaged_gallery
from biogui.gallery.retention import RetentionStatus
from biogui.gallery.store import Gallery

__all__ = [
    "Action",
    "AuditEvent",
    "ConnectionLostError",
    "Consent",
    "Gallery",
    "GalleryError",
    "GallerySettings",
    "Operator",
    "PassphraseChangedError",
    "Person",
    "RestoreResult",
    "RetentionStatus",
    "Role",
    "UnknownOutcomeError",
    "WrongPassphraseError",
    "is_gallery_absent",
    "require_gallery",
    "restore_damaged_gallery",
]
