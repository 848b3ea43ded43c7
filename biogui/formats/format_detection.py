"""Detection of properties that score files do not declare. Each result has a reason; ambiguous input raises."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.formats.id_normalization import get_id_prefix
from biogui.formats.score_values import ProbeAxis, ScoreMatrix
from biogui.fusion.votes import Floats
from biogui.messages import N_, _

GENUINE_RULES = {
    "id": N_("the same id on both sides"),
    "prefix": N_("ids that agree up to their last _, -, / or space"),
}
_OVERRIDE_REASON = N_("as you chose")
_CONVENTIONAL_FAILURE_CODE = re.compile(r"-1|-?9{2,}|-?10{3,}")


@dataclass(frozen=True)
class FormatOverrides:
    """Explicit values that replace detection."""

    distances: Mapping[str, bool] = field(default_factory=dict)
    """True if lower scores are more similar, keyed by matcher name or file stem."""
    probes: str | None = None
    """In matrices: "rows" or "columns"."""
    genuine: str | None = None
    """One of `GENUINE_RULES`."""
    failure_codes: tuple[float, ...] | None = None
    histogram: bool | None = None
    """True if an impostor file holds the counts of the scores 0, 1, 2, ... instead of scores."""
    missing_mate: str | None = None
    """What a probe is whose mate appears in no top-k list: "miss" or "stranger"."""

    def __post_init__(self) -> None:
        if self.probes not in (None, "rows", "columns"):
            raise BioguiError(_("The probes are “rows” or “columns”, not {probes!r}.").format(probes=self.probes))
        if self.missing_mate not in (None, "miss", "stranger"):
            raise BioguiError(
                _("A missing mate is a “miss” or a “stranger”, not {value!r}.").format(value=self.missing_mate)
            )
        if self.genuine not in (None, *GENUINE_RULES):
            raise BioguiError(
                _("Genuine pairs go by “id” or “prefix”, not {genuine!r}. Or add a file of pairs.").format(
                    genuine=self.genuine
                )
            )


def combine_directions(distances: Sequence[str] | None, similarities: Sequence[str] | None) -> dict[str, bool]:
    """Return whether lower is better, for each name that the `--distances` and `--similarities` options give."""
    for name in set(distances or ()) & set(similarities or ()):
        raise BioguiError(_("{name} cannot hold both distances and similarities.").format(name=name))
    return dict.fromkeys(distances or (), True) | dict.fromkeys(similarities or (), False)


def parse_failure_codes(tokens: Sequence[str]) -> tuple[float, ...] | None:
    """Parse `tokens` as failure codes. Return None (detect them) if empty; "none" gives an empty tuple."""
    try:
        return tuple(float(token.replace("−", "-")) for token in tokens if token.lower() != "none") if tokens else None
    except ValueError:
        raise BioguiError(
            _("A failure code is a number or “none”, not {names!r}.").format(names=" ".join(tokens))
        ) from None


def detect_failure_codes(values: Floats, override: tuple[float, ...] | None) -> tuple[float, ...]:
    """Return `override`, or the conventional codes (-1, 9999, ...) that lie far outside the other `values`."""
    if override is not None:
        return override
    codes = []
    for extreme in (np.fmin, np.fmax):
        code = float(extreme.reduce(values, axis=None, initial=np.nan))
        if not _CONVENTIONAL_FAILURE_CODE.fullmatch(f"{code:.12g}"):
            continue
        other_values = values[(values != code) & ~np.isnan(values)]
        if not len(other_values) or not (value_range := np.ptp(other_values)):
            continue
        if code < 0 <= other_values.min() or (abs(code - extreme.reduce(other_values)) > value_range and abs(code) > 1):
            codes.append(code)
    return tuple(codes)


def is_saturated_score(code: float, genuine: Floats, impostor: Floats) -> bool:
    """Return whether the suspected failure `code` is the best possible score instead.

    Failures occur in impostor comparisons too, while a perfect score is genuine, and on the genuine scores' side.
    """
    genuine, impostor = genuine[~np.isnan(genuine)], impostor[~np.isnan(impostor)]
    if code == -1 or not len(genuine) or not len(impostor) or (genuine == code).mean() <= 5 * (impostor == code).mean():
        return False
    other_genuine, impostor_median = genuine[genuine != code], np.median(impostor)
    return not len(other_genuine) or bool((np.median(other_genuine) > impostor_median) == (code > impostor_median))


def detect_distances(
    name: str, genuine: Floats, impostor: Floats, declared: bool | None, override: bool | None
) -> tuple[bool, str]:
    """Return whether the scores of the matcher `name` are distances, and the reason.

    `override` decides if given, then the header's `declared` direction, which the scores must not contradict.
    """
    genuine, impostor = genuine[np.isfinite(genuine)], np.sort(impostor[np.isfinite(impostor)])
    if not len(genuine) or not len(impostor):
        raise BioguiError(
            _("{name} has no impostor scores.").format(name=name)
            if len(genuine)
            else _("{name} has no genuine scores.").format(name=name)
        )
    if override is not None:
        return override, _(_OVERRIDE_REASON)
    doubled_ranks = np.searchsorted(impostor, genuine, "left") + np.searchsorted(impostor, genuine, "right")
    auc = float(doubled_ranks.mean()) / (2 * len(impostor))
    # Three standard errors of the Mann-Whitney AUC under the null hypothesis, capped for tiny files.
    significance_margin = min(
        0.25, 3 * ((len(genuine) + len(impostor) + 1) / (12 * len(genuine) * len(impostor))) ** 0.5
    )
    is_significant = abs(auc - 0.5) > significance_margin
    remedy = _("Say which with --distances {name} or --similarities {name}.").format(name=name)
    if declared is not None and is_significant and declared != (auc < 0.5):
        raise BioguiError(
            _("The header of {name} and its scores disagree on whether they are distances. {remedy}").format(
                name=name, remedy=remedy
            )
        )
    if declared is not None:
        return declared, _("as the header says")
    if not is_significant:
        description = _(
            "are too like its impostor scores to tell distances from similarities, or the genuine pairs are wrong"
        )
        raise BioguiError(
            _("The genuine scores of {name} {description}. {remedy}").format(
                name=name, description=description, remedy=remedy
            )
        )
    direction = _("lower") if auc < 0.5 else _("higher")
    return auc < 0.5, _("since genuine pairs score {direction} than impostors {auc:.1%} of the time").format(
        direction=direction, auc=max(auc, 1 - auc)
    )


def detect_probe_axis(
    matrices: Mapping[str, ScoreMatrix], failed: Mapping[str, NDArray[np.bool_]], override: str | None
) -> tuple[ProbeAxis, str]:
    """Return the probe axis shared by all `matrices` whose corner cell does not declare one, and the reason."""
    if override:
        return "rows" if override == "rows" else "columns", _(_OVERRIDE_REASON)
    for heuristic in (_find_repeated_subject_axes, _find_failed_line_axes):
        axes = {
            axis: _("since in {name} {reason}").format(name=name, reason=reason)
            for name, matrix in matrices.items()
            for axis, reason in heuristic(matrix, failed[name])
        }
        if len(axes) == 1:
            return axes.popitem()
    if any(set(matrix.rows) == set(matrix.columns) for matrix in matrices.values()):
        return "columns", _("as in BSSR1, whose layout this is")
    remedy = _("Say which with --probes rows or --probes columns, or write “probe\\gallery” in the corner.")
    raise BioguiError(
        _("Are the probes of {names} in the rows or in the columns? {remedy}").format(
            names=", ".join(matrices), remedy=remedy
        )
    )


def _list_axes(matrix: ScoreMatrix) -> tuple[tuple[ProbeAxis, Sequence[str], Sequence[str]], ...]:
    return ("rows", matrix.rows, matrix.columns), ("columns", matrix.columns, matrix.rows)


def _find_repeated_subject_axes(matrix: ScoreMatrix, failed: NDArray[np.bool_]) -> list[tuple[ProbeAxis, str]]:
    def has_repeated_subject(ids: Sequence[str], others: Sequence[str]) -> bool:
        subjects = ids if set(ids) & set(others) else list(map(get_id_prefix, ids))
        return len(set(subjects)) < len(ids)

    return [
        (axis, _("only they name a person more than once"))
        for axis, ids, others in _list_axes(matrix)
        if has_repeated_subject(ids, others) and not has_repeated_subject(others, ids)
    ]


def _find_failed_line_axes(matrix: ScoreMatrix, failed: NDArray[np.bool_]) -> list[tuple[ProbeAxis, str]]:
    lines = zip(_list_axes(matrix), (failed.all(1), failed.all(0)), strict=True)
    return [(axis, _("one of them failed against everyone")) for (axis, *_ids), line in lines if line.any()]


def is_histogram(genuine: Floats, impostor: Floats) -> bool:
    """Return True if `impostor` looks like counts: non-negative integers, smooth, non-monotonic, ending in zeros."""
    all_scores = np.concatenate([genuine, impostor])
    if len(impostor) < 20 or (all_scores < 0).any() or (all_scores != all_scores.round()).any() or not np.ptp(impostor):
        return False
    logs, steps = np.log1p(impostor), np.diff(impostor)
    is_smooth = np.diff(logs).var() < 0.2 * logs.var()
    return bool(is_smooth and (steps > 0).any() and (steps < 0).any() and not impostor[-len(impostor) // 20 :].any())
