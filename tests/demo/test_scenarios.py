"""Each demo scenario gives its described outcome with the real matchers."""

import pytest

from biogui.demo import scenarios
from biogui.engine import Engine, Outcome


@pytest.mark.parametrize("models", ["no models", "all models"])
def test_each_scenario_has_its_documented_outcome(request, models):
    if models == "all models":
        request.getfixturevalue("with_models")
    with Engine.in_memory() as engine:
        people = {person.name: person for person in scenarios.enroll_synthetic_subjects(engine)}
        assert [len(person.samples) for person in people.values()] == [4] * 20
        for scenario, outcome, votes in (
            (scenarios.AGREE, Outcome.IDENTIFIED, [True, True, True, True]),
            (scenarios.OUTVOTED, Outcome.IDENTIFIED, [True, True, False]),
            (scenarios.MISSING, Outcome.IDENTIFIED, [True, True]),
            (scenarios.STRANGER, Outcome.NOT_ENROLLED, [False, False, False]),
        ):
            result, visitor = engine.identify(scenario.build_attempt()), people.get(scenario.visitor.name)
            expected = visitor and visitor.id
            assert (result.verdict.outcome, result.verdict.person) == (outcome, expected), scenario.title
            assert [expected in ranking.tiers[0] for ranking in result.lists] == votes, scenario.title
        verdict = engine.identify(scenarios.PHOTOGRAPH.build_attempt()).verdict
        assert (verdict.outcome, verdict.person) == (Outcome.UNDECIDED, None)
        assert "without showing the depth of a head" in verdict.reason
