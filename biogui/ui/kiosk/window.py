"""The kiosk's window: a fixed header and footer around the screen of the current step."""

import time
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QPainter, QPaintEvent, QPixmap, QRadialGradient, QResizeEvent
from PySide6.QtWidgets import QLayout, QSizePolicy, QStackedWidget, QWidget

from biogui.capture import FrameSource, SourceManager
from biogui.engine import Engine
from biogui.kiosk.controller import KioskController, Step
from biogui.kiosk.distractors import DistractorGallery
from biogui.kiosk.pin import PinStore
from biogui.kiosk.settings import KioskSettings
from biogui.kiosk.visitor_service import VisitorService
from biogui.ui import theme
from biogui.ui.kiosk import components
from biogui.ui.kiosk.chrome import KioskChrome
from biogui.ui.kiosk.components import Screen
from biogui.ui.kiosk.screens.attract import AttractScreen
from biogui.ui.kiosk.screens.capture import CaptureScreen
from biogui.ui.kiosk.screens.enroll import ConsentScreen, NicknameScreen, SavedScreen
from biogui.ui.kiosk.screens.keypad import ForgetScreen, PinScreen
from biogui.ui.kiosk.screens.messages import AwayScreen, NoticeScreen, WorkingScreen
from biogui.ui.kiosk.screens.owner import OwnerScreen
from biogui.ui.kiosk.screens.story import ChainScreen, ResultScreen, VotesScreen
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.widgets import create_column
from biogui.ui.worker import Job

_TICK_MILLISECONDS = 30
_CAMERA_SEARCH_MILLISECONDS = 5000
_INPUT_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.TouchBegin, QEvent.Type.KeyPress)
_POPUP_EVENTS = (QEvent.Type.ToolTip, QEvent.Type.ContextMenu)


class KioskWindow(QWidget):
    """Opens immediately. `start_preparation` then enrolls the distractors and loads the matchers in the background."""

    def __init__(
        self,
        engine: Engine,
        settings: KioskSettings,
        pin: PinStore,
        sources: Mapping[str, FrameSource],
        *,
        source_manager: SourceManager | None = None,
        distractors: DistractorGallery | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        service = VisitorService(engine, distractors or DistractorGallery())
        super().__init__()
        self.session = WorkstationSession(engine, StationPreferences(), source_manager)
        self.controller = controller = KioskController(
            self.session.worker, self.session.source_manager, service, settings, pin, sources, clock
        )
        self.attract_screen, self.owner_screen = AttractScreen(controller), OwnerScreen(controller, self.session)
        self.screens: dict[Step, Screen] = {
            Step.ATTRACT: self.attract_screen,
            Step.CONSENT: ConsentScreen(controller),
            Step.NICKNAME: NicknameScreen(controller),
            Step.CAPTURE: CaptureScreen(controller),
            Step.WORKING: WorkingScreen(controller),
            Step.SAVED: SavedScreen(controller),
            Step.AWAY: AwayScreen(controller),
            Step.VOTES: VotesScreen(controller),
            Step.CHAIN: ChainScreen(controller),
            Step.RESULT: ResultScreen(controller),
            Step.FORGET: ForgetScreen(controller),
            Step.NOTICE: NoticeScreen(controller),
            Step.PIN: PinScreen(controller),
            Step.OWNER: self.owner_screen,
        }
        self.current_screen: Screen = self.attract_screen
        self._stack = QStackedWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for screen in self.screens.values():
            self._stack.addWidget(screen)
        self.chrome = KioskChrome(controller, self._stack)
        self.setLayout(layout := create_column(self.chrome))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setWindowTitle("biogui kiosk")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.resize(components.DESIGN_LONG_SIDE, components.DESIGN_SHORT_SIDE)
        self._background = QPixmap()
        self._scale: tuple[float, bool] | None = None

        controller.on_step_changed = self._switch_screen
        controller.on_language_changed = self._retranslate_screens
        self.owner_screen.exit_requested.connect(self.close)
        self.tick_timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timers = self.tick_timer, QTimer(self, interval=_CAMERA_SEARCH_MILLISECONDS)
        for timer, slot in zip(self._timers, (self.handle_tick, self._detect_cameras), strict=True):
            timer.timeout.connect(slot)
            timer.start()
        self._switch_screen()
        self.winId()  # Creates the native window, whose event filter receives all input.
        self.windowHandle().installEventFilter(self)
        for widget in self.findChildren(QWidget):
            if widget.hasMouseTracking():
                widget.installEventFilter(self)
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def start_preparation(self) -> None:
        distractors = self.controller.service.distractors

        def generate_distractors(job: Job) -> None:
            distractors.enroll_distractors(job.raise_if_cancelled)
            for replay in distractors.generate_replays():
                job.post_callback(self.attract_screen.replays.append, replay)

        self.session.background.submit_job(generate_distractors, cancellation_key="distractors")
        self.session.prepare_matchers()

    def handle_tick(self) -> None:
        self.controller.update_state()
        self.current_screen.refresh_screen()
        self.chrome.refresh_screen()

    def shut_down(self) -> bool:
        """Stop the timers and threads. Return False if a thread is still running."""
        for timer in self._timers:
            timer.stop()
        self.controller.go_home()
        self.hide()
        return self.session.shut_down()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT_EVENTS:
            self.controller.record_activity()
        return event.type() in _POPUP_EVENTS

    def keyPressEvent(self, event: QKeyEvent) -> None:
        character = "\b" if event.key() == Qt.Key.Key_Backspace else event.text()
        if event.key() == Qt.Key.Key_Escape:
            self.controller.go_home()
        elif len(character) == 1 and (character.isprintable() or character in "\b\r"):
            self.current_screen.handle_key(character)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Ignore the window manager's close request (Alt+F4), which would bypass the PIN."""
        event.setAccepted(not event.spontaneous())

    def resizeEvent(self, event: QResizeEvent) -> None:
        long_side, short_side = sorted((self.width(), self.height()), reverse=True)
        scale = (
            min(long_side / components.DESIGN_LONG_SIDE, short_side / components.DESIGN_SHORT_SIDE),
            self.height() > self.width(),
        )
        self._background = _render_background(self.width(), self.height())
        if scale != self._scale:
            self._scale = scale
            self.setStyleSheet(components.build_style_sheet(scale[0]))
            components.rescale_widgets(self, *scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(event.rect(), self._background, event.rect())

    def _switch_screen(self) -> None:
        self.current_screen.leave_screen()
        self.current_screen = self.screens[self.controller.step]
        self._stack.setCurrentWidget(self.current_screen)
        self.setFocus()
        for screen in (self.chrome, self.current_screen):
            screen.enter_screen()
            screen.refresh_screen()
        self._rescale_keyboard()

    def _retranslate_screens(self) -> None:
        for screen in (self.chrome, self.current_screen):
            screen.retranslate_screen()
            screen.refresh_screen()
        self._rescale_keyboard()

    def _rescale_keyboard(self) -> None:
        """Scale the keys of the current screen, which are recreated when its rows change."""
        if self._scale and self.controller.step in (Step.NICKNAME, Step.FORGET, Step.PIN):
            components.rescale_widgets(self.current_screen, *self._scale)

    def _detect_cameras(self) -> None:
        """Switch from the simulator to a camera that was attached after startup."""
        if self.controller.step is Step.ATTRACT and self.controller.cameras.is_simulated:
            self.controller.cameras.select_sources()


def _render_background(width: int, height: int) -> QPixmap:
    pixmap = QPixmap(width, height)
    pixmap.fill(theme.get_color("window"))
    with QPainter(pixmap) as painter:
        for x, y, color in ((0.05, 0, theme.get_color("primary")), (1, 1.05, theme.get_series_color(2).darker(220))):
            gradient = QRadialGradient(QPointF(x * width, y * height), 0.75 * max(width, height))
            for position, alpha in ((0, 0.3), (0.5, 0.09), (1, 0)):
                gradient.setColorAt(position, theme.apply_alpha(color, alpha))
            painter.fillRect(pixmap.rect(), gradient)
    return pixmap
