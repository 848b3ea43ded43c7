"""Training of the fusion methods that have parameters. Only this module needs scikit-learn."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC

from biogui.errors import BioguiError
from biogui.fusion.fitted import Fit, FitArrays
from biogui.fusion.votes import Floats
from biogui.messages import _

_MIN_SCORE_COUNT = 5
_MAX_IMPOSTOR_COUNT = 20_000  # Bounds the training time.
_GRID_SIZE = 200
_RANK_TABLE_SIZE = 16  # One more than the deepest shortlist.
_LOGISTIC_RANK_CAP = 6  # The paper's top five, and everyone else.


def fit_methods(
    matchers: Sequence[str], scores: ArrayLike, genuine: ArrayLike, groups: Iterable[Sequence[str]] = (), seed: int = 0
) -> Fit:
    """`scores` is (comparisons x matchers) with NaN for missing, and `genuine` labels the comparisons.

    Given as (attempts x people x matchers), it fits `logistic` and `bayes` too. The joint models are fitted on
    all the matchers together, and again on each of `groups`.
    """
    input_scores = np.asarray(scores, np.float64)
    table, labels = input_scores.reshape(-1, len(matchers)), np.asarray(genuine, bool).ravel()
    rng = np.random.default_rng(seed)
    matcher_parameters = [
        _fit_matcher(name, column, labels, rng) for name, column in zip(matchers, table.T, strict=True)
    ]
    arrays: dict[str, Any] = {
        **Fit.from_unlabeled_scores(matchers, table).arrays,
        **{key: np.array([parameters[key] for parameters in matcher_parameters]) for key in matcher_parameters[0]},
    }
    arrays["groups"] = np.array([np.isin(matchers, group) for group in (matchers, *groups)])
    rows = np.concatenate([np.flatnonzero(labels), rng.permutation(np.flatnonzero(~labels))[:_MAX_IMPOSTOR_COUNT]])
    centered = np.nan_to_num((table[rows] - arrays["neutral"]) / arrays["sd"])
    arrays["svm"] = _fit_linear_models(LinearSVC(dual=False), centered, labels[rows], arrays["groups"])
    if input_scores.ndim == 3:
        ranks = np.where(np.isnan(input_scores), np.nan, rankdata(np.nan_to_num(-input_scores, nan=np.inf), axis=1))
        ranks = ranks.reshape(table.shape)
        arrays["rank_ratios"] = np.array(
            [_estimate_rank_ratios(matcher_ranks, input_scores.shape[1]) for matcher_ranks in ranks[labels].T]
        )
        capped = np.fmin(ranks[rows], _LOGISTIC_RANK_CAP)
        arrays["logistic"] = _fit_linear_models(
            LogisticRegression(max_iter=500), -capped, labels[rows], arrays["groups"]
        )
    return Fit(tuple(matchers), cast(FitArrays, arrays))


def _fit_matcher(name: str, scores: Floats, labels: NDArray[np.bool_], rng: np.random.Generator) -> dict[str, Any]:
    is_finite = np.isfinite(scores)
    genuine, impostor = scores[is_finite & labels], scores[is_finite & ~labels]
    if min(len(genuine), len(impostor)) < _MIN_SCORE_COUNT:
        raise BioguiError(
            _(
                "Fitting needs at least {min_score_count} genuine and {min_score_count} impostor scores from {name}."
            ).format(min_score_count=_MIN_SCORE_COUNT, name=name)
        )
    if genuine.mean() <= impostor.mean():
        raise BioguiError(
            _("The genuine scores of {name} are no higher than its impostor scores. Are they distances?").format(
                name=name
            )
        )
    grid, scale = np.linspace(scores[is_finite].min(), scores[is_finite].max(), _GRID_SIZE), scores[is_finite].std()
    sampled = rng.permutation(impostor)[:_MAX_IMPOSTOR_COUNT]
    ratios = _estimate_log_density(genuine / scale, grid / scale) - _estimate_log_density(sampled / scale, grid / scale)
    # A ratio of mixtures can be non-monotonic in the tails; force it to be non-decreasing.
    pivot = np.searchsorted(grid, np.median(impostor))
    ratios[pivot:] = np.maximum.accumulate(ratios[pivot:])
    ratios[pivot::-1] = np.minimum.accumulate(ratios[pivot::-1])
    center, spread = _estimate_hampel(genuine)
    return {
        "genuine_mean": genuine.mean(),
        "genuine_sd": genuine.std(),
        "robust_mean": center,
        "robust_sd": spread or scale,
        "ratio_grid": grid,
        "ratios": ratios,
        "neutral": np.interp(0, ratios, grid),
    }


def _estimate_log_density(scores: Floats, grid: Floats) -> Floats:
    column = scores[:, None]
    sizes = range(1, min(3, len(np.unique(scores))) + 1)
    mixtures = [GaussianMixture(size, reg_covar=1e-2, random_state=0).fit(column) for size in sizes]
    return min(mixtures, key=lambda mixture: mixture.bic(column)).score_samples(grid[:, None])


def _estimate_hampel(scores: Floats) -> tuple[float, float]:
    """Return Hampel's robust mean and deviation, with breakpoints at the 70th, 85th and 95th percentile offsets."""
    offsets = scores - np.median(scores)
    plateau_start, plateau_end, end = np.percentile(abs(offsets), (70, 85, 95))
    influence = np.sign(offsets) * np.interp(
        abs(offsets), (0, plateau_start, plateau_end, end), (0, plateau_start, plateau_start, 0)
    )
    return float(np.median(scores) + influence.mean()), float(influence.std())


def _estimate_rank_ratios(true_ranks: Floats, person_count: int) -> Floats:
    """Return ln(P(mate at rank r) * `person_count`) for each rank r, smoothed by a prior of 1 / r."""
    finite_ranks = np.ceil(true_ranks[np.isfinite(true_ranks)]).astype(int)
    prior = 1 / np.arange(1, _RANK_TABLE_SIZE + 1)
    counts = np.sort(np.bincount(finite_ranks, minlength=_RANK_TABLE_SIZE + 1)[1 : _RANK_TABLE_SIZE + 1])[::-1]
    return np.log(person_count * (counts + prior) / (len(finite_ranks) + prior.sum()))


def _fit_linear_models(model: Any, features: Floats, labels: NDArray[np.bool_], groups: NDArray[np.bool_]) -> Floats:
    """Return one row per group: the weights, clipped to be positive so that no matcher is inverted, then the bias."""
    models = np.zeros((len(groups), features.shape[1] + 1))
    for row, group in zip(models, groups, strict=True):
        model.fit(features[:, group], labels)
        row[:-1][group], row[-1] = np.maximum(model.coef_[0], 1e-3), model.intercept_[0]
    return models
