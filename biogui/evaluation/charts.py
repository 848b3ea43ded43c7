"""The plots of an evaluation as plain data, which the window and the figure files each draw."""

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from biogui.evaluation.metrics import CURVE_RATES
from biogui.evaluation.results import EER, RANKS, Evaluation, SystemResult
from biogui.evaluation.trials import OperatingCurve
from biogui.fusion.votes import Floats
from biogui.messages import N_, _

MARKER_COUNT = 8
"""Coprime with the 15 series colors, so the first 120 style indices have distinct pairs of color and marker."""

_PAPER_METHODS = ("markov", "logistic", "borda", "highest", "markov-literal")
_SCORE_METHODS = ("sum-minmax", "sum-zscore", "svm", "likelihood-ratio")
_DET_TICKS = (1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8)
_DET_MINOR_TICKS = (0.002, 0.005, 0.02, 0.1)
"""Labelled on the vertical axis only, where they do not overlap."""
_MAX_DET_FAR = 0.505
_MARKERS_PER_CURVE = 6


class ChartKind(StrEnum):
    CMC = "cmc"
    ROC = "roc"
    DET = "det"
    OPEN_SET = "open-set"
    SCORES = "scores"


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]


class Curve(NamedTuple):
    title: str
    x: Floats
    y: Floats
    style_index: int
    """Selects the color, modulo the palette's length, and the marker, modulo `MARKER_COUNT`."""
    dashed: bool = False
    filled: bool = False
    marked_points: slice = slice(0)


class Chart(NamedTuple):
    """Coordinates are already transformed to the scales of the axes."""

    x: Axis
    y: Axis
    curves: list[Curve]


class ChartSpec(NamedTuple):
    title: str
    description: str
    """`title` and `description` are untranslated."""
    get_data: Callable[[SystemResult], object | None]
    build: Callable[[Evaluation, Sequence[SystemResult]], Chart | None]


def list_plottable(evaluation: Evaluation, kind: ChartKind) -> list[SystemResult]:
    return [result for result in evaluation.results.values() if CHARTS[kind].get_data(result) is not None]


def select_default_curves(evaluation: Evaluation, kind: ChartKind) -> list[str]:
    """Return the names of the matchers and of the papers' main methods; of all methods if there are few."""
    results = list_plottable(evaluation, kind)
    if kind is ChartKind.SCORES:
        return [r.name for r in sorted(results, key=lambda r: (r.is_fusion, r.rates.get(EER, (1,))))[:1]]
    main_methods = _PAPER_METHODS if kind is ChartKind.CMC else _SCORE_METHODS
    show_all = sum(result.is_fusion for result in results) <= len(_PAPER_METHODS) + 1
    return [result.name for result in results if show_all or not result.is_fusion or result.name in main_methods]


def get_style_index(evaluation: Evaluation, name: str) -> int:
    """Return the style of system `name` in all charts. Systems that are shown together by default come first."""
    preferred = ["markov", *(result.name for result in evaluation.matchers), *_PAPER_METHODS, *_SCORE_METHODS]
    return [n for n in dict.fromkeys([*preferred, *evaluation.results]) if n in evaluation.results].index(name)


def is_dashed(evaluation: Evaluation, name: str) -> bool:
    """Matchers are dashed if there are fusion methods to distinguish them from."""
    return bool(evaluation.methods) and not evaluation.results[name].is_fusion


def build_chart(evaluation: Evaluation, kind: ChartKind, names: Collection[str] | None = None) -> Chart | None:
    """Return the chart of `names`, or None if it would be empty. `ChartKind.SCORES` shows only the first system."""
    names = select_default_curves(evaluation, kind) if names is None else names
    results = [result for result in list_plottable(evaluation, kind) if result.name in names]
    return CHARTS[kind].build(evaluation, results) if results else None


def _make_curve(evaluation: Evaluation, result: SystemResult, x: Floats, y: Floats) -> Curve:
    """Drop the points with NaN. Markers are staggered by style, so that those of coinciding curves stay visible."""
    is_measured, style_index = ~np.isnan(y), get_style_index(evaluation, result.name)
    step = max(1, int(is_measured.sum()) // _MARKERS_PER_CURVE)
    dashed, markers = is_dashed(evaluation, result.name), slice(3 * style_index % step, None, step)
    return Curve(result.title, x[is_measured], y[is_measured], style_index, dashed, marked_points=markers)


def _build_cmc(evaluation: Evaluation, results: Sequence[SystemResult]) -> Chart:
    ranks = np.arange(1.0, min(RANKS[-1], len(evaluation.comparisons.people)) + 1)
    curves = [_make_curve(evaluation, r, ranks, 100 * r.cmc[: len(ranks)]) for r in results if r.cmc is not None]
    x_axis = Axis(_("Rank"), 0.8, ranks[-1] + 0.2, [(rank, f"{rank:g}") for rank in ranks])
    return Chart(x_axis, _make_percent_axis(_("Identification rate (%)"), curves), curves)


def _build_roc(evaluation: Evaluation, results: Sequence[SystemResult]) -> Chart | None:
    data = [(result, result.roc) for result in results if result.roc]
    return _build_log_rate_chart(evaluation, data, _("False accept rate (%)"), _("Genuine accept rate (%)"))


def _build_open_set(evaluation: Evaluation, results: Sequence[SystemResult]) -> Chart | None:
    data = [(result, result.open_set) for result in results if result.open_set]
    titles = _("False positive identification rate (%)"), _("True positive identification rate (%)")
    return _build_log_rate_chart(evaluation, data, *titles)


def _build_log_rate_chart(
    evaluation: Evaluation, data: Sequence[tuple[SystemResult, OperatingCurve]], x_title: str, y_title: str
) -> Chart | None:
    curves = [
        _make_curve(evaluation, result, np.log10(CURVE_RATES), 100 * curve.accept_rates) for result, curve in data
    ]
    if not (curves := [curve for curve in curves if len(curve.x)]):
        return None
    low = min(-1, *(curve.x[0] for curve in curves))
    percents = [step * 10.0**power for power in range(-4, 3) for step in ((1, 2, 5) if low > -2.5 else (1,))]
    ticks = [(position, f"{percent:g}") for percent in percents if low <= (position := np.log10(percent) - 2) <= 0]
    return Chart(Axis(x_title, 1.01 * low, -0.02 * low, ticks), _make_percent_axis(y_title, curves), curves)


def _build_det(evaluation: Evaluation, results: Sequence[SystemResult]) -> Chart | None:
    """Rates of 0 and 1 are at infinity on a normal deviate scale, so such points are omitted."""
    is_shown, curves = CURVE_RATES <= _MAX_DET_FAR, []
    for result in results:
        assert result.roc
        frr = 1 - result.roc.accept_rates[is_shown]
        deviates = ndtri(np.where((frr > 1e-12) & (frr < 1), frr, np.nan))
        curve = _make_curve(evaluation, result, ndtri(CURVE_RATES[is_shown]), deviates)
        if len(curve.x):
            curves.append(curve)
        elif (frr <= 1e-12).any():
            curves.append(curve._replace(title=_("{system} (no false rejects)").format(system=result.title)))
    if not curves:
        return None

    def make_axis(title: str, deviates: Floats, rates: Sequence[float]) -> Axis:
        low, high = deviates.min(initial=ndtri(0.01)) - 0.1, deviates.max(initial=ndtri(0.2)) + 0.1
        ticks = [(float(ndtri(tick)), f"{100 * tick:g}") for tick in rates if low <= ndtri(tick) <= high]
        return Axis(title, float(low), float(high), ticks)

    x, y = np.concatenate([curve.x for curve in curves]), np.concatenate([curve.y for curve in curves])
    return Chart(
        make_axis(_("False accept rate (%)"), x, _DET_TICKS),
        make_axis(_("False reject rate (%)"), y, sorted(_DET_TICKS + _DET_MINOR_TICKS)),
        curves,
    )


def _build_histogram(evaluation: Evaluation, results: Sequence[SystemResult]) -> Chart:
    result = results[0]
    assert result.histograms
    sign = evaluation.comparisons.get_sign(result.name)
    edges, genuine, impostor = (values[::sign] for values in result.histograms)
    x = np.repeat(sign * edges, 2)
    curves = [
        Curve(title, x, np.pad(np.repeat(100 * fractions, 2), 1), style_index, dashed=bool(style_index), filled=True)
        for title, fractions, style_index in ((_("Impostor"), impostor, 1), (_("Genuine"), genuine, 0))
    ]
    title = _("{system}: similarity") if sign > 0 else _("{system}: distance")
    y_axis = _make_linear_axis(_("Comparisons (%)"), 0, 1.05 * max(curve.y.max() for curve in curves))
    return Chart(_make_linear_axis(title.format(system=result.title), x[0], x[-1]), y_axis, curves)


def _make_percent_axis(title: str, curves: Sequence[Curve]) -> Axis:
    span = max(2, 100 - min(curve.y.min() for curve in curves))
    axis = _make_linear_axis(title, 100 - 1.06 * span, 100 + 0.025 * span)
    return axis._replace(ticks=[tick for tick in axis.ticks if 0 <= tick[0] <= 100])


def _make_linear_axis(title: str, low: float, high: float) -> Axis:
    min_step = (high - low) / 8
    step = next(step for factor in (1, 2, 5, 10) if (step := factor * 10 ** np.floor(np.log10(min_step))) >= min_step)
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    return Axis(title, float(low), float(high), [(float(tick), f"{tick:g}") for tick in ticks])


CHARTS = {
    ChartKind.CMC: ChartSpec(
        N_("CMC"), N_("How often the right person is among the first k."), lambda result: result.cmc, _build_cmc
    ),
    ChartKind.ROC: ChartSpec(
        N_("ROC"),
        N_("Verification: genuine claims accepted, against impostors accepted."),
        lambda result: result.roc,
        _build_roc,
    ),
    ChartKind.DET: ChartSpec(
        N_("DET"),
        N_(
            "Verification: both error rates, on normal deviate scales. A curve ends where its false rejects reach zero."
        ),
        lambda result: result.roc,
        _build_det,
    ),
    ChartKind.OPEN_SET: ChartSpec(
        N_("Open set"),
        N_("Each attempt also stands for a stranger's, with its own person taken out of the gallery."),
        lambda result: result.open_set,
        _build_open_set,
    ),
    ChartKind.SCORES: ChartSpec(
        N_("Scores"),
        N_("How far the genuine scores stand apart from the impostors'."),
        lambda result: result.histograms,
        _build_histogram,
    ),
}
