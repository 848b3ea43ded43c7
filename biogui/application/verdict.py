"""The probe image and the candidate records with which an operator confirms an identification."""

from collections.abc import Sequence
from typing import NamedTuple

from biogui.engine import Engine, Identification, Person
from biogui.engine.confirmation import list_candidate_ids
from biogui.formats.images import Image
from biogui.traits import TRAITS, Sample


class Candidate(NamedTuple):
    person: Person
    portrait: Image | None


def select_probe_image(samples: Sequence[Sample]) -> Image | None:
    """Return the best of `samples` of the first trait in the registry, which is the face if there is one."""
    best = min(samples, key=lambda sample: (list(TRAITS).index(sample.trait), -sample.quality.score), default=None)
    return best.pixels if best else None


def load_candidates(engine: Engine, identification: Identification) -> list[Candidate]:
    """Return the records of `list_candidate_ids`, without those that have been erased."""
    people = filter(None, map(engine.get_person, list_candidate_ids(identification)))
    return [Candidate(person, engine.picture(person.id)) for person in people]
