"""The registry of fusion methods, and the built-in ones."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from biogui.errors import BioguiError
from biogui.fusion import chain, custom, dwork, votes
from biogui.fusion.custom import FusionFunction, FusionMethod
from biogui.fusion.fitted import Fit, load_default_fit
from biogui.fusion.lists import Consensus, RankList, Tiers
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.fusion.scores import fuse_scores
from biogui.fusion.spec import CandidateValues, FusionRequest, MethodSpec, ValueKind, VoteCounter
from biogui.fusion.votes import TIE_TOLERANCE, Floats
from biogui.messages import N_, _
from biogui.registry import Registry, find_entry_points


def fuse(
    lists: Sequence[RankList],
    method: str | FusionMethod | FusionFunction = "markov",
    *,
    teleport: float = chain.DEFAULT_TELEPORT,
    weights: Mapping[str, float] | None = None,
    fit: Fit | None = None,
) -> Consensus:
    """Order everyone in `lists` by `method`: a registered name, a `FusionMethod`, or a function of the lists.

    `weights` multiply the matchers' votes in `markov`, `markov-calibrated` and `copeland`. `fit` replaces the shipped
    one. Raise `MethodUnavailableError` if the method needs scores, calibration or a fit that is missing.
    """
    if isinstance(method, str):
        spec = get_method(method)
    else:
        spec = custom.convert_plugin(method) if isinstance(method, FusionMethod) else custom.convert_function(method)
    voting_lists = [ranking for ranking in lists if ranking.tiers]
    if not voting_lists:
        return Consensus(spec.name, (), {})
    try:
        result = spec.compute_values(FusionRequest(voting_lists, teleport, weights, fit))
    except MethodUnavailableError as error:
        raise error.add_method(spec.name) from error.__cause__
    if isinstance(result, Consensus):
        return Consensus(spec.name, result.tiers, result.values)
    people, values = result
    numbers = values.tolist()
    reported_values = numbers if spec.transform_values is None else spec.transform_values(values).tolist()
    tiers = _group_into_tiers(people, numbers, spec.lower_is_better)
    return Consensus(spec.name, tiers, dict(zip(people, reported_values, strict=True)))


def get_method(name: str) -> MethodSpec:
    """Return the method `name`, or else the one named like it in lower case."""
    if spec := METHODS.get(name) or METHODS.get(name.lower()):
        return spec
    message = _("There is no fusion method {name!r}. Choose from {names}.")
    raise BioguiError(message.format(name=name, names=", ".join(METHODS)))


def _group_into_tiers(people: Sequence[str], values: list[float], lower_is_better: bool) -> Tiers:
    tiers: list[list[str]] = []
    previous = np.inf
    for value, person in sorted(zip(values, people, strict=True), reverse=not lower_is_better):
        if abs(value - previous) > TIE_TOLERANCE:
            tiers.append([])
        tiers[-1].append(person)
        previous = value
    return tuple([tuple(sorted(tier)) for tier in tiers])


def _make_mc4_method(name: str, title: str, count_votes: VoteCounter, *, uses_fit: bool = False) -> MethodSpec:
    def compute_values(request: FusionRequest) -> CandidateValues:
        people, _counts, beats = count_votes(request.lists, request.weights)
        return people, chain.compute_stationary_distribution(beats, request.teleport)

    def build_chain(request: FusionRequest) -> chain.MarkovChain:
        beats = count_votes(request.lists, request.weights).beats
        return chain.MarkovChain(chain.build_transition_matrix(beats, request.teleport), beats.T)

    return MethodSpec(
        name,
        title,
        ValueKind.SHARE,
        compute_values,
        count_votes=count_votes,
        build_chain=build_chain,
        uses_fit=uses_fit,
    )


def _make_dwork_method(name: str, title: str, build_transitions: Callable[[Floats], Floats]) -> MethodSpec:
    def compute_transitions(request: FusionRequest) -> tuple[Sequence[str], Floats]:
        people = votes.collect_bounded_candidates(request.lists)
        return people, build_transitions(votes.build_rank_table(request.lists, people, unlisted=np.nan))

    def compute_values(request: FusionRequest) -> CandidateValues:
        people, transitions = compute_transitions(request)
        return people, chain.solve_chain(transitions, request.teleport)

    def build_chain(request: FusionRequest) -> chain.MarkovChain:
        people, transitions = compute_transitions(request)
        edges = (transitions > 0) & ~np.eye(len(people), dtype=bool)
        return chain.MarkovChain(chain.add_teleport(transitions, request.teleport), edges)

    return MethodSpec(name, title, ValueKind.SHARE, compute_values, build_chain=build_chain, uses_fit=False)


def _fuse_copeland(request: FusionRequest) -> CandidateValues:
    people, _counts, beats = votes.count_votes(request.lists, request.weights)
    return people, beats.sum(1, np.float64) - beats.sum(0, np.float64)


def _fuse_borda(request: FusionRequest) -> CandidateValues:
    people = votes.collect_candidates(request.lists)
    return people, votes.build_rank_table(request.lists, people).sum(0)


def _fuse_highest(request: FusionRequest) -> CandidateValues:
    people = votes.collect_candidates(request.lists)
    return people, votes.build_rank_table(request.lists, people, unlisted=np.inf).min(0)


def _fuse_logistic(request: FusionRequest) -> CandidateValues:
    people = votes.collect_candidates(request.lists)
    weights, _bias = (request.fit or load_default_fit()).get_linear_model("logistic", request.matchers)
    return people, weights @ votes.build_rank_table(request.lists, people) / weights.sum()


def _fuse_bayes(request: FusionRequest) -> CandidateValues:
    people = votes.collect_candidates(request.lists)
    tables = (request.fit or load_default_fit()).get_parameter("rank_ratios", request.matchers)
    table_ranks = np.arange(1, tables.shape[1] + 1)
    ranks = votes.build_rank_table(request.lists, people)
    ratios = np.array([np.interp(row, table_ranks, table) for row, table in zip(ranks, tables, strict=True)])
    ratios -= np.log(np.maximum(ranks / table_ranks[-1], 1))  # Beyond the table, probability decays as 1 / rank.
    return people, np.where(votes.build_unenrolled_mask(request.lists, people), 0, ratios).sum(0)


def _fuse_evidence(request: FusionRequest) -> CandidateValues:
    people = votes.collect_candidates(request.lists)
    evidence = votes.sum_evidence(request.lists, people)
    if evidence is None:
        raise MethodUnavailableError(Requirement.CALIBRATION)
    return people, evidence


def _build_evidence_chain(request: FusionRequest) -> chain.MarkovChain:
    _people, evidence = _fuse_evidence(request)
    return chain.MarkovChain(chain.build_evidence_transition_matrix(evidence), evidence > evidence[:, None])


def _fuse_by_score_rule(rule: str, request: FusionRequest) -> CandidateValues:
    lists, matchers = request.lists, request.matchers
    unscored = [ranking.matcher for ranking in lists if not ranking.scores]
    if unscored:
        raise MethodUnavailableError(Requirement.SCORES, ", ".join(unscored))
    people = votes.collect_candidates(lists)
    fit = request.fit or load_default_fit()
    if request.fit is None and not fit.covers_matchers(matchers):
        scored = list({person: None for ranking in lists for person in ranking.scores})
        attempt_scores = [[ranking.scores.get(person, np.nan) for ranking in lists] for person in scored]
        fit = Fit.from_unlabeled_scores(matchers, np.array(attempt_scores))
    scores = np.array([_get_scores(ranking, people) for ranking in lists]).T
    qualities = [ranking.quality for ranking in lists if ranking.quality is not None]
    return people, fuse_scores(scores, matchers, rule, fit, qualities if len(qualities) == len(lists) else None)


def _get_scores(ranking: RankList, people: Sequence[str]) -> list[float]:
    """Return the scores of `people`: NaN if unenrolled, and the list's minimum if the score is unknown."""
    lowest_score = min(ranking.scores.values())
    return [np.nan if person in ranking.unenrolled else ranking.scores.get(person, lowest_score) for person in people]


def _make_score_method(rule: str, title: str, value: ValueKind = ValueKind.SUM) -> MethodSpec:
    return MethodSpec(rule, title, value, partial(_fuse_by_score_rule, rule))


METHODS = Registry(
    (
        _make_mc4_method("markov", N_("Markov chain (MC4)"), votes.count_votes),
        _make_mc4_method("markov-calibrated", N_("Calibrated MC4"), votes.count_calibrated_votes, uses_fit=True),
        _make_mc4_method("markov-literal", N_("Literal MC4"), votes.count_literal_votes),
        _make_dwork_method("mc1", N_("MC1"), dwork.build_mc1_transitions),
        _make_dwork_method("mc2", N_("MC2"), dwork.build_mc2_transitions),
        _make_dwork_method("mc3", N_("MC3"), dwork.build_mc3_transitions),
        MethodSpec(
            "copeland",
            N_("Copeland"),
            ValueKind.NET_WINS,
            _fuse_copeland,
            count_votes=votes.count_votes,
            uses_fit=False,
        ),
        MethodSpec("borda", N_("Borda count"), ValueKind.RANK_SUM, _fuse_borda, lower_is_better=True, uses_fit=False),
        MethodSpec(
            "highest", N_("Highest rank"), ValueKind.BEST_RANK, _fuse_highest, lower_is_better=True, uses_fit=False
        ),
        MethodSpec("logistic", N_("Logistic ranks"), ValueKind.WEIGHTED_RANK, _fuse_logistic, lower_is_better=True),
        MethodSpec("bayes", N_("Bayesian ranks"), ValueKind.LOG_RATIO, _fuse_bayes),
        _make_score_method("sum-minmax", N_("Min-max sum")),
        _make_score_method("sum-zscore", N_("Z-score sum")),
        _make_score_method("sum-tanh", N_("Tanh sum")),
        _make_score_method("sum-rhe", N_("RHE sum")),
        _make_score_method("sum-quality", N_("Quality sum")),
        _make_score_method("svm", N_("SVM"), ValueKind.MARGIN),
        _make_score_method("likelihood-ratio", N_("Likelihood ratio"), ValueKind.LOG_RATIO),
        MethodSpec(
            "evidence-chain",
            N_("Evidence chain"),
            ValueKind.SHARE,
            _fuse_evidence,
            transform_values=chain.compute_evidence_distribution,
            build_chain=_build_evidence_chain,
        ),
    ),
    partial(find_entry_points, "biogui.fusion_methods"),
    custom.convert_plugin,
)
