"""An animated head that demonstrates the prompted turn."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPolygonF

from biogui.capture import TurnPrompt
from biogui.ui import theme

_LOOP_SECONDS, _TURN_SECONDS = 1.8, 1.1
_MAX_YAW = math.radians(80)
_HEAD_HALF_WIDTH, _HEAD_HALF_HEIGHT = 24.0, 30.0  # In a square of side 100.


def draw_turning_head(painter: QPainter, box: QRectF, prompt: TurnPrompt, seconds: float, *, mirrored: bool) -> None:
    """Draw the animation's frame at `seconds` into the square `box`, turning as the subject does in the preview."""
    direction = -prompt.direction if mirrored else prompt.direction
    phase = min(1.0, seconds % _LOOP_SECONDS / _TURN_SECONDS)
    yaw = _MAX_YAW * abs(direction) * (1 - math.cos(math.pi * phase)) / 2
    outline = QPen(theme.get_color("accent"), 3, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(box.center())
    painter.scale(box.width() / 100 * (direction or 1), box.height() / 100)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.get_color("card", 0.92))
    painter.drawRoundedRect(QRectF(-50, -50, 100, 100), 18, 18)
    painter.setPen(outline)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if direction:
        painter.drawLine(QPointF(-20, 39), QPointF(20, 39))
        painter.drawPolyline(QPolygonF([QPointF(14, 33), QPointF(20, 39), QPointF(14, 45)]))
        painter.translate(0, -7)
    _draw_head(painter, yaw)
    painter.restore()


def _draw_head(painter: QPainter, yaw: float) -> None:
    """Draw a head that is turned by `yaw` radians towards positive x, with the current pen."""

    def project_point(longitude: float, y: float, radius: float = _HEAD_HALF_WIDTH) -> QPointF:
        return QPointF(radius * math.sin(longitude + yaw), y)

    painter.setBrush(theme.get_color("card"))
    if yaw < 0.3:
        painter.drawEllipse(project_point(math.pi / 2, 0, _HEAD_HALF_WIDTH + 1), 4, 7)
    painter.drawEllipse(QPointF(0, 0), _HEAD_HALF_WIDTH, _HEAD_HALF_HEIGHT)
    painter.drawEllipse(project_point(-math.pi / 2, 0, _HEAD_HALF_WIDTH + 1), 4 + math.sin(yaw), 7)
    painter.drawPolyline(QPolygonF([project_point(0, -5, 23), project_point(0, 7, 33), project_point(-0.1, 9, 23)]))
    mouth = QPainterPath(project_point(-0.4, 16, 19))
    mouth.quadTo(project_point(0, 20, 19), project_point(min(0.4, math.pi / 2 - yaw), 16, 19))
    painter.drawPath(mouth)
    for longitude in (-0.45, 0.45):
        if longitude + yaw < 1.2:
            painter.drawEllipse(project_point(longitude, -7, 22), 1.2, 1.2)
