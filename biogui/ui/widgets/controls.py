"""Themed buttons, cards and the empty-state widget."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from biogui.assets import RESOURCES
from biogui.ui import theme
from biogui.ui.widgets.text import Label


def create_button(text: str, role: str = "secondary", icon: str | None = None) -> QPushButton:
    """Return a button with the literal `text`. `role` is primary, secondary, danger, flat, nav or chip."""
    widget = QPushButton((" " if icon and text else "") + text.replace("&", "&&"))
    widget.setProperty("role", role)
    widget.setAccessibleName(text)
    widget.setCheckable(role in ("nav", "chip"))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # The focus ring is for the keyboard.
    if icon:
        widget.setIcon(theme.get_icon(icon, {"primary": "on_primary", "danger": "bad"}.get(role, "muted")))
        widget.setIconSize(QSize(20, 20) if role == "nav" else QSize(16, 16))
    return widget


def create_logo(side: int) -> QLabel:
    widget = QLabel()
    widget.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(side, side))
    return widget


class Card(QFrame):
    """A frame whose `role` is card, sidebar, or the tinted good, warning, bad or neutral."""

    def __init__(self, role: str = "card") -> None:
        super().__init__()
        self.setProperty("role", role)


class IconLabel(QWidget):
    """A vector icon in a theme color."""

    def __init__(self, name: str, size: int = 20, token: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, token)

    def set_icon(self, name: str, token: str = "muted") -> None:
        self._icon = theme.get_icon(name, token)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class EmptyState(QWidget):
    """A placeholder that explains why a view is empty and offers `actions`."""

    def __init__(self, icon: str, title: str, description: str, *actions: QPushButton) -> None:
        super().__init__()
        self.title, self.description = Label(title, "heading"), Label(description, "muted", wrap=True)
        buttons = QHBoxLayout()
        buttons.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for action in actions:
            buttons.addWidget(action)
        layout = QVBoxLayout(self)
        layout.addStretch()
        layout.addWidget(IconLabel(icon, 48, "faint"), alignment=Qt.AlignmentFlag.AlignHCenter)
        for label in (self.title, self.description):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(label)
        layout.addSpacing(8)
        layout.addLayout(buttons)
        layout.addStretch()

    def set_text(self, title: str, description: str) -> None:
        self.title.setText(title)
        self.description.setText(description)


def create_action_button(
    text: str, slot: Callable[[], object], role: str = "secondary", icon: str | None = None
) -> QPushButton:
    widget = create_button(text, role, icon)
    widget.clicked.connect(lambda: slot())
    return widget


def set_button_text(widget: QPushButton, text: str) -> None:
    widget.setText(("" if widget.icon().isNull() else " ") + text.replace("&", "&&"))
    widget.setAccessibleName(text)
