"""The base class of workstation pages."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPushButton

from biogui.ui.widgets import (
    GAP,
    DropTarget,
    ElidedLabel,
    Label,
    create_column,
    create_row,
)
from biogui.ui.workstation.pages import PageId

if TYPE_CHECKING:
    from biogui.ui.session import WorkstationSession

type OpenPage = Callable[[PageId], Any]
"""Displays a page, creating it if necessary, and returns it."""


class Page(DropTarget):
    """A lazily created page. Subclasses add buttons to `header` and content to `body`."""

    def __init__(self, session: WorkstationSession, open_page: OpenPage, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.session, self.open_page = session, open_page
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.subtitle = ElidedLabel(subtitle, "muted")
        self.subtitle.setContentsMargins(6, 4, 0, 0)
        self.header = create_row(Label(title, "title"))
        self.header.addWidget(self.subtitle, 1)
        self.header.addStrut(32)
        self.body = create_column(self.header, gap=GAP)
        self.body.setContentsMargins(18, 12, 18, 14)
        self.setLayout(self.body)

    def get_default_button(self) -> QPushButton | None:
        """Return the button that Enter activates, if any."""
        return None

    def release_resources(self) -> None:
        """Stop background work. Called before the gallery closes."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or event.isAutoRepeat():
            super().keyPressEvent(event)
        elif isinstance(focused := self.focusWidget(), QPushButton):
            focused.click()
        elif default_button := self.get_default_button():
            default_button.click()
