"""The base class of dialogs that write to the gallery."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from biogui.ui.dialogs import Dialog
from biogui.ui.session import WorkstationSession


class ChangeDialog(Dialog):
    """Stays open, with its buttons disabled, until the write ends. After an error it can be submitted again."""

    def __init__(self, parent: QWidget, session: WorkstationSession, *arguments: str) -> None:
        super().__init__(parent, *arguments)
        self._session = session

    def submit_change[Result](
        self, task: Callable[[], Result], on_success: Callable[[Result], object] = lambda _result: None
    ) -> None:
        def finish_change(result: Result) -> None:
            self.accept()
            on_success(result)

        self.accept_button.setEnabled(False)
        self.cancel_button.setEnabled(False)
        self._session.submit_change(task, finish_change, self.show_error)

    def show_error(self, message: str) -> None:
        self.cancel_button.setEnabled(True)
        super().show_error(message)

    def reject(self) -> None:
        if self.cancel_button.isEnabled():
            super().reject()
