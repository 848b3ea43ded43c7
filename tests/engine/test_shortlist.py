"""A large gallery is searched by codes. Here the limits are lowered, so that a few people make a large gallery."""

import numpy as np
import pytest
from sqlalchemy import delete

from biogui.engine import Consent, Engine, EnrollmentError, Outcome, ReasonCode, code_index, comparison
from biogui.engine.comparison import select_shortlist
from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.engine.search import Searcher
from biogui.engine.templates import get_code_version
from biogui.engine.verification import Answer
from biogui.gallery import schema
from biogui.matchers import MATCHERS

SUBJECT_COUNT = 6
IRIS = MATCHERS["iris.gabor"]


@pytest.fixture(autouse=True)
def _lower_limits(monkeypatch):
    monkeypatch.setattr(comparison, "MAX_EXHAUSTIVE_ROWS", 2)
    monkeypatch.setattr(comparison, "select_shortlist", lambda *arguments: select_shortlist(*arguments)[:1])


@pytest.fixture
def person_ids(engine_pair, synthetic_subjects):
    return [synthetic_subjects.enroll_subject(engine_pair[0], index).id for index in range(SUBJECT_COUNT)]


@pytest.fixture
def engine(engine_pair, person_ids):
    return engine_pair[1]


@pytest.mark.both_backends
@pytest.mark.parametrize("profile", ["default", "paper"])
def test_shortlisted_people_get_their_exhaustive_scores(engine, person_ids, synthetic_subjects, profile):
    exhaustive = Engine(engine.gallery)
    exhaustive.searcher = Searcher(engine.gallery, is_exhaustive=True)
    for index, person_id in enumerate(person_ids):
        attempt = synthetic_subjects.make_attempt(index)
        actual, expected = engine.identify(attempt, profile), exhaustive.identify(attempt, profile)
        assert actual.verdict.person == expected.verdict.person == person_id
        assert actual.verdict.evidence == pytest.approx(expected.verdict.evidence)
        for result, expected_result in zip(actual.results, expected.results, strict=True):
            assert len(result.ranking.scores) <= 5 < len(expected_result.ranking.scores)
            assert result.ranking.scores.items() <= expected_result.ranking.scores.items()
            assert not result.ranking.unenrolled


def test_only_the_shortlist_and_the_cohort_are_read(engine, person_ids, synthetic_subjects, monkeypatch):
    monkeypatch.setattr(code_index, "COHORT_SIZE", 1)
    read_ids, get_templates = [], engine.gallery.samples.get_templates
    monkeypatch.setattr(
        engine.gallery.samples,
        "get_templates",
        lambda version, ids: read_ids.extend(ids) or get_templates(version, ids),
    )
    attempt = synthetic_subjects.make_attempt(iris=3)
    for _repeat in range(2):
        assert engine.identify(attempt).consensus.leaders == (person_ids[3],)
        assert 0 < len(read_ids) <= 2 * engine.get_person(person_ids[3]).samples["iris"]


def test_person_found_by_one_trait_is_contradicted_by_the_others(engine, person_ids, synthetic_subjects, monkeypatch):
    monkeypatch.setattr(code_index, "COHORT_SIZE", 1)
    identification = engine.identify(synthetic_subjects.make_attempt(face=1, iris=0))
    assert identification.verdict.outcome is Outcome.UNDECIDED
    face, iris = (result.ranking.evidence for result in identification.results)
    assert face[person_ids[0]] < 0 < iris[person_ids[0]]
    assert iris[person_ids[1]] < 0 < face[person_ids[1]]


def test_people_outside_the_shortlist_count_as_searched(engine, synthetic_subjects):
    verdict = engine.identify(synthetic_subjects.make_attempt(SUBJECT_COUNT)).verdict
    assert verdict.message.code is ReasonCode.NO_CANDIDATE
    synthetic_subjects.enroll_subject(engine, SUBJECT_COUNT + 1, ["finger"])
    verdict = engine.identify(synthetic_subjects.make_attempt(SUBJECT_COUNT)).verdict
    assert verdict.message.code is ReasonCode.UNSEARCHED_PEOPLE


def test_claimed_person_is_compared_although_not_shortlisted(engine, person_ids, synthetic_subjects):
    attempt = synthetic_subjects.make_attempt(0)
    verifications = [engine.verify(attempt, person_id) for person_id in person_ids]
    assert [verification.answer is Answer.MATCH for verification in verifications] == [True] + [False] * 5
    assert all(len(verification.comparisons) == 3 for verification in verifications)


def test_duplicate_is_refused(engine, person_ids, synthetic_subjects):
    samples = synthetic_subjects.make_attempt(iris=4).samples
    with pytest.raises(EnrollmentError, match=person_ids[4]):
        engine.enroll("Again", samples, Consent.on_file(["iris"]))


@pytest.mark.both_backends
def test_index_follows_another_station(engine_pair, person_ids, synthetic_subjects):
    other, engine = engine_pair
    erased_attempt, added_attempt = (synthetic_subjects.make_attempt(index) for index in (2, SUBJECT_COUNT))
    assert engine.identify(erased_attempt).verdict.person == person_ids[2]
    other.forget(person_ids[2])
    added = synthetic_subjects.enroll_subject(other, SUBJECT_COUNT)
    assert engine.identify(added_attempt).verdict.person == added.id
    assert person_ids[2] not in engine.identify(erased_attempt).consensus.values
    assert engine.identify(synthetic_subjects.make_attempt(5)).verdict.person == person_ids[5]


def test_erasure_leaves_no_code_or_template_in_memory(engine, person_ids, synthetic_subjects):
    engine.identify(synthetic_subjects.make_attempt(2))
    before = engine.searcher.comparator.get_index(IRIS).get_snapshot()
    is_erased = before.owners == engine.searcher.subject_index.get_index(person_ids[2])
    erased_ids = before.rows["sample"][is_erased].tolist()
    assert before.cache.get_templates(erased_ids).keys() == set(erased_ids)
    engine.forget(person_ids[2])
    assert not before.cache.get_templates(erased_ids)
    has_bits = np.unpackbits(before.codes.blocks[0], axis=1).any(axis=0)[before.codes.slots]
    assert has_bits.tolist() == (~is_erased).tolist()


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("deleted_pattern", ["%/code", "iris.%"])
def test_missing_codes_are_built(engine, person_ids, synthetic_subjects, read_only, deleted_pattern):
    engine.gallery._database.execute_query(
        delete(schema.templates).where(schema.templates.c.matcher.like(deleted_pattern))
    )
    with Engine.open(engine.address, "old", read_only=read_only) as reopened:
        identification = reopened.identify(synthetic_subjects.make_attempt(1))
    assert (identification.verdict.person, len(identification.results)) == (person_ids[1], 3)
    assert bool(engine.gallery.samples.find_missing_templates("iris", get_code_version(IRIS))) == read_only


def test_withheld_person_is_not_found(engine, person_ids, synthetic_subjects):
    engine.searcher.withheld_ids = frozenset(person_ids[:1])
    identification = engine.searcher.identify_attempt(synthetic_subjects.make_attempt(0), DEFAULT_PROFILE)
    assert identification.verdict.person is None
    assert person_ids[0] not in identification.consensus.values
    assert [bool(ranking.scores) for ranking in identification.lists] == [True] * 3
    engine.searcher.withheld_ids = frozenset(person_ids)
    assert not engine.searcher.identify_attempt(synthetic_subjects.make_attempt(0), DEFAULT_PROFILE).results


@pytest.mark.parametrize(
    ("subject_count", "query_count", "has_leader", "expected_length"),
    [(600, 1, False, 24), (600, 5, False, 8), (90_000, 3, False, 25), (90_000, 3, True, 5), (90_000, 1, True, 15)],
)
def test_shortlist_holds_the_best_scores(subject_count, query_count, has_leader, expected_length):
    scores = np.random.default_rng(0).normal(size=subject_count)
    scores[::3], scores[1] = -np.inf, 12 * has_leader
    assert select_shortlist(scores, query_count) == np.argsort(-scores)[:expected_length].tolist()
