"""The lines that join one person's rows across the columns of the rank board."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from biogui.ui import theme
from biogui.ui.results.view_model import ResultsViewModel

_BYPASS_OFFSETS = (4.0, 7.0, 10.0)
"""The heights above a card's bottom edge at which lines pass a column that does not show their person."""


def list_connections(row_positions: Sequence[Mapping[str, float]]) -> list[tuple[str, int, int]]:
    """Return (person, left column index, right column index) for each pair of a person's successive rows."""
    people = dict.fromkeys(person for positions in row_positions for person in positions)
    return [
        (person, left, right)
        for person in people
        for left, right in pairwise(index for index, positions in enumerate(row_positions) if person in positions)
    ]


def draw_connectors(
    painter: QPainter,
    view_model: ResultsViewModel,
    boxes: Sequence[QRectF],
    row_positions: Sequence[Mapping[str, float]],
) -> None:
    """Join the rows at `row_positions`, the y by person in each of `boxes`. A line that skips a column is dashed."""
    focus, bypass_count = view_model.focus, 0
    for person, left, right in sorted(list_connections(row_positions), key=lambda item: item[0] == focus):
        path = QPainterPath(QPointF(boxes[left].right(), row_positions[left][person]))
        if is_bypass := right > left + 1:
            y = boxes[left].bottom() - _BYPASS_OFFSETS[bypass_count % len(_BYPASS_OFFSETS)]
            bypass_count += 1
            _add_curve(path, QPointF(boxes[left + 1].left(), y))
            path.lineTo(boxes[right - 1].right(), y)
        _add_curve(path, QPointF(boxes[right].left(), row_positions[right][person]))
        alpha, width = (1.0, 3.5) if person == focus else (0.25 if view_model.selected else 0.55, 1.8)
        color = theme.apply_alpha(view_model.get_color(person), alpha)
        style = Qt.PenStyle.DashLine if is_bypass else Qt.PenStyle.SolidLine
        painter.strokePath(path, QPen(color, width * 0.7 if is_bypass else width, style, Qt.PenCapStyle.FlatCap))


def _add_curve(path: QPainterPath, end: QPointF) -> None:
    start = path.currentPosition()
    control_offset = QPointF((end.x() - start.x()) / 2, 0)
    path.cubicTo(start + control_offset, end - control_offset, end)
