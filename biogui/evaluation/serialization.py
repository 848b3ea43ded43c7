"""An evaluation as JSON data and as CSV rows. Rates are in percent."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.folds import Fold
from biogui.evaluation.metrics import CURVE_RATES
from biogui.evaluation.results import Evaluation, Metric, SystemResult, sort_metrics
from biogui.evaluation.trials import OperatingCurve


def serialize_evaluation(evaluation: Evaluation) -> dict[str, Any]:
    comparisons, protocol = evaluation.comparisons, evaluation.protocol
    return {
        "matchers": {result.name: _serialize_result(evaluation, result) for result in evaluation.matchers},
        "fusion": {result.name: _serialize_result(evaluation, result) for result in evaluation.methods},
        "best_matcher": evaluation.best_matcher if comparisons.matchers else None,
        "unavailable": evaluation.unavailable,
        "attempts": len(comparisons.attempts),
        "people": len(comparisons.people),
        "verdicts": comparisons.verdicts,
        "protocol": {"splits": protocol.splits, "seed": protocol.seed, "ties": protocol.ties, "depth": protocol.depth},
        "distances": sorted(comparisons.distances),
        "folds": [_serialize_fold(fold) for fold in evaluation.folds],
        "paired_tests": [
            test._asdict() | {"metric": test.metric.key, "difference": _to_percentages([test.difference])[0]}
            for test in evaluation.paired_tests
        ],
        "sweep": [
            {"matchers": matchers, "depth": depth, "method": result.name, **_serialize_rates(result.rates)}
            for matchers, depth, result in evaluation.sweep
        ],
        "notes": [note._asdict() for note in evaluation.notes],
        "refused": [{"file": file, "reason": reason} for file, reason in comparisons.refused],
        "version": version("biogui"),
    }


def tabulate_evaluation(evaluation: Evaluation) -> list[list[object]]:
    """Return a row per system, group and sweep entry. Each repeats the protocol, so that runs can be stacked."""
    protocol, results = evaluation.protocol, evaluation.results.values()
    entries: list[tuple[SystemResult, str, Mapping[Metric, Rate], int | None, str, str]] = [
        *((r, "fusion" if r.is_fusion else "matcher", r.rates, protocol.depth, "", "") for r in results),
        *((r, "group", rates, protocol.depth, group, "") for r in results for group, rates in r.groups.items()),
        *((r, "sweep", r.rates, depth, "", " + ".join(matchers)) for matchers, depth, r in evaluation.sweep),
    ]
    metrics = sort_metrics({metric for entry in entries for metric in entry[2]})
    rows: list[list[object]] = [["name", "kind"]]
    rows[0] += [metric.key + suffix for metric in metrics for suffix in ("", "_low", "_high")]
    rows[0] += ["rescued", "broke", "splits", "seed", "tie_rule", "depth", "group", "matchers"]
    for result, kind, rates, depth, group, matchers in entries:
        row: list[object] = [result.name, kind]
        for metric in metrics:
            row += _to_percentages(rates[metric]) if metric in rates else [""] * 3
        row += evaluation.count_rank_changes(result.name) if kind == "fusion" else ("", "")
        rows.append([*row, protocol.splits, protocol.seed, protocol.ties, depth or "", group, matchers])
    return rows


def _serialize_result(evaluation: Evaluation, result: SystemResult) -> dict[str, Any]:
    comparisons, fields = evaluation.comparisons, _serialize_rates(result.rates)
    sign = comparisons.get_sign(result.name)
    if result.eer_fvc2000 is not None:
        fields["eer_fvc2000"] = _to_percentages([result.eer_fvc2000])[0]
    if result.cmc is not None:
        fields["cmc"] = _to_percentages(result.cmc[: len(comparisons.people)])
    if result.is_fusion:
        changes = evaluation.find_rank_changes(result.name)
        for key, corrected in (("rescued", True), ("broke", False)):
            fields[key] = [comparisons.attempts[change.attempt] for change in changes if change.corrected == corrected]
    if thresholds := {metric.key: evaluation.get_thresholds(result, metric) for metric in result.thresholds}:
        fields["thresholds"] = {key: _to_numbers([np.mean(values)])[0] for key, values in thresholds.items()}
        fields["fold_thresholds"] = {key: _to_numbers(values) for key, values in thresholds.items()}
    if result.roc:
        fields["roc"] = _serialize_curve(result.roc, sign, "far", "gar")
    if result.open_set:
        fields["open_set"] = _serialize_curve(result.open_set, sign, "fpir", "tpir")
    if result.histograms:
        edges, genuine, impostor = (values[::sign] for values in result.histograms)
        fields["histogram"] = {
            "edges": _to_numbers(sign * edges),
            "genuine": _to_percentages(genuine),
            "impostor": _to_percentages(impostor),
        }
    if result.groups:
        fields["groups"] = {group: _serialize_rates(rates) for group, rates in result.groups.items()}
    return fields


def _serialize_rates(rates: Mapping[Metric, Rate]) -> dict[str, Any]:
    values = {metric.key: _to_percentages(rates[metric]) for metric in sort_metrics(set(rates))}
    return {key: rate[0] for key, rate in values.items()} | {
        "intervals": {key: rate[1:] for key, rate in values.items()}
    }


def _serialize_curve(curve: OperatingCurve, sign: int, x_key: str, y_key: str) -> dict[str, Any]:
    is_measured = ~np.isnan(curve.accept_rates)
    return {
        x_key: [float(f"{100 * rate:.4g}") for rate in CURVE_RATES[is_measured]],
        y_key: _to_percentages(curve.accept_rates[is_measured]),
        "threshold": _to_numbers(sign * curve.thresholds[is_measured]),
    }


def _serialize_fold(fold: Fold) -> dict[str, Any]:
    """The parameters apply to similarities, so to the negated scores of a matcher that gives distances."""
    people, matchers, arrays = fold.comparisons.people, fold.fit.matchers, fold.fit.arrays
    fit: dict[str, Any] = {
        name: dict(zip(matchers, np.asarray(values).tolist(), strict=True))
        for name, values in arrays.items()
        if name not in ("groups", "svm", "logistic")
    }
    for name in ("svm", "logistic"):
        if name in arrays:
            weights, bias = fold.fit.get_linear_model(name, matchers)
            fit[name] = {"weights": dict(zip(matchers, weights.tolist(), strict=True)), "bias": bias}
    return {"test_people": [people[index] for index in fold.people], "fit": fit}


def _to_percentages(fractions: Iterable[float]) -> list[float]:
    return [round(100 * float(fraction), 6 if abs(fraction) < 1e-4 else 4) for fraction in fractions]


def _to_numbers(values: Iterable[Any]) -> list[float | None]:
    """JSON has no infinity, so a threshold that accepts every score becomes null."""
    return [float(value) + 0.0 if np.isfinite(value) else None for value in values]
