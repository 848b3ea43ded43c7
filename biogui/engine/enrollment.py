"""Saving samples, atomically with their review, by optimistic concurrency control.

The review searches the gallery without a lock. The transaction then compares the samples only with what was stored
in the meantime, and starts over if that could change the result.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from biogui.engine.liveness import record_confirmation
from biogui.engine.pairwise import References
from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.engine.repair import remove_replaced_samples
from biogui.engine.review import Review, review_file_digests, review_samples
from biogui.engine.search import Searcher, group_by_trait
from biogui.engine.templates import create_templates, get_matcher_version
from biogui.engine.workers import map_in_parallel
from biogui.errors import BioguiError
from biogui.gallery import Consent, Gallery, Person, UnknownOutcomeError
from biogui.gallery.samples import NewSamples, Revision
from biogui.matchers import ReferenceSet
from biogui.traits import Sample

_MAX_LOCKED_COMPARISONS = 600
"""Of one trait. With more to compare, the review is repeated without the lock."""
_STRICT_RETRY_COUNT = 3
"""A comparison with zero evidence restarts a save only this often, so that a running import cannot starve it."""


class EnrollmentError(BioguiError):
    """Samples that were not saved, because they show another enrolled person or more than one person."""

    def __init__(self, review: Review) -> None:
        super().__init__(review.problem)
        self.review = review


@dataclass(frozen=True)
class EnrollmentRequest:
    samples: Sequence[Sample]
    consent: Consent | None
    person_id: str | None = None
    """The record to add to, or None for a new person with `name`, `reference` and `skipped`."""
    name: str = ""
    reference: str = ""
    skipped: Mapping[str, str] = field(default_factory=dict)
    override: str | None = None
    """The audited reason for saving a likely duplicate."""
    check_precondition: Callable[[], object] = lambda: None
    """Called in the transaction, which it aborts by raising an exception."""
    replaces: bool = False
    """Whether the record's other samples of the same traits are removed, in the same transaction."""


type UnknownOutcomes = dict[bytes, tuple[str, str]]
"""By the hash of a request whose commit lost its connection: the commit's token, and the id of its person."""


def save_enrollment(
    gallery: Gallery, searcher: Searcher, request: EnrollmentRequest, unknown_outcomes: UnknownOutcomes
) -> Person:
    """Save `request` in one transaction, without the files that its record already holds.

    If an earlier call with the same samples turns out to have committed, return its person and save nothing.
    """
    if unknown_outcomes and (key := _hash_request(request)) in unknown_outcomes:
        token, person_id = unknown_outcomes[key]
        saved = gallery.get_person(person_id) if gallery.is_committed(token) else None
        del unknown_outcomes[key]
        if saved and request.person_id in (None, saved.id):
            return saved
    templated = list(zip(request.samples, map_in_parallel(create_templates, request.samples), strict=True))
    strict_retries = _STRICT_RETRY_COUNT
    while True:
        revision = gallery.samples.get_revision()
        person = gallery.require_person(request.person_id) if request.person_id else None
        stored_files = gallery.samples.get_file_digests(person.id) if person else set()
        pending = [item for item in templated if (item[0].trait, item[0].digest) not in stored_files]
        if person and templated and not pending:
            request.check_precondition()
            if request.replaces:
                with gallery.begin_transaction():
                    remove_replaced_samples(gallery, person.id, request.samples, revision.newest_sample_id)
                    return gallery.require_person(person.id)
            return person
        samples = [sample for sample, _templates in pending]
        review = review_samples(gallery, searcher, samples, request.person_id)
        if review.contradiction or (review.duplicate and not request.override):
            raise EnrollmentError(review)
        saved = None
        try:
            with gallery.begin_transaction():
                request.check_precondition()
                if _is_review_current(gallery, revision, samples, person, strict_retries > 0):
                    saved = _write_samples(gallery, request, pending, review)
        except UnknownOutcomeError as error:
            if saved:
                unknown_outcomes[_hash_request(request)] = error.token, saved.id
            raise
        if saved:
            return saved
        strict_retries -= 1


def _hash_request(request: EnrollmentRequest) -> bytes:
    """Hash only the samples: after a lost commit, the operator may be offered to add them to the saved record."""
    return hashlib.sha256(b"".join(sample.pixels.tobytes() for sample in request.samples)).digest()


def _is_review_current(
    gallery: Gallery, revision: Revision, samples: Sequence[Sample], person: Person | None, is_strict: bool
) -> bool:
    """Return whether no change since `revision` can affect the review of `samples` for `person`."""
    current_revision = gallery.samples.get_revision()
    if current_revision == revision:
        return True
    person_id = person.id if person else None
    if not current_revision.is_successor_of(revision) or review_file_digests(gallery, samples, person_id):
        return False
    if person and gallery.get_person(person.id) != person:
        return False
    for trait, probes in group_by_trait(samples).items():
        spec, row_limit = DEFAULT_PROFILE.list_matchers(trait)[0], _MAX_LOCKED_COMPARISONS // len(probes)
        rows = gallery.samples.list_templates(
            trait, get_matcher_version(spec), revision.newest_sample_id, row_limit + 1
        )
        if len(rows) > row_limit or any(row.data is None or row.person_id == person_id for row in rows):
            return False
        if rows:
            templates = np.array([np.frombuffer(row.data or b"", np.uint8) for row in rows])
            qualities, sides = np.array([row.quality for row in rows]), np.array([row.side for row in rows])
            references = References(spec, ReferenceSet(templates, np.zeros(len(rows), np.intp)), qualities, sides)
            best_evidence = max(references.compute_evidence(probe).max() for probe in probes)
            if best_evidence > 0 or (is_strict and best_evidence == 0):
                return False
    return True


def _write_samples(gallery: Gallery, request: EnrollmentRequest, samples: NewSamples, review: Review) -> Person:
    override, last_old_id = None, gallery.samples.get_revision().newest_sample_id
    if review.duplicate:  # If that person has been erased since the review, the reason must not bring back their name.
        override = f"saved despite matching {review.duplicate.id}"
        override += f": {request.override}" if gallery.get_person(review.duplicate.id) else ""
    if request.person_id:
        person = gallery.add_samples(request.person_id, samples, request.consent, override)
    else:
        assert request.consent is not None
        person = gallery.add_person(
            request.name, samples, request.consent, request.reference, request.skipped, override
        )
    record_confirmation(gallery, request.samples, person.id)
    if request.replaces:
        remove_replaced_samples(gallery, person.id, request.samples, last_old_id)
        return gallery.require_person(person.id)
    for trait in review.complete_traits:
        gallery.samples.mark_complete(person.id, trait)
    return person
