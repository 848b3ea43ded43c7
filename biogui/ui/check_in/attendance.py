"""The list of who is present and absent on one day."""

from datetime import date
from functools import partial

from PySide6.QtCore import QDate, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QDateEdit

from biogui.engine import Attendance, CheckInMethod
from biogui.messages import N_, _
from biogui.ui import dialogs
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import FilterableTableModel, TableRow
from biogui.ui.table_view import RowSelection, create_search_box, create_table_view, enable_sorting
from biogui.ui.text import format_names
from biogui.ui.widgets import Card, ElidedLabel, create_action_button, create_button, create_column, create_row

_POLL_MILLISECONDS = 5000
"""The interval at which check-ins by other processes, and the change of day, are picked up."""
_METHOD_TEXTS = {
    CheckInMethod.BIOMETRIC: N_("Present, {time}"),
    CheckInMethod.MANUAL: N_("Present, {time}, by hand"),
}


def to_table_row(attendance: Attendance) -> TableRow:
    status = _("Absent")
    if attendance.checked_in_at and attendance.method:
        time = attendance.checked_in_at.astimezone()
        time_text = f"{time:%H:%M}" if time.date() == attendance.day else f"{time:%Y-%m-%d}"
        status = _(_METHOD_TEXTS[attendance.method]).format(time=time_text)
    return TableRow.from_cells(attendance.person.id, attendance.person.name, attendance.person.reference, status)


class AttendancePanel(Card):
    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session = session
        self._rows: list[TableRow] = []
        self._present_ids: set[str] = set()
        self._loaded_day: date | None = None
        self.day_box = QDateEdit(QDate.currentDate())
        self.day_box.setCalendarPopup(True)
        self.day_box.setDisplayFormat("yyyy-MM-dd")
        self.day_box.setMaximumDate(QDate.currentDate())
        self.day_box.setAccessibleName(_("Day"))
        self.count_label = ElidedLabel(role="heading")
        self.model = FilterableTableModel(_("Name"), _("Reference"), _("Attendance"))
        self.search = create_search_box(self.model, _("Search by name or reference"))
        self.table = create_table_view(self.model, _("Attendance"), (0, 100, 180))
        enable_sorting(self.table)
        self.selection = RowSelection(self.table, self.model, self._refresh_buttons)
        self.filters, filter_row = QButtonGroup(self), create_row(self.search, gap=6)
        for index, title in enumerate((_("All"), _("Present"), _("Absent"))):
            self.filters.addButton(button := create_button(title, "chip"), index)
            button.setChecked(index == 0)
            filter_row.addWidget(button)
        self.present_button = create_action_button(_("Check in by hand"), self._mark_present, icon="check")
        self.absent_button = create_action_button(_("Mark absent…"), self._mark_absent, "flat")
        self.export_button = create_action_button(_("Export…"), self._export_day, "flat", "tray-arrow-down")
        heading = create_row(self.count_label, self.day_box)
        heading.setStretch(0, 1)
        buttons = create_row(self.present_button, self.absent_button, None, self.export_button, gap=4)
        self.setLayout(layout := create_column(heading, filter_row, self.table, buttons, gap=10))
        layout.setContentsMargins(14, 14, 14, 14)
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.reload_rows)
        self.day_box.dateChanged.connect(self.reload_rows)
        self.filters.idClicked.connect(self._apply_filter)
        # Queued, or the page would pass the same Enter on to the button that takes the focus.
        self.search.returnPressed.connect(self._select_only_match, Qt.ConnectionType.QueuedConnection)
        session.people_changed.connect(self.reload_rows)
        self._refresh_buttons()

    @property
    def day(self) -> date:
        return date(self.day_box.date().year(), self.day_box.date().month(), self.day_box.date().day())

    def reload_rows(self) -> None:
        """Load the selected day. If that was today, the selection follows the calendar past midnight."""
        shows_today = self.day_box.date() == self.day_box.maximumDate()
        self.day_box.setMaximumDate(QDate.currentDate())
        if shows_today:
            self.day_box.setDate(self.day_box.maximumDate())
        engine, day = self._session.engine, self.day

        def load_rows(_job: object) -> tuple[list[TableRow], set[str]]:
            attendances = engine.list_attendance(day)
            return list(map(to_table_row, attendances)), {item.person.id for item in attendances if item.is_present}

        if self.isVisible():
            on_loaded = partial(self._show_rows, day)
            self._session.reader.submit_job(load_rows, on_loaded, self._session.notice.emit, self)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.reload_rows()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self._session.reader.cancel_jobs(self)
        self._show_rows(None, ([], set()))

    def _show_rows(self, day: date | None, loaded: tuple[list[TableRow], set[str]]) -> None:
        self._loaded_day = day
        if loaded != (self._rows, self._present_ids):
            self._rows, self._present_ids = loaded
            self._apply_filter()
        text = _("{present:,} present, {absent:,} absent")
        self.count_label.setText(text.format(present=len(loaded[1]), absent=len(loaded[0]) - len(loaded[1])))

    def _apply_filter(self) -> None:
        accepted = ((True, False), (True,), (False,))[self.filters.checkedId()]
        self.model.set_rows([row for row in self._rows if (row.key in self._present_ids) in accepted])

    def _select_only_match(self) -> None:
        """Select the holder of the typed reference, or else the only matching row."""
        rows, text = self.model.visible_rows, self.search.text().strip()
        matches = [row for row in rows if text and row.cells[1] == text] or rows
        self.search.selectAll()
        if len(matches) == 1:
            self.selection.select_keys(matches[0].key)
            self.present_button.setFocus()

    def _list_selected(self, *, is_present: bool) -> list[TableRow]:
        return [row for row in self.selection.rows if (row.key in self._present_ids) == is_present]

    def _refresh_buttons(self) -> None:
        self.present_button.setEnabled(bool(self._list_selected(is_present=False)))
        self.absent_button.setEnabled(bool(self._list_selected(is_present=True)))

    def _mark_present(self) -> None:
        person_ids = [row.key for row in self._list_selected(is_present=False)]
        task = partial(self._session.engine.mark_present, person_ids, self._loaded_day)
        self._session.submit_change(task, on_error=self._show_error)

    def _mark_absent(self) -> None:
        rows = self._list_selected(is_present=True)
        task = partial(self._session.engine.mark_absent, [row.key for row in rows], self._loaded_day)
        dialogs.request_confirmation(
            self,
            _("Remove the check-in of {day}?").format(day=self._loaded_day),
            format_names([row.cells[0] for row in rows]),
            _("Mark absent"),
            partial(self._session.submit_change, task, on_error=self._show_error),
        )

    def _export_day(self) -> None:
        if path := dialogs.choose_output_file(self, _("Export"), f"attendance-{self.day}.csv"):
            notice = _("Saved {name}. It is not encrypted.").format(name=path.name)
            task = partial(self._session.engine.export_attendance, path, self.day)
            self._session.submit_change(task, lambda _result: self._session.notice.emit(notice), self._show_error)

    def _show_error(self, message: str) -> None:
        dialogs.show_failure(self, message)
