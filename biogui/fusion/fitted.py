"""The trained parameters of the fusion methods, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from biogui.assets import RESOURCES
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.fusion.votes import Floats

DEFAULT_FIT_PATH = RESOURCES / "calibration" / "fusion.npz"

type LinearModel = Literal["svm", "logistic"]
type MatcherParameter = Literal[
    "low", "high", "mean", "sd", "neutral", "genuine_mean", "genuine_sd", "robust_mean", "robust_sd",
    "ratio_grid", "ratios", "rank_ratios",
]  # fmt: skip


class FitArrays(TypedDict, total=False):
    """The keys are those of the .npz file. Each array has one row per matcher, unless stated otherwise."""

    low: Floats
    high: Floats
    mean: Floats
    sd: Floats
    neutral: Floats
    """The score that replaces a missing one. This and the four above need no labels."""
    genuine_mean: Floats
    genuine_sd: Floats
    robust_mean: Floats
    robust_sd: Floats
    ratio_grid: Floats
    ratios: Floats
    """Log likelihood ratios at the scores in `ratio_grid`."""
    rank_ratios: Floats
    groups: NDArray[np.bool_]
    """Groups x matchers: the matcher subsets on which the linear models were trained."""
    svm: Floats
    logistic: Floats
    """The linear models have one row per group: a weight per matcher, then the bias."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Parameters for any subset of `matchers`, in any order."""

    matchers: tuple[str, ...]
    arrays: FitArrays

    @classmethod
    def from_unlabeled_scores(cls, matchers: Sequence[str], scores: Floats) -> Fit:
        """Fit min-max and z-score normalization on `scores` (comparisons x matchers, NaN if missing)."""
        columns = (column[~np.isnan(column)] for column in scores.T)
        low, high, mean, sd = np.array([(c.min(), c.max(), c.mean(), c.std()) for c in columns]).T
        return cls(tuple(matchers), FitArrays(low=low, high=high, mean=mean, sd=sd, neutral=mean))

    def covers_matchers(self, matchers: Sequence[str]) -> bool:
        return set(matchers) <= set(self.matchers)

    def get_parameter(self, name: MatcherParameter, matchers: Sequence[str]) -> Floats:
        """Return the rows of the per-matcher parameter `name`, in the order of `matchers`."""
        columns = self._find_columns(name, matchers)
        return self.arrays[name][columns]

    def get_linear_model(self, name: LinearModel, matchers: Sequence[str]) -> tuple[Floats, float]:
        """Return the weights and bias of model `name`, from the smallest group that contains all `matchers`."""
        columns = self._find_columns(name, matchers)
        groups = self.arrays["groups"]
        covering_groups = np.flatnonzero(groups[:, columns].all(1))
        if not len(covering_groups):
            raise MethodUnavailableError(Requirement.JOINT_FIT, ", ".join(matchers))
        model = self.arrays[name][covering_groups[groups[covering_groups].sum(1).argmin()]]
        return model[columns], float(model[-1])

    def save_npz(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, matchers=np.array(self.matchers), **self.arrays)

    @classmethod
    def load_npz(cls, path: Path) -> Fit:
        with np.load(path) as file:
            arrays = dict(file)
        return cls(tuple(arrays.pop("matchers").tolist()), cast(FitArrays, arrays))

    def _find_columns(self, name: MatcherParameter | LinearModel, matchers: Sequence[str]) -> list[int]:
        unknown = [matcher for matcher in matchers if matcher not in self.matchers or name not in self.arrays]
        if unknown:
            raise MethodUnavailableError(Requirement.FIT, ", ".join(unknown))
        return [self.matchers.index(matcher) for matcher in matchers]


@cache
def load_default_fit() -> Fit:
    """Return the shipped fit for the built-in matchers."""
    return Fit.load_npz(DEFAULT_FIT_PATH) if DEFAULT_FIT_PATH.is_file() else Fit((), {})
