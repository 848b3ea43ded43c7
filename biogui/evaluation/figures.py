"""Figures for print, as SVG or PDF: evaluation charts, a chain's graph and its transition matrix."""

import io
import threading
from collections.abc import Callable
from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from biogui.errors import BioguiError
from biogui.evaluation.charts import MARKER_COUNT, Chart
from biogui.fusion.inspection import Inspection, NameLookup
from biogui.fusion.lists import enumerate_ranks
from biogui.messages import _

COLORS = (
    "#3d6df2", "#ee7d1b", "#10a08a", "#d8448f", "#8a55e0", "#c7a008", "#1aa5d6", "#de4a42",
    "#66a630", "#9a6a48", "#566a94", "#b548c8", "#1f7a52", "#e58c86", "#868a2c",
)  # fmt: skip
MARKERS = ("o", "s", "^", "d", "v", "P", "*", "X")
MAX_STATE_COUNT = 16
"""Graphs and matrices show this many of the highest-ranked people; more would be illegible in print."""

_CANVASES = {".svg": FigureCanvasSVG, ".pdf": FigureCanvasPdf}
_TIMESTAMP_KEYS = {".svg": "Date", ".pdf": "CreationDate"}
_MAX_LABEL_LENGTH = 40
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # Names are text, even with a dollar sign.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "biogui",  # Reproducible element ids.
    "pdf.fonttype": 42,  # Publishers reject the default Type 3 fonts.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.bbox": "tight",
    "savefig.pad_inches": 0.04,
}
_style_lock = threading.Lock()
"""matplotlib's settings are global."""


def render_chart(chart: Chart, suffix: str) -> bytes:
    """`suffix` is ".svg" or ".pdf"."""
    return _render_figure(partial(_draw_chart, chart), (4.6, 3.4), suffix)


def render_chain_graph(inspection: Inspection, get_name: NameLookup, suffix: str) -> bytes:
    """Node areas are proportional to stationary probabilities. The Condorcet winner and loser are labelled."""
    return _render_figure(partial(_draw_graph, inspection, get_name, _select_states(inspection)), (5, 5), suffix)


def render_transition_matrix(inspection: Inspection, get_name: NameLookup, suffix: str) -> bytes:
    people = _select_states(inspection)
    side = 1 + 0.45 * len(people)
    return _render_figure(partial(_draw_matrix, inspection, get_name, people), (side, side * 0.8), suffix)


def _render_figure(draw: Callable[[Axes], None], size: tuple[float, float], suffix: str) -> bytes:
    buffer = io.BytesIO()
    with _style_lock, matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(size)
        _CANVASES[suffix](figure)
        draw(figure.add_subplot())
        figure.savefig(buffer, format=suffix[1:], metadata={_TIMESTAMP_KEYS[suffix]: None})
    return buffer.getvalue()


def _draw_chart(chart: Chart, axes: Axes) -> None:
    handles = []
    for curve in chart.curves:
        color = COLORS[curve.style_index % len(COLORS)]
        handles += axes.plot(
            curve.x,
            curve.y,
            color=color,
            linewidth=1.2,
            linestyle="--" if curve.dashed else "-",
            marker="" if curve.filled else MARKERS[curve.style_index % MARKER_COUNT],
            markersize=4.5,
            markeredgewidth=0,
            markevery=curve.marked_points,
            zorder=3 - curve.style_index / 1000,
        )
        if curve.filled:
            axes.fill_between(curve.x, curve.y, color=color, alpha=0.18, linewidth=0)
    for target, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        target.set_ticks([position for position, _label in axis.ticks], [label for _position, label in axis.ticks])
        target.set_label_text(_make_label(axis.title, 2 * _MAX_LABEL_LENGTH))
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.grid(color="0.9", linewidth=0.6)
    labels = [_make_label(curve.title) for curve in chart.curves]
    axes.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, borderaxespad=0, handlelength=3
    )


def _draw_graph(inspection: Inspection, get_name: NameLookup, people: list[str], axes: Axes) -> None:
    shares = np.array([inspection.chain_consensus.values[person] for person in people])
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(people)) / len(people)
    centers = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = np.maximum(0.015, min(0.24, 2.6 / len(people)) * np.sqrt(shares / shares.max()))
    votes = inspection.pairwise_votes
    remarks = {votes.condorcet_winner: _("Condorcet winner"), votes.condorcet_loser: _("Condorcet loser")}
    nodes = []
    for person, share, center, radius in zip(people, shares, centers, radii, strict=True):
        nodes.append(
            axes.add_patch(Circle(center, radius, facecolor="0.85", edgecolor="black", linewidth=0.8, zorder=3))
        )
        label = "\n".join(filter(None, (_make_label(get_name(person)), f"{share:.3f}", remarks.get(person))))
        horizontal = "center" if abs(center[0]) < 0.2 else "left" if center[0] > 0 else "right"
        vertical = "center" if abs(center[1]) < 0.5 else "bottom" if center[1] > 0 else "top"
        x, y = center * (1.05 + radius)
        axes.text(x, y, label, ha=horizontal, va=vertical)
    indices = [inspection.person_indices[person] for person in people]
    edges = inspection.edges[np.ix_(indices, indices)]
    for source, target in np.argwhere(edges):
        arrow = FancyArrowPatch(
            centers[source],
            centers[target],
            patchA=nodes[source],
            patchB=nodes[target],
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={0.1 if edges[target, source] else 0}",
            mutation_scale=8,
            color="0.35",
            linewidth=0.6,
        )
        axes.add_patch(arrow)
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
    axes.set_axis_off()
    if omission := _describe_omission(inspection, people):
        axes.text(0, -1.6, omission, ha="center", va="top")


def _draw_matrix(inspection: Inspection, get_name: NameLookup, people: list[str], axes: Axes) -> None:
    indices = [inspection.person_indices[person] for person in people]
    matrix = inspection.transition_matrix[np.ix_(indices, indices)]
    bounds = np.arange(len(people) + 1) - 0.5
    axes.pcolormesh(bounds, bounds, matrix, cmap="Greys", vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    for (row, column), probability in np.ndenumerate(matrix):
        color = "white" if probability > 0.55 else "black"
        axes.text(column, row, f"{probability:.3f}", ha="center", va="center", color=color, fontsize=7.5)
    labels = [_make_label(get_name(person)) for person in people]
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xticks(range(len(people)), labels, rotation=45, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(len(people)), labels)
    axes.set(xlabel=_("To"), ylabel=_("From"), ylim=(bounds[-1], bounds[0]))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if omission := _describe_omission(inspection, people):
        axes.text(bounds.mean(), bounds[-1] + 0.2, omission, ha="center", va="top")


def _select_states(inspection: Inspection) -> list[str]:
    people = [person for _rank, person in enumerate_ranks(inspection.chain_consensus.tiers)]
    if not people:
        raise BioguiError(inspection.error_message or _("No matcher votes, so there is no chain to draw."))
    return people[:MAX_STATE_COUNT]


def _describe_omission(inspection: Inspection, people: list[str]) -> str:
    total = len(inspection.person_indices)
    return (
        _("The first {count} of {total} states").format(count=len(people), total=total) if len(people) < total else ""
    )


def _make_label(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Return `text` on one line, without the control characters that XML forbids, and elided to `max_length`."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
