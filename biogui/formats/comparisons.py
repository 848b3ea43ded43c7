"""The input of an evaluation: the scores of every attempt against every enrolled person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.fusion.votes import Floats
from biogui.messages import _

MAX_SCORES = 16_000_000
"""Limit on attempts x people x matchers, such as four matrices of 2,000 x 2,000."""

FAILED = -np.inf
"""The score of a comparison that was attempted and failed. A comparison that was not attempted has NaN."""

NON_MATED = -1

type ProgressCallback = Callable[[str, int, int], object]
"""Called with (stage description, completed steps, total steps). An exception raised by it cancels the work."""


def ignore_progress(stage: str, done: int, total: int) -> None:
    pass


class Note(NamedTuple):
    """An inferred or configured property of the input, reported with the results."""

    subject: str
    text: str


class PooledScores(NamedTuple):
    """One matcher's similarities without ids, which support neither ranking nor fusion."""

    genuine: Floats
    impostor: Floats


@dataclass(frozen=True, eq=False)
class Comparisons:
    matchers: tuple[str, ...] = ()
    attempts: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    scores: Floats = field(default_factory=lambda: np.empty((0, 0, 0)))
    """Similarities: attempts x people x matchers."""
    mate_indices: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """For each attempt, the index of its mate in `people`, or `NON_MATED`."""
    evidence: Floats | None = None
    """Log likelihood ratios with the shape of `scores`, or None for uncalibrated matchers."""
    qualities: Floats | None = None
    """Attempts x matchers."""
    pooled: Mapping[str, PooledScores] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    refused: Sequence[Note] = ()
    """Inputs that failed to acquire, each with its cause."""
    verdicts: Mapping[str, int] = field(default_factory=dict)
    """Attempt counts by verdict, if the engine produced the scores."""
    distances: frozenset[str] = frozenset()
    """Matchers whose input held distances, which `scores` and `pooled` hold negated."""
    rank_only: frozenset[str] = frozenset()
    """Matchers whose input held ranks, which `scores` holds negated. They have no threshold."""
    truncated: frozenset[str] = frozenset()
    """Matchers whose input held top-k lists. For them, NaN means a position below the end of the list."""

    def get_sign(self, system: str) -> int:
        """Return the factor that converts the similarities of `system` to the units of its input, and back."""
        return -1 if system in self.distances else 1

    def select_matchers(self, names: Sequence[str]) -> Comparisons:
        """Return the comparisons of the matchers `names` only."""
        columns = [self.matchers.index(name) for name in names]
        return replace(
            self,
            matchers=tuple(names),
            scores=self.scores[..., columns],
            evidence=None if self.evidence is None else self.evidence[..., columns],
            qualities=None if self.qualities is None else self.qualities[:, columns],
            pooled={},
            rank_only=self.rank_only.intersection(names),
            truncated=self.truncated.intersection(names),
        )

    @property
    def genuine(self) -> NDArray[np.bool_]:
        """Boolean mask of the mated pairs: attempts x people."""
        return self.mate_indices[:, None] == np.arange(len(self.people))


def check_score_count(attempt_count: int, person_count: int, matcher_count: int) -> None:
    if attempt_count * person_count * matcher_count > MAX_SCORES:
        size = _("{attempt_count:,} attempts × {person_count:,} people × {matcher_count} matchers").format(
            attempt_count=attempt_count, person_count=person_count, matcher_count=matcher_count
        )
        raise BioguiError(
            _("{size} is more than the limit of {max_scores:,} scores. Evaluate a part of them.").format(
                size=size, max_scores=MAX_SCORES
            )
        )
