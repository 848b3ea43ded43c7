"""Restoring a backup. The people come from the backup; the settings, operators, erasures and audit log carry over."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import delete, select, update

from biogui.addresses import GalleryAddress
from biogui.gallery.audit import AuditLog
from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.database import Database
from biogui.gallery.erasure import ErasureReason, Sweep, copy_redactions, erase_person
from biogui.gallery.errors import DamagedGalleryError, GalleryError
from biogui.gallery.integrity import find_problems
from biogui.gallery.location import create_database, is_gallery_absent, open_database, require_gallery
from biogui.gallery.records import Action
from biogui.gallery.replaced import ReplacedGalleries, make_replaced_path
from biogui.gallery.retention import Retention
from biogui.gallery.schema import (
    audit,
    erased_files,
    maintenance,
    operators,
    people,
    samples,
    set_aside_people,
    settings,
    state,
)
from biogui.gallery.staging import create_database_file, create_staging_directory, sync_directory
from biogui.messages import _
from biogui.paths import get_default_gallery_path

_SAMPLE_ID_GAP = 1_000_000
"""Skipped when the replaced gallery's highest sample id is unreadable. It exceeds the samples of any gallery."""


@dataclass(frozen=True)
class RestoreResult:
    person_count: int
    erased_again_count: int | None
    """The number of people in the backup who were erased later. None if the replaced gallery was unreadable."""
    lost_count: int = 0
    """The number of people who were enrolled but are not in the backup."""
    expired_count: int = 0
    """The number of people in the backup whose retention period has ended."""
    replaced_path: Path | None = None
    """The path to which the replaced gallery was moved."""

    @property
    def summary(self) -> str:
        sentences = [_("People restored: {count}.").format(count=self.person_count)]
        if self.erased_again_count is None:
            sentences.append(
                _(
                    "The replaced gallery could not be read, so the settings are those of the backup, and the "
                    "passphrase is the one just given for the gallery. Erase again anyone who has withdrawn since."
                )
            )
        else:
            sentences.append(_("Erased again: {count}.").format(count=self.erased_again_count))
        if self.expired_count:
            sentences.append(_("Past their retention period: {count}.").format(count=self.expired_count))
        if self.lost_count:
            sentences.append(_("Not in the backup: {count}.").format(count=self.lost_count))
        if self.replaced_path:
            sentences.append(_("The replaced gallery is now {path}.").format(path=self.replaced_path))
        return " ".join(sentences)


def list_lost_ids(current: Database, backup: Path, backup_passphrase: str) -> set[str]:
    """Return the people of `current` who are not in `backup`."""
    require_gallery(backup)
    with closing(FileDatabase(backup, backup_passphrase, read_only=True)) as source:
        return _list_person_ids(current) - _list_person_ids(source)


def restore_in_place(current: Database, backup: Path, backup_passphrase: str) -> RestoreResult:
    """Overwrite `current` with `backup` in one transaction. A file is first copied aside."""
    if (path := current.path) is None:
        return _restore_on_server(current, backup, backup_passphrase)
    with (
        _stage_backup(path, backup, backup_passphrase, current.passphrase) as (staged, _staged_path),
        current.lock_exclusively(),  # A write between the copy and the replacement would be lost.
    ):
        result = _merge_history(current, staged)
        replaced_path = make_replaced_path(path)
        with create_database_file(replaced_path, current.passphrase) as replaced:
            current.copy_into(replaced)
        staged.copy_into(current)
    with suppress(GalleryError):  # The restore is complete, and the sweep stays pending.
        ReplacedGalleries(current).run_pending_sweep()
    return replace(result, replaced_path=replaced_path)


def restore_damaged_gallery(
    address: GalleryAddress, backup: Path, passphrase: str, backup_passphrase: str | None = None
) -> RestoreResult:
    """Replace the missing or damaged gallery at `address` with `backup`, and carry over its history if readable.

    The result is encrypted with `passphrase`, the gallery's. `backup_passphrase` defaults to it.
    """
    if not isinstance(address, Path):
        is_new = is_gallery_absent(address)
        with create_database(address, passphrase) if is_new else closing(open_database(address, passphrase)) as current:
            return _restore_on_server(current, backup, backup_passphrase or passphrase, has_history=not is_new)
    path = address.resolve()
    with (
        _stage_backup(path, backup, backup_passphrase or passphrase, passphrase) as (staged, staged_path),
        ExitStack() as damaged_lock,
    ):
        try:
            require_gallery(path)
            damaged = damaged_lock.enter_context(closing(FileDatabase(path, passphrase, read_only=True)))
            with suppress(GalleryError):  # An erasure by another program before the rename would be lost.
                damaged.execute_sql("PRAGMA query_only = OFF")
                damaged.execute_sql("BEGIN IMMEDIATE")
            result = _merge_history(damaged, staged)
        except GalleryError:
            result = _merge_history(None, staged)
        staged.close()
        if os.name == "nt":  # Windows cannot rename an open file.
            damaged_lock.close()
        replaced_path = make_replaced_path(path)
        try:
            for suffix in ("-journal", ""):  # A journal left behind would be rolled back into the restored file.
                with suppress(FileNotFoundError):
                    Path(f"{path}{suffix}").rename(f"{replaced_path}{suffix}")
            staged_path.rename(path)
            sync_directory(path.parent)
        except OSError as error:
            raise GalleryError(_("Cannot replace {path}: {cause}.").format(path=path, cause=error.strerror)) from error
    return replace(result, replaced_path=replaced_path if replaced_path.exists() else None)


def _restore_on_server(
    current: Database, backup: Path, backup_passphrase: str, *, has_history: bool = True
) -> RestoreResult:
    """Nothing is set aside: a copy on this station would be out of reach of the other stations' erasures."""
    sibling_path = get_default_gallery_path().with_name("server")
    with (
        _stage_backup(sibling_path, backup, backup_passphrase, current.passphrase) as (staged, _staged_path),
        current.lock_exclusively(),
    ):
        try:
            result = _merge_history(current if has_history else None, staged)
        except DamagedGalleryError:
            result = _merge_history(None, staged)
        restore_count = current.query_value(select(state.c.restores))
        staged.execute_query(update(state).values(restores=restore_count + 1, kiosk_only=0))
        staged.execute_query(update(maintenance).values(pending_sweep=Sweep.NONE.value))
        staged.copy_into(current)
    return result


@contextmanager
def _stage_backup(path: Path, backup: Path, backup_passphrase: str, passphrase: str) -> Iterator[tuple[Database, Path]]:
    """Yield a verified, migrated copy of `backup` beside `path`, under `passphrase`. `backup` is not modified."""
    require_gallery(backup)
    if path.exists() and backup.samefile(path):
        raise GalleryError(_("A gallery cannot be restored from itself."))
    with ExitStack() as stack:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            staged_path = stack.enter_context(create_staging_directory(path.parent)) / "staged"
            staged_path.touch(mode=0o600)
        except OSError as error:
            raise GalleryError(
                _("Cannot write to {path}: {cause}.").format(path=path.parent, cause=error.strerror)
            ) from error
        with closing(FileDatabase(backup, backup_passphrase, read_only=True)) as source:
            if problems := find_problems(source):
                raise GalleryError(
                    _("Nothing was restored, because {path} is not sound: {problems}.").format(
                        path=backup, problems="; ".join(problems)
                    )
                )
            with closing(FileDatabase(staged_path, passphrase)) as copy:
                source.copy_into(copy)
        yield stack.enter_context(closing(FileDatabase(staged_path, passphrase))), staged_path


def _merge_history(current: Database | None, staged: Database) -> RestoreResult:
    """Update `staged` with what happened in `current` after the backup, then judge its people's expiry again."""
    erased_count, lost_ids = None, set()
    with staged.begin_transaction():
        last_sample_id = staged.get_last_sample_id() + _SAMPLE_ID_GAP
        pending_sweep = Sweep.SCAN.value
        if current:
            staged.operator, staged.station = current.operator, current.station
            withdrawn_ids = _append_later_events(current, staged)
            erased_ids = withdrawn_ids & _list_person_ids(staged)
            # The audit log alone is enough to erase again, so damage to any other table is tolerated.
            with suppress(DamagedGalleryError):
                _copy_configuration(current, staged)
                last_sample_id = current.get_last_sample_id()
                pending_sweep = max(pending_sweep, current.query_value(select(maintenance.c.pending_sweep)))
                lost_ids = _list_person_ids(current) - _list_person_ids(staged)
                erased_ids |= _merge_tombstones(current, staged, withdrawn_ids)
            for person_id in sorted(erased_ids):
                erase_person(staged, person_id, ErasureReason.REAPPLIED)
            for person_id in sorted(lost_ids):
                AuditLog(staged).record_event(Action.LOST, person_id)
            is_absent = audit.c.person.is_not(None) & audit.c.person.not_in(select(people.c.id))
            staged.execute_query(
                update(audit).where(audit.c.action != Action.ERASED.value, is_absent).values(detail="")
            )
            erased_count = len(erased_ids)
        # Results on a screen refer to samples by id, so no id may be reused.
        staged.advance_sequences(last_sample_id)
        staged.execute_query(delete(set_aside_people))
        AuditLog(staged).record_event(Action.RESTORED)
        restored_count = len(_list_person_ids(staged))
        Retention(staged).erase_expired()
        # The erasures above are not new, so they are no reason to delete an unreadable replaced gallery.
        staged.execute_query(update(maintenance).values(pending_sweep=pending_sweep))
        person_count = len(_list_person_ids(staged))
    return RestoreResult(person_count, erased_count, len(lost_ids), restored_count - person_count)


def _append_later_events(current: Database, staged: Database) -> set[str]:
    """Append the audit events that `staged` lacks, and return the people whose erasure in them was not an expiry."""
    known_events = set(staged.execute_query(select(audit.c.at, audit.c.action, audit.c.person)))
    withdrawn_ids = set()
    for events in current.read_table(audit):
        later_events = [
            event for event in events if (event["at"], event["action"], event["person"]) not in known_events
        ]
        staged.insert_rows(audit, [event | {"id": None} for event in later_events])
        withdrawn_ids |= {
            event["person"]
            for event in later_events
            if event["action"] == Action.ERASED and event["detail"] != ErasureReason.EXPIRED
        }
    copy_redactions(current, staged)
    return withdrawn_ids


def _merge_tombstones(current: Database, staged: Database, withdrawn_ids: set[str]) -> set[str]:
    """Copy the digests of erased files, and return the earlier records in `staged` of the people in `withdrawn_ids`."""
    alias_ids, staged_ids = set(), _list_person_ids(staged)
    for tombstones in current.read_table(erased_files):
        staged.insert_rows(
            erased_files, [row for row in tombstones if row["person"] not in staged_ids], on_conflict="ignore"
        )
        for digest in (row["digest"] for row in tombstones if row["person"] in withdrawn_ids):
            alias_ids.update(staged.query_column(select(samples.c.person).where(samples.c.digest == digest)))
    return alias_ids - _list_person_ids(current)


def _copy_configuration(current: Database, staged: Database) -> None:
    for table in (settings, operators):
        rows = [row for batch in current.read_table(table) for row in batch]
        staged.execute_query(delete(table))
        staged.insert_rows(table, rows)
    ((restore_count, kiosk_only),) = current.execute_query(select(state.c.restores, state.c.kiosk_only))
    staged.execute_query(update(state).values(restores=restore_count + 1, kiosk_only=state.c.kiosk_only * kiosk_only))
    staged.execute_query(
        update(maintenance).values(trusted_time=current.query_value(select(maintenance.c.trusted_time)))
    )


def _list_person_ids(database: Database) -> set[str]:
    return set(database.query_column(select(people.c.id)))
