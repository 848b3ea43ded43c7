"""The open-set decision: the consensus selects a candidate, and the evidence decides whether to accept it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from biogui.fusion.lists import Consensus, RankList
from biogui.fusion.reasons import ReasonCode, TraitNames
from biogui.messages import Message

DEFAULT_TARGET_FPIR = 0.001

# Evidence is a natural log likelihood ratio, so each threshold is the logarithm of an odds ratio.
SUPPORT_EVIDENCE = 2.0
"""7 to 1 in favor: the level at which a trait supports a person."""
MISMATCH_EVIDENCE = -2.0
STRONG_MISMATCH_EVIDENCE = -5.0
"""150 to 1 against. The calibration tables reach this level only for good samples."""
MIN_LEAD_MARGIN = 4.6
"""The leader must be 100 times as likely as the runner-up."""
CONFLICT_MARGIN = 3.0
"""Added to ln(gallery size): a non-mated probe reaches that level for some candidate in at most 1 of 20 searches."""
NON_MATED_ODDS, SINGLE_TRAIT_NON_MATED_ODDS = 0.25, 0.05
"""The odds of being enrolled below which a probe is non-mated. Lower for one trait, whose sample may be poor."""
_OTHER_INSTANCE_PROBABILITY = 0.5
"""The prior that someone who enrolled only some instances of a trait presents another one."""


class Outcome(StrEnum):
    IDENTIFIED = "identified"
    UNDECIDED = "undecided"
    NOT_ENROLLED = "not_enrolled"
    NO_SAMPLE = "no_sample"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    message: Message[ReasonCode]
    person: str | None = None
    """The id of the identified person, or None for any other outcome."""
    evidence: float = 0.0
    """The leading candidate's evidence, summed over the traits."""
    threshold: float = 0.0
    helpful_trait: str | None = None
    """For an undecided outcome, the trait to capture next."""

    @property
    def reason(self) -> str:
        return str(self.message)


@dataclass(frozen=True)
class DecisionPolicy:
    """The inputs of a decision other than the rank lists."""

    enrolled_count: int
    single_trait_margins: Mapping[str, float | None]
    """By matcher: the additional evidence required to identify by it alone, or None if that is not allowed."""
    target_fpir: float = DEFAULT_TARGET_FPIR
    unsearched_count: int = 0
    """The number of enrolled people who have none of the probe's traits."""
    partly_enrolled: Set[str] = frozenset()
    """The traits of which a searched person may have enrolled another instance, such as the other eye."""

    @property
    def threshold(self) -> float:
        """The evidence required. By Markov's inequality, a non-mated likelihood ratio exceeds T with P <= 1/T."""
        return math.log(max(1, self.enrolled_count) / self.target_fpir)


def decide_verdict(lists: Sequence[RankList], consensus: Consensus, policy: DecisionPolicy) -> Verdict:
    """Return the verdict for `lists`, which carry evidence and are named `<trait>.<method>`."""
    totals: Counter[str] = Counter()
    for ranking in lists:
        totals.update(ranking.evidence)
    leaders = totals.most_common(2)
    leader, best_total = leaders[0] if leaders else (None, 0.0)
    make_verdict = partial(Verdict, evidence=best_total, threshold=policy.threshold)
    make_undecided = partial(make_verdict, Outcome.UNDECIDED)

    if policy.enrolled_count == 0:
        return make_verdict(Outcome.NOT_ENROLLED, Message(ReasonCode.EMPTY_GALLERY))
    if leader is None:
        return make_undecided(Message(ReasonCode.TRAITS_NOT_ENROLLED))
    if best_total < policy.threshold:
        if not _is_non_mated(lists, totals, policy):
            message = _find_conflict(lists, leader, policy) or find_other_instance(lists, leader, policy)
            return make_undecided(message or Message(ReasonCode.INSUFFICIENT_EVIDENCE))
        if policy.unsearched_count:
            return make_undecided(Message(ReasonCode.UNSEARCHED_PEOPLE))
        return make_verdict(Outcome.NOT_ENROLLED, Message(ReasonCode.NO_CANDIDATE))
    if message := _find_conflict(lists, leader, policy) or find_objection(lists, leader, policy):
        return make_undecided(message)
    if len(leaders) > 1 and best_total - leaders[1][1] < MIN_LEAD_MARGIN:
        return make_undecided(Message(ReasonCode.AMBIGUOUS_CANDIDATES))
    if consensus.leaders != (leader,):
        return make_undecided(Message(ReasonCode.CONSENSUS_CONFLICT))
    message = _make_message(ReasonCode.STRONG_EVIDENCE, traits=_find_supporting_lists(lists, leader))
    return make_verdict(Outcome.IDENTIFIED, message, leader)


def find_objection(lists: Sequence[RankList], person_id: str, policy: DecisionPolicy) -> Message[ReasonCode] | None:
    """Return the reason to reject `person_id` although their total passes the threshold, or None."""
    supporting_lists = _find_supporting_lists(lists, person_id)
    sorted_evidence = sorted(_get_evidence(ranking, person_id) for ranking in lists)
    negative_lists = [ranking for ranking in lists if _get_evidence(ranking, person_id) < 0]
    # Any one trait can be a false match or a presentation attack, so the rest is assessed without the strongest.
    remaining_evidence = sum(sorted_evidence[:-1])
    veto = STRONG_MISMATCH_EVIDENCE if remaining_evidence >= SUPPORT_EVIDENCE else MISMATCH_EVIDENCE
    mismatching_lists = [ranking for ranking in lists if _get_evidence(ranking, person_id) <= veto]
    if mismatching_lists or remaining_evidence <= MISMATCH_EVIDENCE:
        mismatching_lists = mismatching_lists or negative_lists
        is_explained = policy.partly_enrolled >= set(map(_get_trait, mismatching_lists))
        code = ReasonCode.INSTANCE_NOT_ENROLLED if is_explained else ReasonCode.TRAIT_MISMATCH
        return _make_message(code, traits=mismatching_lists)
    dissenting_lists = [ranking for ranking in negative_lists if person_id in ranking.good_quality_people]
    if len(supporting_lists) == 1 and dissenting_lists:
        return _make_message(ReasonCode.GOOD_SAMPLE_MISMATCH, traits=supporting_lists, other_traits=dissenting_lists)
    if not supporting_lists:
        return Message(ReasonCode.INSUFFICIENT_EVIDENCE)
    margins = [
        margin for ranking in supporting_lists if (margin := policy.single_trait_margins[ranking.matcher]) is not None
    ]
    if not margins:
        return _make_message(ReasonCode.WEAK_TRAIT_ALONE, traits=supporting_lists)
    if len(supporting_lists) == 1 and sum(sorted_evidence) < policy.threshold + margins[0]:
        return _make_message(ReasonCode.SINGLE_TRAIT_MARGIN, traits=supporting_lists)
    return None


def find_other_instance(
    lists: Sequence[RankList], person_id: str, policy: DecisionPolicy
) -> Message[ReasonCode] | None:
    """Return a reason if every list with evidence against `person_id` may show an instance that is not enrolled."""
    negative_lists = [ranking for ranking in lists if _get_evidence(ranking, person_id) < 0]
    partial_lists = [ranking for ranking in negative_lists if _get_trait(ranking) in policy.partly_enrolled]
    if partial_lists and len(partial_lists) == len(negative_lists):
        return _make_message(ReasonCode.INSTANCE_NOT_ENROLLED, traits=partial_lists)
    return None


def sum_exclusion_evidence(lists: Sequence[RankList], person_id: str, policy: DecisionPolicy) -> float:
    """Return the total for ruling out `person_id`. A partly enrolled trait counts as a mixture with "no evidence".

    Such traits alone rule out nobody, so without another trait the result is at least zero.
    """
    total, prior = 0.0, _OTHER_INSTANCE_PROBABILITY
    for ranking in lists:
        evidence = _get_evidence(ranking, person_id)
        is_partial = evidence < 0 and _get_trait(ranking) in policy.partly_enrolled
        total += math.log(prior + (1 - prior) * math.exp(evidence)) if is_partial else evidence
    return max(total, 0) if policy.partly_enrolled >= set(map(_get_trait, lists)) else total


def _find_conflict(lists: Sequence[RankList], leader: str, policy: DecisionPolicy) -> Message[ReasonCode] | None:
    """Return a reason if some of `lists` support `leader` and others strongly support another person."""
    conflict_threshold = math.log(policy.enrolled_count) + CONFLICT_MARGIN
    conflicting_lists = [
        ranking
        for ranking in lists
        if _get_evidence(ranking, leader) < SUPPORT_EVIDENCE and _get_max_evidence(ranking) >= conflict_threshold
    ]
    if conflicting_lists and (supporting_lists := _find_supporting_lists(lists, leader)):
        return _make_message(ReasonCode.TRAIT_CONFLICT, traits=supporting_lists + conflicting_lists)
    return None


def _is_non_mated(lists: Sequence[RankList], candidate_ids: Iterable[str], policy: DecisionPolicy) -> bool:
    """Return whether `lists` are much more likely for a non-mated probe than for a random enrolled person."""
    if any(_get_max_evidence(ranking) >= policy.threshold for ranking in lists):
        return False
    totals = [sum_exclusion_evidence(lists, person_id, policy) for person_id in candidate_ids]
    searched_count = policy.enrolled_count - policy.unsearched_count
    unlisted_sum = max(0, searched_count - len(totals)) * math.exp(min(totals))
    odds = (sum(map(math.exp, totals)) + unlisted_sum) / max(searched_count, len(totals))
    return odds < (NON_MATED_ODDS if len(lists) > 1 else SINGLE_TRAIT_NON_MATED_ODDS)


def _get_evidence(ranking: RankList, person_id: str) -> float:
    return (ranking.evidence or {}).get(person_id, 0.0)


def _get_max_evidence(ranking: RankList) -> float:
    return max((ranking.evidence or {}).values(), default=0)


def _get_trait(ranking: RankList) -> str:
    return ranking.matcher.partition(".")[0]


def _find_supporting_lists(lists: Sequence[RankList], person_id: str) -> list[RankList]:
    return [ranking for ranking in lists if _get_evidence(ranking, person_id) >= SUPPORT_EVIDENCE]


def _make_message(code: ReasonCode, **parameters: Iterable[RankList]) -> Message[ReasonCode]:
    return Message(code, {name: TraitNames(map(_get_trait, lists)) for name, lists in parameters.items()})
