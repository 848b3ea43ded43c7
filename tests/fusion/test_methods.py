import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.errors import BioguiError
from biogui.fusion import chain, votes
from biogui.fusion.inspection import FusionSettings, Inspection
from biogui.fusion.lists import Consensus, RankList, enumerate_ranks
from biogui.fusion.methods import METHODS, fuse
from biogui.fusion.requirements import MethodUnavailableError

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]
UNFITTED = [
    "markov",
    "markov-calibrated",
    "mc1",
    "mc2",
    "mc3",
    "markov-literal",
    "copeland",
    "borda",
    "highest",
    "sum-minmax",
    "sum-zscore",
    "evidence-chain",
]


def make_rank_lists(entries):
    return [
        RankList(matcher, tuple((tier,) if isinstance(tier, str) else tuple(tier) for tier in tiers or ()))
        for matcher, tiers in entries.items()
    ]


def parse_fractions(numbers):
    return np.vectorize(lambda number: float(Fraction(number)))(np.array(numbers, object))


def assert_consensus(consensus, values, order):
    assert consensus.values == pytest.approx({name: float(Fraction(v)) for name, v in values.items()}, abs=1e-9)
    assert [list(tier) for tier in consensus.tiers] == order


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_worked_cases(case):
    lists, expected = make_rank_lists(case["lists"]), dict(case["expected"])
    borda, highest = expected.pop("borda"), expected.pop("highest_rank")
    assert_consensus(fuse(lists, "borda"), borda["rank_sum"], borda["order"])
    assert_consensus(fuse(lists, "highest"), highest["best_rank"], highest["order"])
    for rule, expected_rule in expected.items():
        weights = case["weights"] if rule == "listed_weighted" else None
        pairwise = votes.count_literal_votes(lists) if rule == "literal" else votes.count_votes(lists, weights)
        assert list(pairwise.people) == case["candidates"]
        assert pairwise.votes.tolist() == expected_rule["votes"]
        assert pairwise.beats.tolist() == expected_rule["beats"]
        assert (pairwise.condorcet_winner, pairwise.condorcet_loser) == (
            expected_rule["condorcet_winner"],
            expected_rule["condorcet_loser"],
        )
        assert chain.build_transition_matrix(pairwise.beats, 0) == pytest.approx(
            parse_fractions(expected_rule["transition"]), abs=1e-9
        )
        assert chain.build_transition_matrix(pairwise.beats) == pytest.approx(
            parse_fractions(expected_rule["transition_with_teleport"]), abs=1e-9
        )
        method = "markov-literal" if rule == "literal" else "markov"
        assert_consensus(fuse(lists, method, weights=weights), expected_rule["stationary"], expected_rule["mc4_order"])
        if rule != "literal":
            assert_consensus(
                fuse(lists, "copeland", weights=weights), expected_rule["copeland"], expected_rule["copeland_order"]
            )


@st.composite
def draw_rank_lists(draw):
    is_calibrated, lists = draw(st.booleans()), []
    for matcher in range(draw(st.integers(1, 4))):
        scores = draw(st.dictionaries(st.sampled_from("abcdefg"), st.integers(-4, 9).map(float), min_size=1))
        ranking = RankList.from_scores(f"m{matcher}", scores).truncate_to_depth(draw(st.integers(1, 7)))
        unenrolled = frozenset("abcdefg") - set(scores) if draw(st.booleans()) else frozenset()
        lists.append(replace(ranking, evidence=scores if is_calibrated else None, unenrolled=unenrolled))
    return lists


@given(draw_rank_lists(), st.floats(0.01, 0.95), st.sampled_from(["markov", "markov-calibrated"]))
def test_condorcet_winner_is_first_and_loser_last(lists, teleport, method):
    pairwise, consensus = METHODS[method].count_votes(lists), fuse(lists, method, teleport=teleport)
    assert pairwise.condorcet_winner is None or consensus.tiers[0] == (pairwise.condorcet_winner,)
    assert pairwise.condorcet_loser is None or consensus.tiers[-1] == (pairwise.condorcet_loser,)
    shares = np.array([consensus.values[person] for person in pairwise.people])
    assert shares.sum() == pytest.approx(1)
    assert shares @ chain.build_transition_matrix(pairwise.beats, teleport) == pytest.approx(shares)


@given(draw_rank_lists(), st.permutations("abcdefg"), st.sampled_from(UNFITTED))
def test_result_is_invariant_to_names_and_matcher_order(lists, letters, method):
    renaming = dict(zip("abcdefg", letters, strict=True))
    lists = [replace(ranking, evidence=ranking.scores) for ranking in lists] if method == "evidence-chain" else lists
    renamed = [
        RankList(
            ranking.matcher,
            tuple(tuple(renaming[person] for person in tier) for tier in ranking.tiers),
            {renaming[person]: score for person, score in ranking.scores.items()},
            ranking.evidence and {renaming[person]: value for person, value in ranking.evidence.items()},
            unenrolled=frozenset(renaming[person] for person in ranking.unenrolled),
        )
        for ranking in reversed(lists)
    ]
    before = [{renaming[person] for person in tier} for tier in fuse(lists, method).tiers]
    assert before == [set(tier) for tier in fuse(renamed, method).tiers]


@given(draw_rank_lists(), st.sampled_from(["markov", "markov-literal", "copeland", "mc1", "mc2", "mc3", "borda"]))
def test_rank_methods_ignore_scores_and_evidence(lists, method):
    assert fuse(lists, method) == fuse([replace(ranking, scores={}, evidence=None) for ranking in lists], method)


def list_step_probabilities(method, lists, state):
    """Enumerate one step from `state` exactly as Dwork et al. define it, in rational numbers."""
    rankings = [{person: rank for rank, person in enumerate_ranks(r.tiers)} for r in lists if state in r.people]
    not_lower = [[person for person in ranks if ranks[person] <= ranks[state]] for ranks in rankings]
    if method == "mc1":
        multiset = [person for people in not_lower for person in people]
        return [(person, Fraction(1, len(multiset))) for person in multiset]
    if method == "mc2":
        return [(person, Fraction(1, len(rankings) * len(people))) for people in not_lower for person in people]
    return [
        (person if ranks[person] < ranks[state] else state, Fraction(1, len(rankings) * len(ranks)))
        for ranks in rankings
        for person in ranks
    ]


@given(draw_rank_lists(), st.sampled_from(["mc1", "mc2", "mc3"]), st.floats(0.01, 0.95))
def test_dwork_chains_agree_with_their_definitions(lists, method, teleport):
    people = sorted({person for ranking in lists for person in ranking.people})
    expected = np.full((len(people), len(people)), teleport / len(people))
    for row, state in zip(expected, people, strict=True):
        for person, probability in list_step_probabilities(method, lists, state):
            row[people.index(person)] += (1 - teleport) * float(probability)
    eigenvalues, eigenvectors = np.linalg.eig(expected.T)
    stationary = eigenvectors[:, eigenvalues.real.argmax()].real
    inspection = Inspection(lists, FusionSettings(method, 7, teleport))
    assert inspection.transition_matrix == pytest.approx(expected)
    assert [inspection.consensus.values[p] for p in people] == pytest.approx(stationary / stationary.sum(), abs=1e-9)


def test_fuse_accepts_callable_and_validates_its_result():
    lists = make_rank_lists({"face": ["a", "b"], "ear": ["b", "a"]})
    assert fuse(lists, lambda lists: fuse(lists[1:], "borda")).leaders == ("b",)
    assert fuse(lists, lambda lists: Consensus("", (("b",), ("a",)), {})).values == {"b": 1, "a": 2}
    for result in (
        [],
        Consensus("", (("x",),), {}),
        Consensus("", (("a", "a"),), {}),
        Consensus("", (("a",),), {"b": 1}),
    ):
        with pytest.raises((TypeError, ValueError), match="Consensus"):
            fuse(lists, lambda lists, result=result: result)


def make_calibrated_list(matcher, evidence, unenrolled=()):
    return replace(RankList.from_scores(matcher, evidence), evidence=evidence, unenrolled=frozenset(unenrolled))


def test_evidence_breaks_draws_but_not_majorities():
    face, ear = make_calibrated_list("face", {"a": 12, "b": 0}), make_calibrated_list("ear", {"a": 0, "b": 1})
    assert fuse([face, ear], "markov-calibrated").leaders == ("a",)
    assert fuse([face, ear], "markov").leaders == fuse([face, ear], "copeland").leaders == ("a", "b")
    assert fuse([face, replace(ear, evidence=None)], "markov-calibrated").leaders == ("a", "b")
    assert fuse([face, ear, replace(ear, matcher="iris")], "markov-calibrated").leaders == ("b",)


def test_partially_enrolled_subject_is_ordered_by_evidence():
    def make_lists(evidence):
        others = [make_calibrated_list(trait, {"b": evidence, "c": -3}, unenrolled="a") for trait in ("ear", "iris")]
        return [make_calibrated_list("face", {"a": 6, "b": -1, "c": -2}), *others]

    assert fuse(make_lists(-1), "markov-calibrated").leaders == ("a",)
    assert fuse(make_lists(9), "markov-calibrated").leaders == ("b",)


def test_evidence_chain_converges_to_stationary_distribution():
    lists = [
        make_calibrated_list("face", {"a": 2.0, "b": 0.5, "c": -1.0}),
        make_calibrated_list("ear", {"a": 0.0, "b": 1.0, "c": 0.0}),
    ]
    converged = chain.iterate_distribution(
        chain.build_evidence_transition_matrix(votes.sum_evidence(lists, "abc")), tolerance=1e-13
    )[-1]
    assert list(fuse(lists, "evidence-chain").values.values()) == pytest.approx(converged)


@pytest.mark.parametrize("method", METHODS)
def test_empty_input_gives_empty_consensus(method):
    assert fuse([], method).tiers == fuse([RankList("face", ())], method).tiers == ()


@pytest.mark.parametrize(
    ("method", "requirement"), [("svm", "scores"), ("bayes", "a fit"), ("evidence-chain", "calibrated")]
)
def test_unavailable_method_names_requirement(method, requirement):
    with pytest.raises(MethodUnavailableError, match=f"{method} needs {requirement}"):
        fuse(make_rank_lists({"left": ["a", "b"]}), method)


def test_invalid_settings_raise():
    lists = make_rank_lists({"face": ["a", "b"]})
    with pytest.raises(BioguiError, match="Choose from markov"):
        fuse(lists, "bord")
    with pytest.raises(BioguiError, match="teleport"):
        fuse(lists, teleport=0)
    with pytest.raises(BioguiError, match="2001 people"):
        fuse(make_rank_lists({"face": [str(number) for number in range(2001)]}))
