"""Enrollment, identification and verification: the Python API, which `docs/python.md` describes."""

from biogui.engine.access import PermissionDeniedError
from biogui.engine.attendance import Attendance, CheckInResult
from biogui.engine.core import Engine
from biogui.engine.enrollment import EnrollmentError
from biogui.engine.identification import Identification, Refused, TraitResult
from biogui.engine.inputs import Attempt
from biogui.engine.review import Review
from biogui.errors import BioguiError
from biogui.fusion.reasons import ReasonCode
from biogui.fusion.verdict import Outcome, Verdict
from biogui.gallery import (
    Action,
    AuditEvent,
    ConnectionLostError,
    Consent,
    GalleryError,
    GallerySettings,
    Operator,
    PassphraseChangedError,
    Person,
    RestoreResult,
    RetentionStatus,
    Role,
    WrongPassphraseError,
    is_gallery_absent,
    require_gallery,
    restore_damaged_gallery,
)
from biogui.gallery.attendance import CheckInMethod
from biogui.gallery.operators import OPERATOR_ROLES, parse_role
from biogui.gallery.records import (
    DAY_SECONDS,
    MAX_NAME_LENGTH,
    describe_reference_conflict,
    normalize_name,
    normalize_text,
)
from biogui.gallery.samples import Revision

__all__ = [
    "DAY_SECONDS",
    "MAX_NAME_LENGTH",
    "OPERATOR_ROLES",
    "Action",
    "Attempt",
    "Attendance",
    "AuditEvent",
    "BioguiError",
    "CheckInMethod",
    "CheckInResult",
    "ConnectionLostError",
    "Consent",
    "Engine",
    "EnrollmentError",
    "GalleryError",
    "GallerySettings",
    "Identification",
    "Operator",
    "Outcome",
    "PassphraseChangedError",
    "PermissionDeniedError",
    "Person",
    "ReasonCode",
    "Refused",
    "RestoreResult",
    "RetentionStatus",
    "Review",
    "Revision",
    "Role",
    "TraitResult",
    "Verdict",
    "WrongPassphraseError",
    "describe_reference_conflict",
    "is_gallery_absent",
    "normalize_name",
    "normalize_text",
    "parse_role",
    "require_gallery",
    "restore_damaged_gallery",
]
