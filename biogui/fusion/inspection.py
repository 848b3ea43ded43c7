"""The fusion of one attempt's lists under given settings, with its intermediate results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.fusion import chain, votes
from biogui.fusion.fitted import Fit
from biogui.fusion.lists import Consensus, RankList
from biogui.fusion.methods import METHODS, fuse, get_method
from biogui.fusion.requirements import MethodUnavailableError
from biogui.fusion.spec import FusionRequest, ValueKind
from biogui.fusion.votes import Floats
from biogui.messages import _

type NameLookup = Callable[[str], str]


@dataclass(frozen=True)
class FusionSettings:
    method: str = "markov"
    depth: int = 5
    teleport: float = chain.DEFAULT_TELEPORT
    disabled_matchers: frozenset[str] = frozenset()

    @classmethod
    def for_full_depth(cls, lists: Sequence[RankList]) -> FusionSettings:
        """Return the default settings with a depth that truncates none of `lists`."""
        return cls(depth=max([1, *(len(ranking.people) for ranking in lists)]))


def join_words(words: Sequence[str], max_count: int = 4) -> str:
    """Return at most `max_count` of `words` as a phrase, such as "face, ear and iris"."""
    if len(words) > max_count:
        words = [*words[: max_count - 1], _("{count} others").format(count=len(words) - max_count + 1)]
    if len(words) < 2:
        return "".join(words)
    return _("{words} and {last}").format(words=", ".join(words[:-1]), last=words[-1])


class Inspection:
    """If fusion fails, `error_message` holds the cause and `consensus` is empty."""

    def __init__(self, rankings: Sequence[RankList], settings: FusionSettings, fit: Fit | None = None) -> None:
        self.rankings, self.settings, self.fit = tuple(rankings), settings, fit
        self.method = get_method(settings.method)
        self.chain_method = self.method if self.method.is_chain else METHODS["markov"]
        self.lists = tuple(ranking.truncate_to_depth(settings.depth) for ranking in rankings)
        self.voting_lists = [
            ranking for ranking in self.lists if ranking.tiers and ranking.matcher not in settings.disabled_matchers
        ]
        self.error_message = ""
        count_votes = self.method.count_votes or votes.count_votes
        try:
            self.pairwise_votes = count_votes(self.voting_lists, None)
            self.consensus = self._fuse_lists(self.method.name)
        except BioguiError as error:
            self.error_message = str(error)
            self.pairwise_votes, self.consensus = count_votes([], None), Consensus(self.method.name, (), {})

    def precompute_chain(self) -> None:
        """Fill the caches that the rank board and the chain graph read. Each is quadratic in the number of people."""
        _cached = self.chain_consensus, self.condorcet_winner, self.condorcet_loser
        if self.consensus.tiers:
            _cached_chain = self._chain

    @cached_property
    def condorcet_winner(self) -> str | None:
        return self.pairwise_votes.condorcet_winner

    @cached_property
    def condorcet_loser(self) -> str | None:
        return self.pairwise_votes.condorcet_loser

    @cached_property
    def chain_consensus(self) -> Consensus:
        """The result of `chain_method`: the selected method if that is a chain, otherwise `markov`."""
        if self.method is self.chain_method or self.error_message:
            return self.consensus
        return self._fuse_lists(self.chain_method.name)

    @property
    def transition_matrix(self) -> Floats:
        """The transition matrix of `chain_method`, indexed by `person_indices`."""
        return self._chain.transitions

    @property
    def edges(self) -> NDArray[np.bool_]:
        return self._chain.edges

    @cached_property
    def person_indices(self) -> dict[str, int]:
        return {person: index for index, person in enumerate(self.pairwise_votes.people)}

    @cached_property
    def alternatives(self) -> dict[str, Consensus | MethodUnavailableError]:
        """The result of every method on the same lists."""
        results: dict[str, Consensus | MethodUnavailableError] = {}
        for name in METHODS:
            try:
                results[name] = self._fuse_lists(name)
            except MethodUnavailableError as error:
                results[name] = error
        return results

    def explain_leader(self, get_name: NameLookup) -> str:
        """Return one sentence that states why the leader is first."""
        leaders, order = self.consensus.leaders, [person for tier in self.consensus.tiers for person in tier]
        if not leaders:
            return self.error_message or _("No matcher votes.")
        if len(leaders) > 1:
            names = join_words([get_name(person) for person in leaders])
            return _("{names} are tied, and nothing here breaks the tie.").format(names=names)
        if len(order) == 1:
            return _("{winner} is the only person listed.").format(winner=get_name(order[0]))
        if self.method.count_votes:
            return self._explain_by_votes(order[0], get_name)
        if self.method.value_label is ValueKind.VALUE:
            template = _("{winner} comes first with {value}, against {other_value} for {other}.")
        elif self.method.lower_is_better:
            template = _("{winner} has the lowest {label}: {value}, against {other_value} for {other}.")
        else:
            template = _("{winner} has the highest {label}: {value}, against {other_value} for {other}.")
        (winner, value), (other, other_value) = ((get_name(p), f"{self.consensus.values[p]:.4g}") for p in order[:2])
        label = _(self.method.value_label)
        return template.format(winner=winner, label=label, value=value, other=other, other_value=other_value)

    def describe_condorcet_loser(self, get_name: NameLookup) -> str:
        """Return one sentence that names the Condorcet loser, or an empty string if there is none."""
        loser = self.condorcet_loser
        if loser is None:
            return ""
        return _("{loser} loses to everyone head to head (the Condorcet loser).").format(loser=get_name(loser))

    @cached_property
    def _chain(self) -> chain.MarkovChain:
        assert self.chain_method.build_chain
        return self.chain_method.build_chain(FusionRequest(self.voting_lists, self.settings.teleport, None, self.fit))

    def _fuse_lists(self, method: str) -> Consensus:
        return fuse(self.voting_lists, method, teleport=self.settings.teleport, fit=self.fit)

    def _explain_by_votes(self, winner: str, get_name: NameLookup) -> str:
        people, counts, beats = self.pairwise_votes
        index = people.index(winner)
        opponents = [other for other in range(len(people)) if other != index]
        fields: dict[str, object] = {"winner": get_name(winner), "count": len(opponents)}
        if self.condorcet_winner == winner:
            closest = min(
                opponents, key=lambda other: (counts[index, other] - counts[other, index], -beats[other].sum())
            )
            won, lost = counts[index, closest], counts[closest, index]
            margin = f"{won}–{lost}" if won > lost else _("on evidence (votes {won}–{lost})").format(won=won, lost=lost)
            fields |= {"closest": get_name(people[closest]), "margin": margin}
            if len(opponents) == 1:
                return _("{winner} beats {closest} {margin}.").format_map(fields)
            template = _("{winner} beats all {count} others head to head; the closest, {closest}, loses {margin}.")
            return template.format_map(fields)
        fields |= {"wins": beats[index].sum(), "losses": beats[:, index].sum() or _("nobody")}
        fields["reason"] = (
            _("and the walk spends longest there") if self.method.is_chain else _("the best balance of anyone")
        )
        template = _("Nobody beats everyone; {winner} beats {wins} of {count} and loses to {losses}, {reason}.")
        return template.format_map(fields)
