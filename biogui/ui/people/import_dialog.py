"""The dialog that imports a directory of people, with progress and cancellation."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QProgressBar, QWidget

from biogui.engine import Refused
from biogui.engine.importing import ImportResult, import_people
from biogui.engine.layouts import PeopleListing, list_people
from biogui.messages import _, ngettext
from biogui.ui.dialogs import Dialog
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_person_count, format_sample_count
from biogui.ui.widgets import set_button_text
from biogui.ui.worker import Job


class ImportDialog(Dialog):
    """Each person is saved atomically, so stopping keeps those already imported."""

    def __init__(self, parent: QWidget, session: WorkstationSession, directory: Path) -> None:
        description = _("It may hold Ada/face/1.jpg, Ada/1.jpg, Ada.jpg or face/Ada/1.jpg for each person.")
        super().__init__(parent, _("Import {name}").format(name=directory.name), description, _("Import"))
        self._session, self._directory = session, directory
        self.running = self._stopping = False
        self._person_count = self._sample_count = self._refused_count = 0
        self._inferred_counts = Counter[str]()
        self.consent_checkbox = QCheckBox(_("Everyone in this folder has consented, and that is on file"))
        self.renewed_consent_checkbox = QCheckBox(_("Those who were once erased have consented again"))
        self.progress, self.refusals = QProgressBar(), QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.progress.setAccessibleName(_("People imported"))
        self.refusals.setAccessibleName(_("Refused files and inferences"))
        for widget in (self.consent_checkbox, self.renewed_consent_checkbox, self.progress, self.refusals):
            self.add_field(widget)
        self.setTabOrder(self.consent_checkbox, self.renewed_consent_checkbox)
        self.progress.hide()
        self.refusals.hide()
        self.accept_button.setEnabled(False)
        self.consent_checkbox.toggled.connect(self.accept_button.setEnabled)
        self.setMinimumWidth(560)

    def submit_form(self) -> None:
        fresh_consent, self.running = self.renewed_consent_checkbox.isChecked(), True
        for widget in (self.consent_checkbox, self.renewed_consent_checkbox, self.accept_button):
            widget.hide()
        set_button_text(self.cancel_button, _("Stop"))
        self.progress.show()
        self.text.setText(_("Reading the folder…"))
        self._session.worker.submit_job(
            lambda job: self._import_people(job, fresh_consent),
            self._on_finished,
            self._on_error,
            cancellation_key=self,
        )

    def reject(self) -> None:
        if self.running:
            self._stopping = True
            self.text.setText(_("Stopping after this person…"))
        else:
            super().reject()

    def _import_people(self, job: Job, fresh_consent: bool) -> None:
        listing = list_people(self._directory)
        job.post_callback(self._show_listing, listing)
        for done, imported in enumerate(
            import_people(self._session.engine, listing.people, fresh_consent=fresh_consent), 1
        ):
            job.post_callback(self._show_progress, imported, done, len(listing.people))
            if self._stopping:
                return

    def _show_listing(self, listing: PeopleListing) -> None:
        self._append_lines(listing.describe_inferences())
        self._show_refusals(listing.refused)

    def _show_progress(self, imported: ImportResult, done: int, total: int) -> None:
        self._person_count += bool(imported.added_count)
        self._sample_count += imported.added_count
        self._inferred_counts.update(item.trait for item in imported.inferred)
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self.text.setText(
            ngettext("{done:,} of {total:,} person read", "{done:,} of {total:,} people read", total).format(
                done=done, total=total
            )
        )
        self._show_refusals(imported.refused)

    def _show_refusals(self, refused: Iterable[Refused]) -> None:
        lines = [f"{item.source.removeprefix(str(self._directory))[1:]}: {item.reason}" for item in refused]
        self._refused_count += len(lines)
        self._append_lines(lines)

    def _append_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.refusals.appendPlainText(line)
            self.refusals.show()

    def _on_finished(self, _result: None = None) -> None:
        self.running = False
        text = _("Files in which the {trait} was detected: {count}")
        self._append_lines(text.format(trait=_(trait), count=count) for trait, count in self._inferred_counts.items())
        summary = _("{samples} of {people} saved, {refused} refused.").format(
            samples=format_sample_count(self._sample_count),
            people=format_person_count(self._person_count),
            refused=self._refused_count or _("nothing"),
        )
        self.text.setText(f"{summary} {_('Import the folder again to add the rest.')}" if self._stopping else summary)
        set_button_text(self.cancel_button, _("Close"))
        self._session.announce_change()

    def _on_error(self, message: str) -> None:
        self._on_finished()
        self.progress.hide()
        self.show_error(message)
