"""The demo's gallery, and attempts that illustrate fusion. Their images go through the ordinary pipeline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from biogui.capture import TurnPrompt
from biogui.capture.liveness.head_turn import HeadTurnCheck
from biogui.capture.liveness.track import locate_face
from biogui.demo.people import SyntheticSubject, make_people
from biogui.demo.photograph import Photograph, SheetShape
from biogui.engine import Attempt, Consent, Engine, Person
from biogui.engine.continuity import detect_subject_change
from biogui.engine.inputs import extract_sample
from biogui.engine.templates import create_templates
from biogui.engine.workers import prefetch_in_parallel
from biogui.formats.images import Image
from biogui.messages import N_
from biogui.traits import TRAITS, Sample

_SUBJECTS = make_people(24)
ENROLLED, STRANGERS = _SUBJECTS[:20], _SUBJECTS[20:]
DEMO_TRAITS = ("face", "ear", "iris")
_ALL_TRAITS = (*DEMO_TRAITS, "finger")
_ENROLLED_SHOT, _VISIT_SHOT = 0, 1
_PHOTOGRAPH_SEED = 1


def enroll_synthetic_subjects(
    engine: Engine, people: Sequence[SyntheticSubject] = ENROLLED, traits: tuple[str, ...] = _ALL_TRAITS
) -> Iterator[Person]:
    """Render and enroll `people`, yielding each one. To cancel, stop iterating."""
    consent = Consent.on_file(traits)
    attempts = prefetch_in_parallel(partial(_build_enrollment_attempt, traits), people)
    for index, (person, attempt) in enumerate(zip(people, attempts, strict=True)):
        yield engine.enroll(person.name, attempt.samples, consent, reference=str(1001 + index), override="made up")


def _build_enrollment_attempt(traits: tuple[str, ...], person: SyntheticSubject) -> Attempt:
    attempt = Attempt.from_results(extract_sample(trait, person.photograph(trait, _ENROLLED_SHOT)) for trait in traits)
    for sample in attempt.samples:
        create_templates(sample)  # Fills the matchers' caches on this worker thread.
    return attempt


def _simulate_camera_shake(image: Image) -> Image:
    """Return `image` with rotational motion blur, defocus and noise."""
    height, width = image.shape[:2]
    rotations = (cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1) for angle in np.linspace(-20, 20, 24))
    exposures = [
        cv2.warpAffine(image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE) for rotation in rotations
    ]
    noise = np.random.default_rng(0).normal(0, 6, (height, width, 1))
    return (cv2.GaussianBlur(np.mean(exposures, 0), (0, 0), 7) + noise).clip(0, 255).astype(np.uint8)


def _present_photograph(person: SyntheticSubject) -> Attempt:
    """Run the liveness check on a print of `person` that follows the prompts."""
    image = person.render_head(0, _VISIT_SHOT)
    face = TRAITS["face"].extract_sample(image)
    assert isinstance(face, Sample)
    photograph = Photograph(image, locate_face(face), SheetShape.FOLDED, np.random.default_rng(_PHOTOGRAPH_SEED))
    check = HeadTurnCheck({"face": TRAITS["face"]}, (TurnPrompt.LEFT, TurnPrompt.RIGHT), detect_subject_change)
    for index, yaw in enumerate([0] * 8 + [*range(0, 50, 10), *range(50, -60, -10)]):
        check.add_frame(photograph.render_frame(yaw, index / 10), index / 10)
    return Attempt(check.finish_check().face.samples)


@dataclass(frozen=True)
class Scenario:
    title: str
    description: str
    icon: str
    visitor: SyntheticSubject
    traits: tuple[str, ...] = DEMO_TRAITS
    degradation: tuple[str, Callable[[Image], Image]] | None = None
    is_photograph: bool = False
    """If True, the camera sees a folded print of the visitor, which is turned like a head."""

    def build_attempt(self) -> Attempt:
        if self.is_photograph:
            return _present_photograph(self.visitor)
        images = {trait: self.visitor.photograph(trait, _VISIT_SHOT) for trait in self.traits}
        if self.degradation:
            trait, degrade = self.degradation
            images[trait] = degrade(images[trait])
        return Attempt.from_images(images)


AGREE = Scenario(
    N_("All agree"), N_("Four good pictures of someone who is enrolled."), "check-all", ENROLLED[0], _ALL_TRAITS
)
OUTVOTED = Scenario(
    N_("One is outvoted"),
    N_("The iris camera shook, so its matcher picks someone else."),
    "scale-unbalanced",
    ENROLLED[1],
    degradation=("iris", _simulate_camera_shake),
)
MISSING = Scenario(
    N_("A trait is missing"), N_("No ear was captured."), "puzzle-outline", ENROLLED[5], ("face", "iris")
)
STRANGER = Scenario(N_("A stranger"), N_("Someone who never enrolled."), "account-question-outline", STRANGERS[1])
PHOTOGRAPH = Scenario(
    N_("A photograph"),
    N_("Someone turned a print of an enrolled face."),
    "image-frame",
    ENROLLED[2],
    ("face",),
    is_photograph=True,
)
SCENARIOS = (AGREE, OUTVOTED, MISSING, STRANGER, PHOTOGRAPH)
