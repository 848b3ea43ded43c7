"""An evaluation as tables for reading, which the terminal, the window, HTML and LaTeX each render."""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.results import EER, RANK_1, Evaluation, Metric, MetricKind, SystemResult, sort_metrics
from biogui.formats.comparisons import NON_MATED, Note
from biogui.messages import N_, _, ngettext

type Cell = str | Rate | SystemResult | None
"""A `SystemResult` stands for its name or title."""

INTERVAL_DESCRIPTION = N_("Rates are in percent, with 95% confidence intervals from a bootstrap over subjects.")


class Layout(Enum):
    WIDE = auto()
    """The main rates share the first table."""
    NARROW = auto()
    """For a terminal or a printed page: about four rates to a table."""


class ReportTable(NamedTuple):
    title: str
    description: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    label_count: int = 1
    """The number of leading columns that hold text. The others hold numbers."""


def format_percent(value: float) -> str:
    """Format the fraction `value`. Only exactly 0 or 1 gives "0" or "100"."""
    if value in (0, 1):
        return f"{100 * value:g}"
    if value < 0.001:  # Low false match rates need significant digits.
        return np.format_float_positional(max(100 * value, 1e-6), 2, fractional=False, trim="-")
    return f"{min(100 * value, 99.99):.{2 if value < 0.1 or value >= 0.9995 else 1}f}"


def format_interval(rate: Rate) -> str:
    return f"{format_percent(rate.low)}–{format_percent(rate.high)}"


def format_cell(cell: Cell, *, with_interval: bool = True) -> str:
    if isinstance(cell, Rate):
        return format_percent(cell.value) + (f" ({format_interval(cell)})" if with_interval else "")
    return cell.title if isinstance(cell, SystemResult) else cell or ""


def format_rank(rank: float) -> str:
    return f"{rank:.0f}" if np.isfinite(rank) else "–"


def format_p_value(p_value: float) -> str:
    return "<0.0001" if p_value < 0.0001 else f"{p_value:.2g}"


def describe_size(evaluation: Evaluation) -> str:
    comparisons, count = evaluation.comparisons, len(evaluation.matchers)
    matchers = ngettext("{count} matcher", "{count} matchers", count).format(count=count)
    if not comparisons.matchers:
        return _("{matchers}, from scores without ids").format(matchers=matchers)
    non_mated_count = int((comparisons.mate_indices == NON_MATED).sum())
    non_mated = _(" ({count:,} by strangers)").format(count=non_mated_count) if non_mated_count else ""
    return _("{attempts:,} attempts{non_mated}, {people:,} people, {matchers}").format(
        attempts=len(comparisons.attempts), non_mated=non_mated, people=len(comparisons.people), matchers=matchers
    )


def collect_notes(evaluation: Evaluation) -> list[Note]:
    notes = list(evaluation.notes)
    if verdicts := evaluation.comparisons.verdicts:
        counts = {"identified": 0, "wrong_person": 0, **verdicts}
        notes.append(Note(_("Verdicts"), ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items())))
    for result in () if verdicts else evaluation.matchers:
        if result.eer_fvc2000 is not None and result.rates[EER].value - result.eer_fvc2000 > 0.001:
            text = _("by FVC2000's rule, which pyeer follows, the EER is {eer}")
            notes.append(Note(result.name, text.format(eer=format_percent(result.eer_fvc2000))))
    names_by_requirement: dict[str, list[str]] = {}
    for name, requirement in evaluation.unavailable.items():
        names_by_requirement.setdefault(requirement, []).append(name)
    for requirement, names in names_by_requirement.items():
        text = _("{names}: needs {requirement}").format(names=", ".join(names), requirement=requirement)
        notes.append(Note(_("Not measured"), text))
    return notes


def build_tables(evaluation: Evaluation, layout: Layout) -> list[ReportTable]:
    """Return every table that has rows."""
    kind = MetricKind
    failures = (kind.FAILED_TO_ACQUIRE, kind.FAILED_TO_ENROLL)
    verification = (_("Verification"), _("A failure to acquire counts as a rejection."), (kind.EER, kind.GAR))
    if layout is Layout.WIDE:
        description = _("Only FNMR leaves out failures to acquire.")
        if evaluation.methods:
            description += " " + _("Rank methods give no score, so they have no EER or FNMR.")
        kinds = (kind.RANK, kind.EER, kind.FNMR, kind.TIES, *failures)
        tables = [
            _build_rate_table(evaluation, _("Overview"), description, kinds),
            _build_rate_table(evaluation, *verification),
        ]
    else:
        iso_note = _("Failures to acquire are left out, as in ISO/IEC 19795-1.")
        tables = [
            _build_rate_table(evaluation, _("Identification"), "", (kind.RANK, kind.TIES), max_rank=5),
            _build_rate_table(evaluation, *verification),
            _build_rate_table(evaluation, _("Failures"), "", failures),
            _build_rate_table(evaluation, _("Comparison errors"), iso_note, (kind.FNMR,)),
        ]
    for title, description, table_kinds in (
        (
            _("Open-set identification"),
            _("A search succeeds if the right person is first and above the threshold."),
            (kind.FNIR,),
        ),
        (
            _("Fixed threshold"),
            _("FAR and GAR count failures to acquire as rejections. FMR and FNMR leave them out."),
            (kind.FIXED_FAR, kind.FIXED_GAR, kind.FIXED_FMR, kind.FIXED_FNMR),
        ),
        (
            _("Development thresholds"),
            _("Set for each target FMR on the development people, and tested on the others."),
            (kind.DEVELOPMENT_FMR, kind.DEVELOPMENT_FNMR),
        ),
    ):
        tables.append(_build_rate_table(evaluation, title, description, table_kinds))
    tables += [
        build(evaluation)
        for build in (_build_threshold_table, _build_group_table, _build_test_table, _build_sweep_table)
    ]
    return [table for table in tables if table.rows]


def build_change_table(evaluation: Evaluation, method: str, matcher: str, max_row_count: int) -> ReportTable:
    """Return the mate's ranks in the first `max_row_count` of `evaluation.find_rank_changes(method, matcher)`."""
    comparisons = evaluation.comparisons
    results = [evaluation.results[name] for name in (*comparisons.matchers, method)]
    rows = [
        [
            _("Rescued") if corrected else _("Broke"),
            comparisons.attempts[attempt],
            *(None if result.mate_ranks is None else format_rank(result.mate_ranks[attempt]) for result in results),
        ]
        for attempt, corrected in evaluation.find_rank_changes(method, matcher)[:max_row_count]
    ]
    description = _("The right person's rank, where only one of {method} and {matcher} put them first.")
    headings = [_("Fusion"), _("Attempt"), *(_("{system} rank").format(system=result.title) for result in results)]
    return ReportTable(_("Rescued and broken"), description.format(method=method, matcher=matcher), headings, rows, 2)


def _select_metrics(metrics: Iterable[Metric], kinds: Collection[MetricKind]) -> list[Metric]:
    return sort_metrics({metric for metric in metrics if metric.kind in kinds})


def _build_rate_table(
    evaluation: Evaluation, title: str, description: str, kinds: Collection[MetricKind], max_rank: int = 10
) -> ReportTable:
    results, person_count = evaluation.results.values(), len(evaluation.comparisons.people)

    def is_informative(metric: Metric) -> bool:
        if metric.kind is MetricKind.FAILED_TO_ENROLL:
            return any(result.rates[metric].value for result in results if metric in result.rates)
        return metric.kind is not MetricKind.RANK or metric.parameter <= max(1, min(max_rank, person_count - 1))

    metrics = list(filter(is_informative, _select_metrics((m for result in results for m in result.rates), kinds)))
    metrics.sort(key=lambda metric: list(kinds).index(metric.kind))
    has_changes = MetricKind.RANK in kinds and bool(evaluation.methods)
    rows: list[list[Cell]] = []
    for result in results:
        if any(rates := [result.rates.get(metric) for metric in metrics]):
            rows.append([result, *rates])
            if has_changes:
                rows[-1].append(
                    "{}/{}".format(*evaluation.count_rank_changes(result.name)) if result.is_fusion else None
                )
    headings = ["", *(metric.title for metric in metrics), *([_("Rescued/broke")] if has_changes else [])]
    return ReportTable(title, description, headings, rows)


def _build_threshold_table(evaluation: Evaluation) -> ReportTable:
    results = [result for result in evaluation.results.values() if result.thresholds]
    kinds = {MetricKind.DEVELOPMENT_FMR} if evaluation.protocol.development else {MetricKind.EER, MetricKind.GAR}
    metrics = _select_metrics((metric for result in results for metric in result.thresholds), kinds)
    rows: list[list[Cell]] = []
    for result in results if metrics else ():
        thresholds = (evaluation.get_thresholds(result, metric) for metric in metrics)
        rows.append([result, *(f"{np.mean(values):.6g}" if values else None for values in thresholds)])
    description = _(
        "A similarity is accepted strictly above its threshold, and a distance strictly below. Where there are "
        "several fits, this is the mean of their thresholds."
    )
    return ReportTable(_("Thresholds"), description, ["", *(metric.title for metric in metrics)], rows)


def _build_group_table(evaluation: Evaluation) -> ReportTable:
    entries = [
        (result, group, rates) for result in evaluation.results.values() for group, rates in result.groups.items()
    ]
    metrics = sort_metrics({metric for _result, _group, rates in entries for metric in rates})
    first_target = max((metric.parameter for metric in metrics if metric.kind is MetricKind.GROUP_FMR), default=0)
    metrics = [
        m for m in metrics if m.kind not in (MetricKind.GROUP_FMR, MetricKind.GROUP_FNMR) or m.parameter == first_target
    ]
    rows = [[result, group, *map(rates.get, metrics)] for result, group, rates in entries if rates]
    description = _("Non-mated pairs are within the group. FMR and FNMR are at one threshold for all groups.")
    return ReportTable(_("Groups"), description, ["", _("Group"), *(metric.title for metric in metrics)], rows, 2)


def _build_test_table(evaluation: Evaluation) -> ReportTable:
    rows: list[list[Cell]] = [
        [
            evaluation.results[test.first],
            evaluation.results[test.second],
            test.metric.title,
            f"{100 * test.difference:+.2f}",
            *map(format_p_value, (test.p_value, test.adjusted_p_value)),
        ]
        for test in evaluation.paired_tests
    ]
    description = _("The first rate less the second, in points. The tests are two-sided, and paired by subject.")
    headings = [_("First"), _("Second"), _("Rate"), _("Difference"), _("p"), _("p (Holm)")]
    return ReportTable(_("Paired tests"), description, headings, rows, 3)


def _build_sweep_table(evaluation: Evaluation) -> ReportTable:
    metrics = [metric for metric in (RANK_1, EER) if any(metric in entry.result.rates for entry in evaluation.sweep)]
    rows: list[list[Cell]] = [
        [" + ".join(matchers), result, str(depth or ""), *map(result.rates.get, metrics)]
        for matchers, depth, result in evaluation.sweep
    ]
    headings = [_("Matchers"), _("Method"), _("Depth"), *(metric.title for metric in metrics)]
    return ReportTable(_("Sweep"), _("Each subset of matchers is fitted again, on the same splits."), headings, rows, 2)
