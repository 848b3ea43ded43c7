"""Score-level rules. Each turns (comparisons x matchers) similarities into one similarity a comparison."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biogui.errors import BioguiError
from biogui.fusion.fitted import Fit, MatcherParameter
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.fusion.votes import Floats
from biogui.messages import _

_TANH_SLOPE = 0.01  # Part of the tanh estimator's usual definition.


@dataclass(frozen=True, eq=False)
class ScoreBatch:
    """Scores without missing values, and the fitted parameters of their columns."""

    scores: Floats
    matchers: Sequence[str]
    fit: Fit
    qualities: Floats | None = None

    def get_parameter(self, name: MatcherParameter) -> Floats:
        return self.fit.get_parameter(name, self.matchers)

    def scale_scores(self, origin: Floats, scale: Floats) -> Floats:
        """Return (scores - `origin`) / `scale`. A constant matcher has `scale` 0, which is replaced by 1."""
        return (self.scores - origin) / np.where(scale > 0, scale, 1.0)

    def center_scores(self) -> Floats:
        """Return standard deviations from the neutral score, so that a missing score contributes 0."""
        return self.scale_scores(self.get_parameter("neutral"), self.get_parameter("sd"))


def fuse_scores(
    scores: ArrayLike, matchers: Sequence[str], rule: str, fit: Fit, qualities: ArrayLike | None = None
) -> Floats:
    """Fuse `scores` by `rule`. NaN marks a missing score, which is replaced by the matcher's neutral score.

    The last axis of `scores` follows `matchers`, and `qualities` (0 to 1) broadcasts against it.
    A comparison with no score at all gives NaN.
    """
    if rule not in SCORE_RULES:
        raise BioguiError(
            _("There is no score rule {rule!r}. Choose from {names}.").format(rule=rule, names=", ".join(SCORE_RULES))
        )
    input_scores = np.asarray(scores, np.float64)
    missing = np.isnan(input_scores)
    try:
        filled = np.where(missing, fit.get_parameter("neutral", matchers), input_scores)
        weights = None if qualities is None else np.nan_to_num(np.asarray(qualities, np.float64), nan=1.0)
        fused = SCORE_RULES[rule](ScoreBatch(filled, matchers, fit, weights))
    except MethodUnavailableError as error:
        raise error.add_method(rule) from None
    return np.where(missing.all(-1), np.nan, fused)


def _sum_minmax(batch: ScoreBatch) -> Floats:
    low = batch.get_parameter("low")
    return batch.scale_scores(low, batch.get_parameter("high") - low).sum(-1)


def _sum_zscore(batch: ScoreBatch) -> Floats:
    return batch.scale_scores(batch.get_parameter("mean"), batch.get_parameter("sd")).sum(-1)


def _sum_tanh(batch: ScoreBatch) -> Floats:
    robust = batch.scale_scores(batch.get_parameter("robust_mean"), batch.get_parameter("robust_sd"))
    return (0.5 * (np.tanh(_TANH_SLOPE * robust) + 1)).sum(-1)


def _sum_rhe(batch: ScoreBatch) -> Floats:
    low = batch.get_parameter("low")
    high = batch.get_parameter("genuine_mean") + batch.get_parameter("genuine_sd")
    return batch.scale_scores(low, high - low).sum(-1)


def _sum_quality(batch: ScoreBatch) -> Floats:
    if batch.qualities is None:
        raise MethodUnavailableError(Requirement.QUALITY)
    return (batch.qualities * batch.center_scores()).sum(-1)


def _compute_svm_margin(batch: ScoreBatch) -> Floats:
    weights, bias = batch.fit.get_linear_model("svm", batch.matchers)
    return batch.center_scores() @ weights + bias


def _sum_log_likelihood_ratios(batch: ScoreBatch) -> Floats:
    """The tables are constant outside the training range; a small linear term preserves the order there."""
    total = 1e-3 * batch.center_scores().sum(-1)
    for column, (grid, ratios) in enumerate(
        zip(batch.get_parameter("ratio_grid"), batch.get_parameter("ratios"), strict=True)
    ):
        total += np.interp(batch.scores[..., column], grid, ratios)
    return total


SCORE_RULES: dict[str, Callable[[ScoreBatch], Floats]] = {
    "sum-minmax": _sum_minmax,
    "sum-zscore": _sum_zscore,
    "sum-tanh": _sum_tanh,
    "sum-rhe": _sum_rhe,
    "sum-quality": _sum_quality,
    "svm": _compute_svm_margin,
    "likelihood-ratio": _sum_log_likelihood_ratios,
}
