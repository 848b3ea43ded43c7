"""The interface between the registry of fusion methods and their implementations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from biogui.fusion.chain import MarkovChain
from biogui.fusion.fitted import Fit
from biogui.fusion.lists import Consensus, RankList
from biogui.fusion.votes import Floats, PairwiseVotes
from biogui.messages import N_


class ValueKind(StrEnum):
    """What a method's values are. Each member is also its untranslated label."""

    SHARE = N_("share")
    NET_WINS = N_("wins less losses")
    RANK_SUM = N_("rank sum")
    BEST_RANK = N_("best rank")
    WEIGHTED_RANK = N_("weighted rank")
    LOG_RATIO = N_("log ratio")
    SUM = N_("sum")
    MARGIN = N_("margin")
    VALUE = N_("value")


class FusionRequest(NamedTuple):
    lists: Sequence[RankList]
    """At least one, and none of them empty."""
    teleport: float
    weights: Mapping[str, float] | None
    fit: Fit | None

    @property
    def matchers(self) -> list[str]:
        return [ranking.matcher for ranking in self.lists]


type CandidateValues = tuple[Sequence[str], Floats]
type VoteCounter = Callable[[Sequence[RankList], Mapping[str, float] | None], PairwiseVotes]


@dataclass(frozen=True)
class MethodSpec:
    name: str
    title: str
    """Untranslated."""
    value_label: ValueKind
    compute_values: Callable[[FusionRequest], CandidateValues | Consensus]
    """Returns the values by which to order the candidates. A plugin returns the finished order."""
    lower_is_better: bool = False
    transform_values: Callable[[Floats], Floats] | None = None
    """Maps the computed values to the reported ones, after ties have been found."""
    count_votes: VoteCounter | None = None
    """For a method that is built on pairwise votes."""
    build_chain: Callable[[FusionRequest], MarkovChain] | None = None
    uses_fit: bool = True
    """False if the method has no trained parameter, so that an evaluation need not train for it."""

    @property
    def is_chain(self) -> bool:
        """True if the values are the stationary probabilities of a Markov chain."""
        return self.build_chain is not None
