import math
from dataclasses import replace

import pytest

from biogui.engine import Attempt, BioguiError, Engine
from biogui.engine.verification import Answer
from biogui.fusion.thresholds import RULE_TITLES
from biogui.gallery import Action

TRAITS = ("face", "ear", "finger")
NON_MATED_SUBJECT = 5


@pytest.fixture
def engine(synthetic_subjects):
    with Engine.in_memory() as engine:
        engine.ids = [synthetic_subjects.enroll_subject(engine, person, TRAITS).id for person in range(3)]
        yield engine


@pytest.mark.parametrize(("profile", "rule"), [("paper", None), *(("default", rule) for rule in RULE_TITLES)])
def test_only_mated_claim_matches(engine, synthetic_subjects, profile, rule):
    mated, enrolled, non_mated = (
        engine.verify(synthetic_subjects.make_attempt(face=person, finger=person), engine.ids[0], profile, rule)
        for person in (0, 1, NON_MATED_SUBJECT)
    )
    assert [mated.answer, enrolled.answer, non_mated.answer] == [Answer.MATCH, Answer.NO_MATCH, Answer.NO_MATCH]
    assert non_mated.score < mated.threshold < mated.score
    assert mated.rule == (rule or "sum-minmax")


def test_the_default_is_summed_evidence_against_the_gallerys_target(engine, synthetic_subjects):
    engine.gallery.settings = replace(engine.gallery.settings, target_fpir=1e-5)
    result = engine.verify(synthetic_subjects.make_attempt(face=0, finger=0), engine.ids[0])
    assert result.threshold == pytest.approx(math.log(1e5))
    assert result.score == pytest.approx(sum(comparison.evidence for comparison in result.comparisons))


@pytest.mark.parametrize("rule", ["evidence", "sum-minmax"])
@pytest.mark.parametrize(
    "donors", [{"ear": 0}, {"face": 0, "ear": 0, "finger": NON_MATED_SUBJECT}], ids=["an ear", "a veto"]
)
def test_a_passing_score_is_not_enough(engine, synthetic_subjects, rule, donors):
    result = engine.verify(synthetic_subjects.make_attempt(**donors), engine.ids[0], rule=rule)
    assert result.score > result.threshold
    assert result.answer is Answer.UNDECIDED


def test_claim_is_undecided_when_another_person_matches_better(engine, synthetic_subjects):
    twin = synthetic_subjects.enroll_subject(engine, 0, ("face",), name="Twin", override="a twin")
    assert engine.verify(synthetic_subjects.make_attempt(face=0), twin.id).answer is Answer.MATCH
    assert engine.verify(synthetic_subjects.make_attempt(face=0, finger=0), twin.id).answer is Answer.UNDECIDED


def test_any_enrolled_finger_matches(engine, synthetic_subjects):
    engine.add_samples(
        engine.ids[0],
        [synthetic_subjects.get_sample(person, "finger") for person in (NON_MATED_SUBJECT, NON_MATED_SUBJECT + 1)],
    )
    result = engine.verify(synthetic_subjects.make_attempt(finger=NON_MATED_SUBJECT), engine.ids[0])
    assert (result.answer, result.comparisons[0].comparison_count) == (Answer.MATCH, 3)


def test_nothing_to_compare_gives_no_score(engine, synthetic_subjects):
    empty, unenrolled = (
        engine.verify(attempt, engine.ids[0]) for attempt in (Attempt(), synthetic_subjects.make_attempt(iris=0))
    )
    assert (empty.answer, empty.score) == (Answer.NO_SAMPLE, None)
    assert (unenrolled.answer, unenrolled.score) == (Answer.UNDECIDED, None)


def test_claims_are_logged_and_an_erased_person_cannot_be_claimed(engine, synthetic_subjects):
    for person in (0, 1):
        engine.verify(synthetic_subjects.make_attempt(finger=person), engine.ids[0])
    actions = [event.action for event in engine.gallery.audit.list_events(engine.ids[0], 2)]
    assert actions == [Action.UNDECIDED, Action.VERIFIED]
    engine.forget(engine.ids[0])
    with pytest.raises(BioguiError, match="not enrolled"):
        engine.verify(synthetic_subjects.make_attempt(finger=0), engine.ids[0])
