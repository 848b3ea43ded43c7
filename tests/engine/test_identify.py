from dataclasses import replace

import numpy as np
import pytest

from biogui.engine import Attempt, BioguiError, Engine, Outcome
from biogui.gallery import Action


@pytest.fixture
def ids(engine, synthetic_subjects):
    return [synthetic_subjects.enroll_subject(engine, person).id for person in range(6)]


@pytest.mark.parametrize("profile", ["default", "paper"])
@pytest.mark.parametrize("enrolled", [0, 1, 2, 6])
def test_identification_at_small_gallery_sizes(engine, synthetic_subjects, profile, enrolled):
    ids = [synthetic_subjects.enroll_subject(engine, person).id for person in range(enrolled)]
    for person, expected in enumerate(ids):
        result = engine.identify(synthetic_subjects.make_attempt(person), profile)
        assert result.verdict.person == expected
        assert [ranking.tiers[0] for ranking in result.lists] == [(expected,)] * 3
    assert engine.identify(synthetic_subjects.make_attempt(20), profile).verdict.person is None


def test_non_mated_probe_is_not_enrolled(engine, synthetic_subjects, ids):
    """Person 20 looks enough like one of these to lie on the line between this and undecided."""
    assert engine.identify(synthetic_subjects.make_attempt(21)).verdict.outcome is Outcome.NOT_ENROLLED


def test_profiles_choose_the_matchers(engine, synthetic_subjects, ids):
    def get_matcher_names(profile):
        return [ranking.matcher for ranking in engine.identify(synthetic_subjects.make_attempt(0), profile).lists]

    assert get_matcher_names("paper") == ["face.fisher", "ear.fisher", "iris.gabor"]
    assert get_matcher_names("default") == ["face.gradient", "ear.gradient", "iris.gabor"]
    with pytest.raises(BioguiError, match="default, paper"):
        get_matcher_names("best")


def test_the_evidence_does_not_come_from_the_fisher_fit(engine, synthetic_subjects, ids):
    paper, default = (engine.identify(synthetic_subjects.make_attempt(1), profile) for profile in ("paper", "default"))
    assert [ranking.evidence for ranking in paper.lists] == [ranking.evidence for ranking in default.lists]


def test_a_score_is_the_same_in_any_gallery(engine, synthetic_subjects, ids):
    with Engine.in_memory() as small:
        alone = synthetic_subjects.enroll_subject(small, 3).id
        scores = [ranking.scores[alone] for ranking in small.identify(synthetic_subjects.make_attempt(3)).lists]
    assert [
        ranking.scores[ids[3]] for ranking in engine.identify(synthetic_subjects.make_attempt(3)).lists
    ] == pytest.approx(scores)


@pytest.mark.parametrize(
    "donors",
    [{"face": 0, "ear": 1, "iris": 2}, {"face": 0, "ear": 20, "iris": 20}, {"face": 0, "ear": 0, "iris": 1}],
    ids=["mixed", "grafted", "two against one"],
)
def test_traits_of_different_people_are_undecided(engine, synthetic_subjects, ids, donors):
    verdict = engine.identify(synthetic_subjects.make_attempt(**donors)).verdict
    assert (verdict.outcome, verdict.person) == (Outcome.UNDECIDED, None)


def test_face_alone_identifies_and_ear_alone_is_undecided(engine, synthetic_subjects, ids):
    assert engine.identify(synthetic_subjects.make_attempt(face=2)).verdict.person == ids[2]
    by_ear = engine.identify(synthetic_subjects.make_attempt(ear=2))
    assert by_ear.consensus.leaders == (ids[2],)
    assert (by_ear.verdict.outcome, by_ear.verdict.helpful_trait) == (Outcome.UNDECIDED, "iris")


def test_someone_enrolled_by_face_only_is_not_outvoted(engine, synthetic_subjects, ids):
    partial = synthetic_subjects.enroll_subject(engine, 7, ["face"]).id
    assert engine.identify(synthetic_subjects.make_attempt(7)).verdict.person == partial
    without_face = engine.identify(synthetic_subjects.make_attempt(ear=7, iris=7)).verdict
    assert (without_face.outcome, without_face.helpful_trait) == (Outcome.UNDECIDED, "face")


def test_several_images_of_a_trait_give_one_list(engine, synthetic_subjects, ids):
    result = engine.identify(
        Attempt((synthetic_subjects.get_sample(4, "iris", 5), synthetic_subjects.get_sample(4, "iris", 6)))
    )
    assert len(result.lists) == 1
    assert result.verdict.person == ids[4]


def test_failure_to_acquire_does_not_abort_attempt(engine, synthetic_subjects, ids):
    blank = np.full((200, 200), 90, np.uint8)
    result = engine.identify(Attempt.from_images({"face": synthetic_subjects.get_image(1, "face", 5), "iris": blank}))
    assert result.verdict.person == ids[1]
    assert [refused.trait for refused in result.refused] == ["iris"]
    assert engine.identify(Attempt.from_images({"ear": blank})).verdict.outcome is Outcome.NO_SAMPLE


@pytest.mark.parametrize("images", [{"nose": np.zeros((9, 9), np.uint8)}, {"face": np.zeros((9, 9))}])
def test_wrong_arguments_are_named(images):
    with pytest.raises(BioguiError, match=r"nose|float64"):
        Attempt.from_images(images)


def test_the_threshold_follows_the_target_and_the_gallery_size(engine, synthetic_subjects, ids):
    assert engine.identify(synthetic_subjects.make_attempt(0)).verdict.threshold == pytest.approx(np.log(6 / 0.001))
    engine.gallery.settings = replace(engine.gallery.settings, target_fpir=1e-5)
    assert engine.identify(synthetic_subjects.make_attempt(0)).verdict.threshold == pytest.approx(np.log(6 / 1e-5))


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_person_erased_by_other_engine_is_not_identified(tmp_path, synthetic_subjects, profile):
    with Engine.open(tmp_path / "g.db", "x", create=True) as window, Engine.open(tmp_path / "g.db", "x") as command:
        first, second = (synthetic_subjects.enroll_subject(command, person).id for person in (0, 1))
        assert window.identify(synthetic_subjects.make_attempt(0), profile).verdict.person == first
        command.forget(first)
        result = window.identify(synthetic_subjects.make_attempt(0), profile)
        assert result.verdict.person is None
        assert {person for ranking in result.lists for person in ranking.scores} == {second}
        assert (window.name(first), window.picture(first)) == (None, None)


def test_expired_person_is_erased_before_search(engine, synthetic_subjects, ids):
    engine.gallery.settings = replace(engine.gallery.settings, retention_seconds=1e-6)
    assert engine.identify(synthetic_subjects.make_attempt(0)).verdict.outcome is Outcome.NOT_ENROLLED
    assert [event.action for event in engine.gallery.audit.list_events(ids[0])] == [Action.ERASED, Action.ENROLLED]


def test_gallery_works_after_models_are_added_or_removed(engine, synthetic_subjects, ids, request, monkeypatch):
    monkeypatch.setattr("biogui.engine.search._MAX_ON_DEMAND_TEMPLATES", 2)
    request.getfixturevalue("with_models")
    assert engine.matchers()["face"] == "face.gradient"
    engine.prepare()
    assert (engine.matchers()["face"], engine.matchers()["ear"]) == ("face.sface", "ear.deep")
    later = synthetic_subjects.enroll_subject(engine, 8).id
    assert engine.identify(synthetic_subjects.make_attempt(0)).verdict.person == ids[0]
    assert engine.identify(synthetic_subjects.make_attempt(20)).verdict.person is None
    monkeypatch.delenv("BIOGUI_MODELS")
    result = engine.identify(synthetic_subjects.make_attempt(8))
    assert (result.verdict.person, result.lists[0].matcher) == (later, "face.gradient")
