"""People, their consents and the gallery's settings."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Executable, bindparam, delete, func, select, true, update

from biogui.addresses import GalleryAddress
from biogui.errors import BioguiError
from biogui.gallery import schema
from biogui.gallery.attendance import AttendanceLog
from biogui.gallery.audit import AuditLog
from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.database import Database
from biogui.gallery.erasure import ErasureReason, erase_person
from biogui.gallery.errors import GalleryError
from biogui.gallery.location import create_database, open_database
from biogui.gallery.maintenance import GalleryMaintenance
from biogui.gallery.operators import OperatorStore
from biogui.gallery.records import (
    Action,
    Consent,
    GallerySettings,
    Person,
    describe_reference_conflict,
    normalize_name,
    normalize_text,
)
from biogui.gallery.repair import RecordRepair
from biogui.gallery.replaced import ReplacedGalleries
from biogui.gallery.retention import Retention
from biogui.gallery.samples import NewSamples, SampleStore
from biogui.gallery.schema import (
    complete_traits,
    consent_periods,
    consents,
    erased_files,
    former_names,
    people,
    skipped_traits,
    state,
)
from biogui.gallery.settings import read_settings, write_settings
from biogui.messages import _

_COUNT_PEOPLE = select(func.count()).select_from(people)
_SELECT_NAME = select(people.c.name).where(people.c.id == bindparam("person_id"))
_SELECT_PEOPLE = (
    select(*people.c["id", "name", "reference", "enrolled_at"], schema.samples.c.trait, func.count())
    .outerjoin_from(people, schema.samples)
    .group_by(people.c.id, schema.samples.c.trait)
)
_SELECT_BY_ID, _SELECT_BY_NAME, _SELECT_BY_REFERENCE = (
    _SELECT_PEOPLE.where(column == bindparam("key")) for column in people.c["id", "folded_name", "reference"]
)
_SELECT_BY_FORMER_NAME = _SELECT_PEOPLE.where(
    people.c.id.in_(select(former_names.c.person).where(former_names.c.folded_name == bindparam("key")))
)


class Gallery:
    """Safe for concurrent threads and processes. Every change is one transaction."""

    def __init__(self, database: Database, *, kiosk: bool = False) -> None:
        self._database, self._kiosk = database, kiosk
        self.path, self.read_only = database.path, database.read_only
        self.address = database.address
        self.operators = OperatorStore(database)
        self.samples = SampleStore(database)
        self.audit = AuditLog(database)
        self.attendance, self.repair = AttendanceLog(database), RecordRepair(database)
        self.maintenance = GalleryMaintenance(database)
        self.retention = Retention(database)
        self.replaced = ReplacedGalleries(database)

    @classmethod
    def open_existing(
        cls, address: GalleryAddress, passphrase: str, *, kiosk: bool = False, read_only: bool = False
    ) -> Gallery:
        """Open `address`. With `kiosk`, refuse a gallery that a workstation created or enrolled into."""
        database = open_database(address, passphrase, read_only=read_only)
        if kiosk and not database.query_value(select(state.c.kiosk_only)):
            database.close()
            raise GalleryError(
                _("{path} has been used by a workstation. Give the kiosk a gallery of its own.").format(path=address)
            )
        return cls(database, kiosk=kiosk)

    @classmethod
    def create_empty(cls, address: GalleryAddress, passphrase: str, *, kiosk: bool = False) -> Gallery:
        with create_database(address, passphrase) as database:
            database.execute_query(update(state).values(kiosk_only=int(kiosk)))
        return cls.open_existing(address, passphrase, kiosk=kiosk)

    @classmethod
    def in_memory(cls) -> Gallery:
        return cls(FileDatabase(None))

    def close(self) -> None:
        self._database.close()

    def begin_transaction(self) -> AbstractContextManager[None]:
        """Hold the write lock for several calls, which then commit or roll back together.

        Other threads wait for the block to end, so it must not wait for one that uses this gallery.
        """
        return self._database.begin_transaction()

    def pin_cache(self) -> AbstractContextManager[None]:
        """Ask a server for changes once, on entry, and let the block's reads of unchanged data use a cache."""
        return self._database.pin_cache()

    def is_committed(self, token: str) -> bool:
        """Return whether the transaction of an `UnknownOutcomeError` with `token` was committed."""
        return self._database.is_committed(token)

    def open_replaced(self) -> Iterator[Gallery]:
        """Yield each readable gallery that a restore has set aside, read-only. Each is closed before the next."""
        return map(Gallery, self.replaced.open_readable())

    def __len__(self) -> int:
        return self._database.query_cached(_COUNT_PEOPLE)[0][0]

    def people(self) -> list[Person]:
        """Return everyone, sorted by name."""
        return self._query_people(_SELECT_PEOPLE)

    def get_person(self, person_id: str) -> Person | None:
        return next(iter(self._query_people(_SELECT_BY_ID, key=person_id)), None)

    def get_name(self, person_id: str) -> str | None:
        return self._database.query_value(_SELECT_NAME, person_id=person_id)

    def find_by_name(self, name: str) -> list[Person]:
        """Return the people whose id is `name`, else those with exactly that name, else case-insensitive matches."""
        name = normalize_text(name)
        matches = self._query_people(_SELECT_BY_ID, key=name) or self._query_people(
            _SELECT_BY_NAME, key=name.casefold()
        )
        return [person for person in matches if person.name == name] or matches

    def find_by_former_name(self, name: str) -> list[Person]:
        """Return the people who had `name`, in any letter case, before a rename."""
        return self._query_people(_SELECT_BY_FORMER_NAME, key=normalize_text(name).casefold())

    def may_have_had_name(self, person_id: str, name: str) -> bool:
        """Return whether `name` is or was that of `person_id`, or format 1 did not keep their former name."""
        folded_name = normalize_text(name).casefold()
        current = select(people.c.id).where(people.c.id == person_id, people.c.folded_name == folded_name)
        former = select(former_names.c.person).where(
            former_names.c.person == person_id, former_names.c.folded_name.in_([folded_name, ""])
        )
        return bool(self._database.execute_query(current.union(former)))

    def find_by_reference(self, reference: str) -> list[Person]:
        """Return the holders of `reference`. Only a gallery from format 1 can have several."""
        reference = normalize_text(reference, "reference")
        return self._query_people(_SELECT_BY_REFERENCE, key=reference) if reference else []

    def find(self, name: str) -> Person:
        """Return the one person with the name or id `name`. Raise `BioguiError` for none or several."""
        return select_only_person(self.find_by_name(name), name)

    def list_consents(self, person_id: str) -> list[Consent]:
        rows = self._database.execute_query(
            select(*consents.c["text", "traits", "given_at"], consent_periods.c.seconds, consents.c.version)
            .outerjoin_from(
                consents,
                consent_periods,
                (consent_periods.c.person == consents.c.person) & (consent_periods.c.given_at == consents.c.given_at),
            )
            .where(consents.c.person == person_id)
            .order_by(consents.c.rowid)
        )
        return [
            Consent(text, tuple(traits.split()), datetime.fromtimestamp(given_at, UTC), seconds, *version.split()[1:])
            for text, traits, given_at, seconds, version in rows
        ]

    def count_shorter_consents(self, retention_seconds: float | None) -> int:
        """Return the number of people who agreed to a shorter period than `retention_seconds`."""
        is_shorter = true() if retention_seconds is None else consent_periods.c.seconds < retention_seconds
        return self._database.query_value(select(func.count(consent_periods.c.person.distinct())).where(is_shorter))

    def get_skipped_traits(self, person_id: str) -> dict[str, str]:
        """Return the reason for each trait that was not captured."""
        return dict(
            self._database.execute_query(
                select(*skipped_traits.c["trait", "reason"]).where(skipped_traits.c.person == person_id)
            )
        )

    def add_person(
        self,
        name: str,
        samples: NewSamples,
        consent: Consent,
        reference: str = "",
        skipped: Mapping[str, str] | None = None,
        override: str | None = None,
    ) -> Person:
        person_id, name = f"p{secrets.token_hex(6)}", normalize_name(name)
        reference = normalize_text(reference, "reference")
        with self._database.begin_transaction():
            self._require_unused_reference(reference)
            enrolled_at = self.retention.get_effective_time()
            self._database.insert_row(
                people,
                id=person_id,
                name=name,
                folded_name=name.casefold(),
                reference=reference,
                enrolled_at=enrolled_at,
            )
            for trait, reason in (skipped or {}).items():
                self._database.insert_row(skipped_traits, person=person_id, trait=trait, reason=reason)
            self._database.execute_query(
                update(schema.maintenance)
                .where(schema.maintenance.c.trusted_time.is_(None))
                .values(trusted_time=enrolled_at)
            )
            return self.add_samples(person_id, samples, consent, override)

    def add_samples(
        self, person_id: str, samples: NewSamples, consent: Consent | None = None, override: str | None = None
    ) -> Person:
        """Store `samples`. `consent` or an earlier consent must cover each of their traits."""
        traits = list(dict.fromkeys(sample.trait for sample, _templates in samples))
        with self._database.begin_transaction():
            action = Action.CHANGED if self.require_person(person_id).samples else Action.ENROLLED
            if not samples:
                raise BioguiError(_("There is no sample to save."))
            if consent:
                self._add_consent(person_id, consent)
            covered = {trait for stored in self.list_consents(person_id) for trait in stored.traits}
            if uncovered := [trait for trait in traits if trait not in covered]:
                raise BioguiError(
                    _("This person's consent does not cover: {traits}.").format(traits=", ".join(uncovered))
                )
            for sample, templates in samples:
                self.samples.add_sample(person_id, sample, templates)
            self._database.execute_query(
                delete(skipped_traits).where(skipped_traits.c.person == person_id, skipped_traits.c.trait.in_(traits))
            )
            digests = {sample.digest for sample, _templates in samples}
            self._database.execute_query(delete(erased_files).where(erased_files.c.digest.in_(digests)))
            if not self._kiosk:
                self._database.execute_query(update(state).where(state.c.kiosk_only != 0).values(kiosk_only=0))
            self.audit.record_event(action, person_id, f"added {', '.join(traits)}")
            if override is not None:
                self.audit.record_event(Action.OVERRIDDEN, person_id, override)
            return self.require_person(person_id)

    def renew_consent(self, person_id: str, consent: Consent) -> None:
        """Store `consent`, whose retention period replaces those of the earlier consents."""
        with self._database.begin_transaction():
            self._database.execute_query(delete(consent_periods).where(consent_periods.c.person == person_id))
            self._add_consent(person_id, consent)
            self.audit.record_event(Action.CONSENT_RENEWED, person_id, f"version {consent.version}")

    def rename_person(self, person_id: str, name: str, reference: str = "") -> None:
        name, reference = normalize_name(name), normalize_text(reference, "reference")
        with self._database.begin_transaction():
            person = self.require_person(person_id)
            if reference != person.reference:
                self._require_unused_reference(reference)
            former_name = {"person": person_id, "folded_name": person.name.casefold()}
            self._database.insert_rows(former_names, [former_name], on_conflict="ignore")
            self._database.execute_query(
                update(people)
                .where(people.c.id == person_id)
                .values(name=name, folded_name=name.casefold(), reference=reference)
            )
            self.audit.record_event(Action.CHANGED, person_id, "name or reference")

    def remove_sample(self, person_id: str, sample_id: int) -> None:
        with self._database.begin_transaction():
            if sum(self.require_person(person_id).samples.values()) == 1:
                raise BioguiError(_("This is the person's only sample. Add another first, or erase the person."))
            is_sample = (schema.samples.c.id == sample_id) & (schema.samples.c.person == person_id)
            trait = select(schema.samples.c.trait).where(is_sample).scalar_subquery()
            self._database.execute_query(
                delete(complete_traits).where(complete_traits.c.person == person_id, complete_traits.c.trait == trait)
            )
            self._database.execute_query(delete(schema.samples).where(is_sample))
            self.audit.record_event(Action.CHANGED, person_id, "removed a sample")

    def erase_person(self, person_id: str, alias_ids: Iterable[str] = ()) -> list[Path]:
        """Erase `person_id` from this gallery and its replaced copies, and return the copies that had to be deleted.

        `alias_ids` are the same person's earlier records, which exist only in those copies.
        """
        with self._database.begin_transaction():
            set_aside_ids = self.replaced.list_set_aside_ids()
            if person_id not in set_aside_ids:
                self.require_person(person_id)
            for erased_id in (person_id, *set_aside_ids.intersection(alias_ids)):
                erase_person(self._database, erased_id, ErasureReason.WITHDRAWN)
        return self.replaced.run_pending_sweep()

    @property
    def settings(self) -> GallerySettings:
        return read_settings(self._database)

    @settings.setter
    def settings(self, settings: GallerySettings) -> None:
        write_settings(self._database, settings)

    def require_person(self, person_id: str) -> Person:
        if person := self.get_person(person_id):
            return person
        raise BioguiError(_("That person is no longer enrolled."))

    def _add_consent(self, person_id: str, consent: Consent) -> None:
        given_at = consent.given_at.timestamp()
        self._database.insert_row(
            consents,
            person=person_id,
            version=consent.stored_version,
            text=consent.text,
            traits=" ".join(consent.traits),
            given_at=given_at,
        )
        if seconds := min(filter(None, (consent.retention_seconds, self.settings.retention_seconds)), default=None):
            enrolled_at = self._database.query_value(select(people.c.enrolled_at).where(people.c.id == person_id))
            period = {
                "person": person_id,
                "given_at": given_at,
                "seconds": seconds,
                "expires_at": enrolled_at + seconds,
            }
            self._database.insert_rows(consent_periods, [period], on_conflict="ignore")

    def _require_unused_reference(self, reference: str) -> None:
        if holders := self.find_by_reference(reference):
            raise BioguiError(describe_reference_conflict(holders[0]))

    def _query_people(self, query: Executable, **parameters: str) -> list[Person]:
        counts: dict[tuple[str, str, str, float], dict[str, int]] = defaultdict(dict)
        for person_id, name, reference, enrolled_at, trait, count in self._database.execute_query(query, **parameters):
            counts[person_id, name, reference, enrolled_at].update({trait: count} if trait else {})
        matches = (
            Person(person_id, name, reference, datetime.fromtimestamp(enrolled_at, UTC), dict(sorted(by_trait.items())))
            for (person_id, name, reference, enrolled_at), by_trait in counts.items()
        )
        # A server cannot sort ciphertext.
        return sorted(matches, key=lambda person: (person.name.casefold(), person.id))


def select_only_person(matches: list[Person], name: str) -> Person:
    """Return the one element of `matches`, the people found for `name`. Raise `BioguiError` for none or several."""
    if not matches:
        raise BioguiError(_("Nobody named “{name}” is enrolled.").format(name=name))
    if len(matches) > 1:
        ids = ", ".join(f"{person.id} ({person.reference})" if person.reference else person.id for person in matches)
        raise BioguiError(
            _("{count} people are named “{name}”. Use one of their ids: {ids}.").format(
                count=len(matches), name=name, ids=ids
            )
        )
    return matches[0]
