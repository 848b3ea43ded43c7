"""Dialogs for backup, restore, integrity check and passphrase change. Each stays open until its task ends."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from biogui.addresses import GalleryAddress, ServerUrl
from biogui.application.passphrases import find_passphrase_weakness
from biogui.errors import BioguiError
from biogui.messages import N_, _
from biogui.ui import dialogs
from biogui.ui.text import format_person_count
from biogui.ui.widgets import create_action_button, set_button_text
from biogui.ui.worker import Worker

if TYPE_CHECKING:
    from biogui.engine import Person, RestoreResult
    from biogui.ui.session import WorkstationSession

PASSPHRASE_WARNING = N_("A lost passphrase cannot be recovered. Without it, nobody can ever open this gallery again.")
GALLERY_FILTER = N_("Galleries (*.db)")
_MAX_LISTED_NAMES = 20


class TaskDialog(dialogs.Dialog):
    """Runs a task that returns a summary string. After a failure the form can be submitted again."""

    def __init__(
        self, parent: QWidget, worker: Worker, title: str, text: str, accept_text: str, role: str = "primary"
    ) -> None:
        super().__init__(parent, title, text, accept_text, role)
        self._worker = worker
        self.running = self.succeeded = False
        self._progress = QProgressBar(maximum=0)
        self._progress.setAccessibleName(_("Working"))
        self._progress.hide()
        self.body.addWidget(self._progress)

    def add_password_field(self, caption: str) -> QLineEdit:
        self.add_field(field := QLineEdit(echoMode=QLineEdit.EchoMode.Password), caption)
        return field

    def run_task(self, task: Callable[[], str]) -> None:
        self.show_error("")
        self._set_running(True)
        self._worker.submit_job(lambda _job: task(), self._on_success, self._on_error)

    def reject(self) -> None:
        if not self.running:
            self.done(self.succeeded)

    def _set_running(self, running: bool) -> None:
        self.running = running
        self._progress.setVisible(running)
        for control in (self.accept_button, self.cancel_button):
            control.setEnabled(not running)

    def _on_success(self, summary: str) -> None:
        self._set_running(False)
        self.succeeded = True
        self.text.setText(summary)
        for layout in (self.body, self.buttons):
            for index in range(layout.count()):
                if (item := layout.itemAt(index)) and (widget := item.widget()) and widget is not self.cancel_button:
                    widget.hide()
        set_button_text(self.cancel_button, _("Close"))
        self.cancel_button.setDefault(True)
        self.cancel_button.setFocus()
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _on_error(self, message: str) -> None:
        self._set_running(False)
        self.show_error(message)


class BackupDialog(TaskDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession, title: str = N_("Back up the gallery")) -> None:
        text = _("A backup is a checked copy under the same passphrase. Keep it on another disk.")
        super().__init__(parent, session.worker, _(title), text, _("Back up…"))
        self._engine = session.engine
        self.finished.connect(session.run_maintenance)

    def submit_form(self) -> None:
        assert self._engine.address is not None
        name = f"{Path(self._engine.address.name).stem}-{datetime.now().astimezone():%Y-%m-%d-%H%M}.db"
        if target := dialogs.choose_output_file(self, _("Where to keep the backup"), name, confirm_overwrite=False):
            self.run_task(lambda: self._write_backup(target))

    def _write_backup(self, target: Path) -> str:
        self._engine.write_backup(target)
        return _("The backup is written and checked: {target}").format(target=target)


class BackupOffer(BackupDialog):
    """Offers a backup on exit. Accepted once the window may close."""

    def __init__(self, parent: QWidget, session: WorkstationSession, new_person_count: int) -> None:
        super().__init__(parent, session, N_("Back up before closing?"))
        self.text.setText(
            _("No backup holds the last {count} who enrolled.").format(count=format_person_count(new_person_count))
        )
        self.skip_button = create_action_button(_("Close without a backup"), self.accept, "flat")
        self.buttons.insertWidget(0, self.skip_button)


class RestoreDialog(TaskDialog):
    """Lists the people who are missing from `backup`, and restores it on the next submission."""

    def __init__(self, parent: QWidget, worker: Worker, address: GalleryAddress | None, backup: Path) -> None:
        text = _(
            "The present gallery is set aside, not deleted, and its settings are kept. Anyone who enrolled after the "
            "backup will be missing, and anyone who withdrew after it stays erased."
        )
        if isinstance(address, ServerUrl):
            text = _(
                "This replaces the gallery at every station and cannot be undone, so back up first. Anyone who "
                "enrolled after the backup will be missing, and anyone who withdrew after it stays erased."
            )
        super().__init__(parent, worker, _("Go back to {name}?").format(name=backup.name), text, _("Restore"), "danger")
        self._backup = backup
        self._announced_ids: set[str] = set()

    def start_restore(self, list_lost: Callable[[], list[Person]], restore: Callable[[], RestoreResult]) -> None:
        from biogui.application.maintenance import describe_lost_people

        def restore_if_announced() -> str:
            lost_people = list_lost()
            if not self._announced_ids >= (lost_ids := {person.id for person in lost_people}):
                self._announced_ids = lost_ids
                warning = describe_lost_people(lost_people, _MAX_LISTED_NAMES)
                raise BioguiError(f"{warning} {_('To continue, press Restore again.')}")
            return restore().summary

        self.run_task(restore_if_announced)


class OpenGalleryRestoreDialog(RestoreDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession, backup: Path) -> None:
        super().__init__(parent, session.worker, session.engine.address, backup)
        self._engine = session.engine
        self.passphrase = self.add_password_field(_("The backup's passphrase"))
        self.finished.connect(session.announce_change)

    def submit_form(self) -> None:
        if passphrase := self.passphrase.text():
            self.start_restore(
                partial(self._engine.list_lost_people, self._backup, passphrase),
                partial(self._engine.restore_backup, self._backup, passphrase),
            )
        else:
            self.show_error(_("Type the passphrase that the gallery had when the backup was made."))


class DamagedGalleryRestoreDialog(RestoreDialog):
    """Replaces the missing or damaged gallery at `path`."""

    def __init__(self, parent: QWidget, worker: Worker, path: GalleryAddress, backup: Path) -> None:
        super().__init__(parent, worker, path, backup)
        self._path = path
        self.passphrase = self.add_password_field(_("The gallery's latest passphrase"))
        self.backup_passphrase = self.add_password_field(_("The backup's passphrase, if it is an older one"))
        self.setTabOrder(self.passphrase, self.backup_passphrase)

    def submit_form(self) -> None:
        from biogui.application.maintenance import list_lost_from_damaged
        from biogui.engine import restore_damaged_gallery

        if passphrase := self.passphrase.text():
            arguments = (self._path, self._backup, passphrase, self.backup_passphrase.text() or None)
            self.start_restore(
                partial(list_lost_from_damaged, *arguments), partial(restore_damaged_gallery, *arguments)
            )
        else:
            self.show_error(_("Type the gallery's passphrase."))


class WeakPassphraseGate:
    """Warns about a weak passphrase once, and accepts it when it is submitted again."""

    def __init__(self) -> None:
        self._warned_passphrase: str | None = None

    def find_warning(self, passphrase: str) -> str:
        if passphrase == self._warned_passphrase or not (weakness := find_passphrase_weakness(passphrase)):
            return ""
        self._warned_passphrase = passphrase
        return f"{weakness} {_('To use it anyway, press the button again.')}"


class PassphraseDialog(TaskDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession) -> None:
        super().__init__(parent, session.worker, _("Change the passphrase"), _(PASSPHRASE_WARNING), _("Change"))
        self._engine, self._gate = session.engine, WeakPassphraseGate()
        self.old, self.new, self.repeated = map(
            self.add_password_field, (_("Passphrase now"), _("New passphrase"), _("New one again"))
        )
        self.setTabOrder(self.old, self.new)
        self.setTabOrder(self.new, self.repeated)

    def submit_form(self) -> None:
        self.run_task(partial(self._change_passphrase, self.old.text(), self.new.text(), self.repeated.text()))

    def _change_passphrase(self, old: str, new: str, repeated: str) -> str:
        from biogui.application.maintenance import describe_deleted_copies

        if not self._engine.matches_passphrase(old):
            raise BioguiError(_("The first one is not the gallery's passphrase."))
        if new != repeated:
            raise BioguiError(_("The two new passphrases differ. Type them again."))
        if new and (warning := self._gate.find_warning(new)):
            raise BioguiError(warning)
        deleted_copies = describe_deleted_copies(self._engine.change_passphrase(new))
        summary = _("The passphrase is changed. Earlier backups still open with the old one.")
        return f"{summary} {deleted_copies}".strip()


class CheckDialog(TaskDialog):
    def __init__(self, parent: QWidget, session: WorkstationSession) -> None:
        super().__init__(
            parent, session.worker, _("Check the gallery"), _("Every page of the file is read."), _("Check again")
        )
        self._engine = session.engine
        self.submit_form()

    def submit_form(self) -> None:
        self.run_task(self._check_integrity)

    def _check_integrity(self) -> str:
        if problems := self._engine.find_problems():
            raise BioguiError(
                _(
                    "The gallery is not sound: {items}. Start biogui again, and choose “Restore…” where it asks "
                    "for the passphrase."
                ).format(items="; ".join(problems))
            )
        return _("The gallery is sound, with {count} enrolled.").format(
            count=format_person_count(self._engine.count_people())
        )


def open_restore_dialog(parent: QWidget, session: WorkstationSession) -> None:
    if backup := dialogs.choose_file(parent, _("A backup to go back to"), _(GALLERY_FILTER)):
        OpenGalleryRestoreDialog(parent, session, backup).open()


MAINTENANCE_ACTIONS: dict[str, Callable[[QWidget, WorkstationSession], object]] = {
    N_("Back up…"): lambda parent, session: BackupDialog(parent, session).open(),
    N_("Restore…"): open_restore_dialog,
    N_("Check…"): lambda parent, session: CheckDialog(parent, session).open(),
    N_("Change the passphrase…"): lambda parent, session: PassphraseDialog(parent, session).open(),
}
"""By untranslated title. They apply only to a gallery in a file or on a server."""
