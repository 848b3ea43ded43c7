"""The Check-in page."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QPushButton

from biogui.application.check_in import CheckInDesk, Greeting, GreetingKind, select_desk_traits
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.capture import sound_cues
from biogui.ui.check_in.attendance import AttendancePanel
from biogui.ui.check_in.desk_view import DeskView
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import GAP, create_action_button, create_button, create_row, set_button_text

_TICK_MILLISECONDS = 20
_GREETING_CUES = {
    GreetingKind.CHECKED_IN: sound_cues.Cue.PASSED,
    GreetingKind.ALREADY_CHECKED_IN: sound_cues.Cue.REPEATED,
}


class CheckInPage(Page):
    """A started desk pauses while the page is hidden or the window is locked, and resumes when it is shown."""

    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Check-in"))
        self.desk = CheckInDesk(session.engine, session.worker, session.source_manager)
        self.desk.on_visit_finished = self._on_visit_finished
        self._is_started = False
        self.view, self.attendance = DeskView(self.desk), AttendancePanel(session)
        self.view.cue_requested.connect(self._play_cue)
        self.list_button = create_button(_("Show the list"), "chip", "format-list-checks")
        self.list_button.setToolTip(_("Hide the list if the people in the queue can see this screen."))
        self.list_button.setChecked(True)
        self.list_button.toggled.connect(self.attendance.setVisible)
        self.start_button = create_action_button("", self.toggle_desk, "primary")
        self.header.addWidget(self.list_button)
        self.header.addWidget(self.start_button)
        columns = create_row(gap=GAP)
        columns.addWidget(self.view, 1)
        columns.addWidget(self.attendance, 1)
        self.body.addLayout(columns, 1)
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll_desk)
        session.station.changed.connect(self._apply_state)
        session.people_changed.connect(self.desk.clear_greeting)

    def toggle_desk(self) -> None:
        self._is_started = not self._is_started
        self._apply_state()

    def get_default_button(self) -> QPushButton | None:
        return None if self._is_started or self.attendance.isAncestorOf(self.focusWidget()) else self.start_button

    def release_resources(self) -> None:
        self._is_started = False
        self._apply_state()

    def showEvent(self, event: QShowEvent) -> None:
        self._apply_state()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self.desk.stop_capture()
        self.view.refresh_view()

    def _apply_state(self) -> None:
        station = self.session.station
        has_camera = bool(select_desk_traits(station.sources))
        self._is_started &= has_camera
        if self._is_started and self.isVisible():
            self.desk.start_capture(station.sources, station.profile)
            self._timer.start()
        else:
            self._timer.stop()
            self.desk.stop_capture()
        set_button_text(self.start_button, _("Stop the desk") if self._is_started else _("Start the desk"))
        theme.set_role(self.start_button, "secondary" if self._is_started else "primary")
        self.start_button.setEnabled(has_camera)
        self.subtitle.setText("" if has_camera else _("The desk needs a camera for the face. Choose one in Settings."))
        self.view.refresh_view()

    def _poll_desk(self) -> None:
        self.desk.poll_visits()
        self.view.refresh_view()
        if not self.desk.is_running:
            self.release_resources()

    def _on_visit_finished(self, greeting: Greeting) -> None:
        if greeting.kind in _GREETING_CUES:
            self.session.idle_timer_reset.emit()
            self.attendance.reload_rows()
        if greeting.error:
            self.session.notice.emit(greeting.error)
        if greeting is self.desk.greeting:  # A late sound would seem to be the next person's.
            self._play_cue(_GREETING_CUES.get(greeting.kind, sound_cues.Cue.RETRY))

    def _play_cue(self, cue: sound_cues.Cue) -> None:
        if self.session.station.plays_sound:
            sound_cues.play_cue(cue)
