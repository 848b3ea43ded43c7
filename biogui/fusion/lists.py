"""The input and output types of fusion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

Tiers = tuple[tuple[str, ...], ...]
"""Groups of tied people, best first. The order within a group is not significant."""


def enumerate_ranks(tiers: Tiers) -> Iterator[tuple[int, str]]:
    """Yield (rank, person) with standard competition ranking: 1, 1, 3."""
    rank = 1
    for tier in tiers:
        yield from ((rank, person) for person in tier)
        rank += len(tier)


@dataclass(frozen=True)
class RankList:
    """One matcher's candidate list for one attempt."""

    matcher: str
    tiers: Tiers
    scores: Mapping[str, float] = field(default_factory=dict)
    """Similarities, if known. May include people who are not in `tiers`."""
    evidence: Mapping[str, float] | None = None
    """Natural log likelihood ratios for the people in `scores`, or None without calibration."""
    quality: float | None = None
    """The probe's quality score, from 0 to 1."""
    unenrolled: frozenset[str] = frozenset()
    """People without a reference for this matcher's trait. The matcher abstains on their pairs."""
    good_quality_people: frozenset[str] = frozenset()
    """People whose score comes from a probe and a reference that both have good quality."""

    @classmethod
    def from_scores(cls, matcher: str, scores: Mapping[str, float]) -> RankList:
        order = sorted(scores, key=lambda person: (-scores[person], person))
        return cls(matcher, tuple(tuple(tier) for _, tier in groupby(order, scores.__getitem__)), dict(scores))

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(person for tier in self.tiers for person in tier)

    def truncate_to_depth(self, depth: int) -> RankList:
        """Return the list of those with rank <= `depth`. A tie at the cutoff is kept entirely."""
        tier_count = person_count = 0
        while tier_count < len(self.tiers) and person_count < depth:
            person_count += len(self.tiers[tier_count])
            tier_count += 1
        return replace(self, tiers=self.tiers[:tier_count])


@dataclass(frozen=True)
class Consensus:
    method: str
    tiers: Tiers
    values: Mapping[str, float]
    """The values by which the method ordered people. For a Markov chain, stationary probabilities."""

    @property
    def leaders(self) -> tuple[str, ...]:
        return self.tiers[0] if self.tiers else ()
