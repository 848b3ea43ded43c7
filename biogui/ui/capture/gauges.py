"""The quality meter and the strip of samples."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from biogui.messages import N_, _
from biogui.traits import Quality, Sample
from biogui.ui import theme
from biogui.ui.theme import GRADE_TOKENS
from biogui.ui.widgets import draw_portrait, to_pixmap

_SEGMENT_COUNT = 10
_GRADE_LABELS = {"good": N_("Good"), "fair": N_("Fair"), "poor": N_("Poor")}


class QualityMeter(QWidget):
    def __init__(self, trait: str) -> None:
        super().__init__()
        self.lit_segment_count, self.grade = 0, ""
        self.setFixedHeight(18)
        self.setAccessibleName(_("Quality of the {trait}").format(trait=_(trait)))

    def show_quality(self, quality: Quality | None) -> None:
        state = (max(1, round(quality.score * _SEGMENT_COUNT)), quality.grade) if quality else (0, "")
        if state != (self.lit_segment_count, self.grade):
            self.lit_segment_count, self.grade = state
            self.setAccessibleDescription(self.grade)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        color, step = theme.get_color(GRADE_TOKENS.get(self.grade, "muted")), (self.width() - 92) / _SEGMENT_COUNT
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.get_font(12))
            painter.setPen(theme.get_color("muted"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, _("Quality"))
            painter.setPen(color)
            painter.setFont(theme.get_font(12, strong=True))
            right = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
            painter.drawText(self.rect(), right, _(_GRADE_LABELS[self.grade]) if self.grade else "–")
            painter.setPen(Qt.PenStyle.NoPen)
            for segment in range(_SEGMENT_COUNT):
                painter.setBrush(color if segment < self.lit_segment_count else theme.get_color("border"))
                painter.drawRoundedRect(QRectF(52 + segment * step, 6, step - 3, 6), 2, 2)


class SampleStrip(QWidget):
    """One slot per requested sample, which shows the capture's progress and then the sample."""

    def __init__(self, side: int = 48) -> None:
        super().__init__()
        self.samples: tuple[Sample, ...] = ()
        self._slot_count, self._progress = 0, 0.0
        self.setMinimumHeight(48)
        self.setMaximumHeight(side)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_samples(self, samples: Sequence[Sample], slot_count: int = 0, progress: float = 0) -> None:
        if (state := (tuple(samples), slot_count, progress)) != (self.samples, self._slot_count, self._progress):
            self.samples, self._slot_count, self._progress = state
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        count = len(self.samples) or self._slot_count
        side = min(self.height(), max(48, (self.width() + 6) // max(3, count) - 6))
        capacity = max(1, (self.width() + 6) // (side + 6))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in range(min(count, capacity)):
                box = QRectF(index * (side + 6), 0, side, side)
                if index == capacity - 1 and count > capacity:
                    painter.setPen(theme.get_color("muted"))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"+{count - index}")
                elif self.samples:
                    draw_portrait(painter, box, to_pixmap(self.samples[index].pixels), theme.get_color("faint"), 0.14)
                else:
                    _draw_slot(painter, box, min(1, max(0, self._progress * count - index)))


def _draw_slot(painter: QPainter, box: QRectF, progress: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.get_color("good_soft" if progress >= 1 else "subtle"))
    painter.drawRoundedRect(box, 7, 7)
    ring = box.adjusted(14, 14, -14, -14)
    if progress >= 1:
        theme.get_icon("check", "good").paint(painter, ring.toRect())
        return
    for token, fraction in (("outline", 1.0), ("accent", progress)):
        painter.setPen(QPen(theme.get_color(token), 2.5))
        painter.drawArc(ring, 90 * 16, -round(fraction * 360 * 16))
