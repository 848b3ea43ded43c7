"""Merging and deletion of records, and the dates and versions that show which ones need repair."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Table, delete, func, select, update

from biogui.gallery import schema
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.erasure import ErasureReason, erase_person
from biogui.gallery.records import Action, Person
from biogui.gallery.samples import SampleStore
from biogui.gallery.schema import attendance, consents, people, sample_dates, samples, skipped_traits, templates


class RecordRepair:
    def __init__(self, database: Database) -> None:
        self._database = database

    def merge_people(self, kept: Person, other: Person) -> None:
        """Move all data of `other` to `kept`, and erase `other`. The earlier enrollment time and expiry apply."""
        database = self._database
        with database.begin_transaction():
            self._move_samples(kept.id, other.id)
            for table in (schema.consent_periods, schema.former_names, skipped_traits):
                database.insert_rows(table, self._read_rows(table, other.id, kept.id), on_conflict="ignore")
            complete_rows = self._read_rows(schema.complete_traits, other.id, kept.id)
            database.insert_rows(schema.complete_traits, complete_rows, on_conflict="ignore")
            database.execute_query(update(consents).where(consents.c.person == other.id).values(person=kept.id))
            database.execute_query(
                delete(skipped_traits).where(
                    skipped_traits.c.person == kept.id, skipped_traits.c.trait.in_([*kept.samples, *other.samples])
                )
            )
            check_ins = self._read_rows(attendance, kept.id, kept.id) + self._read_rows(attendance, other.id, kept.id)
            first_check_ins = {row["day"]: row for row in sorted(check_ins, key=lambda row: -row["at"])}
            database.insert_rows(attendance, list(first_check_ins.values()), on_conflict="replace")
            former_name = {"person": kept.id, "folded_name": other.name.casefold()}
            database.insert_rows(schema.former_names, [former_name], on_conflict="ignore")
            enrolled_at = database.query_value(
                select(func.min(people.c.enrolled_at)).where(people.c.id.in_([kept.id, other.id]))
            )
            erase_person(database, other.id, ErasureReason.MERGED)
            database.execute_query(
                update(people)
                .where(people.c.id == kept.id)
                .values(reference=kept.reference or other.reference, enrolled_at=enrolled_at)
            )
            AuditLog(database).record_event(Action.MERGED, kept.id, f"with {other.id}")

    def delete_mistake(self, person_id: str) -> None:
        """Erase `person_id` without the digests that would refuse a later import of their files."""
        with self._database.begin_transaction():
            self._database.execute_query(delete(samples).where(samples.c.person == person_id))
            erase_person(self._database, person_id, ErasureReason.MISTAKE)

    def get_sample_dates(self, person_id: str) -> dict[int, datetime]:
        """Return the time of saving by sample id. Format 1 did not record it."""
        query = select(sample_dates).join(samples).where(samples.c.person == person_id)
        return {
            sample_id: datetime.fromtimestamp(saved_at, UTC)
            for sample_id, saved_at in self._database.execute_query(query)
        }

    def get_consent_versions(self, person_id: str | None = None) -> dict[str, dict[str, str]]:
        """Return the version of the latest consent for each trait, by person id, for `person_id` or everyone."""
        query = select(*consents.c["person", "traits", "version"]).order_by(consents.c.given_at, consents.c.rowid)
        versions: dict[str, dict[str, str]] = defaultdict(dict)
        for owner_id, traits, version in self._database.execute_query(
            query.where(consents.c.person == person_id) if person_id else query
        ):
            versions[owner_id].update(dict.fromkeys(traits.split(), version.partition(" ")[0]))  # Without the language.
        return dict(versions)

    def _move_samples(self, kept_id: str, other_id: str) -> None:
        """Insert the samples under new ids, since every search index caches the owner of each id."""
        database, store = self._database, SampleStore(self._database)
        kept_files = store.get_file_digests(kept_id)
        for row in sorted(self._read_rows(samples, other_id, kept_id), key=lambda row: row["id"]):
            old_id = row.pop("id")
            if (row["trait"], row["digest"]) in kept_files:
                continue
            new_id = database.insert_row(samples, **row)
            for table in (schema.crops, sample_dates):
                database.execute_query(update(table).where(table.c.sample == old_id).values(sample=new_id))
            query = select(*templates.c["matcher", "version", "data"]).where(templates.c.sample == old_id)
            for matcher, version, data in database.execute_query(query):
                store.save_templates((matcher, version), {new_id: data})
        database.execute_query(delete(samples).where(samples.c.person == other_id))

    def _read_rows(self, table: Table, person_id: str, new_person_id: str) -> list[dict[str, Any]]:
        """Return the rows of `person_id` in `table`, reassigned to `new_person_id`."""
        rows = self._database.execute_query(select(table).where(table.c.person == person_id))
        return [dict(zip(table.c.keys(), row, strict=True), person=new_person_id) for row in rows]
