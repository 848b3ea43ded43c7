"""Enrolls the people whom `layouts.list_people` has found in a directory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from biogui.engine.core import Engine
from biogui.engine.duplicates import find_matching_record
from biogui.engine.enrollment import EnrollmentRequest
from biogui.engine.identification import Refused
from biogui.engine.inputs import Attempt, InferredTrait, compute_file_digest, extract_listing
from biogui.engine.layouts import FileListing, InputFile, PersonInput
from biogui.engine.templates import create_templates
from biogui.engine.workers import prefetch_in_parallel
from biogui.errors import BioguiError
from biogui.gallery import Consent, GalleryError, Person
from biogui.gallery.records import normalize_name
from biogui.messages import _


@dataclass(frozen=True)
class ImportResult:
    name: str
    person: Person | None
    """The record that holds the input's files, or None if there is none."""
    added_count: int
    """The number of samples that were saved."""
    refused: tuple[Refused, ...]
    inferred: tuple[InferredTrait, ...] = ()


@dataclass(frozen=True)
class _Target:
    """What the gallery says about one person's input. A save is valid only while this is unchanged."""

    person_id: str | None = None
    """The record that the input names by id, or that holds one of its files under its name."""
    stored_files: frozenset[tuple[str, bytes]] = frozenset()
    """The traits and digests in that record."""
    namesake_ids: tuple[str, ...] = ()
    former_namesake_ids: tuple[str, ...] = ()
    """Without `person_id`, the samples are added to one of these or of `namesake_ids` if they match it."""
    refusal: str = ""


@dataclass(frozen=True)
class _ReadInput:
    digests: Mapping[InputFile, bytes]
    target: _Target
    attempt: Attempt
    """From the files that `target` does not hold."""


def import_people(
    engine: Engine, people: list[PersonInput], *, fresh_consent: bool = False, override: str | None = None
) -> Iterator[ImportResult]:
    """Save each of `people` atomically, adding only new files. To cancel, stop iterating.

    The caller asserts that everyone's consent is on file, and with `fresh_consent` that those who were erased before
    this call have given it again. `override` is the audited reason for saving likely duplicates.
    """
    importer = _Importer(engine, fresh_consent, override)
    for source, read_input in zip(people, prefetch_in_parallel(importer.read_input, people), strict=True):
        yield importer.import_input(source, read_input)


class _Importer:
    def __init__(self, engine: Engine, fresh_consent: bool, override: str | None) -> None:
        engine.enforce_retention()
        self._engine, self._gallery, self._override = engine, engine.gallery, override
        self._consented_ids = self._gallery.samples.list_erased_owners() if fresh_consent else set()
        self._initial_ids: dict[str, list[str]] = defaultdict(list)
        """By folded name. A record without imported files leaves no other trace if it is erased during the import."""
        for person in self._gallery.people():
            self._initial_ids[person.name.casefold()].append(person.id)

    def read_input(self, source: PersonInput) -> _ReadInput:
        digests = {file: compute_file_digest(file.path) for file in source.listing.files}
        target = self._find_target(source.name, digests)
        if target.refusal:
            return _ReadInput(digests, target, Attempt())
        known_files = {*target.stored_files, *((None, digest) for _trait, digest in target.stored_files)}
        # One image can show two traits, and copies of a file count once.
        new_files = {
            (file.trait, digest or file.path): file
            for file, digest in digests.items()
            if (file.trait, digest) not in known_files
        }
        attempt = extract_listing(FileListing(list(new_files.values()), source.listing.refused))
        # A biometric record declares its own traits, which need not be its directory's.
        samples = tuple(sample for sample in attempt.samples if (sample.trait, sample.digest) not in known_files)
        for sample in samples:
            create_templates(sample)  # The matchers cache them, so the work is done on this worker thread.
        return _ReadInput(digests, target, replace(attempt, samples=samples))

    def import_input(self, source: PersonInput, read_input: _ReadInput) -> ImportResult:
        """Save `read_input`, and read `source` again for as long as other writers change its target."""
        while True:
            attempt, target = read_input.attempt, read_input.target
            try:
                person = self._save_input(source.name, read_input)
            except GalleryError:
                raise
            except BioguiError as error:
                if self._find_target(source.name, read_input.digests) == target:
                    person = self._gallery.get_person(target.person_id) if target.person_id else None
                    return ImportResult(
                        source.name, person, 0, (*attempt.refused, Refused(str(source.path), "", str(error)))
                    )
                read_input = self.read_input(source)
            else:
                return ImportResult(source.name, person, len(attempt.samples), attempt.refused, attempt.inferred)

    def _save_input(self, name: str, read_input: _ReadInput) -> Person | None:
        samples, target = read_input.attempt.samples, read_input.target

        def require_unchanged_target() -> None:
            if self._find_target(name, read_input.digests) != target:
                raise BioguiError(_("the gallery changed during the import"))

        require_unchanged_target()
        if target.refusal:
            raise BioguiError(target.refusal)
        person_id = target.person_id
        if not samples:
            return self._gallery.get_person(person_id) if person_id else None
        if candidate_ids := target.namesake_ids + target.former_namesake_ids:
            person_id = find_matching_record(self._gallery, self._engine.searcher, samples, candidate_ids)
        if person_id is None and target.namesake_ids:
            message = _(
                "It does not match, or shares no trait with, the person of this name who is enrolled ({ids}). "
                "If it is that person, use their id in place of the name; if not, choose another name."
            )
            raise BioguiError(message.format(ids=", ".join(target.namesake_ids)))
        consent = Consent.on_file(sample.trait for sample in samples)
        return self._engine.save_enrollment(
            EnrollmentRequest(
                samples, consent, person_id, name, override=self._override, check_precondition=require_unchanged_target
            )
        )

    def _find_target(self, name: str, digests: Mapping[InputFile, bytes]) -> _Target:
        gallery = self._gallery
        try:
            name = normalize_name(name)
        except BioguiError as error:
            return _Target(refusal=str(error))
        if gallery.get_person(name):
            record_ids = [name]
        else:
            owner_ids = sorted(gallery.samples.find_file_owners(digests.values()))
            record_ids = [person_id for person_id in owner_ids if gallery.may_have_had_name(person_id, name)]
        stored_files = frozenset(gallery.samples.get_file_digests(record_ids[0]) if record_ids else ())
        new_digests = set(digests.values()) - {digest for _trait, digest in stored_files}
        if gallery.samples.find_erased_owners(new_digests) - self._consented_ids:
            return _Target(refusal=_("this person was erased, and has to give fresh consent"))
        if record_ids:
            return _Target(record_ids[0], stored_files)
        if gallery.audit.has_events(name):
            return _Target(refusal=_("the person with this id is no longer enrolled"))
        if not all(map(gallery.get_person, self._initial_ids.get(name.casefold(), ()))):
            return _Target(refusal=_("a person of this name was erased during the import; fresh consent is needed"))
        return _Target(
            namesake_ids=tuple(person.id for person in gallery.find_by_name(name)),
            former_namesake_ids=tuple(person.id for person in gallery.find_by_former_name(name)),
        )
