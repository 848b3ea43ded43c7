"""The base class of custom-painted result widgets: hit testing and keyboard navigation."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from biogui.fusion.lists import enumerate_ranks
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.painting import draw_note, fill_rounded_rect, make_square
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.widgets import draw_portrait, escape_tooltip


class HitRegion(NamedTuple):
    box: QRectF
    person: str | None
    tooltip: str


class Figure(QWidget):
    """Subclasses implement `draw_content`, which paints both the screen and exports and records `hit_regions`."""

    zoom = 1.0
    compact = False
    """Whether to omit numbers and annotations, as the kiosk does."""

    def __init__(self, view_model: ResultsViewModel, title: str) -> None:
        super().__init__()
        self.view_model = view_model
        self.hit_regions: list[HitRegion] = []
        self.setAccessibleName(title)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view_model.changed.connect(self.invalidate_content)
        view_model.selection_changed.connect(self.invalidate_content)

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def invalidate_content(self) -> None:
        self.hit_regions = []
        self.update()

    def get_person_order(self) -> list[str]:
        """Return the person ids in arrow-key navigation order."""
        return [person for _rank, person in enumerate_ranks(self.view_model.inspection.consensus.tiers)]

    def paint_area(self, painter: QPainter, area: QRectF) -> None:
        self.hit_regions = []
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.draw_content(painter, area)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.scale(self.zoom, self.zoom)
            self.paint_area(painter, self.get_content_rect())

    def get_content_rect(self) -> QRectF:
        """Return the widget's rectangle in the coordinates of `draw_content`, before `zoom`."""
        return QRectF(0, 0, self.width() / self.zoom, self.height() / self.zoom)

    def find_hit_region(self, point: QPointF) -> HitRegion | None:
        return next((region for region in reversed(self.hit_regions) if region.box.contains(point / self.zoom)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        region = self.find_hit_region(event.position())
        self.view_model.select_person(region.person if region else None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        region = self.find_hit_region(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if region and region.person else Qt.CursorShape.ArrowCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        people, focus = self.get_person_order(), self.view_model.focus
        position = people.index(focus) if focus in people else -1
        targets: dict[int, int] = {
            Qt.Key.Key_Up: position - 1,
            Qt.Key.Key_Left: position - 1,
            Qt.Key.Key_Down: position + 1,
            Qt.Key.Key_Right: position + 1,
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: len(people) - 1,
        }
        if people and event.key() in targets:
            self.view_model.select_person(people[min(max(targets[event.key()], 0), len(people) - 1)])
        elif event.key() == Qt.Key.Key_Escape and self.view_model.selected:
            self.view_model.select_person(None)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            region = self.find_hit_region(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), escape_tooltip(region.tooltip if region else ""), self)
            return True
        return super().event(event)

    def draw_person(
        self, painter: QPainter, center: QPointF, radius: float, person: str, trait: str | None = None
    ) -> None:
        """Draw the portrait of `person` inside a ring of their color."""
        color, ring = self.view_model.get_color(person), min(3.0, max(1.6, radius / 9))
        fill_rounded_rect(painter, make_square(center, radius), theme.get_color("card"), radius)
        pixmap = self.view_model.get_pixmap(person, trait, round(2 * radius * painter.deviceTransform().m11()))
        draw_portrait(painter, make_square(center, radius - ring / 2), pixmap, color)
        painter.setPen(QPen(color, ring))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(make_square(center, radius - ring / 2))

    def draw_empty_state(self, painter: QPainter, area: QRectF) -> bool:
        """If there is no consensus, draw the reason and return True."""
        inspection = self.view_model.inspection
        if not inspection.consensus.tiers:
            instruction = (
                _(" Switch one on.") if inspection.settings.disabled_matchers and not inspection.error_message else ""
            )
            draw_note(painter, area, inspection.explain_leader(self.view_model.get_name) + instruction)
        return not inspection.consensus.tiers
