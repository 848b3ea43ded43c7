"""Integrity checks, backups and passphrase changes."""

from contextlib import suppress
from datetime import UTC, datetime
from hmac import compare_digest
from pathlib import Path

from sqlalchemy import func, select

from biogui.addresses import GalleryAddress
from biogui.gallery import integrity, restore
from biogui.gallery.audit import AuditLog
from biogui.gallery.copying import copy_gallery
from biogui.gallery.database import Database
from biogui.gallery.encryption import encode_secret, validate_passphrase
from biogui.gallery.erasure import Sweep, schedule_sweep
from biogui.gallery.errors import GalleryError, PassphraseChangedError
from biogui.gallery.records import Action
from biogui.gallery.replaced import ReplacedGalleries
from biogui.gallery.schema import audit, people, state
from biogui.gallery.staging import create_database_file
from biogui.messages import _


class GalleryMaintenance:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find_problems(self) -> list[str]:
        """Verify every page and return a description of each problem."""
        return integrity.find_problems(self._database)

    def write_backup(self, path: Path) -> bool:
        """Write a verified snapshot to the new file `path`. Return whether the audit log could record that."""
        self._require_address()
        with create_database_file(path, self._database.passphrase) as backup:
            self._database.copy_into(backup)
            if problems := integrity.find_problems(backup):
                raise GalleryError(
                    _("The backup was not kept, because it is not sound: {problems}.").format(
                        problems="; ".join(problems)
                    )
                )
        return self._try_record_event(Action.BACKED_UP)

    def copy_to(self, address: GalleryAddress) -> None:
        """Create a verified copy at `address`, which must not hold a gallery."""
        self._require_address()
        copy_gallery(self._database, address)
        self._try_record_event(Action.COPIED, f"to {address}")

    def get_last_backup_time(self) -> datetime | None:
        query = select(func.max(audit.c.at)).where(audit.c.action == Action.BACKED_UP.value)
        timestamp = self._database.query_value(query)
        return None if timestamp is None else datetime.fromtimestamp(timestamp, UTC)

    def count_enrolled_since_backup(self) -> int:
        last_backup = select(func.coalesce(func.max(audit.c.at), 0)).where(audit.c.action == Action.BACKED_UP.value)
        return self._database.query_value(
            select(func.count()).where(people.c.enrolled_at > last_backup.scalar_subquery())
        )

    def matches_passphrase(self, passphrase: str) -> bool:
        """Return whether `passphrase` opens the file now. If another program has changed it to that, reconnect."""
        try:
            with self._database.pin_cache():
                self._database.query_value(select(state))
        except PassphraseChangedError:
            try:
                self._database.reconnect_with(passphrase)
            except GalleryError:
                return False
        except GalleryError:
            pass  # A busy or unreachable file must not lock the operator out of unsaved work.
        return compare_digest(encode_secret(passphrase), encode_secret(self._database.passphrase))

    def change_passphrase(self, passphrase: str) -> list[Path]:
        """Re-encrypt the gallery and its replaced copies, and return the copies that had to be deleted instead."""
        self._require_address()
        validate_passphrase(passphrase)  # An invalid one is refused before anything is written.
        replaced, old_passphrase = ReplacedGalleries(self._database), self._database.passphrase
        if replaced.list_paths():  # After a crash, the sweep deletes the copies that still have the old passphrase.
            schedule_sweep(self._database, Sweep.PURGE)
        self._database.change_key(passphrase)
        deleted_paths = replaced.change_keys(old_passphrase)
        self._try_record_event(Action.PASSPHRASE_CHANGED)
        with suppress(GalleryError):  # The sweep stays pending.
            deleted_paths += replaced.run_pending_sweep()
        return deleted_paths

    def list_lost_ids(self, backup: Path, backup_passphrase: str | None = None) -> set[str]:
        """Return the enrolled people whom restoring `backup` would remove."""
        return restore.list_lost_ids(self._database, backup, backup_passphrase or self._database.passphrase)

    def restore_backup(self, backup: Path, backup_passphrase: str | None = None) -> restore.RestoreResult:
        """Restore `backup` in place, so that open connections see it. The passphrase and the settings are kept."""
        self._require_address()
        return restore.restore_in_place(self._database, backup, backup_passphrase or self._database.passphrase)

    def _try_record_event(self, action: Action, detail: str = "") -> bool:
        """Record a completed operation, which a full disk must not turn into a failure. Return whether it worked."""
        try:
            AuditLog(self._database).record_event(action, None, detail)
        except GalleryError:
            return False
        return True

    def _require_address(self) -> None:
        if self._database.address is None:
            raise GalleryError(_("This gallery is only in memory, and has no file."))
