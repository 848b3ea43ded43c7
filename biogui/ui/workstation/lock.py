"""The idle lock screen, at which operators also sign in. Unsaved work is preserved while locked."""

from time import monotonic

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit, QMenu, QWidget

from biogui.backoff import RetryBackoff
from biogui.messages import _
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import (
    IconLabel,
    Label,
    create_action_button,
    create_card,
    create_column,
    create_row,
    set_button_text,
)

LOCK_MINUTES = (10, 1, 2, 5, 30, 60, 0)
"""Idle timeouts in minutes. The first is the default, and 0 disables the lock."""
_INPUT_EVENTS = {
    QEvent.Type.KeyPress,
    QEvent.Type.MouseMove,
    QEvent.Type.Wheel,
    QEvent.Type.TouchBegin,
    QEvent.Type.Drop,
}
_INITIAL_DELAY_SECONDS, _MAX_DELAY_SECONDS = 1, 60


class LockScreen(QWidget):
    changed = Signal(bool)
    """Emitted with the new value of `locked`. While locked, the window displays only this widget."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session = session
        self.locked = self._is_checking = False
        self._last_input = monotonic()
        self._backoff = RetryBackoff(_INITIAL_DELAY_SECONDS, _MAX_DELAY_SECONDS)
        self._hidden_dialogs: set[QWidget] = set()
        self.passphrase = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=_("Passphrase"))
        self.passphrase.setAccessibleName(_("Passphrase"))
        self.passphrase.returnPressed.connect(self._attempt_unlock)
        self.operator = QComboBox()
        self.operator.setAccessibleName(_("Operator"))
        self.operator.currentIndexChanged.connect(self._update_prompt)
        self.error_label = Label(role="error", wrap=True)
        title, description = Label(_("Locked"), "title"), Label(_("Your work is kept as you left it."), "muted")
        for label in (title, description, self.error_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._submit_button = create_action_button("", self._attempt_unlock, "primary")
        entry = create_row(self.passphrase, self._submit_button)
        heading = create_column(
            create_row(None, IconLabel("lock-outline", 44, "accent"), None), title, description, gap=6
        )
        panel = create_card(heading, create_column(self.operator, entry, self.error_label), gap=22, margin=28)
        panel.setFixedWidth(420)
        self.setLayout(create_row(None, create_column(None, panel, None), None))
        self.setFocusProxy(self.passphrase)
        self._title, self._description = title, description
        self._show_operators()
        session.operators_changed.connect(self._show_operators)
        session.idle_timer_reset.connect(self._reset_idle_timer)
        self.timer = QTimer(self, interval=1000)
        self.timer.timeout.connect(self._check_idle_timeout)
        if session.engine.address:
            self.timer.start()
            application = QGuiApplication.instance()
            assert isinstance(application, QGuiApplication)
            application.focusWindowChanged.connect(self._on_focus_window_changed)

    def lock_screen(self) -> None:
        if self._session.engine.address and not self.locked:
            self.locked = True
            self._hide_dialogs()
            self.changed.emit(True)

    def request_new_passphrase(self) -> None:
        self.lock_screen()
        self.operator.setCurrentIndex(self.operator.count() - 1)
        if not self.error_label.text():
            self.error_label.setText(_("The passphrase was changed elsewhere. Type the new one."))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT_EVENTS:
            self._reset_idle_timer()
        return False

    def _reset_idle_timer(self) -> None:
        self._last_input = monotonic()

    def _on_focus_window_changed(self, window: QWindow | None) -> None:
        """Filter the input events of `window`. An application-wide event filter would slow every paint event."""
        if window:
            window.installEventFilter(self)
        if self.locked:
            self._hide_dialogs()

    def _show_operators(self) -> None:
        """List the operators and then the administrator, and select whoever is signed in."""
        status = self._session.status
        self.operator.clear()
        for operator in status.operators:
            self.operator.addItem(operator.name, operator.name)
        self.operator.addItem(_("Administrator"))
        if status.operator:
            index = self.operator.findData(status.operator.name)
            self.operator.setCurrentIndex(index % self.operator.count())
        self.operator.setVisible(bool(status.operators))
        self._title.setText(_("Sign in") if status.operators else _("Locked"))
        set_button_text(self._submit_button, _("Sign in") if status.operators else _("Unlock"))
        self._description.setVisible(status.operator is not None)  # Before the first sign-in there is no work.

    def _update_prompt(self) -> None:
        prompt = _("Password") if self.operator.currentData() else _("Passphrase")
        self.passphrase.setPlaceholderText(prompt)
        self.passphrase.setAccessibleName(prompt)

    def _check_idle_timeout(self) -> None:
        minutes = self._session.station.get_choice("lock", LOCK_MINUTES)
        if self.locked:
            self._hide_dialogs()
        elif minutes and monotonic() - self._last_input > 60 * minutes:
            self.lock_screen()

    def _hide_dialogs(self) -> None:
        """Hide or close other top-level widgets: they may display names, and a finishing job can open one."""
        for widget in QApplication.topLevelWidgets():
            if widget.isVisible() and widget is not self.window():
                if isinstance(widget, QFileDialog | QMenu) or not widget.isModal():
                    widget.close()
                else:
                    self._hidden_dialogs.add(widget)
                    widget.hide()

    def _attempt_unlock(self) -> None:
        passphrase = self.passphrase.text()
        self.passphrase.clear()
        if delay := self._backoff.get_remaining_delay(monotonic()):
            self.error_label.setText(_("Too many wrong tries. Wait {seconds} s.").format(seconds=int(delay) + 1))
        elif not self._is_checking:
            access, name, self._is_checking = self._session.engine.access, self.operator.currentData(), True
            self._session.submit_sign_in(
                lambda: bool(access.sign_in(name, passphrase)) if name else access.sign_in_as_administrator(passphrase),
                self._finish_unlock,
                self._show_error if name else lambda _message: self._finish_unlock(False),
            )

    def _show_error(self, message: str) -> None:
        self._is_checking = False
        self.error_label.setText(message)

    def _finish_unlock(self, is_correct: bool) -> None:
        self._is_checking = False
        if is_correct:
            self.locked, self._backoff.failure_count, self._last_input = False, 0, monotonic()
            self.error_label.clear()
            self.changed.emit(False)
            for dialog in self._hidden_dialogs.intersection(QApplication.topLevelWidgets()):
                dialog.show()
            self._hidden_dialogs.clear()
        else:
            self._backoff.record_failure(monotonic())
            self.error_label.setText(_("That is not the gallery's passphrase."))
