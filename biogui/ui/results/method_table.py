"""The ranking that each fusion method produces from the same lists."""

import math
from itertools import islice

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from biogui.fusion.lists import Consensus, enumerate_ranks
from biogui.fusion.methods import METHODS
from biogui.fusion.requirements import MethodUnavailableError
from biogui.fusion.spec import MethodSpec
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.painting import CENTER, draw_text, fill_rounded_rect, make_square, measure_text
from biogui.ui.results.figure import Figure, HitRegion
from biogui.ui.results.view_model import ResultsViewModel

_TITLE_WIDTH = 132
_MIN_CHIP_WIDTH, _MAX_CHIP_WIDTH = 72, 180
_MEASURED_NAME_COUNT = 5
_MAX_ROW_HEIGHT = 36


class MethodTable(Figure):
    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__(view_model, _("Every method's order"))

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        if self.draw_empty_state(painter, area):
            return
        rows = math.ceil(len(METHODS) / 2)
        width, height = area.width() / 2 - 8, min(_MAX_ROW_HEIGHT, area.height() / rows)
        for index, method in enumerate(METHODS.values()):
            on_right = index >= len(METHODS) - rows
            top = area.top() + height * (index - on_right * (len(METHODS) - rows))
            self._draw_method(painter, QRectF(area.left() + on_right * (width + 16), top, width, height), method)

    def _draw_method(self, painter: QPainter, row: QRectF, method: MethodSpec) -> None:
        inspection = self.view_model.inspection
        result, is_selected = inspection.alternatives[method.name], method is inspection.method
        title, order_area = row.adjusted(4, 0, _TITLE_WIDTH - row.width(), 0), row.adjusted(_TITLE_WIDTH, 0, 0, 0)
        if isinstance(result, MethodUnavailableError):
            draw_text(painter, title, _(method.title), "muted", 12)
            requirement = _("needs {requirement}").format(requirement=result.summary)
            draw_text(painter, order_area.adjusted(4, 0, 0, 0), requirement, "muted", 11)
            self.hit_regions.append(HitRegion(row, None, str(result)))
            return
        draw_text(painter, title, _(method.title), "accent" if is_selected else "text", 12, strong=is_selected)
        self.hit_regions.append(
            HitRegion(
                title,
                None,
                _("{name}: ordered by {value_label}, best on the left").format(
                    name=method.name, value_label=_(method.value_label)
                ),
            )
        )
        self._draw_order(painter, order_area, method, result)

    def _draw_order(self, painter: QPainter, row: QRectF, method: MethodSpec, consensus: Consensus) -> None:
        view_model = self.view_model
        names = map(view_model.get_short_name, self.get_person_order()[:_MEASURED_NAME_COUNT])
        chip_width = min(_MAX_CHIP_WIDTH, max(measure_text(name, 11, strong=True) for name in names) + 28)
        count = max(1, int(row.width() / max(_MIN_CHIP_WIDTH, chip_width)))
        width = row.width() / count
        order = list(islice(enumerate_ranks(consensus.tiers), count))
        for index, (rank, person) in enumerate(order):
            box = QRectF(row.left() + index * width, row.top() + 2, width - 9, row.height() - 4)
            color, focused = view_model.get_color(person), person == view_model.focus
            fill_rounded_rect(
                painter, box, theme.apply_alpha(color, 0.24 if focused else 0.11), 6, color if focused else None
            )
            fill_rounded_rect(painter, make_square(QPointF(box.left() + 9, box.center().y()), 3), color, 3)
            name = view_model.get_short_name(person)
            draw_text(painter, box.adjusted(16, 0, -2, 0), name, size=11, strong=focused, elide_middle=True)
            if index and order[index - 1][0] == rank:
                draw_text(painter, QRectF(box.left() - 9, box.top(), 9, box.height()), "=", "text", 11, CENTER)
            tooltip = _("{name}\nrank {rank}\n{value_label} {value:.6g}").format(
                name=view_model.get_name(person),
                rank=rank,
                value_label=_(method.value_label),
                value=consensus.values[person],
            )
            self.hit_regions.append(HitRegion(box, person, tooltip))
