"""Plots the fused score and the threshold over the mated and non-mated score distributions."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from biogui.fusion.thresholds import ScorePopulation
from biogui.fusion.votes import Floats
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.painting import CENTER, draw_text, fill_rounded_rect

_BINS = 160
_SMOOTHING = np.hanning(13)
_LABEL_HEIGHT = 22


class ScoreDistributionChart(QWidget):
    """Each density is normalized to its own maximum."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("The fused score among genuine claims and impostors"))
        self.setMinimumHeight(146)
        self._curves: list[tuple[str, str, Floats]] = []
        self._low = self._high = self._score = self._threshold = 0.0
        self._tone = "muted"

    def show_score(self, population: ScorePopulation, score: float, threshold: float, tone: str) -> None:
        low = min(score, float(np.quantile(population.impostor, 0.001)))
        high = max(score, threshold, float(np.quantile(population.genuine, 0.999)))
        self._low, self._high = low - 0.06 * (high - low), high + 0.06 * (high - low)
        self._score, self._threshold, self._tone = score, threshold, tone
        classes = (_("Impostors"), "muted", population.impostor), (_("Genuine claims"), "accent", population.genuine)
        self._curves = [(title, color_token, self._estimate_density(values)) for title, color_token, values in classes]
        self.setAccessibleDescription(
            _("Score {score:.4g}, threshold {threshold:.4g}").format(score=score, threshold=threshold)
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._curves:
            return
        plot = QRectF(self.rect()).adjusted(4, 2 * _LABEL_HEIGHT + 8, -4, -2 * _LABEL_HEIGHT)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for _title, color_token, heights in self._curves:
                self._draw_curve(painter, plot, color_token, heights)
            self._draw_legend(painter)
            self._draw_axis(painter, plot)
            self._draw_mark(
                painter, plot, self._score, _("This claim"), self._tone, QPen(theme.get_color(self._tone), 3), 0
            )
            dashes = QPen(theme.get_color("text"), 1.4, Qt.PenStyle.DashLine)
            self._draw_mark(painter, plot, self._threshold, _("Threshold"), "text", dashes, _LABEL_HEIGHT + 2)

    def _estimate_density(self, values: Floats) -> Floats:
        counts = np.convolve(np.histogram(values, _BINS, (self._low, self._high))[0], _SMOOTHING, "same")
        return counts / counts.max()

    def _map_to_x(self, plot: QRectF, value: float) -> float:
        return plot.left() + plot.width() * (value - self._low) / (self._high - self._low)

    def _draw_curve(self, painter: QPainter, plot: QRectF, color_token: str, heights: Floats) -> None:
        x_values = np.linspace(plot.left(), plot.right(), _BINS)
        line = [QPointF(x, plot.bottom() - height * plot.height()) for x, height in zip(x_values, heights, strict=True)]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.get_color(color_token, 0.16))
        painter.drawPolygon(QPolygonF([plot.bottomLeft(), *line, plot.bottomRight()]))
        painter.setPen(QPen(theme.get_color(color_token), 1.6))
        painter.drawPolyline(QPolygonF(line))

    def _draw_legend(self, painter: QPainter) -> None:
        """Draw the legend under the axis, where no mark can cross it."""
        line = QRectF(4, self.height() - _LABEL_HEIGHT + 2, self.width() - 8, _LABEL_HEIGHT - 2)
        for title, color_token, _heights in self._curves:
            swatch = QRectF(line.left(), line.center().y() - 5, 16, 10)
            fill_rounded_rect(painter, swatch, theme.get_color(color_token, 0.16), 3, theme.get_color(color_token))
            width = draw_text(painter, line.adjusted(22, 0, 0, 0), title, color_token, 12, strong=True)
            line.setLeft(line.left() + width + 42)

    def _draw_axis(self, painter: QPainter, plot: QRectF) -> None:
        painter.setPen(QPen(theme.get_color("outline"), 1.6))
        painter.drawLine(plot.bottomLeft(), plot.bottomRight())
        span = self._high - self._low
        step = next(step for step in 10 ** np.floor(np.log10(span / 10)) * np.array([1, 2, 5, 10]) if span / step <= 10)
        for tick in np.arange(np.ceil(self._low / step), self._high / step) * step + 0:
            box = QRectF(self._map_to_x(plot, tick) - 30, plot.bottom() + 2, 60, _LABEL_HEIGHT)
            if box.left() > -20 and box.right() < self.width() + 20:
                draw_text(painter, box, f"{tick:.5g}", "muted", 11, CENTER)

    def _draw_mark(
        self, painter: QPainter, plot: QRectF, value: float, title: str, color_token: str, pen: QPen, top: float
    ) -> None:
        x, text = self._map_to_x(plot, value), f"{title} {value:.4g}"
        painter.setPen(pen)
        painter.drawLine(QPointF(x, top + _LABEL_HEIGHT), QPointF(x, plot.bottom()))
        painter.setFont(theme.get_font(12, strong=True))
        width = painter.fontMetrics().horizontalAdvance(text) + 18
        box = QRectF(min(max(0, x - width / 2), self.width() - width), top, width, _LABEL_HEIGHT)
        fill_rounded_rect(painter, box, theme.get_color("card"), 6, theme.get_color(color_token))
        draw_text(painter, box, text, color_token, 12, CENTER, strong=True)
