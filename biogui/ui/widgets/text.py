"""Plain-text labels and tooltips. By default Qt interprets any text that resembles HTML as HTML."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel


def escape_tooltip(text: str) -> str:
    """Return HTML that displays `text` literally. Tooltips have no plain-text mode."""
    wrapping = "pre" if max(map(len, text.splitlines()), default=0) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{html.escape(text)}</p>' if text else ""


class Label(QLabel):
    """A plain-text label whose `role` is title, heading, strong, muted, caption or error."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)

    def setToolTip(self, text: str) -> None:
        super().setToolTip(escape_tooltip(text))


class ElidedLabel(Label):
    """A single-line label with no minimum width. Its tooltip holds the full text."""

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        elided = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), elided)
