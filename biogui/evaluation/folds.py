"""Subject-disjoint folds: the attempts that are tested, and a fit that was trained on other subjects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.evaluation.bootstrap import Indices
from biogui.formats.comparisons import FAILED, Comparisons
from biogui.fusion.fitted import Fit
from biogui.fusion.lists import RankList
from biogui.fusion.methods import METHODS
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.fusion.scores import SCORE_RULES, fuse_scores
from biogui.fusion.spec import MethodSpec
from biogui.fusion.votes import Floats
from biogui.messages import _

type FitFunction = Callable[[Sequence[str], Floats, NDArray[np.bool_], int], Fit]
"""Trains on the matchers' names, their scores, the genuine labels and a seed."""

EMPTY_FIT = Fit((), {})
_EVIDENCE_METHOD = METHODS["evidence-chain"]
_MAX_LIST_LENGTH = 100
"""A tie at the cutoff that would make a list longer than this carries no information, and is left out."""


class Partition(NamedTuple):
    """Indices into `Comparisons.attempts` and `Comparisons.people`."""

    attempts: Indices
    people: Indices


@dataclass(frozen=True, eq=False)
class Fold:
    comparisons: Comparisons
    attempts: Indices
    people: Indices
    fit: Fit
    """Trained without `attempts` and `people`, or else without labels."""
    development: Partition | None = None
    """The partition on which thresholds are set, if the protocol has one."""

    @property
    def has_evidence(self) -> bool:
        return self.comparisons.evidence is not None or ("ratios" in self.fit.arrays and not self.comparisons.rank_only)

    def build_rank_lists(self, attempt: int, depth: int) -> list[RankList]:
        """Return the top `depth` of each matcher, with scores for the union of the lists, as the engine does."""
        source, scores = self.comparisons, _mask_failures(self.comparisons.scores[attempt])
        top_indices = [_find_top_indices(column, depth).tolist() for column in scores.T]
        shortlist = list(dict.fromkeys(person for top in top_indices for person in top))
        names, evidence = [source.people[person] for person in shortlist], None
        if source.evidence is not None:
            evidence = source.evidence[attempt, shortlist]
        elif self.has_evidence:
            evidence = self._estimate_evidence(_fill_truncated(source, scores)[shortlist])
        lists = []
        for column, (matcher, top) in enumerate(zip(source.matchers, top_indices, strict=True)):
            if not top:
                continue
            known = {
                n: score for n, score in zip(names, scores[shortlist, column].tolist(), strict=True) if score > FAILED
            }
            unenrolled = frozenset() if matcher in source.truncated else frozenset(names).difference(known)
            values = None if evidence is None else zip(names, evidence[:, column].tolist(), strict=True)
            lists.append(
                RankList(
                    matcher,
                    RankList.from_scores(matcher, {source.people[p]: known[source.people[p]] for p in top}).tiers,
                    {} if matcher in source.rank_only else known,
                    None if values is None else {name: value for name, value in values if name not in unenrolled},
                    None if source.qualities is None else float(source.qualities[attempt, column]),
                    unenrolled,
                )
            )
        return lists

    def _estimate_evidence(self, scores: Floats) -> Floats:
        """Return the fit's log likelihood ratios for `scores` (... x matchers), and 0 for a missing score."""
        tables = zip(self.fit.arrays["ratio_grid"], self.fit.arrays["ratios"], strict=True)
        ratios = np.array([np.interp(scores[..., column], *table) for column, table in enumerate(tables)])
        ratios[np.isnan(ratios)] = 0
        return np.moveaxis(ratios, 0, -1)

    def compute_evidence(self, attempts: Indices, scores: Floats) -> Floats:
        """Return the calibrated evidence of `attempts`, or else the fit's estimate from their `scores`."""
        if not self.has_evidence:
            raise MethodUnavailableError(Requirement.CALIBRATION)
        calibrated = self.comparisons.evidence
        return self._estimate_evidence(scores) if calibrated is None else calibrated[attempts]


class ScoreFuser:
    """Applies score-level methods to `attempts` x all people, with the fit of `fold`."""

    def __init__(self, fold: Fold, attempts: Indices) -> None:
        self._fold, self._attempts = fold, attempts
        # Reductions over matchers are several times faster if each matcher's scores are contiguous.
        scores = np.moveaxis(np.ascontiguousarray(np.moveaxis(fold.comparisons.scores[attempts], -1, 0)), 0, -1)
        self._is_missing = ~np.isfinite(scores).any(-1)
        self._missing_scores = np.where(np.isnan(scores[self._is_missing]).all(-1), np.nan, FAILED)
        self._scores = _fill_truncated(fold.comparisons, _mask_failures(scores))

    def compute_scores(self, method: str) -> Floats:
        """A fused comparison fails only if every matcher that attempted it failed."""
        source = self._fold.comparisons
        if source.rank_only:
            raise MethodUnavailableError(Requirement.SCORES, ", ".join(sorted(source.rank_only)))
        if METHODS[method] is _EVIDENCE_METHOD:  # Its stationary probabilities are monotonic in this sum.
            fused = self._fold.compute_evidence(self._attempts, self._scores).sum(-1)
        else:
            qualities = None if source.qualities is None else source.qualities[self._attempts, None]
            fused = fuse_scores(self._scores, source.matchers, method, self._fold.fit, qualities)
        fused[self._is_missing] = self._missing_scores
        return fused


def is_score_method(method: MethodSpec) -> bool:
    """Return True if `method` scores every comparison, and False if it orders the top of the lists."""
    return method.name in SCORE_RULES or method is _EVIDENCE_METHOD


def fit_in_process(matchers: Sequence[str], scores: Floats, genuine: NDArray[np.bool_], seed: int) -> Fit:
    from biogui.fusion import training

    return training.fit_methods(matchers, scores, genuine, seed=seed)


def split_into_folds(
    comparisons: Comparisons, seed: int, split: int, fit_function: FitFunction = fit_in_process
) -> Iterator[Fold]:
    """Yield two folds, each with a fit on the other. Raise `BioguiError` if a half has too few scores to train on."""
    rng = np.random.default_rng([seed, split])
    # Subjects with attempts are assigned first, so that both halves get equally many of them.
    order = np.lexsort((rng.random(len(comparisons.people)), ~comparisons.genuine.any(0)))
    is_second = np.argsort(order) % 2 == 1
    halves = _partition_subjects(comparisons, is_second, rng.integers(2, size=len(comparisons.attempts)) == 1)
    for test, training in (halves, halves[::-1]):
        yield Fold(comparisons, *test, train_fit(comparisons, training, seed, fit_function))


def split_off_development(
    comparisons: Comparisons, development: float | frozenset[str], seed: int, split: int
) -> tuple[Partition, Partition]:
    """Return the test and development partitions. `development` is a set of subject ids, or a random fraction."""
    rng, people = np.random.default_rng([seed, split]), comparisons.people
    if isinstance(development, frozenset):
        is_development = np.array([person in development for person in people])
    else:
        is_development = rng.permutation(len(people)) < round(development * len(people))
    partitions = _partition_subjects(
        comparisons, is_development, rng.random(len(comparisons.attempts)) < is_development.mean()
    )
    for partition in partitions:
        if len(partition.people) < 2 or not (comparisons.mate_indices[partition.attempts] >= 0).any():
            message = _(
                "{count} of {total} subjects are for development. Each side needs two subjects and a mated attempt."
            )
            raise BioguiError(message.format(count=is_development.sum(), total=len(people)))
    return partitions


def train_fit(comparisons: Comparisons, partition: Partition, seed: int, fit_function: FitFunction) -> Fit:
    """Raise `BioguiError` if `partition` has too few scores."""
    genuine = comparisons.genuine[np.ix_(*partition)]
    if not genuine.any():
        raise BioguiError(_("Fitting needs attempts by more than one person."))
    return fit_function(comparisons.matchers, _mask_failures(comparisons.scores[np.ix_(*partition)]), genuine, seed)


def fit_without_labels(comparisons: Comparisons, partition: Partition) -> Fit:
    scores = _mask_failures(comparisons.scores[np.ix_(*partition)]).reshape(-1, len(comparisons.matchers))
    for matcher, is_empty in zip(comparisons.matchers, np.isnan(scores).all(0), strict=True):
        if is_empty:
            raise BioguiError(_("{matcher} has no scores to fit on.").format(matcher=matcher))
    return Fit.from_unlabeled_scores(comparisons.matchers, scores)


def select_all_subjects(comparisons: Comparisons) -> Partition:
    return Partition(np.arange(len(comparisons.attempts)), np.arange(len(comparisons.people)))


def _partition_subjects(
    comparisons: Comparisons, is_second: NDArray[np.bool_], non_mated_sides: NDArray[np.bool_]
) -> tuple[Partition, Partition]:
    """A mated attempt follows its subject's entry in `is_second`, and a non-mated one `non_mated_sides`."""
    sides = np.where(comparisons.mate_indices >= 0, is_second[comparisons.mate_indices], non_mated_sides)
    first, second = (Partition(np.flatnonzero(sides == s), np.flatnonzero(is_second == s)) for s in (False, True))
    return first, second


def _mask_failures(scores: Floats) -> Floats:
    """Fusion treats a failed comparison as a missing one."""
    return np.where(scores == FAILED, np.nan, scores)


def _fill_truncated(comparisons: Comparisons, scores: Floats) -> Floats:
    """Give the subjects below the end of a truncated list its lowest score. `scores` is ... x people x matchers."""
    if not comparisons.truncated:
        return scores
    is_truncated = np.array([matcher in comparisons.truncated for matcher in comparisons.matchers])
    return np.where(np.isnan(scores) & is_truncated, np.fmin.reduce(scores, axis=-2, keepdims=True), scores)


def _find_top_indices(scores: Floats, depth: int) -> Indices:
    scored = np.flatnonzero(~np.isnan(scores))
    if len(scored) <= depth:
        return scored
    cutoff = np.partition(scores[scored], -depth)[-depth]
    top = np.flatnonzero(scores >= cutoff)
    return top if len(top) <= _MAX_LIST_LENGTH else np.flatnonzero(scores > cutoff)
