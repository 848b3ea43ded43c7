"""Synthetic subjects that fill the candidate lists and appear in the replays, held in a separate engine."""

from collections.abc import Callable, Iterator, Sequence

from biogui.demo.scenarios import DEMO_TRAITS, ENROLLED, OUTVOTED, STRANGERS, Scenario, enroll_synthetic_subjects
from biogui.engine import Attempt, Engine
from biogui.engine.profiles import Profile
from biogui.kiosk.anonymization import PublicResult, build_synthetic_result
from biogui.traits import Sample

DISTRACTORS = ENROLLED[:12]
SIMULATED_VISITORS = [*STRANGERS, *ENROLLED[12:]]
"""The visitors of the camera simulator. Disjoint from `DISTRACTORS`."""
_REPLAY_SCENARIOS = (OUTVOTED, *(Scenario("", "", "", DISTRACTORS[index]) for index in (4, 7, 2)))


class DistractorGallery:
    def __init__(self) -> None:
        self.engine = Engine.in_memory()

    def enroll_distractors(self, check_cancelled: Callable[[], object] = lambda: None) -> None:
        """Enroll the missing distractors, calling `check_cancelled` after each. Takes seconds; searches may run."""
        for _ in enroll_synthetic_subjects(self.engine, DISTRACTORS[self.engine.count_people() :], DEMO_TRAITS):
            check_cancelled()

    def generate_replays(self) -> Iterator[PublicResult]:
        for scenario in _REPLAY_SCENARIOS:
            attempt = scenario.build_attempt()
            yield build_synthetic_result(self.engine.identify(attempt, record=False), attempt.samples, self.engine)

    def search_samples(self, samples: Sequence[Sample], matchers: Sequence[str]) -> PublicResult:
        """Search with `matchers`, those of the visitors' gallery, so that the scores are comparable."""
        identification = self.engine.identify(
            Attempt(tuple(samples)), Profile("distractors", tuple(matchers)), record=False
        )
        return build_synthetic_result(identification, samples, self.engine)
