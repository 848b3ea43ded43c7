"""The wizard's progress indicator."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from biogui.messages import _
from biogui.ui import theme

_STEP_WIDTH = 124


class Stepper(QWidget):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._titles, self._current = titles, 0
        self.setFixedSize(_STEP_WIDTH * len(titles) - 40, 30)

    def show_step(self, current: int) -> None:
        self._current = current
        self.setAccessibleName(
            _("{done} of {count} steps done").format(done=min(current, len(self._titles)), count=len(self._titles))
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, title in enumerate(self._titles):
                is_complete, is_current = index < self._current, index == self._current
                disc = QRectF(index * _STEP_WIDTH, 4, 22, 22)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.get_color("primary" if is_current else "good_soft" if is_complete else "border"))
                painter.drawEllipse(disc)
                if is_complete:
                    theme.get_icon("check", "good").paint(painter, disc.adjusted(4, 4, -4, -4).toRect())
                else:
                    painter.setFont(theme.get_font(12, strong=True))
                    painter.setPen(theme.get_color("on_primary" if is_current else "muted"))
                    painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, str(index + 1))
                painter.setFont(theme.get_font(13, strong=is_current))
                painter.setPen(theme.get_color("text" if is_current else "muted"))
                text_rect = painter.drawText(disc.adjusted(29, 0, 100, 0), Qt.AlignmentFlag.AlignVCenter, title)
                if index + 1 < len(self._titles):
                    painter.setPen(QPen(theme.get_color("outline"), 1))
                    painter.drawLine(
                        QPointF(text_rect.right() + 10, 15.5), QPointF(disc.left() + _STEP_WIDTH - 10, 15.5)
                    )
