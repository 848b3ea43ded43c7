"""Pairwise majority votes, on which MC4 and Copeland's method are built."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.fusion.lists import RankList
from biogui.messages import _

MAX_PEOPLE = 2000
"""Limit on candidates: memory is quadratic in their count, and solving the chain is cubic."""

TIE_TOLERANCE = 1e-9
"""Values closer than this differ only by rounding."""

Floats = NDArray[np.float64]


class PairwiseVotes(NamedTuple):
    people: tuple[str, ...]
    """The order of rows and columns, which has no other meaning."""
    votes: NDArray[Any]
    """`votes[a, b]`: the votes for a over b."""
    beats: NDArray[np.bool_]
    """`beats[a, b]`: a wins the pair. Neither wins a draw."""

    @property
    def condorcet_winner(self) -> str | None:
        return self._find_unanimous(self.beats.sum(1))

    @property
    def condorcet_loser(self) -> str | None:
        return self._find_unanimous(self.beats.sum(0))

    def _find_unanimous(self, counts: NDArray[Any]) -> str | None:
        opponent_count = len(self.people) - 1
        return self.people[counts.argmax()] if opponent_count > 0 and counts.max() == opponent_count else None


def collect_candidates(lists: Sequence[RankList]) -> tuple[str, ...]:
    return tuple(sorted({person for ranking in lists for tier in ranking.tiers for person in tier}))


def build_rank_table(lists: Sequence[RankList], people: Sequence[str], unlisted: float | None = None) -> Floats:
    """Return ranks, lists x `people`. Ties get their mean position; the unlisted get `unlisted` or the next rank."""
    rows = []
    for ranking in lists:
        ranks, ranked_count = {}, 0
        for tier in ranking.tiers:
            for person in tier:
                ranks[person] = ranked_count + (len(tier) + 1) / 2
            ranked_count += len(tier)
        unlisted_rank = ranked_count + 1.0 if unlisted is None else unlisted
        rows.append([ranks.get(person, unlisted_rank) for person in people])
    return np.array(rows, np.float64).reshape(len(lists), len(people))


def build_unenrolled_mask(lists: Sequence[RankList], people: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([[person in ranking.unenrolled for person in people] for ranking in lists], bool)


def sum_evidence(lists: Sequence[RankList], people: Sequence[str]) -> Floats | None:
    """Return the summed evidence of `people`, or None if a list is uncalibrated.

    A person without a value in a list gets that list's minimum, capped at 0; an unenrolled person gets 0.
    """
    rows = []
    for ranking in lists:
        evidence, unenrolled = ranking.evidence, ranking.unenrolled
        if evidence is None:
            return None
        lowest_evidence = min([0.0, *evidence.values()])
        rows.append([0.0 if person in unenrolled else evidence.get(person, lowest_evidence) for person in people])
    return np.array([math.fsum(column) for column in zip(*rows, strict=True)])


def count_votes(lists: Sequence[RankList], weights: Mapping[str, float] | None = None) -> PairwiseVotes:
    """Count votes from ranks alone. A listed person outranks an unlisted one, unless the latter is unenrolled."""
    lists = [ranking for ranking in lists if ranking.tiers]
    people = collect_bounded_candidates(lists)
    ranks = build_rank_table(lists, people)
    if any(not ranking.unenrolled.isdisjoint(people) for ranking in lists):
        ranks[build_unenrolled_mask(lists, people)] = np.nan  # Comparisons with NaN are false: the matcher abstains.
    prefers = ranks[:, :, None] < ranks[:, None, :]
    if weights is None:
        votes = prefers.sum(0)
    else:
        weighted = np.einsum("m,mab->ab", [weights.get(ranking.matcher, 1.0) for ranking in lists], prefers)
        votes = weighted.round(9)
    return PairwiseVotes(people, votes, votes > votes.T)


def count_calibrated_votes(lists: Sequence[RankList], weights: Mapping[str, float] | None = None) -> PairwiseVotes:
    """As `count_votes`, but summed evidence decides draws, and pairs of people who enrolled different traits.

    If any list has no evidence, the votes alone decide.
    """
    lists = [ranking for ranking in lists if ranking.tiers]
    people, votes, beats = count_votes(lists, weights)
    evidence = sum_evidence(lists, people) if lists else None
    if evidence is not None:
        stronger = evidence[:, None] > evidence + TIE_TOLERANCE
        undecided = votes == votes.T
        if any(not ranking.unenrolled.isdisjoint(people) for ranking in lists):
            unenrolled = build_unenrolled_mask(lists, people)
            different_traits = (unenrolled[:, :, None] != unenrolled[:, None, :]).any(0)
            undecided |= different_traits & (stronger | stronger.T)
        beats = np.where(undecided, stronger, beats)
    return PairwiseVotes(people, votes, beats)


def count_literal_votes(lists: Sequence[RankList], weights: Mapping[str, float] | None = None) -> PairwiseVotes:
    """Count as the paper words it: a majority of the lists that contain both people. `weights` is ignored."""
    people = collect_bounded_candidates(lists)
    ranks = build_rank_table(lists, people, unlisted=np.nan)
    votes = (ranks[:, :, None] < ranks[:, None, :]).sum(0)
    listed = np.isfinite(ranks).astype(np.float64)
    return PairwiseVotes(people, votes, 2 * votes > listed.T @ listed)


def collect_bounded_candidates(lists: Sequence[RankList]) -> tuple[str, ...]:
    """Return `collect_candidates(lists)`. Raise `BioguiError` for more than `MAX_PEOPLE`."""
    people = collect_candidates(lists)
    if len(people) > MAX_PEOPLE:
        raise BioguiError(
            _("The lists name {count} people, and pairwise voting takes {max_people}. Shorten them.").format(
                count=len(people), max_people=MAX_PEOPLE
            )
        )
    return people
