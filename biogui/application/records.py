"""Snapshots of gallery data. Views load them on a worker thread, and never query the gallery while painting."""

from datetime import datetime
from typing import NamedTuple

from biogui.application.consent_status import ConsentStatus, get_consent_statuses
from biogui.engine import Consent, Engine, GallerySettings, Operator, Person, RetentionStatus, Revision, Role
from biogui.formats.images import Image
from biogui.traits import TRAITS, Sample


class GalleryStatus(NamedTuple):
    revision: Revision
    person_count: int
    settings: GallerySettings
    enrolled_since_backup_count: int
    retention: RetentionStatus
    last_backup_time: datetime | None
    operators: list[Operator]
    operator: Operator | None
    """Who is signed in."""

    def has_role(self, role: Role) -> bool:
        return self.operator is not None and self.operator.role.includes_role(role)


class PersonRecord(NamedTuple):
    person: Person
    portrait: Image | None
    samples: dict[int, Sample]
    """By sample id, in the order of the trait registry."""
    consents: list[Consent]
    skipped: dict[str, str]
    sample_dates: dict[int, datetime]
    """By sample id. A sample from format 1 has none."""
    consent_status: ConsentStatus


def load_gallery_status(engine: Engine) -> GalleryStatus:
    """Enforce the retention period, and return the resulting status."""
    retention = engine.enforce_retention()
    return GalleryStatus(
        engine.get_revision(),
        engine.count_people(),
        engine.get_settings(),
        engine.count_enrolled_since_backup(),
        retention,
        engine.get_last_backup_time(),
        engine.access.list_operators(),
        engine.access.get_operator(),
    )


def load_person_record(engine: Engine, person_id: str) -> PersonRecord | None:
    """Return the record of `person_id`, or None if that person has been erased."""
    if (person := engine.get_person(person_id)) is None:
        return None
    samples = sorted(engine.get_person_samples(person_id).items(), key=lambda item: list(TRAITS).index(item[1].trait))
    return PersonRecord(
        person,
        engine.picture(person_id),
        dict(samples),
        list(engine.list_consents(person_id)),
        engine.get_skipped_traits(person_id),
        engine.get_sample_dates(person_id),
        get_consent_statuses(engine, [person])[person_id],
    )
