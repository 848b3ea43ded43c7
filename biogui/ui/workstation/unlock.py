"""The dialog that creates or opens a gallery. It is the first window, so it imports the engine lazily."""

from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from biogui.addresses import GalleryAddress, ServerUrl
from biogui.imports import import_recognition_modules, import_server_modules
from biogui.messages import _
from biogui.paths import is_absent
from biogui.ui import dialogs
from biogui.ui.maintenance import GALLERY_FILTER, PASSPHRASE_WARNING, DamagedGalleryRestoreDialog, WeakPassphraseGate
from biogui.ui.widgets import ElidedLabel, IconLabel, Label, create_action_button, create_card, create_logo, create_row
from biogui.ui.worker import SHUTDOWN_TIMEOUT_SECONDS, Worker
from biogui.ui.workstation.server_dialog import ServerDialog

if TYPE_CHECKING:
    from biogui.engine import Engine


class UnlockDialog(dialogs.Dialog):
    """Creates the gallery if `address` holds none. Once accepted, the caller owns `engine` and must close it."""

    def __init__(self, address: GalleryAddress, parent: QWidget | None = None) -> None:
        super().__init__(parent, "", "", _("Open"))
        self.engine: Engine | None = None
        self._worker = Worker("unlocking", self)
        self._gate = WeakPassphraseGate()
        self._path = ElidedLabel()
        self.passphrase, self.repeated = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        self._repeat_caption = Label(_("Passphrase again"), "strong")
        self.repeated.setAccessibleName(_("Passphrase again"))
        warning = create_row(IconLabel("key-alert-outline", 22, "warning"), gap=10)
        warning.addWidget(Label(_(PASSPHRASE_WARNING), wrap=True), 1)
        self.warning = create_card(warning, role="warning", margin=12)
        path_row = create_row(IconLabel("database-lock-outline", 18))
        path_row.addWidget(self._path, 1)
        self.server_button = create_action_button(_("Use a server…"), self._choose_server, "flat")
        path_row.addWidget(self.server_button)
        self.body.setSpacing(8)
        self.add_field(create_card(path_row, role="neutral", margin=12))
        self.add_field(self.passphrase, _("Passphrase"))
        self.body.addWidget(self._repeat_caption)
        self.add_field(self.repeated)
        self.setTabOrder(self.passphrase, self.repeated)
        self.add_field(self.warning)
        self.buttons.insertWidget(0, create_action_button(_("Open another…"), self._choose_existing, "flat"))
        self.buttons.insertWidget(1, create_action_button(_("New…"), self._choose_new, "flat"))
        if parent is None:  # Otherwise the gallery is open, and is restored in place.
            self.buttons.insertWidget(2, create_action_button(_("Restore…"), self._restore_backup, "flat"))
        layout = self.layout()
        assert isinstance(layout, type(self.body))
        layout.insertWidget(0, create_logo(44))
        self.setFixedWidth(560)
        self.finished.connect(self.release_resources)
        self.set_address(address)

    def set_address(self, address: GalleryAddress) -> None:
        self._worker.cancel_jobs(self)
        self.address = address
        self._show_form(isinstance(address, Path) and is_absent(address))
        if isinstance(address, ServerUrl):
            self.accept_button.setEnabled(False)
            QTimer.singleShot(0, self, self._query_server)  # The dialog appears before the slow imports.

    def _query_server(self) -> None:
        import_recognition_modules()
        import_server_modules()
        from biogui.engine import is_gallery_absent

        address = self.address
        self._worker.submit_job(lambda _job: is_gallery_absent(address), self._show_form, self._on_error, self)

    def _show_form(self, is_new: bool) -> None:
        self.is_new = is_new
        self.title.setText(_("Create a gallery") if self.is_new else _("Open the gallery"))
        self.text.setText(
            _("One encrypted file holds everyone who is enrolled, and their consent.")
            if isinstance(self.address, Path)
            else _("The server holds everyone who is enrolled, encrypted under a passphrase that it never sees.")
        )
        self.setAccessibleName(self.title.text())
        self._path.setText(str(self.address))
        self.accept_button.setText(_("Create") if self.is_new else _("Open"))
        self.accept_button.setAccessibleName(self.accept_button.text())
        for widget in (self._repeat_caption, self.repeated, self.warning):
            widget.setVisible(self.is_new)
        self.show_error("")
        self.resize(self.width(), self.heightForWidth(self.width()))
        self.passphrase.setFocus()

    def submit_form(self) -> None:
        address, passphrase, is_new = self.address, self.passphrase.text(), self.is_new
        if not passphrase:
            self.show_error(_("Type a passphrase."))
        elif is_new and self.passphrase.hasFocus() and not self.repeated.text():
            self.repeated.setFocus()
        elif is_new and passphrase != self.repeated.text():
            self.repeated.clear()
            self._on_error(_("The two passphrases differ. Type them again."))
        elif is_new and (warning := self._gate.find_warning(passphrase)):
            self.show_error(warning)
        else:
            self.accept_button.setEnabled(False)
            import_recognition_modules()
            self._worker.submit_job(
                lambda _job: open_engine(address, passphrase, create=is_new), self._on_opened, self._on_error, self
            )

    def release_resources(self) -> None:
        self.passphrase.clear()
        self.repeated.clear()
        self._worker.request_stop()
        self._worker.join_thread(monotonic() + SHUTDOWN_TIMEOUT_SECONDS)

    def _on_opened(self, engine: Engine) -> None:
        self.engine = engine
        self.accept()

    def _on_error(self, message: str) -> None:
        self.show_error(message)
        self.passphrase.selectAll()
        self.passphrase.setFocus()

    def _choose_existing(self) -> None:
        if path := dialogs.choose_file(self, _("Open a gallery"), _(GALLERY_FILTER)):
            self.set_address(path)

    def _choose_server(self) -> None:
        dialog = ServerDialog(self, self.address)
        dialog.accepted.connect(lambda: self.set_address(dialog.address))
        dialog.open()

    def _restore_backup(self) -> None:
        """Replace a missing or corrupt gallery with a backup."""
        if backup := dialogs.choose_file(self, _("A backup to go back to"), _(GALLERY_FILTER)):
            dialog = DamagedGalleryRestoreDialog(self, self._worker, self.address, backup)
            dialog.finished.connect(lambda: self.set_address(self.address))
            dialog.open()

    def _choose_new(self) -> None:
        if path := dialogs.choose_output_file(
            self, _("Where to keep the new gallery"), "gallery.db", confirm_overwrite=False
        ):
            self.set_address(path)


def open_engine(address: GalleryAddress, passphrase: str, *, create: bool) -> Engine:
    from biogui.engine import Engine

    return Engine.open(address, passphrase, create=create)
