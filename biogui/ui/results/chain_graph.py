"""The Markov chain as an arc diagram. Nodes are in rank order on one line, which stays legible with many edges."""

import math

import numpy as np
from PySide6.QtCore import QAbstractAnimation, QLineF, QPointF, QRectF, QSize, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPainterPath, QPen, QPolygonF

from biogui.fusion import chain
from biogui.fusion.lists import enumerate_ranks
from biogui.fusion.votes import Floats
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.painting import CENTER, RIGHT, draw_text, make_square
from biogui.ui.results.figure import Figure, HitRegion
from biogui.ui.results.view_model import ResultsViewModel

_LABEL_HEIGHT = 36
_ANIMATION_MILLISECONDS = 5000


class ChainGraph(Figure):
    """A node's area is its stationary probability, and edges point from loser to winner."""

    animation_finished = Signal()
    min_slot_width = 50

    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__(view_model, _("Markov chain"))
        self._steps: list[Floats] = []
        self._animation = QVariantAnimation(self)
        self._animation.setStartValue(0.0)
        self._animation.setEndValue(1.0)
        self._animation.valueChanged.connect(self.invalidate_content)
        self._animation.finished.connect(self.animation_finished)
        view_model.changed.connect(self.stop_animation)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 120)

    def start_animation(self, milliseconds: int = _ANIMATION_MILLISECONDS) -> None:
        """Animate convergence from the uniform distribution over `milliseconds`."""
        if self.view_model.inspection.consensus.tiers:
            self._animation.stop()
            self._steps = chain.iterate_distribution(self.view_model.inspection.transition_matrix)
            self._animation.setDuration(milliseconds)
            self._animation.start()

    def stop_animation(self) -> None:
        self._animation.stop()
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        self.stop_animation()

    @property
    def step(self) -> float | None:
        """The fractional iteration on display, or None if stopped. Early iterations change most and last longest."""
        if self._animation.state() != QAbstractAnimation.State.Running:
            return None
        return len(self._steps) ** self._animation.currentValue() - 1

    def get_person_order(self) -> list[str]:
        return [person for _rank, person in enumerate_ranks(self.view_model.inspection.chain_consensus.tiers)]

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        if self.draw_empty_state(painter, area):
            return
        inspection, all_people = self.view_model.inspection, self.get_person_order()
        people = all_people[: max(2, int((area.width() - 60) / self.min_slot_width))]
        max_radius = min(72.0, (area.height() - _LABEL_HEIGHT) * 0.27, area.width() / (len(people) + 1.5))
        scale = max_radius / math.sqrt(inspection.chain_consensus.values[people[0]])
        stationary_radii = np.array([scale * math.sqrt(inspection.chain_consensus.values[person]) for person in people])
        shares = self._get_shares(people)
        radii = np.maximum(3, scale * np.sqrt(shares)).tolist()

        slots = np.maximum(2 * stationary_radii + 10, self.min_slot_width)
        slots += min(110.0, (area.width() - slots.sum()) / len(people))
        x_positions = area.center().x() - slots.sum() / 2 + slots.cumsum() - slots / 2
        baseline = area.bottom() - _LABEL_HEIGHT - max_radius
        nodes = [QPointF(x, baseline) for x in x_positions]
        self._draw_arrows(painter, people, nodes, radii, baseline - area.top() - 6)

        for person, node, radius, share, slot in zip(people, nodes, radii, shares, slots, strict=True):
            focused = person == self.view_model.focus
            self.draw_person(painter, node, radius, person)
            label = QRectF(node.x() - slot / 2 + 1, baseline + max_radius + 3, slot - 2, 16)
            draw_text(
                painter,
                label,
                self.view_model.get_short_name(person),
                "text",
                12 if slot > 60 else 11,
                CENTER,
                strong=focused,
                elide_middle=True,
            )
            if not self.compact:
                draw_text(painter, label.translated(0, 15), f"{share:.2f}", "muted", 11, CENTER)
            state_index = inspection.person_indices[person]
            record = _("beats {wins}, loses to {losses}").format(
                wins=inspection.edges[:, state_index].sum(), losses=inspection.edges[state_index].sum()
            )
            tooltip = _("{name}\nshare {share:.4f}\n{record}").format(
                name=self.view_model.get_name(person), share=share, record=record
            )
            self.hit_regions.append(
                HitRegion(make_square(node, radius).united(label.adjusted(0, 0, 0, 15)), person, tooltip)
            )

        if self.compact:
            return
        annotations = (
            [_("step {number} of {total}").format(number=int(self.step), total=len(self._steps) - 1)]
            if self.step is not None
            else []
        )
        if loser := inspection.condorcet_loser:
            annotations.append(_("Condorcet loser: {name}").format(name=self.view_model.get_short_name(loser)))
        annotations += (
            [_("first {count} of {total}").format(count=len(people), total=len(all_people))]
            if len(people) < len(all_people)
            else []
        )
        draw_text(
            painter, QRectF(area.left(), area.top(), area.width() - 4, 16), " · ".join(annotations), "muted", 11, RIGHT
        )

    def _get_shares(self, people: list[str]) -> list[float]:
        inspection, step = self.view_model.inspection, self.step
        if step is None:
            return [inspection.chain_consensus.values[person] for person in people]
        before, after = self._steps[int(step)], self._steps[math.ceil(step)]
        current = before + (after - before) * (step % 1)
        return [float(current[inspection.person_indices[person]]) for person in people]

    def _draw_arrows(
        self, painter: QPainter, people: list[str], nodes: list[QPointF], radii: list[float], max_height: float
    ) -> None:
        inspection, focus = self.view_model.inspection, self.view_model.focus
        rows = [inspection.person_indices[person] for person in people]
        pairs = np.argwhere(inspection.edges[np.ix_(rows, rows)]).tolist()
        width = nodes[-1].x() - nodes[0].x()
        muted_color = theme.get_color("faint", min(0.6, max(0.16, 7 / max(1, len(pairs)))))
        for loser, winner in sorted(pairs, key=lambda pair: focus in (people[pair[0]], people[pair[1]])):
            relative_span = abs(nodes[winner].x() - nodes[loser].x()) / width
            path = _create_arc(nodes[loser], radii[loser], nodes[winner], radii[winner], relative_span, max_height)
            highlighted = focus in (people[loser], people[winner])
            color = self.view_model.get_color(people[loser]) if highlighted else muted_color
            is_backward = winner > loser
            style = Qt.PenStyle.DashLine if is_backward else Qt.PenStyle.SolidLine
            painter.strokePath(path, QPen(color, 1.7 if highlighted else 1, style, Qt.PenCapStyle.FlatCap))
            if highlighted or len(people) <= 6:
                _draw_arrowhead(painter, path, color)
            if self.step is not None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.view_model.get_color(people[loser]))
                progress = (self._animation.currentTime() / 1100 + 0.37 * loser + 0.11 * winner) % 1
                painter.drawEllipse(make_square(path.pointAtPercent(progress), 3 if highlighted else 1.6))


def _create_arc(
    start: QPointF, start_radius: float, end: QPointF, end_radius: float, relative_span: float, max_height: float
) -> QPainterPath:
    """Return an edge's path. Height and end angle grow with `relative_span`, so arcs nest and arrowheads separate."""
    angle = math.radians(14 + 80 * relative_span**0.8)
    direction_x, direction_y = math.cos(angle) * math.copysign(1, end.x() - start.x()), -math.sin(angle)
    start_tangent, end_tangent = QPointF(direction_x, direction_y), QPointF(-direction_x, direction_y)
    first, last = start + start_tangent * (start_radius + 1), end + end_tangent * (end_radius + 6)
    # A cubic's top is three quarters of the way to its control points.
    rise = (max_height * relative_span**0.7 + direction_y * (start_radius + end_radius + 7) / 2) * 4 / 3
    control_distance = min(max(rise, 8) / -direction_y, abs(last.x() - first.x()) * 0.4 / max(abs(direction_x), 0.01))
    path = QPainterPath(first)
    path.cubicTo(first + start_tangent * control_distance, last + end_tangent * control_distance, last)
    return path


def _draw_arrowhead(painter: QPainter, path: QPainterPath, color: QColor) -> None:
    end = path.currentPosition()
    heading = QLineF.fromPolar(1, path.angleAtPercent(0.995)).p2()
    side = QPointF(-heading.y(), heading.x())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawPolygon(QPolygonF([end + heading * 5, end - heading * 2 + side * 3, end - heading * 2 - side * 3]))
