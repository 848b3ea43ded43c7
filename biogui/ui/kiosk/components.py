"""Components of the kiosk's screens. Lengths are given for 1280x720 or 720x1280, and scaled at run time."""

import re
from collections.abc import Callable
from string import Template

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QLayout, QPushButton, QWidget

from biogui.assets import RESOURCES
from biogui.kiosk.controller import KioskController
from biogui.ui import theme
from biogui.ui.painting import draw_icon, fill_rounded_rect, make_square
from biogui.ui.results.figure import Figure
from biogui.ui.widgets import Label, create_action_button, create_row, set_button_text

DESIGN_LONG_SIDE, DESIGN_SHORT_SIDE = 1280, 720
ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter


def build_style_sheet(zoom: float) -> str:
    sheet = Template((RESOURCES / "kiosk" / "style.qss").read_text("utf-8"))
    colored = sheet.substitute({token: theme.get_color(token).name() for token in theme.TOKENS})
    return re.sub(r"(\d+)px", lambda match: f"{max(1, int(int(match[1]) * zoom))}px", colored)


def rescale_widgets(root: QWidget, zoom: float, is_portrait: bool) -> None:
    """Apply `zoom` to what a style sheet cannot set: spacing, icons, figures and `OrientedLayout` directions."""
    for layout in root.findChildren(QLayout):
        if layout.property("design_lengths") is None:
            margins = layout.contentsMargins()
            layout.setProperty("design_lengths", [layout.spacing(), margins.left(), margins.top()])
        gap, horizontal_margin, vertical_margin = (round(length * zoom) for length in layout.property("design_lengths"))
        layout.setSpacing(gap)
        layout.setContentsMargins(horizontal_margin, vertical_margin, horizontal_margin, vertical_margin)
        if isinstance(layout, OrientedLayout):
            layout.setDirection(QBoxLayout.Direction.TopToBottom if is_portrait else QBoxLayout.Direction.LeftToRight)
    for widget in root.findChildren(QWidget):
        if isinstance(widget, QPushButton):
            widget.setIconSize(QSize(26, 26) * zoom)
        elif isinstance(widget, Figure):
            widget.zoom = zoom * widget.property("portrait_zoom" if is_portrait else "landscape_zoom")
        if size := widget.property("fixed_size"):
            widget.setFixedSize(size * zoom)
        if height := widget.property("max_height"):
            widget.setMaximumHeight(round(height * zoom))
        if width := widget.property("max_width"):
            widget.setMaximumWidth(round(width * zoom))


def center_with_max_width(width: int, widget: QWidget) -> QLayout:
    """Return a layout that centers `widget` and stretches it up to `width`."""
    widget.setProperty("max_width", width)
    layout = create_row(None, None)
    layout.insertWidget(1, widget, 100)
    return layout


class OrientedLayout(QBoxLayout):
    """Horizontal on a landscape screen, and vertical on a portrait one."""

    def __init__(self, *items: tuple[QWidget | QLayout, int], gap: int = 40) -> None:
        super().__init__(QBoxLayout.Direction.LeftToRight)
        self.setSpacing(gap)
        self.setContentsMargins(0, 0, 0, 0)
        for item, stretch in items:
            if isinstance(item, QLayout):
                self.addLayout(item, stretch)
            else:
                self.addWidget(item, stretch)


class WrappingLabel(Label):
    """A label that wraps or clips its text, and never enlarges the window."""

    def __init__(self, role: str = "", *, centered: bool = True) -> None:
        super().__init__("", role, wrap=True)
        self.setAlignment(ALIGN_CENTER if centered else Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setMinimumWidth(1)


class IconBadge(QWidget):
    """An icon on a disc."""

    def __init__(self, icon: str, side: int, token: str = "accent") -> None:
        super().__init__()
        self._appearance = icon, token
        self.setProperty("fixed_size", QSize(side, side))

    def show_icon(self, icon: str, token: str = "accent") -> None:
        if (icon, token) != self._appearance:
            self._appearance = icon, token
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        icon, token = self._appearance
        radius = self.width() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill_rounded_rect(painter, QRectF(self.rect()), theme.get_color(token, 0.16), radius)
            draw_icon(painter, make_square(QPointF(radius, radius), radius * 0.58).toRect(), icon, token)


class Screen(QWidget):
    """The view of one step. It must hold no visitor data after `leave_screen`."""

    def __init__(self, controller: KioskController) -> None:
        super().__init__()
        self.controller, self.get_text = controller, controller.settings.get_text
        self._text_bindings: list[tuple[Label | QPushButton, str]] = []

    def create_label(self, key: str, role: str = "", *, centered: bool = True) -> WrappingLabel:
        self._text_bindings.append((widget := WrappingLabel(role, centered=centered), key))
        return widget

    def create_button(
        self, key: str, slot: Callable[[], object], role: str = "secondary", icon: str = ""
    ) -> QPushButton:
        widget = create_action_button("", slot, role)
        widget.setObjectName(key)
        widget.setMinimumWidth(1)
        if icon:
            widget.setIcon(theme.get_icon(icon, "on_primary" if role == "primary" else "muted"))
        self._text_bindings.append((widget, key))
        return widget

    def enter_screen(self) -> None:
        for widget, key in self._text_bindings:
            text = self.controller.get_text(key)
            if isinstance(widget, QPushButton):
                set_button_text(widget, text)
            else:
                widget.setText(text)

    def retranslate_screen(self) -> None:
        """Show the texts again, after a change of language."""
        self.enter_screen()

    def refresh_screen(self) -> None:
        """Update the widgets. Called on every timer tick while the screen is shown."""

    def leave_screen(self) -> None:
        pass

    def handle_key(self, character: str) -> None:
        """Handle `character` from the on-screen or physical keyboard: printable, backspace or carriage return."""
