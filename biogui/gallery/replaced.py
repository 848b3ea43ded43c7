"""The galleries that restores set aside. They make a restore reversible, so erasure and rekeying must reach them."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import delete, func, select, update

from biogui.gallery import clock
from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.database import Database
from biogui.gallery.erasure import (
    Sweep,
    copy_redactions,
    delete_person,
    list_file_digests,
    list_identifying_words,
    redact_mentions,
)
from biogui.gallery.errors import DamagedGalleryError, GalleryError, WrongPassphraseError
from biogui.gallery.records import Action
from biogui.gallery.schema import audit, consent_periods, erased_files, maintenance, people, samples, set_aside_people
from biogui.gallery.staging import remove_abandoned_directories, sync_directory
from biogui.messages import _

_JOURNAL_SUFFIX = "-journal"
_SELECT_SET_ASIDE_IDS = select(set_aside_people.c.id)
_SELECT_PENDING_SWEEP = select(maintenance.c.pending_sweep)


def make_replaced_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.replaced-{clock.get_current_time().astimezone():%Y%m%d-%H%M%S-%f}{path.suffix}")


class ReplacedGalleries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_paths(self) -> list[Path]:
        """Return the replaced files, including any of which only a journal is left."""
        paths = set()
        for gallery_path in self._list_gallery_paths():
            stem, suffix = re.escape(gallery_path.stem), re.escape(gallery_path.suffix)
            pattern = re.compile(rf"({stem}\.replaced-\d{{8}}-\d{{6}}-\d{{6}}{suffix})({_JOURNAL_SUFFIX})?")
            matches = (pattern.fullmatch(entry.name) for entry in gallery_path.parent.glob("*.replaced-*"))
            paths |= {gallery_path.with_name(match[1]) for match in matches if match}
        return sorted(paths)

    def list_set_aside_ids(self) -> set[str]:
        """Return the people who exist only in a replaced gallery, because a restore removed them."""
        return {person_id for (person_id,) in self._database.query_cached(_SELECT_SET_ASIDE_IDS)}

    def open_readable(self) -> Iterator[Database]:
        """Yield each replaced gallery that opens with the current passphrase, read-only."""
        for path in self.list_paths():
            try:
                replaced = self._open_replaced(path, read_only=True)
            except DamagedGalleryError, WrongPassphraseError:
                continue
            with closing(replaced):
                yield replaced

    def run_pending_sweep(self) -> list[Path]:
        """Bring the replaced galleries up to date with the erasures, and return the files that had to be deleted."""
        if self._database.read_only or not self._get_pending_sweep():
            return []
        deleted_paths = []
        with self._database.begin_transaction():  # The write lock keeps out restores and other sweeps.
            is_purge = self._get_pending_sweep() == Sweep.PURGE
            self._database.execute_query(delete(set_aside_people))
            for path in self.list_paths():
                try:
                    with closing(self._open_replaced(path, read_only=not is_purge)) as replaced:
                        erased_ids = self._scan_people(replaced)
                        if is_purge:
                            self._apply_erasures(replaced, erased_ids)
                    if erased_ids and not is_purge:
                        with closing(self._open_replaced(path, read_only=False)) as replaced:
                            self._apply_erasures(replaced, erased_ids)
                except DamagedGalleryError, WrongPassphraseError:
                    if is_purge:
                        deleted_paths.append(self._delete_file(path))
            self._remove_abandoned_copies()
            self._database.execute_query(update(maintenance).values(pending_sweep=Sweep.NONE.value))
        return deleted_paths

    def change_keys(self, old_passphrase: str) -> list[Path]:
        """Re-encrypt from `old_passphrase` to the gallery's, and return the files that had to be deleted instead."""
        deleted_paths = []
        for path in self.list_paths():
            try:
                with closing(self._open_replaced(path, read_only=False, passphrase=old_passphrase)) as replaced:
                    replaced.change_key(self._database.passphrase)
            except GalleryError:
                deleted_paths.append(self._delete_file(path))
        self._remove_abandoned_copies()
        return deleted_paths

    def _scan_people(self, replaced: Database) -> list[str]:
        """Register the people who exist only in `replaced`, and return those of its people who were erased."""
        current_ids = set(self._database.query_column(select(people.c.id)))
        last_actions = dict(
            self._database.execute_query(
                select(audit.c.person, audit.c.action)
                .where(audit.c.action.in_([Action.ERASED.value, Action.LOST.value]))
                .order_by(audit.c.id)
            )
        )
        erased_ids = []
        expiry = select(func.min(consent_periods.c.expires_at)).where(consent_periods.c.person == people.c.id)
        for person_id, enrolled_at, expires_at in replaced.execute_query(
            select(people.c.id, people.c.enrolled_at, expiry.scalar_subquery())
        ):
            if person_id in current_ids:
                continue
            if last_actions.get(person_id) == Action.ERASED:
                erased_ids.append(person_id)
            else:
                row = {"id": person_id, "enrolled_at": enrolled_at, "expires_at": expires_at}
                self._database.insert_rows(set_aside_people, [row], on_conflict="replace")
        return erased_ids

    def _apply_erasures(self, replaced: Database, erased_ids: list[str]) -> None:
        with replaced.begin_transaction():
            for person_id in erased_ids:
                # The gallery itself may never have held this person's name or files.
                redact_mentions(self._database, list_identifying_words(replaced, person_id))
                digests = list_file_digests(replaced, person_id)
                digests -= set(
                    self._database.query_column(select(samples.c.digest).where(samples.c.digest.in_(digests)))
                )
                tombstones = [{"digest": digest, "person": person_id} for digest in digests]
                self._database.insert_rows(erased_files, tombstones, on_conflict="ignore")
                delete_person(replaced, person_id)
            copy_redactions(self._database, replaced)

    def _open_replaced(self, path: Path, *, read_only: bool, passphrase: str | None = None) -> Database:
        if not path.is_file() or not path.stat().st_size:
            raise DamagedGalleryError(_("{path} is empty.").format(path=path))
        if not read_only:
            with suppress(OSError):  # Opening it for writing reports the cause.
                path.chmod(0o600)
        return FileDatabase(path, passphrase or self._database.passphrase, read_only=read_only)

    def _list_gallery_paths(self) -> set[Path]:
        """Return the gallery's path and, if that is a symbolic link, its target: copies may lie beside either."""
        path = self._database.path
        return {path.parent.resolve() / path.name, path.resolve()} if path else set()

    def _get_pending_sweep(self) -> int:
        return self._database.query_cached(_SELECT_PENDING_SWEEP)[0][0]

    def _remove_abandoned_copies(self) -> None:
        for path in self._list_gallery_paths():
            try:
                remove_abandoned_directories(path.parent)
            except OSError as error:
                raise _make_deletion_error(error) from error

    @staticmethod
    def _delete_file(path: Path) -> Path:
        try:
            for suffix in ("", _JOURNAL_SUFFIX):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            sync_directory(path.parent)
        except OSError as error:
            raise _make_deletion_error(error) from error
        return path


def _make_deletion_error(error: OSError) -> GalleryError:
    return GalleryError(
        _("The gallery is updated, but its old copy {path} cannot be deleted: {cause}. Delete it yourself.").format(
            path=error.filename, cause=error.strerror
        )
    )
