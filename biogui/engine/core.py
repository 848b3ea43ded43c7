"""The facade through which the windows, the commands and Python programs use a gallery."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from biogui.addresses import GalleryAddress, parse_address
from biogui.engine import attendance, confirmation, exporting, repair
from biogui.engine.access import AccessControl, RoleGuard
from biogui.engine.attendance import Attendance, CheckInResult
from biogui.engine.consistency import find_probe_conflict
from biogui.engine.duplicates import find_set_aside_aliases
from biogui.engine.enrollment import EnrollmentRequest, UnknownOutcomes, save_enrollment
from biogui.engine.identification import Identification
from biogui.engine.inputs import Attempt
from biogui.engine.liveness import find_liveness_objection, record_confirmation
from biogui.engine.profiles import DEFAULT_PROFILE, Profile, get_profile
from biogui.engine.review import Review, review_samples
from biogui.engine.search import Searcher
from biogui.engine.verification import Verification, verify_claim
from biogui.engine.workers import ProgressCallback, ignore_progress
from biogui.formats.images import Image
from biogui.fusion.verdict import Outcome
from biogui.gallery import (
    Action,
    AuditEvent,
    ConnectionLostError,
    Consent,
    Gallery,
    GalleryError,
    GallerySettings,
    Person,
    RestoreResult,
    RetentionStatus,
    Role,
    is_gallery_absent,
)
from biogui.gallery.samples import Revision
from biogui.gallery.store import select_only_person
from biogui.matchers.external import ALL_MATCHERS
from biogui.messages import _
from biogui.traits import TRAITS, Sample

_AUDITED_OUTCOMES = {Outcome.IDENTIFIED: Action.IDENTIFIED, Outcome.NOT_ENROLLED: Action.NOT_ENROLLED}


class Engine:
    """Thread-safe. A parameter named `person` or `person_id` is a person's id."""

    def __init__(self, gallery: Gallery, *, erases_expired: bool = True) -> None:
        self.gallery = gallery
        self.path, self.read_only = gallery.path, gallery.read_only
        self.address = gallery.address
        """A file's path or a server's URL, or None in memory. `path` is None for a server too."""
        self.searcher, self.access = Searcher(gallery), AccessControl(gallery)
        self._unknown_outcomes: UnknownOutcomes = {}
        self._erases_expired = erases_expired
        self.enforce_retention()

    @classmethod
    def open(
        cls,
        path: GalleryAddress | str,
        passphrase: str,
        *,
        create: bool = False,
        kiosk: bool = False,
        read_only: bool = False,
        erases_expired: bool = True,
    ) -> Self:
        """Open the gallery at `path`, a file or a `postgresql://` URL. With `create`, create it if it is absent.

        With `kiosk`, refuse a gallery that a workstation created or enrolled into. With `read_only`, never modify the
        file, even to migrate it. Without `erases_expired`, expired people are only withheld from searches.
        """
        address = parse_address(path)
        if kiosk and not isinstance(address, Path):
            raise GalleryError(_("A kiosk keeps its visitors in a file of its own, not on a server."))
        gallery = None
        if create and is_gallery_absent(address):
            try:
                gallery = Gallery.create_empty(address, passphrase, kiosk=kiosk)
            except GalleryError:
                if is_gallery_absent(address) or (isinstance(address, Path) and not address.is_file()):
                    raise  # Otherwise another program has just created it.
        if gallery is None:
            gallery = Gallery.open_existing(address, passphrase, kiosk=kiosk, read_only=read_only)
        try:
            return cls(gallery, erases_expired=erases_expired)
        except BaseException:
            gallery.close()
            raise

    @classmethod
    def in_memory(cls) -> Self:
        return cls(Gallery.in_memory())

    def close(self) -> None:
        self.gallery.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_arguments: object) -> None:
        self.close()

    def identify(
        self,
        attempt: Attempt,
        profile: str | Profile = "default",
        *,
        record: bool = True,
        require_liveness: bool = False,
    ) -> Identification:
        """Search the gallery for `attempt`. With `record`, write the outcome to the audit log.

        With `require_liveness`, only samples from a passed head turn can identify anyone.
        """
        profile = get_profile(profile) if isinstance(profile, str) else profile
        is_recorded = bool(record and attempt.samples and not self.read_only)
        while True:
            with self.gallery.pin_cache():
                self.access.require_role(Role.CHECK_IN)
                self.enforce_retention()
                revision = self.get_revision()
                identification = self.searcher.identify_attempt(attempt, profile)
                identification = self._apply_objections(identification, attempt, require_liveness)
            verdict = identification.verdict
            with self.gallery.begin_transaction() if is_recorded else self.gallery.pin_cache():
                if self._is_outdated(verdict.person, revision):
                    continue
                if is_recorded:
                    record_confirmation(self.gallery, attempt.samples, verdict.person)
                    action = _AUDITED_OUTCOMES.get(verdict.outcome, Action.UNDECIDED)
                    matchers = ", ".join(result.ranking.matcher for result in identification.results)
                    self.gallery.audit.record_event(action, verdict.person, matchers)
            return identification

    @RoleGuard(Role.CHECK_IN)
    def check_in(
        self, attempt: Attempt, profile: str | Profile = "default", *, require_liveness: bool = False
    ) -> CheckInResult:
        """Like `identify`, and mark the identified person present today."""
        identification = self.identify(attempt, profile, require_liveness=require_liveness)
        return attendance.record_check_in(self.gallery, identification)

    @RoleGuard(Role.CHECK_IN)
    def mark_present(self, person_ids: Iterable[str], day: date | None = None) -> None:
        """Check `person_ids` in manually for `day`, by default today. An earlier check-in is kept."""
        attendance.mark_present(self.gallery, person_ids, day)

    @RoleGuard(Role.CHECK_IN)
    def mark_absent(self, person_ids: Iterable[str], day: date | None = None) -> None:
        attendance.mark_absent(self.gallery, person_ids, day)

    def list_attendance(self, day: date | None = None) -> list[Attendance]:
        """Return everyone's attendance on `day`, by default today, sorted by name."""
        return attendance.list_attendance(self.gallery, day)

    @RoleGuard(Role.CHECK_IN)
    def confirm_identity(self, identification: Identification, person_id: str) -> None:
        """Audit that an identity document showed the undecided `identification` to be of its candidate `person_id`."""
        confirmation.confirm_identity(self.gallery, identification, person_id)

    def verify(
        self,
        attempt: Attempt,
        person: str,
        profile: str = "default",
        rule: str | None = None,
        *,
        record: bool = True,
        require_liveness: bool = False,
    ) -> Verification:
        """Verify the claim that `attempt` shows `person`. `rule` replaces the score fusion rule of `profile`."""
        with self.gallery.pin_cache():
            self.access.require_role(Role.CHECK_IN)
            self.enforce_retention()
            return verify_claim(self.gallery, self.searcher, attempt, person, profile, rule, record, require_liveness)

    @RoleGuard(Role.ENROLLER)
    def review(self, samples: Sequence[Sample], person: str | None = None) -> Review:
        """Run the checks of `enroll`, or of `add_samples` for `person`, without saving."""
        return review_samples(self.gallery, self.searcher, samples, person)

    def enroll(
        self,
        name: str,
        samples: Sequence[Sample],
        consent: Consent,
        *,
        reference: str = "",
        skipped: Mapping[str, str] | None = None,
        override: str | None = None,
    ) -> Person:
        """Save a new person atomically. `override` is the audited reason for saving a likely duplicate."""
        return self.save_enrollment(EnrollmentRequest(samples, consent, None, name, reference, skipped or {}, override))

    def add_samples(
        self, person: str, samples: Sequence[Sample], consent: Consent | None = None, *, override: str | None = None
    ) -> Person:
        """Add `samples` to `person`. `consent` is required for a trait that no earlier consent covers."""
        return self.save_enrollment(EnrollmentRequest(samples, consent, person, override=override))

    def replace_samples(
        self, person: str, samples: Sequence[Sample], consent: Consent | None = None, *, override: str | None = None
    ) -> Person:
        """Like `add_samples`, and atomically remove the other samples that `person` has of the same traits."""
        saved = self.save_enrollment(EnrollmentRequest(samples, consent, person, override=override, replaces=True))
        self._drop_removed()
        return saved

    @RoleGuard(Role.ENROLLER)
    def save_enrollment(self, request: EnrollmentRequest) -> Person:
        self.enforce_retention()
        return save_enrollment(self.gallery, self.searcher, request, self._unknown_outcomes)

    @RoleGuard(Role.SUPERVISOR)
    def forget(self, person: str) -> list[Path]:
        """Erase `person` from memory, the file and the galleries that restores set aside.

        Return those of the latter that were deleted, because they could not be opened to erase the person.
        """
        try:
            return self.gallery.erase_person(person, find_set_aside_aliases(self.gallery, person))
        finally:
            self._drop_removed()

    @RoleGuard(Role.SUPERVISOR)
    def delete_mistake(self, person_id: str) -> list[Path]:
        """Like `forget`, but audited as a mistaken record, whose files may be imported again."""
        try:
            return repair.delete_mistake(self.gallery, person_id)
        finally:
            self._drop_removed()

    @RoleGuard(Role.SUPERVISOR)
    def merge_people(self, kept_id: str, other_id: str) -> list[Path]:
        """Move all data of `other_id` to `kept_id`, unless their samples contradict. The result is as for `forget`."""
        self.enforce_retention()
        try:
            return repair.merge_people(self.gallery, kept_id, other_id)
        finally:
            self._drop_removed()

    @RoleGuard(Role.ENROLLER)
    def renew_consent(self, person_id: str, consent: Consent) -> None:
        """Store `consent` without a new sample. It must cover every stored trait."""
        self.enforce_retention()
        repair.renew_consent(self.gallery, person_id, consent)

    def find_erasable_person(self, name: str) -> Person:
        """Like `find_person`, but if nobody enrolled has `name`, also search the people whom a restore removed."""
        people = self.find_people(name)
        if not people and (set_aside_ids := self.gallery.replaced.list_set_aside_ids()):
            matches = (person for replaced in self.gallery.open_replaced() for person in replaced.find_by_name(name))
            people = list({person.id: person for person in matches if person.id in set_aside_ids}.values())
        return select_only_person(people, name)

    def enforce_retention(self) -> RetentionStatus:
        """Erase the expired people, or withhold them from searches if that is not safe or not possible.

        Opening, searching and enrolling call this.
        """
        if self._erases_expired:
            removal_count = self.get_revision().removal_count
            status = self.gallery.retention.erase_expired()
            if self.get_revision().removal_count != removal_count:
                self.searcher.drop_removed()
            with suppress(GalleryError):  # The sweep stays pending, and `forget` reports the cause.
                self.gallery.replaced.run_pending_sweep()
        else:
            status = self.gallery.retention.get_status()
        self.searcher.withheld_ids = status.withheld_ids
        return status

    @RoleGuard(Role.SUPERVISOR)
    def confirm_clock(self) -> None:
        """Accept an implausible current time on the operator's authority, and erase who has expired by it."""
        self.gallery.retention.confirm_clock()
        self.searcher.drop_removed()
        self.enforce_retention()

    def matchers(self, profile: str = "default") -> dict[str, str]:
        """Return the name of the matcher that `profile` currently selects for each trait."""
        return {trait: self.searcher.select_matcher(trait, get_profile(profile)).name for trait in TRAITS}

    def prepare(self, profile: str = "default", progress: ProgressCallback = ignore_progress) -> None:
        """Build and load the missing templates of the best matchers of `profile`. Searches may run concurrently."""
        self.searcher.prepare_indexes(get_profile(profile), progress)

    def warm_up(self) -> None:
        """Load weights and compiled code, so that the first search does not have to."""
        for trait in TRAITS.values():
            trait.extract_sample(np.random.default_rng(0).integers(0, 255, (120, 120, 3), np.uint8))
        self.searcher.score_samples(self.gallery.samples.get_first_samples(), DEFAULT_PROFILE)

    def name(self, person: str) -> str | None:
        """Return the name of `person`, or None once they are erased."""
        return self.gallery.get_name(person)

    def picture(self, person: str, trait: str | None = None) -> Image | None:
        """Return the crop of the best sample of `trait`, by default of the first trait that `person` has."""
        images = (
            self.gallery.samples.get_best_image(person, trait_name) for trait_name in ([trait] if trait else TRAITS)
        )
        return next((image for image in images if image is not None), None)

    def get_sample(self, sample_id: int) -> Sample | None:
        return self.gallery.samples.get_sample(sample_id)

    def explain_comparison(self, matcher: str, probe: Sample, sample_id: int) -> dict[str, Image]:
        """Return the intermediate images, by caption, of comparing `probe` with the stored sample `sample_id`."""
        spec = ALL_MATCHERS[matcher]
        if (reference := self.get_sample(sample_id)) and (references := self.searcher.comparator.get_references(spec)):
            return spec.load_matcher().explain_comparison(probe, reference, references)
        return {}

    def count_people(self) -> int:
        return len(self.gallery)

    def list_people(self) -> list[Person]:
        """Return everyone, sorted by name."""
        return self.gallery.people()

    def get_person(self, person_id: str) -> Person | None:
        return self.gallery.get_person(person_id)

    def find_person(self, name: str) -> Person:
        """Return the one person with the name or id `name`. Raise `BioguiError` for none or several."""
        return self.gallery.find(name)

    def find_people(self, name: str) -> list[Person]:
        """Return everyone with the name or id `name`."""
        return self.gallery.find_by_name(name)

    def find_by_reference(self, reference: str) -> list[Person]:
        return self.gallery.find_by_reference(reference)

    def list_consents(self, person_id: str) -> list[Consent]:
        return self.gallery.list_consents(person_id)

    def get_consent_versions(self, person_id: str | None = None) -> dict[str, dict[str, str]]:
        """Return the version of the latest consent for each trait, by person id, for `person_id` or everyone."""
        return self.gallery.repair.get_consent_versions(person_id)

    def get_sample_dates(self, person_id: str) -> dict[int, datetime]:
        """Return the time of saving by sample id. A sample from format 1 has none."""
        return self.gallery.repair.get_sample_dates(person_id)

    def get_skipped_traits(self, person_id: str) -> dict[str, str]:
        """Return the reason for each trait that was not captured."""
        return self.gallery.get_skipped_traits(person_id)

    def get_person_samples(self, person_id: str) -> dict[int, Sample]:
        """Return the stored samples by sample id, oldest first."""
        return self.gallery.samples.get_person_samples(person_id)

    @RoleGuard(Role.ENROLLER)
    def rename_person(self, person_id: str, name: str, reference: str = "") -> None:
        self.gallery.rename_person(person_id, name, reference)

    @RoleGuard(Role.ENROLLER)
    def remove_sample(self, person_id: str, sample_id: int) -> None:
        """Delete one sample from the file and from memory. A person's last sample cannot be removed."""
        self.gallery.remove_sample(person_id, sample_id)
        self.searcher.drop_removed()

    def get_revision(self) -> Revision:
        """Return a value that changes whenever any process adds or removes a sample."""
        return self.gallery.samples.get_revision()

    def get_settings(self) -> GallerySettings:
        return self.gallery.settings

    @RoleGuard(Role.SUPERVISOR)
    def update_settings(self, **changes: Any) -> None:
        """Replace the `GallerySettings` fields named in `changes`, and enforce the resulting retention period."""
        with self.gallery.begin_transaction():
            self.gallery.settings = replace(self.gallery.settings, **changes)
        self.enforce_retention()

    def count_expiring(self, retention_seconds: float | None) -> int:
        """Return the number of people whom setting `retention_seconds` would expire at once."""
        return self.gallery.retention.count_older_than(retention_seconds) if retention_seconds else 0

    def count_shorter_consents(self, retention_seconds: float | None) -> int:
        """Return the number of people who would still expire before `retention_seconds`, as they agreed to."""
        return self.gallery.count_shorter_consents(retention_seconds)

    @RoleGuard(Role.SUPERVISOR)
    def list_audit_events(self, person_id: str | None = None, limit: int = -1) -> list[AuditEvent]:
        """Return up to `limit` events, newest first, for `person_id` or for everyone."""
        return self.gallery.audit.list_events(person_id, limit)

    @RoleGuard(Role.SUPERVISOR)
    def export_audit(self, path: Path, is_selected: Callable[[AuditEvent], bool] | None = None) -> None:
        """Write the audit log to `path` as CSV: all events, or those for which `is_selected` is true."""
        exporting.export_audit(self.gallery, path, is_selected)

    @RoleGuard(Role.SUPERVISOR)
    def export_person(self, person_id: str, path: Path) -> None:
        """Write all data of `person_id` to `path` as an unencrypted ZIP file."""
        exporting.export_person(self.gallery, person_id, path)

    @RoleGuard(Role.SUPERVISOR)
    def export_people(self, path: Path, person_ids: Iterable[str]) -> None:
        """Write the names, references and sample counts of `person_ids` to `path` as CSV."""
        exporting.export_people(self.gallery, path, person_ids)

    @RoleGuard(Role.SUPERVISOR)
    def export_attendance(self, path: Path, day: date | None = None) -> None:
        """Write everyone's attendance on `day`, by default today, to `path` as CSV."""
        exporting.export_attendance(self.gallery, path, day)

    def find_problems(self) -> list[str]:
        """Verify every page of the gallery, and return a description of each problem."""
        return self.gallery.maintenance.find_problems()

    @RoleGuard(Role.SUPERVISOR)
    def write_backup(self, path: Path) -> bool:
        """Write a verified snapshot to the new file `path`. Return whether the audit log could record that."""
        return self.gallery.maintenance.write_backup(path)

    @RoleGuard(Role.ADMINISTRATOR)
    def copy_to(self, destination: GalleryAddress | str) -> None:
        """Create a verified copy at `destination`, a new file or the URL of a database without a gallery."""
        self.gallery.maintenance.copy_to(parse_address(destination))

    def get_last_backup_time(self) -> datetime | None:
        return self.gallery.maintenance.get_last_backup_time()

    def count_enrolled_since_backup(self) -> int:
        return self.gallery.maintenance.count_enrolled_since_backup()

    @RoleGuard(Role.ADMINISTRATOR)
    def list_lost_people(self, path: Path, passphrase: str | None = None) -> list[Person]:
        """Return the people whom `restore_backup` would remove, because the backup at `path` lacks them."""
        lost_ids = self.gallery.maintenance.list_lost_ids(path, passphrase)
        return [person for person in self.list_people() if person.id in lost_ids]

    @RoleGuard(Role.ADMINISTRATOR)
    def restore_backup(self, path: Path, passphrase: str | None = None) -> RestoreResult:
        """Restore the backup at `path`. `passphrase` is the backup's, by default that of the gallery."""
        result = self.gallery.maintenance.restore_backup(path, passphrase)
        self.searcher.drop_removed()
        return result

    def matches_passphrase(self, passphrase: str) -> bool:
        """Return whether `passphrase` opens the file now. If another program has changed it to that, reconnect."""
        return self.gallery.maintenance.matches_passphrase(passphrase)

    @RoleGuard(Role.ADMINISTRATOR)
    def change_passphrase(self, passphrase: str) -> list[Path]:
        """Re-encrypt the gallery and those that restores set aside. Backups keep the old passphrase.

        Return the set-aside files that were deleted, because they could not be re-encrypted.
        """
        return self.gallery.maintenance.change_passphrase(passphrase)

    def _drop_removed(self) -> None:
        with suppress(ConnectionLostError):  # The next search follows the log of removals first.
            self.searcher.drop_removed()

    def _is_outdated(self, person_id: str | None, revision: Revision) -> bool:
        """Return whether, since a search at `revision`, the gallery was replaced or `person_id` was erased."""
        current_revision = self.get_revision()
        if person_id and current_revision.removal_count != revision.removal_count and not self.get_person(person_id):
            return True
        return not current_revision.is_successor_of(revision)

    def _apply_objections(
        self, identification: Identification, attempt: Attempt, require_liveness: bool
    ) -> Identification:
        verdict = identification.verdict
        message = find_liveness_objection(self.gallery, attempt.samples, require_liveness=require_liveness)
        if message := message or find_probe_conflict(self.gallery, attempt.samples, verdict.person):
            verdict = replace(verdict, outcome=Outcome.UNDECIDED, message=message, person=None, helpful_trait=None)
        return replace(identification, verdict=verdict, liveness=attempt.liveness)
