"""The pairwise votes and the transition matrix, side by side."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from biogui.messages import _
from biogui.ui import theme
from biogui.ui.painting import CENTER, RIGHT, draw_text, fill_rounded_rect, make_square
from biogui.ui.results.figure import Figure, HitRegion
from biogui.ui.results.view_model import ResultsViewModel

_TITLE_HEIGHT = 22
_HEADER_HEIGHT = 18
_NAME_WIDTH = 76
_MIN_CELL_SIZE = (26, 16)
_MAX_CELL_SIZE = (72, 40)


class Cell(NamedTuple):
    text: str
    token: str
    intensity: float
    tooltip: str


class HeatMaps(Figure):
    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__(view_model, _("Pairwise votes and transition matrix"))

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        if self.draw_empty_state(painter, area):
            return
        map_area = QRectF(area.left(), area.top(), area.width() / 2 - 10, area.height() - 2)
        capacity = min(
            (map_area.width() - _NAME_WIDTH) / _MIN_CELL_SIZE[0],
            (map_area.height() - _TITLE_HEIGHT - _HEADER_HEIGHT) / _MIN_CELL_SIZE[1],
        )
        all_people = self.get_person_order()
        people = all_people[: max(2, int(capacity))]
        if self.view_model.selected in all_people[len(people) :] and self.view_model.selected:
            people[-1] = self.view_model.selected
        part = (
            _(", {count} of {total} people").format(count=len(people), total=len(all_people))
            if len(people) < len(all_people)
            else ""
        )
        self._draw_map(
            painter,
            map_area,
            people,
            (_("Votes"), _("for the row – for the column{part}").format(part=part)),
            self._get_vote_cell,
        )
        map_area.moveRight(area.right() - 2)
        self._draw_map(
            painter,
            map_area,
            people,
            (_("Transitions"), _("chance of a step from row to column")),
            self._get_transition_cell,
        )

    def _get_vote_cell(self, row: str, column: str) -> Cell:
        if row == column:
            return Cell("", "faint", 0.08, self.view_model.get_name(row))
        inspection, name = self.view_model.inspection, self.view_model.get_name
        row_index, column_index = inspection.person_indices[row], inspection.person_indices[column]
        _people, votes, beats = inspection.pairwise_votes
        margin, vote_text = (
            votes[row_index, column_index] - votes[column_index, row_index],
            f"{votes[row_index, column_index]}–{votes[column_index, row_index]}",
        )
        intensity = 0.16 + 0.42 * abs(margin) / len(inspection.voting_lists)
        if not beats[row_index, column_index] and not beats[column_index, row_index]:
            return Cell(
                vote_text,
                "faint",
                0.16,
                _("{name} and {other} draw, {vote_text}.").format(
                    name=name(row), other=name(column), vote_text=vote_text
                ),
            )
        by_evidence = margin <= 0 if beats[row_index, column_index] else margin >= 0
        template = (
            _("{name} beats {other}, {votes}")
            if beats[row_index, column_index]
            else _("{name} loses to {other}, {votes}")
        )
        tooltip = template.format(name=name(row), other=name(column), votes=vote_text)
        tooltip += _(", on evidence.") if by_evidence else "."
        return Cell(
            vote_text + "*" * bool(by_evidence),
            *(("accent", intensity) if beats[row_index, column_index] else ("warning", intensity / 2)),
            tooltip,
        )

    def _get_transition_cell(self, row: str, column: str) -> Cell:
        inspection, name = self.view_model.inspection, self.view_model.get_name
        probability = inspection.transition_matrix[inspection.person_indices[row], inspection.person_indices[column]]
        step = (
            _("Staying at {name}").format(name=name(row))
            if row == column
            else _("From {name} to {other}").format(name=name(row), other=name(column))
        )
        return Cell(
            f"{probability:.2f}".removeprefix("0"), "good", 0.58 * probability**0.5, f"{step}: {probability:.4f}"
        )

    def _draw_map(
        self,
        painter: QPainter,
        area: QRectF,
        people: list[str],
        title: tuple[str, str],
        get_cell: Callable[[str, str], Cell],
    ) -> None:
        view_model = self.view_model
        line = QRectF(area.left() + 4, area.top(), area.width() - 4, _TITLE_HEIGHT - 4)
        title_width = draw_text(painter, line, title[0], size=12, strong=True)
        draw_text(painter, line.adjusted(title_width + 8, 0, 0, 0), title[1], "muted", 11)
        width = min(_MAX_CELL_SIZE[0], (area.width() - _NAME_WIDTH) / len(people))
        height = min(_MAX_CELL_SIZE[1], (area.height() - _TITLE_HEIGHT - _HEADER_HEIGHT) / len(people))
        left, top = area.left() + _NAME_WIDTH, area.top() + _TITLE_HEIGHT + _HEADER_HEIGHT
        for index, person in enumerate(people):
            focused, name = person == view_model.focus, view_model.get_short_name(person)
            header = QRectF(left + index * width, top - _HEADER_HEIGHT, width, _HEADER_HEIGHT - 4)
            header_text = name if width > 50 else name[:3] if name.isalpha() else name.rstrip(")")[-3:]
            draw_text(painter, header, header_text, "muted", 10, CENTER, strong=focused, elide_middle=True)
            fill_rounded_rect(
                painter, QRectF(header.left() + 3, top - 4, width - 6, 2), view_model.get_color(person), 1
            )
            row = QRectF(area.left(), top + index * height, _NAME_WIDTH + width * len(people), height)
            draw_text(
                painter,
                QRectF(row.left(), row.top(), _NAME_WIDTH - 17, height),
                name,
                "text",
                11,
                RIGHT,
                strong=focused,
                elide_middle=True,
            )
            fill_rounded_rect(
                painter, make_square(QPointF(left - 9, row.center().y()), 3.5), view_model.get_color(person), 3.5
            )
            self.hit_regions += [
                HitRegion(row, person, view_model.get_name(person)),
                HitRegion(header, person, view_model.get_name(person)),
            ]
            for column_index, other in enumerate(people):
                cell, box = get_cell(person, other), QRectF(left + column_index * width, row.top(), width, height)
                fill_rounded_rect(
                    painter, box.adjusted(0.75, 0.75, -0.75, -0.75), theme.get_color(cell.token, cell.intensity), 3
                )
                draw_text(painter, box, cell.text, "text", 10 if height < 22 else 12, CENTER)
                self.hit_regions.append(HitRegion(box, person, cell.tooltip))
            if focused:
                fill_rounded_rect(
                    painter,
                    row.adjusted(_NAME_WIDTH - 1, -0.5, 1, 0.5),
                    theme.get_color("card", 0),
                    4,
                    theme.get_color("text"),
                )
