"""The state machine of an operator-assisted enrollment."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

from biogui.application.enrollment import EnrollmentDraft, review_draft, save_draft
from biogui.application.jobs import JobRunner
from biogui.engine import ConnectionLostError, Consent, Engine, Person, Review
from biogui.engine.search import group_by_trait
from biogui.formats.images import Image
from biogui.traits import Sample


class EnrollmentStep(IntEnum):
    CONSENT = 0
    DETAILS = 1
    CAPTURE = 2
    REVIEW = 3
    SAVED = 4


class Blocker(Enum):
    """Why the workflow cannot advance."""

    SAVING = auto()
    NO_CONSENT = auto()
    NO_NAME = auto()
    CAPTURE_INCOMPLETE = auto()
    NO_SAMPLES = auto()
    REVIEW_NOT_PASSED = auto()
    DUPLICATE = auto()


@dataclass(frozen=True)
class EnrollmentInputs:
    """The current values of the operator's forms and of the capture."""

    consent: Consent | None
    name: str
    """Empty while the name or the reference is invalid."""
    reference: str
    samples: tuple[Sample, ...]
    continuity_samples: tuple[Sample, ...]
    skipped: Mapping[str, str]
    capture_complete: bool
    override: str | None


@dataclass(frozen=True)
class ReviewDetails:
    review: Review
    duplicate_samples: Mapping[str, list[Sample]]
    """The samples of `review.duplicate`, by trait."""


@dataclass(frozen=True)
class SavedEnrollment:
    person: Person
    portrait: Image | None
    is_new: bool
    has_replaced: bool


class EnrollmentWorkflow:
    """Consent, details, capture, review and saving. Call its methods from one thread.

    `read_inputs` supplies the form values, and the `on_` attributes are the view's callbacks.
    """

    def __init__(self, engine: Engine, runner: JobRunner, read_inputs: Callable[[], EnrollmentInputs]) -> None:
        self._engine, self._runner, self._read_inputs = engine, runner, read_inputs
        self.step = EnrollmentStep.CONSENT
        self.existing: Person | None = None
        """The enrolled person who receives the samples, or None for a new person."""
        self.replaces = False
        """Whether the samples replace those that `existing` has of their traits."""
        self.review: Review | None = None
        self.saved: SavedEnrollment | None = None
        self.is_saving = False
        self.on_reset: Callable[[], object] = lambda: None
        """Must clear every form and sample."""
        self.on_step_entered: Callable[[], object] = lambda: None
        self.on_reviewed: Callable[[ReviewDetails], object] = lambda _details: None
        self.on_review_failed: Callable[[str], object] = lambda _message: None
        self.on_save_failed: Callable[[str], object] = lambda _message: None

    def reset_draft(self, existing: Person | None = None, *, replaces: bool = False) -> None:
        """Discard the draft, and begin another for `existing` or for a new person."""
        self.existing, self.replaces, self.saved = existing, replaces, None
        self.on_reset()
        self._enter_step(EnrollmentStep.CONSENT)

    def find_blocker(self) -> Blocker | None:
        inputs = self._read_inputs()
        if self.is_saving:
            return Blocker.SAVING
        match self.step:
            case EnrollmentStep.CONSENT if inputs.consent is None:
                return Blocker.NO_CONSENT
            case EnrollmentStep.DETAILS if not inputs.name:
                return Blocker.NO_NAME
            case EnrollmentStep.CAPTURE if not inputs.capture_complete:
                return Blocker.CAPTURE_INCOMPLETE
            case EnrollmentStep.CAPTURE if not inputs.samples:
                return Blocker.NO_SAMPLES
            case EnrollmentStep.REVIEW if self.review is None or self.review.contradiction:
                return Blocker.REVIEW_NOT_PASSED
            case EnrollmentStep.REVIEW if self.review and self.review.duplicate and not inputs.override:
                return Blocker.DUPLICATE
        return None

    def advance_step(self) -> None:
        """Enter the next step, or save after the review. Does nothing while there is a blocker."""
        if self.step is EnrollmentStep.SAVED or self.find_blocker():
            return
        if self.step is EnrollmentStep.REVIEW:
            self._submit_save(self._build_draft())
        else:
            self._move_by(1)

    def go_back(self) -> None:
        if self._is_in_progress():
            self._move_by(-1)

    def add_to_duplicate(self) -> None:
        """Save the samples under the enrolled person whom they match."""
        if self.review and self.review.duplicate and not self.is_saving:
            draft = replace(self._build_draft(), person_id=self.review.duplicate.id, override=None, replaces=False)
            self._submit_save(draft)

    def withdraw_consent(self) -> None:
        if self._is_in_progress():
            self._enter_step(EnrollmentStep.CONSENT)

    def handle_gallery_change(self) -> None:
        """Repeat the review, and discard the draft if the person whom it refers to has been erased."""
        if self.is_saving:
            return
        if self.step is EnrollmentStep.REVIEW:
            self._enter_step(EnrollmentStep.REVIEW)
        if person := self._get_person():

            def discard_if_erased(name: str | None) -> None:
                if name is None and self._get_person() is person and not self.is_saving:
                    self.reset_draft()

            key = (self, "erasure")
            self._runner.submit_job(lambda _job: self._engine.name(person.id), discard_if_erased, None, key)

    def _get_person(self) -> Person | None:
        return self.saved.person if self.saved else self.existing

    def _is_in_progress(self) -> bool:
        return self.step not in (EnrollmentStep.CONSENT, EnrollmentStep.SAVED) and not self.is_saving

    def _move_by(self, offset: int) -> None:
        skips_details = self.existing is not None and self.step + offset == EnrollmentStep.DETAILS
        self._enter_step(EnrollmentStep(self.step + (2 * offset if skips_details else offset)))

    def _enter_step(self, step: EnrollmentStep) -> None:
        self._runner.cancel_jobs(self)
        self.step, self.review = step, None
        self.on_step_entered()
        if step is EnrollmentStep.REVIEW:
            draft = self._build_draft()
            self._runner.submit_job(
                lambda _job: _load_review(self._engine, draft), self._finish_review, self.on_review_failed, self
            )

    def _build_draft(self) -> EnrollmentDraft:
        inputs = self._read_inputs()
        assert inputs.consent is not None
        return EnrollmentDraft(
            inputs.consent,
            inputs.samples,
            inputs.continuity_samples,
            inputs.name,
            inputs.reference,
            inputs.skipped,
            self.existing.id if self.existing else None,
            inputs.override,
            self.replaces,
        )

    def _finish_review(self, details: ReviewDetails) -> None:
        self.review = details.review
        self.on_reviewed(details)

    def _submit_save(self, draft: EnrollmentDraft) -> None:
        def save_and_load(_job: object) -> SavedEnrollment:
            person = save_draft(self._engine, draft)
            portrait = None
            with suppress(ConnectionLostError):  # The person is saved, so this must not report a failure.
                portrait = self._engine.picture(person.id)
            return SavedEnrollment(person, portrait, draft.person_id is None, draft.replaces)

        self.is_saving = True
        self._runner.submit_job(save_and_load, self._finish_save, self._handle_save_error)

    def _finish_save(self, saved: SavedEnrollment) -> None:
        self.is_saving = False
        self.reset_draft()
        self.saved = saved
        self._enter_step(EnrollmentStep.SAVED)

    def _handle_save_error(self, message: str) -> None:
        self.is_saving = False
        self._enter_step(EnrollmentStep.REVIEW if self._read_inputs().consent else EnrollmentStep.CONSENT)
        self.on_save_failed(message)


def _load_review(engine: Engine, draft: EnrollmentDraft) -> ReviewDetails:
    review = review_draft(engine, draft)
    samples = engine.get_person_samples(review.duplicate.id) if review.duplicate else {}
    return ReviewDetails(review, group_by_trait(list(samples.values())))
