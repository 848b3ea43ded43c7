"""Erasure of a person from one database, and of their name from the audit log's free text."""

import re
import unicodedata
from collections.abc import Set
from enum import IntEnum, StrEnum

from sqlalchemy import delete, select, update

from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.records import Action
from biogui.gallery.schema import audit, erased_files, former_names, maintenance, people, samples, set_aside_people


class ErasureReason(StrEnum):
    """The values are stored as the detail of the audit event."""

    WITHDRAWN = "consent withdrawn"
    EXPIRED = "retention period ended"
    REAPPLIED = "erased again after a restore"
    MERGED = "merged into another record"
    MISTAKE = "enrolled by mistake"


class Sweep(IntEnum):
    """The work that is pending on the replaced galleries. It is stored, so that it resumes after a crash."""

    NONE = 0
    SCAN = 1
    """List the people who exist only there, and apply the erasures to the files that are readable."""
    PURGE = 2
    """Also delete the unreadable files, since they may hold an erased person."""


def erase_person(database: Database, person_id: str, reason: ErasureReason) -> None:
    """Delete the rows of `person_id`, record that, and schedule the same for the replaced galleries."""
    with database.begin_transaction():
        delete_person(database, person_id)
        AuditLog(database).record_event(Action.ERASED, person_id, reason.value)
        if database.path:
            schedule_sweep(database, Sweep.PURGE)


def delete_person(database: Database, person_id: str) -> None:
    """Delete the rows of `person_id`. Only the id in the audit log and the digests of imported files remain."""
    redact_mentions(database, list_identifying_words(database, person_id))
    tombstones = [{"digest": digest, "person": person_id} for digest in list_file_digests(database, person_id)]
    database.insert_rows(erased_files, tombstones, on_conflict="replace")
    database.execute_query(delete(people).where(people.c.id == person_id))
    database.execute_query(delete(set_aside_people).where(set_aside_people.c.id == person_id))
    database.execute_query(
        update(audit).where(audit.c.person == person_id, audit.c.action != Action.ERASED.value).values(detail="")
    )


def list_file_digests(database: Database, person_id: str) -> set[bytes]:
    return set(filter(None, database.query_column(select(samples.c.digest).where(samples.c.person == person_id))))


def schedule_sweep(database: Database, sweep: Sweep) -> None:
    database.execute_query(
        update(maintenance).where(maintenance.c.pending_sweep < sweep.value).values(pending_sweep=sweep.value)
    )


def list_identifying_words(database: Database, person_id: str) -> set[str]:
    """Return `person_id`, and the words of their name, former names and reference."""
    rows = database.execute_query(select(people.c.name, people.c.reference).where(people.c.id == person_id))
    rows += database.execute_query(select(former_names.c.folded_name).where(former_names.c.person == person_id))
    texts = (text for row in rows for text in row)
    return {person_id, *_split_words(" ".join(texts))}


def redact_mentions(database: Database, words: Set[str]) -> None:
    """Remove the operator's reason from each override that contains any of `words`.

    An override's detail is `saved despite matching <id>: <reason>`, and is the only free text in the log.
    """
    for event_id, _key, detail in _list_overrides(database):
        prefix, _separator, reason = detail.partition(": ")
        reason_words = _split_words(reason)
        # Scripts that do not separate words, such as Chinese, need a substring search.
        is_mentioned = any(
            word in reason_words or (not word.isascii() and word in " ".join(reason_words)) for word in words
        )
        if reason and (is_mentioned or prefix.split()[-1] in words):
            _set_detail(database, event_id, prefix)


def copy_redactions(source: Database, destination: Database) -> None:
    """Give each override in `destination` the detail that it has in `source`, if that one is shorter."""
    details = {key: detail for _event_id, key, detail in _list_overrides(source)}
    for event_id, key, detail in _list_overrides(destination):
        if len(details.get(key, detail)) < len(detail):
            _set_detail(destination, event_id, details[key])


def _list_overrides(database: Database) -> list[tuple[int, tuple[float, str], str]]:
    """Return each override's id, its (time, person) key that is the same in every copy, and its detail."""
    query = select(audit.c.id, audit.c.at, audit.c.person, audit.c.detail).where(
        audit.c.action == Action.OVERRIDDEN.value
    )
    return [(event_id, (at, person), detail) for event_id, at, person, detail in database.execute_query(query)]


def _set_detail(database: Database, event_id: int, detail: str) -> None:
    database.execute_query(update(audit).where(audit.c.id == event_id).values(detail=detail))


def _split_words(text: str) -> set[str]:
    """Return the words of `text` without letter case and accents."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return set(re.findall(r"[^\W_]+", "".join(letter for letter in decomposed if not unicodedata.combining(letter))))
