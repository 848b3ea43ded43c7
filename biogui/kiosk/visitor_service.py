"""Enrollment, recognition and erasure of visitors. The operations are slow, and run on the worker thread."""

import hmac
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from biogui.application.enrollment import EnrollmentDraft, save_draft
from biogui.engine import Attempt, Consent, Engine, EnrollmentError, Identification
from biogui.engine.continuity import detect_subject_change
from biogui.errors import BioguiError
from biogui.kiosk.anonymization import PublicResult, anonymize_result
from biogui.kiosk.distractors import DistractorGallery
from biogui.kiosk.notices import Notice
from biogui.messages import _
from biogui.traits import Sample

HOUR = 3600.0
CODE_DIGITS = 8


class CaptureResult(NamedTuple):
    """The samples of one capture."""

    samples: tuple[Sample, ...]
    continuity_samples: tuple[Sample, ...] = ()

    @property
    def subject_changed(self) -> bool:
        """True if `continuity_samples` show a different subject from `samples`."""
        return detect_subject_change(self.samples, self.continuity_samples)


def generate_erasure_code() -> str:
    return f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"


def set_retention(engine: Engine, seconds: float) -> None:
    """Set the retention period to `seconds`. It is part of the consent, so it cannot grow while anyone is enrolled."""
    engine.enforce_retention()
    if seconds > (engine.get_settings().retention_seconds or seconds) and engine.count_people():
        raise BioguiError(
            _("The enrolled visitors agreed to a shorter period. Erase them in the owner's panel, or let them expire.")
        )
    engine.update_settings(retention_seconds=seconds)


class VisitorService:
    def __init__(self, engine: Engine, distractors: DistractorGallery) -> None:
        self.engine, self.distractors = engine, distractors
        self.retention_seconds, self.checks_liveness = HOUR, engine.get_settings().checks_liveness
        self.set_retention_period(engine.get_settings().retention_seconds or HOUR)

    def set_retention_period(self, seconds: float) -> None:
        set_retention(self.engine, seconds)
        self.retention_seconds = seconds

    def enroll_visitor(
        self, nickname: str, capture_result: CaptureResult, consent: Consent, code: str
    ) -> Notice | None:
        """Enroll the visitor with the erasure code `code`. Return None on success, or else the reason."""
        self.engine.enforce_retention()
        if self._find_code_owner(code):
            raise BioguiError(_("The generated erasure code is already in use."))
        draft = EnrollmentDraft(
            consent, capture_result.samples, capture_result.continuity_samples, name=nickname, reference=code
        )
        try:
            save_draft(self.engine, draft)
        except EnrollmentError as error:  # Not propagated, because its message names the other visitor.
            return Notice.SUBJECT_CHANGED if error.review.contradiction else Notice.DUPLICATE
        return None

    def recognize_visitor(self, capture_result: CaptureResult, anonymous_labels: Sequence[str]) -> PublicResult | None:
        """Return the anonymized identification, or None if the subject changed during the capture."""
        if (identification := self._identify_visitor(capture_result)) is None:
            return None
        matchers = self.engine.matchers() | {result.trait: result.ranking.matcher for result in identification.results}
        distractor_result = self.distractors.search_samples(capture_result.samples, list(matchers.values()))
        nickname = self.engine.name(identification.verdict.person) if identification.verdict.person else ""
        if nickname is None:  # The record expired after the search.
            return self.recognize_visitor(capture_result, anonymous_labels)
        return anonymize_result(identification, distractor_result, nickname, anonymous_labels)

    def erase_by_recognition(self, capture_result: CaptureResult) -> bool:
        identification = self._identify_visitor(capture_result)
        return self._erase_person(identification.verdict.person if identification else None)

    def erase_by_code(self, code: str) -> bool:
        return self._erase_person(self._find_code_owner(code))

    def erase_all(self) -> None:
        for person in self.engine.list_people():
            self.engine.forget(person.id)

    def _identify_visitor(self, capture_result: CaptureResult) -> Identification | None:
        return (
            None
            if capture_result.subject_changed
            else self.engine.identify(Attempt(capture_result.samples), record=False)
        )

    def _find_code_owner(self, code: str) -> str | None:
        people = self.engine.list_people() if code else []
        return next(
            (person.id for person in people if hmac.compare_digest(person.reference.encode(), code.encode())), None
        )

    def _erase_person(self, person: str | None) -> bool:
        if person:
            self.engine.forget(person)
        return bool(person)
