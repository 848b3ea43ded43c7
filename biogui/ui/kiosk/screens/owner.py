"""The owner's panel. It shows counts, and no visitor data."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from biogui.capture import cameras, create_source_from_key
from biogui.engine import Outcome
from biogui.errors import BioguiError
from biogui.findings import Finding
from biogui.kiosk.controller import KioskController
from biogui.kiosk.notices import Notice
from biogui.kiosk.self_check import check_cameras, check_engine
from biogui.kiosk.settings import TIMEOUTS, load_default_texts
from biogui.kiosk.visitor_service import HOUR
from biogui.messages import N_, _, ngettext
from biogui.traits import TRAITS
from biogui.ui import theme
from biogui.ui.kiosk.components import OrientedLayout, Screen, WrappingLabel
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import Label, create_action_button, create_column, create_row, set_button_text

_FINDING_ICONS = {
    "ok": ("check-circle", "good"),
    "note": ("information", "warning"),
    "problem": ("alert-circle", "bad"),
}
_COUNTER_TITLES = {
    "started": N_("Enrollments begun"),
    "enrolled": N_("Enrolled"),
    Outcome.IDENTIFIED: N_("Recognised"),
    Outcome.UNDECIDED: N_("Undecided"),
    Outcome.NOT_ENROLLED: N_("Strangers"),
    Notice.ERASED: N_("Erased on request"),
    "abandoned": N_("Abandoned"),
    Notice.TURN_FAILED: N_("Head turns to repeat"),
    Notice.CAMERA_FAULT: N_("Stopped by the camera"),
    Notice.JOB_FAILED: N_("Failed"),
}
_TIMEOUT_OPTIONS = (2, 3, 5, 8, 10, 15, 20, 25, 30, 45, 60, 90, 120, 180, 300, 600, 900)
_RETENTION_OPTIONS = (HOUR / 4, HOUR, 4 * HOUR, 8 * HOUR, 24 * HOUR, 7 * 24 * HOUR, 30 * 24 * HOUR)


class OwnerScreen(Screen):
    exit_requested = Signal()

    def __init__(self, controller: KioskController, session: WorkstationSession) -> None:
        super().__init__(controller)
        self._session, self._is_confirming_erasure = session, False
        self.tabs, self.status = QTabWidget(), WrappingLabel("flag", centered=False)
        for title, layout in (
            (_("Self-check"), self._build_check_tab()),
            (_("Sources"), self._build_sources_tab()),
            (_("Text"), self._build_text_tab()),
            (_("Times"), self._build_times_tab()),
            (_("Counts"), self._build_counts_tab()),
        ):
            layout.setContentsMargins(4, 16, 4, 16)
            (page := QWidget()).setLayout(layout)
            self.tabs.addTab(page, title)
        self.exit_button = create_action_button(_("Exit the kiosk"), self.exit_requested.emit, "flat", "power")
        buttons = create_row(
            self.exit_button, create_action_button(_("Back to the visitors"), controller.go_home, "flat"), gap=14
        )
        self.setLayout(page_layout := create_column(self.tabs, OrientedLayout((self.status, 1), (buttons, 0), gap=14)))
        page_layout.setStretch(0, 1)

    def enter_screen(self) -> None:
        self.status.clear()
        self.tabs.setCurrentIndex(0)
        self._show_sources()
        self._show_retention()
        self._show_counts()
        self.retranslate_screen()
        self.run_self_check()

    def retranslate_screen(self) -> None:
        """List the visitor's texts in the selected language. The panel itself stays in the system's."""
        for row_index, key in enumerate(load_default_texts()):
            self.texts.item(row_index).setText(self._format_text_entry(key))
        self._show_template()

    def leave_screen(self) -> None:
        self._session.worker.cancel_jobs(self)
        for box in self.findChildren(QComboBox):
            box.hidePopup()

    def _save_setting(self, section: str, key: str, value: object) -> None:
        self._save_change(partial(self.controller.settings.set_value, section, key, value))

    def _save_change(self, save: Callable[[], None]) -> None:
        try:
            save()
            self.status.setText(_("Saved."))
        except BioguiError as error:
            self.status.setText(str(error))

    def _submit_change(self, task: Callable[[], object], on_done: Callable[[], object]) -> None:
        def show_outcome(message: str) -> None:
            self.status.setText(message)
            on_done()

        self._session.submit_change(task, lambda _result: show_outcome(_("Done.")), show_outcome)

    def _build_check_tab(self) -> QLayout:
        self.findings = QListWidget()
        self.findings.setWordWrap(True)
        self.findings.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        return create_column(
            self.findings,
            create_row(create_action_button(_("Check again"), self.run_self_check, "flat", "refresh"), None),
            gap=14,
        )

    def run_self_check(self) -> None:
        self._show_findings([Finding("note", _("Checking…"))])
        self._session.worker.submit_job(
            lambda _job: list(check_engine(self.controller.service)),
            self._show_findings,
            lambda message: self._show_findings([Finding("problem", message)]),
            cancellation_key=self,
        )

    def _show_findings(self, findings: Iterable[Finding]) -> None:
        self.findings.clear()
        for state, text in (*check_cameras(self.controller.cameras), *findings):
            self.findings.addItem(QListWidgetItem(theme.get_icon(*_FINDING_ICONS[state]), text))

    def _build_sources_tab(self) -> QLayout:
        self.sources = {trait: QComboBox() for trait in TRAITS}
        for trait, box in self.sources.items():
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.activated.connect(partial(self._choose_source, trait))
        self.sound = QComboBox()
        for title, enabled in ((_("On"), True), (_("Off"), False)):
            self.sound.addItem(title, enabled)
        self.sound.setCurrentIndex(self.sound.findData(self.controller.settings.plays_sound))
        self.sound.activated.connect(
            lambda index: self._save_change(partial(self.controller.settings.set_sound, self.sound.itemData(index)))
        )
        rows = [(format_trait_title(trait), box) for trait, box in self.sources.items()]
        return _build_form([*rows, (_("Sound cues"), self.sound)])

    def _show_sources(self) -> None:
        attached, controller = cameras.list_cameras(), self.controller
        for trait, box in self.sources.items():
            override, used = controller.cameras.overrides.get(trait), controller.cameras.sources.get(trait)
            key = override.key if override else controller.settings.sources.get(trait)
            box.clear()
            box.addItem(
                _("Automatic ({label})").format(label=used.label if used else _("none"))
                if key is None
                else _("Automatic"),
                None,
            )
            if trait != "face":
                box.addItem(_("Off"), "")
            configured = [override or create_source_from_key(key)] if key else []
            for source in {source.key: source for source in (*attached, *configured)}.values():
                box.addItem(source.label, source.key)
            box.setCurrentIndex(0 if key is None else box.findData(key))

    def _choose_source(self, trait: str, index: int) -> None:
        self._save_setting("sources", trait, self.sources[trait].itemData(index))
        self.controller.cameras.overrides.pop(trait, None)
        self.controller.cameras.select_sources()
        self._show_sources()

    def _build_text_tab(self) -> QLayout:
        self.texts, self.editor = QListWidget(), QPlainTextEdit(tabChangesFocus=True)
        self.texts.setAccessibleName(_("Texts"))
        self.texts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.texts.addItems([self._format_text_entry(key) for key in load_default_texts()])
        self.editor.setAccessibleName(_("Wording"))
        self.texts.currentRowChanged.connect(self._show_template)
        self.texts.setCurrentRow(0)
        self.save_button = create_action_button(
            _("Save"), lambda: self._save_template(self.editor.toPlainText().strip()), "flat"
        )
        buttons = create_row(
            self.save_button,
            create_action_button(_("Use the original"), lambda: self._save_template(None), "flat"),
            None,
            gap=14,
        )
        return OrientedLayout((self.texts, 2), (create_column(self.editor, buttons, gap=14), 3), gap=14)

    @property
    def _selected_key(self) -> str:
        return list(load_default_texts())[self.texts.currentRow()]

    def _format_text_entry(self, key: str) -> str:
        return f"{key}: {' '.join(self.controller.settings.get_template(key).split())}"

    def _show_template(self) -> None:
        self.editor.setPlainText(self.controller.settings.get_template(self._selected_key))

    def _save_template(self, template: str | None) -> None:
        self._save_change(partial(self.controller.settings.set_template, self._selected_key, template))
        self.texts.currentItem().setText(self._format_text_entry(self._selected_key))
        if template is None:
            self._show_template()

    def _build_times_tab(self) -> QLayout:
        self.timeouts, self.retention_box = {name: QComboBox() for name in TIMEOUTS}, QComboBox()
        for name, box in self.timeouts.items():
            current, spec = self.controller.settings.get_timeout(name), TIMEOUTS[name]
            for seconds in sorted(
                {current, *(option for option in _TIMEOUT_OPTIONS if spec.minimum <= option <= spec.maximum)}
            ):
                box.addItem(ngettext("{count} second", "{count} seconds", seconds).format(count=seconds), seconds)
            box.setCurrentIndex(box.findData(current))
            box.activated.connect(partial(self._choose_timeout, name))
        self.retention_box.activated.connect(self._choose_retention)
        rows = [(_(TIMEOUTS[name].title), box) for name, box in self.timeouts.items()]
        return _build_form([*rows, (_("Visitors are erased after"), self.retention_box)])

    def _choose_timeout(self, name: str, index: int) -> None:
        self._save_setting("timeouts", name, self.timeouts[name].itemData(index))

    def _show_retention(self) -> None:
        service = self.controller.service
        self.retention_box.clear()
        for seconds in sorted({*_RETENTION_OPTIONS, service.retention_seconds}):
            self.retention_box.addItem(self.controller.settings.format_period(seconds), seconds)
        self.retention_box.setCurrentIndex(self.retention_box.findData(service.retention_seconds))
        self.retention_box.setEnabled(service.engine.path is not None)

    def _choose_retention(self, index: int) -> None:
        self._submit_change(
            partial(self.controller.service.set_retention_period, self.retention_box.itemData(index)),
            self._show_retention,
        )

    def _build_counts_tab(self) -> QLayout:
        self.counts, self.visitor_count = {name: Label() for name in _COUNTER_TITLES}, Label()
        self.erase_button = create_action_button("", self._erase_all, "flat", "eraser")
        rows = [(_(title), self.counts[name]) for name, title in _COUNTER_TITLES.items()]
        history_column = create_column(Label(_("Since the start"), "heading"), _build_form(rows, gap=6))
        current_column = create_column(
            Label(_("Now"), "heading"),
            _build_form([(_("Visitors kept"), self.visitor_count)]),
            create_row(self.erase_button, None),
            None,
        )
        return OrientedLayout((history_column, 1), (current_column, 1))

    def _show_counts(self) -> None:
        for name, label in self.counts.items():
            label.setText(f"{self.controller.counts[name]:,}")
        self._is_confirming_erasure = False
        set_button_text(self.erase_button, _("Erase all visitors"))
        self._session.reader.submit_job(
            lambda _job: self.controller.service.engine.count_people(),
            self.visitor_count.setNum,
            self.status.setText,
            cancellation_key=self,
        )

    def _erase_all(self) -> None:
        if self._is_confirming_erasure:
            self._submit_change(self.controller.service.erase_all, self._show_counts)
        else:
            self._is_confirming_erasure = True
            set_button_text(self.erase_button, _("Touch again to erase them all"))


def _build_form(rows: Iterable[tuple[str, QWidget]], gap: int = 10) -> QGridLayout:
    form = QGridLayout()
    form.setSpacing(gap)
    form.setContentsMargins(0, 0, 0, 0)
    for row_index, (title, field) in enumerate(rows):
        field.setAccessibleName(title)
        field.setProperty("max_width", 460)
        form.addWidget(Label(title), row_index, 0)
        form.addWidget(field, row_index, 2)
    form.setColumnMinimumWidth(1, 16)
    form.setColumnStretch(2, 100)
    form.setColumnStretch(3, 1)
    form.setRowStretch(form.rowCount(), 1)
    return form
