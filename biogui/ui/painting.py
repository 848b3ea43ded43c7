"""QPainter helpers for shapes, icons and text in theme colors."""

from functools import cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from biogui.ui import theme

LEFT = Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignRight
CENTER = Qt.AlignmentFlag.AlignHCenter


def make_square(center: QPointF, radius: float) -> QRectF:
    return QRectF(center.x() - radius, center.y() - radius, 2 * radius, 2 * radius)


def fill_rounded_rect(
    painter: QPainter, box: QRectF, color: QColor, radius: float, outline: QColor | None = None
) -> None:
    painter.setPen(QPen(outline, 1) if outline else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(color)
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5) if outline else box, radius, radius)


def draw_icon(painter: QPainter, box: QRect, name: str, token: str) -> None:
    theme.get_icon(name, token).paint(painter, box)


@cache
def _get_text_style(size: int, strong: bool, align: Qt.AlignmentFlag) -> tuple[QFont, QFontMetrics, int]:
    font = theme.get_font(size, strong=strong)
    return font, QFontMetrics(font), align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    color_token: str = "text",
    size: int = 13,
    align: Qt.AlignmentFlag = LEFT,
    *,
    strong: bool = False,
    elide_middle: bool = False,
) -> float:
    """Draw `text` on one line, elided to fit `box`, and return its width.

    Use `elide_middle` for names and ids, which often differ only at their end.
    """
    font, metrics, flags = _get_text_style(size, strong, align)
    elided = " ".join(text.split())
    if (width := metrics.horizontalAdvance(elided)) > box.width():
        mode = Qt.TextElideMode.ElideMiddle if elide_middle else Qt.TextElideMode.ElideRight
        elided = metrics.elidedText(elided, mode, round(box.width()))
        width = metrics.horizontalAdvance(elided)
    painter.setFont(font)
    painter.setPen(theme.get_color(color_token))
    painter.drawText(box, flags, elided)
    return width


def measure_text(text: str, size: int = 13, *, strong: bool = False) -> int:
    return _get_text_style(size, strong, LEFT)[1].horizontalAdvance(text)


def draw_note(painter: QPainter, box: QRectF, text: str) -> None:
    """Draw muted, word-wrapped `text` centered in `box`."""
    painter.setFont(theme.get_font(12))
    painter.setPen(theme.get_color("muted"))
    painter.drawText(box.adjusted(14, 0, -14, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
