"""The identification and verification use cases, and the request state that they share."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from biogui.application.jobs import CancellationToken, JobRunner
from biogui.engine import Attempt, Engine, Identification
from biogui.engine.search import group_by_trait
from biogui.engine.verification import Verification
from biogui.formats.images import Image
from biogui.fusion.thresholds import ScorePopulation, has_comparisons
from biogui.traits import Sample


class RecognitionWorkflow[Result]:
    """One request at a time. A result is valid only while the inputs that it was computed from are unchanged."""

    def __init__(self, runner: JobRunner, on_changed: Callable[[], object], on_error: Callable[[str], object]) -> None:
        self._runner, self._on_changed, self._on_error = runner, on_changed, on_error
        self.inputs: object = None
        """The inputs of the pending request or of `result`, or None if there is neither."""
        self.result: Result | None = None

    @property
    def is_pending(self) -> bool:
        return self.inputs is not None and self.result is None

    def submit_request(self, inputs: object, task: Callable[[CancellationToken], Result]) -> None:
        """Run `task`, replacing any earlier request or result. `inputs` is any value that compares by equality."""
        self.inputs, self.result = inputs, None
        self._runner.submit_job(task, self._store_result, self._handle_error, self)
        self._on_changed()

    def discard_if_stale(self, inputs: object) -> bool:
        """Discard the request or result if it was made for other `inputs`, and return whether it was."""
        is_stale = self.inputs is not None and self.inputs != inputs
        if is_stale:
            self.discard_result()
        return is_stale

    def discard_result(self) -> None:
        self._runner.cancel_jobs(self)
        self.inputs = self.result = None
        self._on_changed()

    def _store_result(self, result: Result) -> None:
        self.result = result
        self._on_changed()

    def _handle_error(self, message: str) -> None:
        self.discard_result()
        self._on_error(message)


class CandidateDirectory:
    """The names and portraits of an identification's candidates, read once so that painting needs no query."""

    def __init__(self, engine: Engine, identification: Identification) -> None:
        self._engine = engine
        person_ids = {person_id for result in identification.results for person_id in result.ranking.scores}
        self._names = {person_id: engine.name(person_id) for person_id in person_ids}
        counts = Counter(self._names.values())
        namesakes = (engine.get_person(person_id) for person_id, name in self._names.items() if counts[name] > 1)
        self._references = {person.id: person.reference for person in namesakes if person}
        keys: set[tuple[str, str | None]] = {
            (person_id, trait)
            for result in identification.results
            for person_id in result.ranking.people
            for trait in (result.trait, None)
        }
        self._images = {key: engine.picture(*key) for key in keys}

    def name(self, person_id: str, /) -> str | None:
        return self._names.get(person_id)

    def get_reference(self, person_id: str, /) -> str:
        """Return the reference of a candidate who has a namesake among the candidates, or else nothing."""
        return self._references.get(person_id, "")

    def picture(self, person_id: str, trait: str | None, /) -> Image | None:
        return self._images.get((person_id, trait))

    def get_sample(self, sample_id: int, /) -> Sample | None:
        return self._engine.get_sample(sample_id)

    def explain_comparison(self, matcher: str, probe: Sample, sample_id: int, /) -> dict[str, Image]:
        return self._engine.explain_comparison(matcher, probe, sample_id)


@dataclass(frozen=True)
class IdentificationDetails:
    attempt: Attempt
    identification: Identification
    directory: CandidateDirectory


@dataclass(frozen=True)
class VerificationDetails:
    verification: Verification
    name: str
    images: list[tuple[Image, Image | None]]
    """The probe and the reference of each comparison. The reference is None if it has been erased."""
    population: ScorePopulation | None


def identify_attempt(
    engine: Engine, attempt: Attempt, profile: str, recaptured_traits: Collection[str] = ()
) -> IdentificationDetails:
    """Identify `attempt`, and read all that a view of the result displays.

    `recaptured_traits` were already suggested for this person, and are not suggested again.
    """
    identification = engine.identify(attempt, profile)
    if identification.verdict.helpful_trait in recaptured_traits:
        identification = replace(identification, verdict=replace(identification.verdict, helpful_trait=None))
    return IdentificationDetails(attempt, identification, CandidateDirectory(engine, identification))


def verify_attempt(engine: Engine, attempt: Attempt, person_id: str, profile: str, rule: str) -> VerificationDetails:
    """Verify that `attempt` shows `person_id`, and read all that a view of the result displays."""
    verification = engine.verify(attempt, person_id, profile, rule)
    probes, images = group_by_trait(attempt.samples), []
    for comparison in verification.comparisons:
        reference = engine.get_sample(comparison.sample)
        images.append((probes[comparison.trait][comparison.probe].pixels, reference.pixels if reference else None))
    matchers = [comparison.matcher for comparison in verification.comparisons]
    population = verification.get_population() if matchers and has_comparisons(matchers) else None
    return VerificationDetails(verification, engine.name(person_id) or "", images, population)
