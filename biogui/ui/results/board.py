"""Each matcher's rank list beside the consensus, with lines that connect one person's rows."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollBar

from biogui.fusion.verdict import SUPPORT_EVIDENCE
from biogui.messages import _, ngettext
from biogui.ui import theme
from biogui.ui.painting import (
    CENTER,
    RIGHT,
    draw_icon,
    draw_note,
    draw_text,
    fill_rounded_rect,
    make_square,
    measure_text,
)
from biogui.ui.results.columns import Column, Entry, build_columns, scale_evidence
from biogui.ui.results.connectors import draw_connectors
from biogui.ui.results.figure import Figure, HitRegion
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import draw_portrait

HEADER_HEIGHT = 76
ROW_HEIGHT = 38
_MAX_ROW_HEIGHT = 54
_FOOTER_HEIGHT = 12
_MIN_COLUMN_WIDTH, _MAX_TEXT_WIDTH = 150, 280
_COLUMN_PADDING = 170
"""The width of a column's rank, portrait, value and gap, beside its text."""
_EVIDENCE_WIDTH = 40
_MEASURED_ROW_COUNT = 15


class RankBoard(Figure):
    """Column headers stay fixed while the rows scroll."""

    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__(view_model, _("Ranked lists and consensus"))
        self.columns: list[Column] = []
        self._active_column_index = -1
        self._scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self._scroll_bar.valueChanged.connect(self.invalidate_content)
        view_model.loaded.connect(self._reset_scroll)
        view_model.changed.connect(self._rebuild_columns)
        view_model.selection_changed.connect(self._scroll_to_selection)
        self._rebuild_columns()

    def sizeHint(self) -> QSize:
        return QSize(1100, self.get_height_for_rows(5))

    def minimumSizeHint(self) -> QSize:
        return QSize(self.get_minimum_width(), self.get_height_for_rows(2))

    def get_minimum_width(self) -> int:
        """Return the width for `_MIN_COLUMN_WIDTH` or, with lists from a file, for their ids and matcher names."""
        if self.view_model.identification is not None:
            return _MIN_COLUMN_WIDTH * len(self.columns)
        widths = [measure_text(column.title, 15, strong=True) - 30 for column in self.columns]
        people = {entry.person for column in self.columns for entry in column.entries[:_MEASURED_ROW_COUNT]}
        widths += [measure_text(self.view_model.get_short_name(person), strong=True) for person in people]
        return (min(_MAX_TEXT_WIDTH, max(widths)) + _COLUMN_PADDING) * len(self.columns)

    @staticmethod
    def get_height_for_rows(rows: int) -> int:
        return HEADER_HEIGHT + rows * ROW_HEIGHT + _FOOTER_HEIGHT

    def create_columns(self) -> list[Column]:
        return build_columns(self.view_model)

    def get_person_order(self) -> list[str]:
        return [entry.person for entry in self.columns[self._active_column_index].entries]

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        boxes = self._get_column_rects(area)
        visible_row_count = self._count_visible_rows(boxes[0].height())
        row_height = min(_MAX_ROW_HEIGHT, (boxes[0].height() - HEADER_HEIGHT - _FOOTER_HEIGHT) / visible_row_count)
        visible = [self._select_visible_entries(column, visible_row_count) for column in self.columns]
        row_positions = [
            {entry.person: box.top() + HEADER_HEIGHT + (slot + 0.5) * row_height for slot, entry in enumerate(entries)}
            for box, entries in zip(boxes, visible, strict=True)
        ]
        for column, box, entries, positions in zip(self.columns, boxes, visible, row_positions, strict=True):
            self._draw_card(painter, column, box)
            painter.setOpacity(0.35 if column.disabled else 1)
            right = 16 if column is self.columns[-1] and self._scroll_bar.maximum() else 6
            for entry in entries:
                slot = QRectF(
                    box.left() + 6, positions[entry.person] - row_height / 2, box.width() - 6 - right, row_height
                )
                self._draw_entry(painter, slot, entry, column)
            painter.setOpacity(1)
        if boxes[0].top() == boxes[-1].top():
            draw_connectors(painter, self.view_model, boxes, row_positions)

    def _get_column_rects(self, area: QRectF) -> list[QRectF]:
        """Return each column's rectangle in `area`. Empty columns are narrower, and the consensus is wider."""
        weights = [1.0 if column.entries else 0.72 for column in self.columns[:-1]] + [1.22]
        gap = min(64.0, max(10.0, area.width() / len(weights) * 0.3 - 36))
        unit = (area.width() - gap * (len(weights) - 1)) / sum(weights)
        lefts = [area.left() + unit * sum(weights[:index]) + gap * index for index in range(len(weights))]
        return [
            QRectF(round(left), area.top(), int(unit * weight), area.height())
            for left, weight in zip(lefts, weights, strict=True)
        ]

    def _select_visible_entries(self, column: Column, row_count: int) -> list[Entry]:
        """Return the `row_count` entries at the scroll position. The focused person's replaces the nearest one."""
        first = self._scroll_bar.value()
        entries = column.entries[first : first + row_count]
        if (focus := self.view_model.focus) is None:
            return entries
        index = next((index for index, entry in enumerate(column.entries) if entry.person == focus), -1)
        if 0 <= index < first:
            return [column.entries[index], *entries[len(entries) == row_count :]]
        return [*entries[:-1], column.entries[index]] if index >= first + row_count else entries

    def _draw_card(self, painter: QPainter, column: Column, box: QRectF) -> None:
        is_consensus = column is self.columns[-1]
        accent = "warning" if self.view_model.is_what_if else "accent"
        outline = theme.get_color(accent, 0.6) if is_consensus else theme.get_color("border")
        fill_rounded_rect(painter, box, theme.get_color("card"), 10, outline)
        side = 52 if box.width() > 170 else 36
        tile = QRectF(box.left() + 12, box.top() + 38 - side / 2, side, side)
        pixmap = self.view_model.get_probe_pixmap(column.trait) if column.trait else None
        if pixmap is not None:
            draw_portrait(painter, tile, pixmap, outline, rounding=0.16)
        else:
            fill_rounded_rect(
                painter, tile, theme.get_color(f"{accent}_soft" if is_consensus else "subtle"), side * 0.16
            )
            glyph = make_square(tile.center(), side * 0.27).toRect()
            draw_icon(painter, glyph, column.icon, accent if is_consensus else "muted")

        status, color_token, tooltip = ("", "muted", "") if self.compact else self._get_status(column, is_consensus)
        top = box.top() + (11 if status else 19 if column.caption else 28)
        line = QRectF(tile.right() + 10, top, box.right() - tile.right() - 16, 20)
        title_token, title_size = "text" if column.entries else "muted", 18 if self.compact else 15
        draw_text(painter, line, column.title, title_token, title_size, strong=True, elide_middle=True)
        draw_text(painter, line.translated(0, 18), column.caption, "muted", 11, elide_middle=bool(column.trait))
        draw_text(painter, line.translated(0, 35), status, color_token, 11, strong=True)
        header = QRectF(box.left(), box.top(), box.width(), HEADER_HEIGHT)
        self.hit_regions.append(HitRegion(header, None, f"{column.title}\n{column.caption}\n{tooltip}".strip()))
        if not column.entries:
            draw_note(painter, box.adjusted(0, HEADER_HEIGHT, 0, -HEADER_HEIGHT / 3), column.notice)

    def _get_status(self, column: Column, is_consensus: bool) -> tuple[str, str, str]:
        if is_consensus:
            if self.view_model.is_what_if:
                return _("What if: not the recorded result"), "warning", ""
            if column.threshold:
                return (
                    _("Total evidence, threshold {threshold:.1f}").format(threshold=column.threshold),
                    "accent",
                    _("The bars show evidence on one scale. Nobody is identified unless their total passes the mark."),
                )
            count = len(column.entries)
            return (
                ngettext("{count} person listed", "{count} people listed", count).format(count=count),
                "accent",
                "",
            )
        if column.disabled:
            return _("Switched off"), "warning", ""
        if column.quality is None:
            return "", "muted", ""
        quality = column.quality
        measures = "\n".join(f"{name} {value:.2f}" for name, value in quality.measures.items())
        return (
            capitalize_first(_("{grade} quality").format(grade=_(quality.grade))),
            theme.GRADE_TOKENS[quality.grade],
            f"{quality.hint}\n{measures}".strip(),
        )

    def _draw_entry(self, painter: QPainter, box: QRectF, entry: Entry, column: Column) -> None:
        view_model, person = self.view_model, entry.person
        color, focused, center = view_model.get_color(person), person == view_model.focus, box.center().y()
        if focused:
            has_focus_ring = (
                self.hasFocus() and column is self.columns[self._active_column_index] and view_model.selected
            )
            fill_rounded_rect(
                painter, box.adjusted(0, 1, 0, -1), theme.apply_alpha(color, 0.13), 8, color if has_focus_ring else None
            )
        draw_text(
            painter, QRectF(box.left(), box.top(), 26, box.height()), entry.rank, "muted", 12, CENTER, strong=focused
        )
        radius = box.height() / 2 - 4
        self.draw_person(painter, QPointF(box.left() + 26 + radius, center), radius, person, column.trait)

        left = box.left() + 35 + 2 * radius
        line = QRectF(left, center - (15 if entry.value else 9), box.right() - 8 - left, 18)
        name = view_model.get_name(person)
        line = self._draw_values(painter, line, entry, column)
        fits = measure_text(name, strong=focused) < line.width()
        name_width = draw_text(
            painter,
            line,
            name if fits else view_model.get_short_name(person),
            "muted" if view_model.is_erased(person) else "text",
            strong=focused,
            elide_middle=True,
        )
        tooltip = _("{name}\nrank {rank}\n{detail}").format(name=name, rank=entry.rank, detail=entry.detail).strip()
        if column is self.columns[-1]:
            inspection, icon = view_model.inspection, None
            if person == inspection.condorcet_winner:
                tooltip += _("\nCondorcet winner: beats everyone else head to head.")
                icon = ("crown", "warning") if person == view_model.identified_person else None
            elif person == inspection.condorcet_loser:
                tooltip += _("\nCondorcet loser: loses to everyone else head to head.")
                icon = ("arrow-down-circle", "muted")
            if icon and line.width() - name_width > 22 and not self.compact:
                draw_icon(painter, make_square(QPointF(left + name_width + 12, line.center().y()), 7).toRect(), *icon)
        if entry.value:
            _draw_bar(painter, QRectF(left, center + 6, box.right() - 8 - left, 5), entry, color, column.threshold)
        self.hit_regions.append(HitRegion(box, person, tooltip))

    def _draw_values(self, painter: QPainter, line: QRectF, entry: Entry, column: Column) -> QRectF:
        """Draw the evidence and, if the names leave room, the score at the right of `line`. Return the rest."""
        if self.compact or not entry.value:
            return line
        if entry.evidence is not None:
            is_supporting = entry.evidence >= (column.threshold or SUPPORT_EVIDENCE)
            text, token = f"{entry.evidence:+.1f}".replace("-", "−"), "text" if is_supporting else "muted"
            draw_text(painter, line, text, token, 12, RIGHT, strong=is_supporting)
            line = line.adjusted(0, 0, -_EVIDENCE_WIDTH, 0)
        if line.width() > 90:
            line = line.adjusted(0, 0, -6 - draw_text(painter, line, entry.value, "muted", 11, RIGHT), 0)
        return line

    def mousePressEvent(self, event: QMouseEvent) -> None:
        boxes = self._get_column_rects(self.get_content_rect())
        point = event.position() / self.zoom
        self._active_column_index = next((index for index, box in enumerate(boxes) if box.contains(point)), -1)
        super().mousePressEvent(event)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        filled_indices = [index for index, column in enumerate(self.columns) if column.entries]
        if not filled_indices or event.key() not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            super().keyPressEvent(event)
            return
        position = (
            filled_indices.index(self._active_column_index)
            if self._active_column_index in filled_indices
            else len(filled_indices) - 1
        )
        self._active_column_index = filled_indices[
            (position + (1 if event.key() == Qt.Key.Key_Right else -1)) % len(filled_indices)
        ]
        self.view_model.select_person(
            self.view_model.focus if self.view_model.focus in self.get_person_order() else self.get_person_order()[0]
        )
        self._scroll_to_selection()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self._scroll_bar, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def _count_visible_rows(self, height: float) -> int:
        return max(1, int((height - HEADER_HEIGHT - _FOOTER_HEIGHT) / ROW_HEIGHT))

    def _reset_scroll(self) -> None:
        self._active_column_index = -1
        self._scroll_bar.setValue(0)

    def _rebuild_columns(self) -> None:
        self.columns = self.create_columns()
        self.updateGeometry()

        def list_names(column: Column) -> str:
            return ", ".join(self.view_model.get_name(entry.person) for entry in column.entries[:_MEASURED_ROW_COUNT])

        descriptions = (f"{column.title}: {list_names(column) or column.notice}" for column in self.columns)
        self.setAccessibleDescription("\n".join(descriptions))
        self._fit_scroll_bar()

    def _fit_scroll_bar(self) -> None:
        visible_row_count = self._count_visible_rows(self.get_content_rect().height())
        self._scroll_bar.setRange(0, max(0, max(len(column.entries) for column in self.columns) - visible_row_count))
        self._scroll_bar.setPageStep(visible_row_count)
        self._scroll_bar.setGeometry(
            self.width() - 14, HEADER_HEIGHT, 10, self.height() - HEADER_HEIGHT - _FOOTER_HEIGHT
        )
        self._scroll_bar.setVisible(self._scroll_bar.maximum() > 0)

    def _scroll_to_selection(self) -> None:
        """Scroll if the selection is not visible in the active column or, without keyboard focus, in any column."""
        person, first, visible_row_count = (
            self.view_model.selected,
            self._scroll_bar.value(),
            self._count_visible_rows(self.get_content_rect().height()),
        )
        searched = [self.columns[self._active_column_index]] if self.hasFocus() else self.columns
        indices = [slot for column in searched for slot, entry in enumerate(column.entries) if entry.person == person]
        if indices and not any(first <= slot < first + visible_row_count for slot in indices):
            self._scroll_bar.setValue(min(max(first, min(indices) - visible_row_count + 1), min(indices)))


def _draw_bar(painter: QPainter, track: QRectF, entry: Entry, color: QColor, threshold: float | None) -> None:
    """Draw the bar of `entry`. Negative evidence runs left from zero, and a total under `threshold` is pale."""

    def map_to_x(position: float) -> float:
        return track.left() + track.width() * position

    fill_rounded_rect(painter, track, theme.get_color("text", 0.07), 2.5)
    origin = 0.0 if entry.evidence is None else scale_evidence(0)
    start, end = sorted((map_to_x(origin), map_to_x(entry.length)))
    if entry.evidence is not None and entry.evidence < (threshold or 0):
        color = theme.get_color("faint", 0.7) if entry.evidence < 0 else theme.apply_alpha(color, 0.5)
    fill_rounded_rect(painter, QRectF(start, track.top(), end - start, track.height()), color, 2.5)
    if entry.evidence is not None:
        painter.fillRect(QRectF(map_to_x(origin) - 0.5, track.top() - 1, 1, 7), theme.get_color("faint"))
    if threshold:
        painter.fillRect(
            QRectF(map_to_x(scale_evidence(threshold)) - 1, track.top() - 2, 2, 9), theme.get_color("text")
        )
