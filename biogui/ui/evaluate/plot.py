"""One kind of chart, beside a list that selects its curves and serves as the legend."""

from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from biogui.evaluation import charts
from biogui.evaluation.charts import CHARTS, MARKER_COUNT, ChartKind
from biogui.evaluation.results import Evaluation
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.widgets import GAP, ElidedLabel, create_column, create_row, escape_tooltip

_SYMBOLS = ("o", "s", "t1", "d", "t", "+", "star", "x")
"""The same shapes as `evaluation.figures.MARKERS`."""
_SWATCH_SIZE = QSize(30, 14)
_NAME_ROLE = Qt.ItemDataRole.UserRole


class PlotTab(QWidget):
    """Creates `plot`, and imports pyqtgraph, when it is first shown. Redraws only while visible."""

    def __init__(self, evaluation: Evaluation, kind: ChartKind) -> None:
        super().__init__()
        self._evaluation, self.kind, self._is_single_selection = evaluation, kind, kind is ChartKind.SCORES
        self.plot: Any = None
        self._legend: Any = None
        self.caption = ElidedLabel(role="muted")
        self.curve_list = QListWidget()
        self.curve_list.setIconSize(_SWATCH_SIZE)
        self.curve_list.setAccessibleName(_("Curves"))
        self.curve_list.setFixedWidth(220)
        self.curve_list.setViewportMargins(2, 6, 2, 6)
        self.curve_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        default_names = charts.select_default_curves(evaluation, kind)
        for result in charts.list_plottable(evaluation, kind):
            item = QListWidgetItem(result.title, self.curve_list)
            item.setData(_NAME_ROLE, result.name)
            item.setToolTip(escape_tooltip(result.name))
            if not self._is_single_selection:
                item.setCheckState(Qt.CheckState.Checked if result.name in default_names else Qt.CheckState.Unchecked)
            elif result.name in default_names:
                self.curve_list.setCurrentItem(item)
        self._plot_column = create_column(self.caption)
        self.setLayout(layout := create_row(self._plot_column, self.curve_list, gap=GAP))
        layout.setContentsMargins(4, 12, 0, 0)
        (self.curve_list.currentRowChanged if self._is_single_selection else self.curve_list.itemChanged).connect(
            self.draw_chart
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.draw_chart()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self.draw_chart()

    def get_selected_names(self) -> list[str]:
        """Return the names of the systems that the chart shows."""
        if self._is_single_selection:
            return [self.curve_list.currentItem().data(_NAME_ROLE)]
        return [item.data(_NAME_ROLE) for item in self._list_items() if item.checkState() == Qt.CheckState.Checked]

    def draw_chart(self) -> None:
        if self.plot is None:
            self._create_plot()
        names = self.get_selected_names()
        chart = charts.build_chart(self._evaluation, self.kind, names)
        empty_text = _("There are too few comparisons to draw this.") if names else _("Tick a matcher or a method.")
        omitted = [curve.title for curve in chart.curves if not len(curve.x)] if chart else []
        self.caption.setText(" · ".join([*omitted, _(CHARTS[self.kind].description)]) if chart else empty_text)
        self.plot.setBackground(theme.get_color("card"))
        self.plot.clear()
        if self._legend is not None:
            self._legend.setLabelTextColor(theme.get_color("text"))
        else:
            self._draw_swatches(self._list_items())
        if chart is None:
            return
        self._draw_axis("bottom", chart.x)
        self._draw_axis("left", chart.y)
        for curve in sorted(chart.curves, key=lambda curve: -curve.style_index):
            color = theme.get_series_color(curve.style_index)
            options = {"fillLevel": 0, "brush": theme.apply_alpha(color, 0.18)} if curve.filled else {}
            if not curve.filled:
                sizes = np.zeros(len(curve.x))
                sizes[curve.marked_points] = 9
                options |= {
                    "symbol": _get_symbol(curve.style_index),
                    "symbolBrush": color,
                    "symbolPen": None,
                    "symbolSize": sizes,
                }
            self.plot.plot(
                curve.x,
                curve.y,
                pen=_make_pen(curve.style_index, curve.dashed),
                name=curve.title,
                antialias=True,
                **options,
            )
        self.plot.setLimits(xMin=chart.x.low, xMax=chart.x.high, yMin=chart.y.low, yMax=chart.y.high)
        self.plot.setRange(xRange=(chart.x.low, chart.x.high), yRange=(chart.y.low, chart.y.high), padding=0)

    def _create_plot(self) -> None:
        import pyqtgraph

        self.plot = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot.setAccessibleName(_("{chart} plot").format(chart=_(CHARTS[self.kind].title)))
        self.plot.getPlotItem().setContentsMargins(0, 6, 14, 0)
        self.plot.showGrid(True, True, 0.12)
        self._legend = self.plot.addLegend(offset=(16, 8)) if self._is_single_selection else None
        self._plot_column.addWidget(self.plot, 1)

    def _list_items(self) -> list[QListWidgetItem]:
        return [self.curve_list.item(index) for index in range(self.curve_list.count())]

    def _draw_axis(self, side: str, axis: charts.Axis) -> None:
        axis_item = self.plot.getAxis(side)
        axis_item.setTicks([axis.ticks])
        axis_item.setPen(theme.get_color("faint"))
        axis_item.setTextPen(theme.get_color("muted"))
        axis_item.setStyle(tickFont=theme.get_font(12), tickTextOffset=7, hideOverlappingLabels=False)
        axis_item.enableAutoSIPrefix(False)
        axis_item.setLabel(escape(axis.title), color=theme.get_color("muted").name())
        if side == "left":
            axis_item.setWidth(58)
        else:
            axis_item.setHeight(46)

    def _draw_swatches(self, items: list[QListWidgetItem]) -> None:
        from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol

        box = f"border: 1px solid {theme.get_color('faint').name()}; border-radius: 3px"
        self.curve_list.setStyleSheet(f"QListView::indicator:unchecked {{ width: 12px; height: 12px; {box}; }}")
        self.curve_list.blockSignals(True)
        for item in items:
            name = item.data(_NAME_ROLE)
            style_index, scale = charts.get_style_index(self._evaluation, name), self.devicePixelRatioF()
            swatch = QPixmap(_SWATCH_SIZE * scale)
            swatch.setDevicePixelRatio(scale)
            swatch.fill(Qt.GlobalColor.transparent)
            with QPainter(swatch) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.translate(_SWATCH_SIZE.width() / 2, _SWATCH_SIZE.height() / 2)
                pen = _make_pen(style_index, charts.is_dashed(self._evaluation, name))
                pen.setCosmetic(False)
                painter.setPen(pen)
                painter.drawLine(QPointF(-_SWATCH_SIZE.width() / 2, 0), QPointF(_SWATCH_SIZE.width() / 2, 0))
                drawSymbol(painter, _get_symbol(style_index), 9, QPen(Qt.PenStyle.NoPen), pen.brush())
            item.setIcon(QIcon(swatch))
        self.curve_list.blockSignals(False)


def _get_symbol(style_index: int) -> str:
    return _SYMBOLS[style_index % MARKER_COUNT]


def _make_pen(style_index: int, dashed: bool) -> QPen:
    import pyqtgraph

    return pyqtgraph.mkPen(theme.get_series_color(style_index), width=2, dash=(3, 3) if dashed else None)
