"""The base class of the Identify and Verify pages."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton, QStackedLayout

from biogui.application.recognition import RecognitionWorkflow
from biogui.engine import Attempt
from biogui.messages import _
from biogui.ui import dialogs, theme
from biogui.ui.capture import CaptureBoard
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import create_action_button


class RecognitionPage[Result](Page):
    """A capture board that the result replaces. Capture and matching start only on the operator's action."""

    def __init__(
        self, session: WorkstationSession, open_page: OpenPage, title: str, icon: str, error_title: str
    ) -> None:
        super().__init__(session, open_page, title)
        self.workflow = RecognitionWorkflow[Result](
            session.worker, self._on_workflow_changed, lambda message: dialogs.show_message(self, error_title, message)
        )
        self._displayed: Result | None = None
        self.board, self._views = CaptureBoard(session), QStackedLayout()
        self.body.addLayout(self._views, 1)
        self._views.addWidget(self.board)
        self.files_button = create_action_button(_("Open images…"), self.choose_files, "flat", "image-multiple-outline")
        self.header.addWidget(self.files_button)
        self._icons: dict[QPushButton, str] = {}
        self.recapture_button = self._add_button(_("Back to capture"), self.resume_capture, "camera-outline")
        self.next_button = self._add_button(_("Next person"), self.reset_attempt, "account-arrow-right-outline")
        self.start_button = self._add_button(_("Start capture"), self.board.start_capture, "camera-outline")
        self.submit_button = self._add_button(title, self.submit_attempt, icon)
        self.setAcceptDrops(True)
        self.board.changed.connect(self._on_inputs_changed)
        session.station.changed.connect(self._apply_station)

    def choose_files(self) -> None:
        if paths := dialogs.choose_images(self, _("Images of one person")):
            self.open_paths(paths)

    def submit_attempt(self) -> None:
        """End the capture and submit its samples."""
        self.board.capture_session.poll_threads()
        self.board.capture_session.stop_capture()
        self._submit_request(Attempt(self.board.capture_session.samples, self.board.refused))

    def resume_capture(self) -> None:
        """Discard the result and keep the samples."""
        self.workflow.discard_result()

    def reset_attempt(self) -> None:
        """Discard the result and every sample."""
        self.workflow.discard_result()
        self.board.clear_samples()

    def get_default_button(self) -> QPushButton | None:
        if self.workflow.result:
            return self.next_button
        capture = self.board.capture_session
        can_start = capture.pending_traits and not capture.capturing and not capture.samples
        return self.start_button if can_start else self.submit_button

    def release_resources(self) -> None:
        self.reset_attempt()

    def _submit_request(self, attempt: Attempt) -> None:
        raise NotImplementedError

    def _show_result(self, result: Result | None) -> None:
        """Add the view of `result` to `_views`, or with None, remove every trace of the previous result."""
        raise NotImplementedError

    def _get_instruction(self) -> str:
        """Return the subtitle."""
        capture = self.board.capture_session
        if capture.capturing:
            return _("Capturing…")
        if capture.pending_traits:
            return _("Press Enter when the person is in place.")
        return _("Drop one person's images or folder.")

    def _can_submit(self) -> bool:
        return bool(self.board.capture_session.samples) and not self.board.is_loading

    def _on_inputs_changed(self) -> None:
        self.workflow.discard_if_stale(self.board.capture_session.samples)
        self._refresh_controls()

    def _on_workflow_changed(self) -> None:
        if self.workflow.result is not self._displayed:
            self._displayed = self.workflow.result
            self._views.setCurrentWidget(self.board)
            self._show_result(self._displayed)
        self._refresh_controls()

    def _apply_station(self) -> None:
        self.board.set_sources(self.session.station.sources)
        self._on_inputs_changed()

    def _add_button(self, text: str, slot: Callable[[], object], icon: str) -> QPushButton:
        button = create_action_button(text, slot, icon=icon)
        self._icons[button] = icon
        self.header.addWidget(button)
        return button

    def _refresh_controls(self) -> None:
        capture, has_result, is_idle = self.board.capture_session, bool(self._displayed), not self.workflow.is_pending
        self.recapture_button.setVisible(has_result)
        self.start_button.setVisible(not has_result and any(capture.sources.values()))
        self.start_button.setEnabled(is_idle and bool(capture.pending_traits) and not capture.capturing)
        self.submit_button.setVisible(not has_result)
        self.submit_button.setEnabled(is_idle and self._can_submit())
        for button, icon in self._icons.items():
            is_default = button is self.get_default_button()
            theme.set_role(button, "primary" if is_default else "secondary")
            button.setIcon(theme.get_icon(icon, "on_primary" if is_default else "muted"))
        self.subtitle.setText(self._get_instruction())
