"""The detail card of one person: samples, consents and actions."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QPushButton, QStackedWidget, QWidget

from biogui.application.consent_status import ConsentStatus
from biogui.application.records import PersonRecord, load_person_record
from biogui.engine import Person
from biogui.messages import _
from biogui.ui import dialogs
from biogui.ui.page import OpenPage
from biogui.ui.people.actions import RecordActions
from biogui.ui.people.consent_dialogs import ConsentHistoryDialog, RenewalDialog, describe_consent
from biogui.ui.people.rename_dialog import RenameDialog
from biogui.ui.portrait import Portrait
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import (
    ElidedLabel,
    EmptyState,
    Label,
    create_action_button,
    create_button,
    create_column,
    create_row,
    crop_portrait,
    escape_tooltip,
    to_pixmap,
)
from biogui.ui.workstation.pages import PageId

_SAMPLE_SIDE = 96


class RecordCard(QStackedWidget):
    """Buttons act on `record`, which is None while the next record is loading."""

    def __init__(self, session: WorkstationSession, open_page: OpenPage, actions: RecordActions) -> None:
        super().__init__()
        self._session, self._open_page = session, open_page
        self.record: PersonRecord | None = None
        self._portrait, self.name, self._ids = Portrait(64), ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.terms = Label(role="caption", wrap=True)
        self.samples = QListWidget()
        self.samples.setViewMode(QListWidget.ViewMode.IconMode)
        self.samples.setIconSize(QSize(_SAMPLE_SIDE, _SAMPLE_SIDE))
        self.samples.setMovement(QListWidget.Movement.Static)
        self.samples.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.samples.setProperty("role", "tiles")
        self.samples.setAccessibleName(_("Samples"))
        self.rename_button = _create_icon_button(_("Rename"), "pencil-outline")
        self.rename_button.clicked.connect(self._rename_person)
        repair_button = _create_icon_button(_("Merge or delete this record"), "wrench-outline")
        repair_button.setMenu(menu := QMenu(self))
        self.merge_action = menu.addAction(
            _("Merge with another record…"), partial(self._apply_action, actions.merge_people)
        )
        self.delete_action = menu.addAction(
            _("Delete as a mistake…"), partial(self._apply_action, actions.delete_mistakes)
        )
        self._replace_menu, self.replace_button = QMenu(self), create_button(_("Replace"), "flat")
        self.replace_button.setAccessibleName(_("Replace the samples of a trait"))
        self.replace_button.setMenu(self._replace_menu)
        self.read_button = create_action_button(_("Read…"), self._show_consents, "flat")
        self.read_button.setAccessibleName(_("Read the consent"))
        self.renew_button = create_action_button(_("Renew…"), self._renew_consent, "flat")
        self.renew_button.setAccessibleName(_("Renew the consent"))
        self.outdated_label = Label(_("The consent text has changed since this person agreed."), "flag", wrap=True)
        self.add_button = create_action_button(_("Add…"), self._add_samples, "flat")
        self.add_button.setAccessibleName(_("Add samples"))
        self.remove_button = create_action_button(_("Remove…"), self._remove_sample, "flat")
        self.remove_button.setAccessibleName(_("Remove the selected sample"))
        self.export_button = create_action_button(_("Export data…"), self._export_person, icon="tray-arrow-down")
        self.erase_button = create_action_button(
            _("Withdraw consent…"),
            partial(self._apply_action, actions.withdraw_consent),
            "danger",
            "account-remove-outline",
        )
        self.samples.itemSelectionChanged.connect(
            lambda: self.remove_button.setEnabled(bool(self.samples.selectedItems()))
        )
        names = create_column(self.name, self._ids, gap=0)
        names.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        heading = create_row(self._portrait, names, create_row(self.rename_button, repair_button, gap=0), gap=12)
        heading.setStretch(1, 1)
        sample_header = create_row(
            Label(_("Samples"), "heading"), None, self.add_button, self.replace_button, self.remove_button, gap=0
        )
        consent_header = create_row(Label(_("Consent"), "heading"), None, self.read_button, self.renew_button, gap=0)
        self._details_page = QWidget()
        self._details_page.setLayout(
            create_column(
                heading,
                sample_header,
                self.samples,
                create_column(consent_header, self.outdated_label, self.terms, gap=2),
                create_row(self.export_button, None, self.erase_button),
                gap=10,
            )
        )
        self.addWidget(
            EmptyState("account-outline", _("Nobody selected"), _("Pick someone to see their samples and consent."))
        )
        self.addWidget(self._details_page)

    def show_person(self, person: str | None) -> None:
        engine, self.record = self._session.engine, None
        self._session.reader.cancel_jobs(self)
        if person:
            self._session.reader.submit_job(
                lambda _job: load_person_record(engine, person), self._show_record, cancellation_key=self
            )
        else:
            self._show_record(None)

    def _show_record(self, record: PersonRecord | None) -> None:
        self.record = record
        self.setCurrentIndex(int(record is not None))
        self.samples.clear()
        self.remove_button.setEnabled(False)
        self._portrait.set_image(record.portrait if record else None)
        self.name.setText(record.person.name if record else "")
        self._ids.setText(" · ".join(filter(None, (record.person.reference, record.person.id))) if record else "")
        if record is None:
            return
        for sample_id, sample in record.samples.items():
            thumbnail = crop_portrait(to_pixmap(sample.pixels), round(_SAMPLE_SIDE * self.devicePixelRatioF()), 0.1)
            icon = QIcon(thumbnail)
            icon.addPixmap(thumbnail, QIcon.Mode.Selected)
            saved_at = record.sample_dates.get(sample_id)
            day = f"{saved_at.astimezone():%Y-%m-%d}" if saved_at else _("No date")
            text = f"{format_trait_title(sample.trait)}, {_(sample.quality.grade)}\n{day}"
            item = QListWidgetItem(icon, text, self.samples)
            item.setToolTip(escape_tooltip(", ".join(filter(None, (sample.side, sample.quality.hint)))))
            item.setTextAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._replace_menu.clear()
        for trait in dict.fromkeys(sample.trait for sample in record.samples.values()):
            self._replace_menu.addAction(format_trait_title(trait), partial(self._replace_samples, trait))
        self.outdated_label.setVisible(record.consent_status is ConsentStatus.OUTDATED)
        lines = [describe_consent(consent) for consent in sorted(record.consents, key=lambda item: item.given_at)[-2:]]
        lines += [
            _("No {trait}: {reason}").format(trait=_(trait), reason=reason) for trait, reason in record.skipped.items()
        ]
        self.terms.setText("\n".join(lines))

    def _rename_person(self) -> None:
        if self.record:
            RenameDialog(self, self._session, self.record.person).open()

    def _add_samples(self) -> None:
        if self.record:
            person = self.record.person
            self._open_page(PageId.ENROLL).add_samples_to(person)

    def _remove_sample(self) -> None:
        if self.record and self.samples.selectedItems():
            person, (sample_id, sample) = (
                self.record.person,
                list(self.record.samples.items())[self.samples.currentRow()],
            )
            task = partial(self._session.engine.remove_sample, person.id, sample_id)
            title = _("Remove this {trait} sample of {name}?").format(trait=_(sample.trait), name=person.name)
            dialogs.request_confirmation(
                self,
                title,
                _("This cannot be undone."),
                _("Remove"),
                partial(self._submit_change, task, _("Sample removed")),
            )

    def _export_person(self) -> None:
        if (record := self.record) and (
            path := dialogs.choose_output_file(self, _("Export"), f"{record.person.id}.zip")
        ):
            task = partial(self._session.engine.export_person, record.person.id, path)
            self._submit_change(
                task, _("Saved {name}. It is not encrypted, so hand it only to its owner.").format(name=path.name)
            )

    def _apply_action(self, action: Callable[[Sequence[Person]], object]) -> None:
        if self.record:
            action([self.record.person])

    def _replace_samples(self, trait: str) -> None:
        if self.record:
            person = self.record.person
            self._open_page(PageId.ENROLL).replace_samples_of(person, trait)

    def _show_consents(self) -> None:
        if self.record:
            ConsentHistoryDialog(self, self.record.person, self.record.consents).open()

    def _renew_consent(self) -> None:
        if self.record:
            RenewalDialog(self, self._session, self.record.person).open()

    def _submit_change(self, task: Callable[[], object], notice: str) -> None:
        on_error = partial(dialogs.show_failure, self)
        self._session.submit_change(task, lambda _result: self._session.notice.emit(notice), on_error)


def _create_icon_button(name: str, icon: str) -> QPushButton:
    button = create_button("", "flat", icon)
    button.setAccessibleName(name)
    button.setToolTip(name)
    return button
