"""The enrollment use case: validate a draft and save it. Nothing is written before `save_draft`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from biogui.engine import Consent, Engine, EnrollmentError, Person, Review, describe_reference_conflict
from biogui.engine.continuity import detect_subject_change
from biogui.messages import _
from biogui.traits import Sample


@dataclass(frozen=True)
class EnrollmentDraft:
    """The unsaved data of one enrollment."""

    consent: Consent
    samples: tuple[Sample, ...]
    continuity_samples: tuple[Sample, ...] = ()
    """Later samples from the same cameras, which reveal a change of subject. They are never saved."""
    name: str = ""
    reference: str = ""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """The reason for each trait without samples."""
    person_id: str | None = None
    """The enrolled person who receives `samples`, or None to enroll a new person."""
    override: str | None = None
    """The audited reason for saving a likely duplicate."""
    replaces: bool = False
    """Whether `samples` replace those that `person_id` has of their traits."""


def review_draft(engine: Engine, draft: EnrollmentDraft) -> Review:
    """Return the conflicts for which `save_draft` would refuse `draft`."""
    if not draft.person_id and (holders := engine.find_by_reference(draft.reference)):
        review = engine.review(draft.samples)
        if review.duplicate not in holders:  # Otherwise the operator is offered to add to that record.
            return Review(describe_reference_conflict(holders[0]))
    return _review_continuity(draft) or engine.review(draft.samples, draft.person_id)


def save_draft(engine: Engine, draft: EnrollmentDraft) -> Person:
    """Save `draft` atomically. Raises `EnrollmentError` for a subject change, a contradiction or a duplicate."""
    if review := _review_continuity(draft):
        raise EnrollmentError(review)
    if draft.person_id:
        save_samples = engine.replace_samples if draft.replaces else engine.add_samples
        return save_samples(draft.person_id, draft.samples, draft.consent, override=draft.override)
    return engine.enroll(
        draft.name,
        draft.samples,
        draft.consent,
        reference=draft.reference,
        skipped=draft.skipped,
        override=draft.override,
    )


def _review_continuity(draft: EnrollmentDraft) -> Review | None:
    if detect_subject_change(draft.samples, draft.continuity_samples):
        return Review(_("Someone else stood at the camera during the capture."))
    return None
