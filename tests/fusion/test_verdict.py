import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.fusion.lists import Consensus, RankList
from biogui.fusion.methods import fuse
from biogui.fusion.reasons import ReasonCode
from biogui.fusion.verdict import DecisionPolicy, Outcome, decide_verdict

POLICY = DecisionPolicy(50, {"face.x": 1.0, "ear.x": None, "iris.x": 0.0})
THRESHOLD = math.log(50 / 0.001)


def make_rank_lists(**evidence):
    """By trait, the evidence for Ada and for Ben."""
    tables = {f"{trait}.x": dict(zip(("Ada", "Ben"), pair, strict=True)) for trait, pair in evidence.items()}
    return [replace(RankList.from_scores(matcher, table), evidence=table) for matcher, table in tables.items()]


def compute_verdict(policy=POLICY, **evidence):
    lists = make_rank_lists(**evidence)
    return decide_verdict(lists, fuse(lists, "markov-calibrated"), policy)


@pytest.mark.parametrize(
    "evidence",
    [
        {"face": (6, -3), "ear": (6, -3)},
        {"face": (THRESHOLD + 1.1, -3)},
        {"iris": (THRESHOLD + 0.1, -3)},
        {"face": (16, -3), "ear": (-1, 1)},
        {"face": (16, -3), "ear": (-3, -3), "iris": (16, -3)},
    ],
)
def test_identified(evidence):
    assert compute_verdict(**evidence).person == "Ada"


@pytest.mark.parametrize(
    ("evidence", "reason"),
    [
        ({"face": (THRESHOLD + 0.5, -3)}, ReasonCode.SINGLE_TRAIT_MARGIN),
        ({"ear": (40, -3)}, ReasonCode.WEAK_TRAIT_ALONE),
        ({"ear": (40, -3), "face": (1, 0)}, ReasonCode.WEAK_TRAIT_ALONE),
        ({"face": (20, -3), "ear": (-2.5, -3)}, ReasonCode.TRAIT_MISMATCH),
        ({"face": (20, -3), "ear": (12, -3), "iris": (-6, -6)}, ReasonCode.TRAIT_MISMATCH),
        ({"face": (20, -1), "ear": (-1, 9)}, ReasonCode.TRAIT_CONFLICT),
        ({"iris": (20, -3), "face": (-1.7, -2), "ear": (-1.7, -2)}, ReasonCode.TRAIT_MISMATCH),
        ({"face": (20, -3), "ear": (3.4, -3), "iris": (-4.5, -5)}, ReasonCode.TRAIT_MISMATCH),
        ({"face": (20, 18), "iris": (20, 20)}, ReasonCode.AMBIGUOUS_CANDIDATES),
        ({"face": (4, -1), "ear": (3, -1)}, ReasonCode.INSUFFICIENT_EVIDENCE),
        ({"face": (-1, -1)}, ReasonCode.INSUFFICIENT_EVIDENCE),
    ],
)
def test_undecided_with_the_reason(evidence, reason):
    result = compute_verdict(**evidence)
    assert (result.outcome, result.person) == (Outcome.UNDECIDED, None)
    assert result.message.code is reason


def test_reason_text_lists_its_traits():
    result = compute_verdict(iris=(20, -3), face=(-1.7, -2), ear=(-1.7, -2))
    assert result.message.parameters == {"traits": ("face", "ear")}
    assert result.reason.endswith("mismatch in the face and ear.")


def test_votes_without_evidence_do_not_identify():
    assert compute_verdict(face=(-3, -4), ear=(-3, -4), iris=(-3, -4)).outcome is Outcome.NOT_ENROLLED


def test_unsearched_people_prevent_not_enrolled():
    assert compute_verdict(replace(POLICY, unsearched_count=1), iris=(-6, -6)).outcome is Outcome.UNDECIDED


def test_the_consensus_and_the_evidence_must_agree():
    result = decide_verdict(make_rank_lists(iris=(20, -3)), Consensus("markov", (("Ben",), ("Ada",)), {}), POLICY)
    assert (result.outcome, result.person) == (Outcome.UNDECIDED, None)


pairs = st.tuples(st.floats(-6, 20), st.floats(-6, 20))


@given(pairs, pairs, pairs)
def test_a_larger_gallery_never_identifies_below_its_threshold(face, ear, iris):
    result = compute_verdict(replace(POLICY, enrolled_count=10_000), face=face, ear=ear, iris=iris)
    totals = dict(zip(("Ada", "Ben"), map(sum, zip(face, ear, iris, strict=True)), strict=True))
    assert result.person is None or totals[result.person] == max(totals.values()) >= math.log(1e7)


def test_single_trait_does_not_override_good_dissenting_sample():
    face, ear, iris = make_rank_lists(face=(19, -3), ear=(-0.4, -3), iris=(8, -3))
    clear_ear = replace(ear, good_quality_people=frozenset({"Ada"}))
    identified = [
        decide_verdict(lists, fuse(lists, "markov-calibrated"), POLICY).person
        for lists in ([face, ear], [face, clear_ear], [face, clear_ear, iris])
    ]
    assert identified == ["Ada", None, "Ada"]
