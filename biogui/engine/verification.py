"""1:1 verification: the fused scores of one claimed person, compared with a threshold."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from biogui.engine.consistency import find_probe_conflict
from biogui.engine.identification import Refused
from biogui.engine.inputs import Attempt
from biogui.engine.liveness import find_liveness_objection, record_confirmation
from biogui.engine.profiles import get_profile
from biogui.engine.scoring import SubjectScores
from biogui.engine.search import SINGLE_TRAIT_MARGINS, Searcher, group_by_trait
from biogui.errors import BioguiError
from biogui.fusion import thresholds
from biogui.fusion.lists import RankList
from biogui.fusion.reasons import ReasonCode, TraitNames
from biogui.fusion.verdict import (
    MIN_LEAD_MARGIN,
    MISMATCH_EVIDENCE,
    DecisionPolicy,
    find_objection,
    find_other_instance,
    sum_exclusion_evidence,
)
from biogui.gallery import Action, Gallery, Person
from biogui.matchers import MatcherSpec
from biogui.messages import N_, Message, _
from biogui.traits import Quality, Sample
from biogui.traits.provenance import Liveness
from biogui.traits.quality import GOOD_QUALITY

_DEFAULT_RULES = {"paper": "sum-minmax"}
_NOT_ENROLLED_MESSAGE = N_("The claimed person is not enrolled, has expired or has just changed. Choose them again.")


class Answer(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    UNDECIDED = "undecided"
    NO_SAMPLE = "no_sample"


@dataclass(frozen=True)
class Comparison:
    """One trait's best comparison with the claimed person."""

    trait: str
    matcher: str
    score: float
    quality: Quality
    """The probe's quality, with the pair quality as its score."""
    evidence: float
    probe: int
    sample: int
    """The id of the reference sample. `probe` is the index among this trait's probes."""
    comparison_count: int
    """The number of comparisons of which `score` is the maximum."""
    normalized: float = 0.0
    weight: float = 1.0


@dataclass(frozen=True)
class Verification:
    person: str
    """The id of the claimed person, whatever the answer."""
    rule: str
    target_fmr: float
    refused: tuple[Refused, ...]
    answer: Answer
    message: Message[ReasonCode]
    comparisons: tuple[Comparison, ...] = ()
    score: float | None = None
    threshold: float | None = None
    """None, like `score`, if nothing was compared."""
    liveness: Liveness = Liveness.NOT_CHECKED

    @property
    def reason(self) -> str:
        return str(self.message)

    def get_population(self) -> thresholds.ScorePopulation:
        """Return the mated and non-mated score distributions for the same matchers and rule."""
        return thresholds.simulate_population(self.rule, *_get_layout(self.comparisons))


def get_default_rule(profile: str) -> str:
    return _DEFAULT_RULES.get(profile, thresholds.EVIDENCE_RULE)


def verify_claim(
    gallery: Gallery,
    searcher: Searcher,
    attempt: Attempt,
    person: str,
    profile: str,
    rule: str | None,
    record: bool,
    require_liveness: bool,
) -> Verification:
    claimed = gallery.get_person(person)
    if claimed is None or person in searcher.withheld_ids:
        raise BioguiError(_(_NOT_ENROLLED_MESSAGE))
    verification = _evaluate_claim(
        gallery, searcher, attempt, claimed, profile, thresholds.validate_rule(rule or get_default_rule(profile))
    )
    verification = replace(verification, liveness=attempt.liveness)
    if objection := find_liveness_objection(gallery, attempt.samples, require_liveness=require_liveness):
        verification = replace(verification, answer=Answer.UNDECIDED, message=objection)
    is_recorded = bool(record and attempt.samples and not gallery.read_only)
    with gallery.begin_transaction() if is_recorded else nullcontext():
        if gallery.get_person(person) is None:  # Another station erased them during the comparison.
            raise BioguiError(_(_NOT_ENROLLED_MESSAGE))
        if is_recorded:
            record_confirmation(gallery, attempt.samples, person)
            actions = {Answer.MATCH: Action.VERIFIED, Answer.UNDECIDED: Action.UNDECIDED}
            detail = ", ".join([*(comparison.matcher for comparison in verification.comparisons), verification.rule])
            gallery.audit.record_event(actions.get(verification.answer, Action.NOT_VERIFIED), person, detail)
    return verification


def _evaluate_claim(
    gallery: Gallery, searcher: Searcher, attempt: Attempt, claimed: Person, profile: str, rule: str
) -> Verification:
    partly_enrolled = searcher.find_partly_enrolled(attempt.samples, claimed.id)
    policy = DecisionPolicy(1, SINGLE_TRAIT_MARGINS, gallery.settings.target_fpir, partly_enrolled=partly_enrolled)
    make_verification = partial(Verification, claimed.id, rule, policy.target_fpir, attempt.refused)
    # The whole gallery is searched, for the cohort level and for a better candidate.
    all_scores = searcher.exclude_withheld(searcher.score_samples(attempt.samples, get_profile(profile), [claimed.id]))
    scored = {spec: scores for spec, scores in all_scores.items() if spec.trait in claimed.samples}
    if not attempt.samples:
        return make_verification(Answer.NO_SAMPLE, Message(ReasonCode.NO_SAMPLE))
    if not scored:
        return make_verification(
            Answer.UNDECIDED, Message(ReasonCode.NO_COMMON_TRAIT, {"traits": TraitNames(claimed.samples)})
        )

    subject_index, probes = searcher.subject_index.get_index(claimed.id), group_by_trait(attempt.samples)
    comparisons = [
        _build_comparison(claimed, subject_index, spec, subject_scores, probes[spec.trait])
        for spec, subject_scores in scored.items()
    ]
    matchers, comparison_counts = _get_layout(comparisons)
    rows = [(comparison.score, comparison.quality.score, comparison.evidence) for comparison in comparisons]
    score = float(thresholds.fuse_claims(rule, matchers, rows))
    threshold = thresholds.compute_threshold(rule, matchers, comparison_counts, policy.target_fpir)
    weighted_comparisons = tuple(
        replace(comparison, normalized=float(normalized), weight=float(weight))
        for comparison, normalized, weight in zip(
            comparisons, *thresholds.decompose_score(rule, matchers, rows), strict=True
        )
    )
    totals = searcher.sum_evidence(all_scores)
    answer, message = decide_claim(
        weighted_comparisons, score > threshold, float(totals.max() - totals[subject_index]), policy
    )
    if conflict := find_probe_conflict(gallery, attempt.samples, claimed.id if answer is Answer.MATCH else None):
        answer, message = Answer.UNDECIDED, conflict
    return make_verification(answer, message, weighted_comparisons, score, threshold)


def decide_claim(
    comparisons: Sequence[Comparison], above_threshold: bool, competitor_margin: float, policy: DecisionPolicy
) -> tuple[Answer, Message[ReasonCode]]:
    """Return the answer and its reason. A score `above_threshold` is subject to the vetoes of an identification."""
    evidence = [comparison.evidence for comparison in comparisons]
    lists = [_to_rank_list(comparison) for comparison in comparisons]
    if above_threshold:
        if objection := find_objection(lists, "", policy):
            return Answer.UNDECIDED, objection
        if competitor_margin > MIN_LEAD_MARGIN:
            return Answer.UNDECIDED, Message(ReasonCode.BETTER_CANDIDATE)
        return Answer.MATCH, Message(ReasonCode.ABOVE_THRESHOLD)
    if sum_exclusion_evidence(lists, "", policy) <= MISMATCH_EVIDENCE and max(evidence) < policy.threshold:
        return Answer.NO_MATCH, Message(ReasonCode.CLAIM_MISMATCH)
    if message := find_other_instance(lists, "", policy):
        return Answer.UNDECIDED, message
    if min(evidence) <= MISMATCH_EVIDENCE:
        return Answer.UNDECIDED, Message(ReasonCode.TRAITS_DISAGREE)
    return Answer.UNDECIDED, Message(ReasonCode.BELOW_THRESHOLD)


def _to_rank_list(comparison: Comparison) -> RankList:
    """Return `comparison` as a list of one candidate, whose id is the empty string."""
    good_quality = frozenset({""} if comparison.quality.score >= GOOD_QUALITY else ())
    return RankList(comparison.matcher, (("",),), evidence={"": comparison.evidence}, good_quality_people=good_quality)


def _build_comparison(
    claimed: Person, subject_index: int, spec: MatcherSpec, scores: SubjectScores, probes: Sequence[Sample]
) -> Comparison:
    if not scores.has_subject(subject_index):
        raise BioguiError(_(_NOT_ENROLLED_MESSAGE))
    return Comparison(
        spec.trait,
        spec.name,
        float(scores.score[subject_index]),
        replace(probes[scores.probe[subject_index]].quality, score=float(scores.quality[subject_index])),
        float(scores.evidence[subject_index]),
        int(scores.probe[subject_index]),
        int(scores.sample[subject_index]),
        len(probes) * claimed.samples[spec.trait],
    )


def _get_layout(comparisons: Sequence[Comparison]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    matchers = tuple(comparison.matcher for comparison in comparisons)
    return matchers, tuple(comparison.comparison_count for comparison in comparisons)
