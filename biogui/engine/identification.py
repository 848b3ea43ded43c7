"""The result of a 1:N search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from biogui.fusion.lists import Consensus, RankList
from biogui.fusion.verdict import Verdict
from biogui.messages import Message, MessageCode
from biogui.traits import Quality
from biogui.traits.provenance import Liveness

SHORTLIST_DEPTH = 15
"""The length of the stored candidate lists, and so the maximum depth at which a result can be fused again."""


@dataclass(frozen=True)
class Refused:
    """An input that produced no sample: a failure to acquire, or an unreadable file."""

    source: str
    trait: str
    message: Message[Any] | str
    """A code with parameters, or the text of an error."""

    @property
    def code(self) -> MessageCode | None:
        return self.message.code if isinstance(self.message, Message) else None

    @property
    def reason(self) -> str:
        return str(self.message)


@dataclass(frozen=True)
class TraitResult:
    trait: str
    quality: Quality
    """The quality of the best probe sample."""
    ranking: RankList
    """The top `SHORTLIST_DEPTH` candidates, with scores and evidence for the union of all matchers' candidates."""
    best_pairs: Mapping[str, tuple[int, int]]
    """By person id: the index of the probe sample and the id of the reference sample with the highest score."""


@dataclass(frozen=True)
class Identification:
    """An immutable search result. It holds ids and no names, so an erased person's name cannot be read from it."""

    verdict: Verdict
    consensus: Consensus
    results: tuple[TraitResult, ...]
    """One result for each trait that voted."""
    profile: str
    depth: int
    """The number of candidates of each list that were fused."""
    enrolled_count: int
    """The number of people who were searched."""
    refused: tuple[Refused, ...] = ()
    liveness: Liveness = Liveness.NOT_CHECKED

    @property
    def lists(self) -> tuple[RankList, ...]:
        """The rank lists, truncated to `depth`."""
        return tuple(result.ranking.truncate_to_depth(self.depth) for result in self.results)
