"""Enlarged, simplified variants of the workstation's figures, and a figure of each matcher's vote."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen

from biogui.kiosk.anonymization import VISITOR_ALIAS, PublicResult
from biogui.kiosk.settings import KioskSettings
from biogui.traits import TRAITS
from biogui.ui import theme
from biogui.ui.painting import CENTER, draw_icon, draw_text, fill_rounded_rect, make_square
from biogui.ui.results import ChainGraph, RankBoard, ResultsViewModel
from biogui.ui.results.columns import Column
from biogui.ui.results.figure import Figure
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import draw_portrait

_MAX_ROWS = 5
_GAP, _MAX_LIST_HEIGHT = 14, 370.0


class PublicViewModel(ResultsViewModel):
    def show_result(self, result: PublicResult) -> None:
        self.show_identification(result.identification, result.samples, result)

    def get_short_name(self, person: str) -> str:
        """Abbreviate only the names of synthetic subjects, which have a given name."""
        return (
            self.get_name(person)
            if person == VISITOR_ALIAS or self.get_pixmap(person) is None
            else super().get_short_name(person)
        )


def configure_public_figure(figure: Figure, landscape_zoom: float, portrait_zoom: float) -> None:
    figure.compact = True
    figure.setProperty("landscape_zoom", landscape_zoom)
    figure.setProperty("portrait_zoom", portrait_zoom)
    figure.setFocusPolicy(Qt.FocusPolicy.NoFocus)


class PublicChainGraph(ChainGraph):
    min_slot_width = 62

    def __init__(self, view_model: ResultsViewModel, landscape_zoom: float, portrait_zoom: float) -> None:
        super().__init__(view_model)
        configure_public_figure(self, landscape_zoom, portrait_zoom)

    def draw_empty_state(self, painter: QPainter, area: QRectF) -> bool:
        return not self.view_model.inspection.consensus.tiers


class PublicRankBoard(RankBoard):
    def __init__(self, view_model: ResultsViewModel, settings: KioskSettings) -> None:
        self._get_text = settings.get_text
        super().__init__(view_model)
        configure_public_figure(self, 1.22, 1.3)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 120)

    def _count_visible_rows(self, height: float) -> int:
        return min(_MAX_ROWS, super()._count_visible_rows(height))

    def _get_column_rects(self, area: QRectF) -> list[QRectF]:
        """Return the column rectangles, two per row on a portrait screen."""
        if area.width() > area.height():
            return super()._get_column_rects(area)
        rows = [2] * (len(self.columns) // 2) + [1] * (len(self.columns) % 2)
        height = min(_MAX_LIST_HEIGHT, (area.height() + _GAP) / len(rows))
        boxes = []
        for row_index, count in enumerate(rows):
            width, top = (area.width() + _GAP) / count, area.top() + row_index * height
            boxes += [QRectF(area.left() + index * width, top, width - _GAP, height - _GAP) for index in range(count)]
        return boxes

    def create_columns(self) -> list[Column]:
        *lists, consensus = super().create_columns()
        titled = [
            (column, capitalize_first(self._get_text(f"trait.{column.trait}"))) for column in lists if column.entries
        ]
        return [
            replace(column, title=title, caption="", notice="", entries=column.entries[:_MAX_ROWS])
            for column, title in (*titled, (consensus, self._get_text("story.consensus")))
        ]


class VoteFigure(Figure):
    """For each matcher, the probe image and the top-ranked person."""

    def __init__(self, view_model: ResultsViewModel, settings: KioskSettings, *, large: bool) -> None:
        super().__init__(view_model, "")
        self._get_text, self._large = settings.get_text, large
        self.progress = 1.0
        """Animation progress from 0 to 1, over which the votes fade in sequentially."""
        configure_public_figure(self, 1, 1)
        view_model.loaded.connect(self._update_description)

    def set_progress(self, progress: float) -> None:
        if (progress := min(1.0, progress)) != self.progress:
            self.progress = progress
            self.update()

    def get_top_candidates(self) -> list[tuple[str, str]]:
        """Return (trait, top-ranked person) pairs. A tie resolves to the identified person."""
        results, focus = (
            self.view_model.identification.results if self.view_model.identification else (),
            self.view_model.focus,
        )
        top_tiers = ((result.trait, result.ranking.tiers[0]) for result in results)
        return [(trait, focus if focus and focus in tied else tied[0]) for trait, tied in top_tiers]

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        if not (top_candidates := self.get_top_candidates()):
            return
        count, gap, is_portrait = len(top_candidates), 20 if self._large else 8, area.height() > area.width()
        if is_portrait:
            width, height = area.width(), min(270.0, (area.height() - gap * (count - 1)) / count)
        else:
            width, height = min(460.0, (area.width() - gap * (count - 1)) / count), min(300.0, area.height())
        stride = QPointF(0, height + gap) if is_portrait else QPointF(width + gap, 0)
        for index, (trait, person) in enumerate(top_candidates):
            box = QRectF(0, 0, width, height)
            box.moveCenter(area.center() + stride * (index - (count - 1) / 2))
            self._draw_vote(painter, box, trait, person, min(1, max(0, self.progress * count - index)))

    def _draw_vote(self, painter: QPainter, box: QRectF, trait: str, person: str, opacity: float) -> None:
        size = 24 if self._large else 16
        if self._large:
            fill_rounded_rect(painter, box, theme.get_color("card"), 24, theme.get_color("border"))
        radius = min(box.width() * 0.17, box.height() * 0.25)
        probe_center, candidate_center = (box.center() + QPointF(side * radius * 1.5, 0) for side in (-1, 1))
        line = QRectF(box.left() + 6, 0, box.width() - 12, size)
        heading = self._get_heading(trait)
        draw_text(
            painter, line.translated(0, probe_center.y() - radius - size * 1.8), heading, "muted", size - 2, CENTER
        )
        draw_portrait(
            painter,
            make_square(probe_center, radius),
            self.view_model.get_probe_pixmap(trait),
            theme.get_color("faint"),
            0.2,
        )
        painter.setPen(QPen(theme.get_color("outline"), 2, Qt.PenStyle.DotLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(make_square(candidate_center, radius - 2))
        draw_icon(painter, make_square(candidate_center, radius * 0.45).toRect(), TRAITS[trait].icon, "faint")
        draw_icon(painter, make_square(box.center(), radius * 0.32).toRect(), "chevron-right", "muted")
        painter.setOpacity(opacity)
        if person == VISITOR_ALIAS:  # Their stored samples are never shown, and their image is the probe itself.
            color = self.view_model.get_color(person)
            fill_rounded_rect(painter, make_square(candidate_center, radius), theme.get_color("card"), radius)
            fill_rounded_rect(
                painter, make_square(candidate_center, radius), theme.apply_alpha(color, 0.2), radius, color
            )
            draw_icon(painter, make_square(candidate_center, radius * 0.6).toRect(), "account-check-outline", "accent")
        else:
            self.draw_person(painter, candidate_center, radius, person, trait)
        name = self.view_model.get_name(person)
        draw_text(
            painter, line.translated(0, probe_center.y() + radius + size * 0.7), name, "text", size, CENTER, strong=True
        )
        painter.setOpacity(1)

    def _get_heading(self, trait: str) -> str:
        return self._get_text("story.picks", trait=self._get_text(f"trait.{trait}"))

    def _update_description(self) -> None:
        lines = (
            f"{self._get_heading(trait)} {self.view_model.get_name(person)}"
            for trait, person in self.get_top_candidates()
        )
        self.setAccessibleDescription("\n".join(lines))
