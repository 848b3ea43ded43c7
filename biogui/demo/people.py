"""Synthetic subjects and their images. The same seed always gives the same pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from biogui.demo.appearance import Appearance
from biogui.demo.eye import Eye
from biogui.demo.finger import Finger
from biogui.demo.paint import simulate_sensor
from biogui.demo.portrait import EAR_Y, Portrait, Pose
from biogui.errors import BioguiError
from biogui.formats.images import Image
from biogui.messages import _

# Feminine and masculine names alternate.
_GIVEN_NAMES = (
    "Ada", "Ben", "Cleo", "Dev", "Esme", "Felix", "Gia", "Hugo", "Imani", "Jonas", "Kira", "Leon", "Mei", "Nico",
    "Opal", "Pavel", "Rosa", "Sami", "Tess", "Umar", "Vera", "Wes", "Yara", "Zeke", "Amara", "Bruno", "Dalia", "Emil",
    "Freya", "Idris", "Juno", "Kofi", "Lena", "Mateo", "Noor", "Otis", "Priya", "Ravi", "Suki", "Theo",
)  # fmt: skip
_FAMILY_NAMES = (
    "Quill", "Alderby", "Brightwell", "Cloverdale", "Dunmere", "Everlin", "Fernhollow", "Glenmoor", "Hazelby",
    "Inglewick", "Juniper", "Kestrel", "Larkspur", "Marlowe", "Northwind", "Oakhollow", "Pemberly", "Rainsby",
    "Silverlea", "Thistledown", "Umberly", "Valewood", "Wrenfield",
)  # fmt: skip

# The first subjects of seed 0: of 900 candidates, those with a friendly expression and the lowest SFace similarity.
_CURATED_SEEDS = (
    896, 157, 144, 43, 318, 281, 818, 137, 622, 261, 600, 577, 592, 653, 810, 421, 30,
    869, 486, 747, 690, 511, 662, 451,
)  # fmt: skip

# One subject's textures take several megabytes, so the caches are small.
get_portrait = lru_cache(maxsize=6)(Portrait)
_get_eye = lru_cache(maxsize=6)(Eye)
_get_finger = lru_cache(maxsize=6)(Finger)


@dataclass(frozen=True)
class SyntheticSubject:
    """Textures are cached for a few subjects, so render one subject's images consecutively."""

    name: str
    appearance: Appearance

    def photograph(self, trait: str, shot: int = 0) -> Image:
        """Return a BGR image of `trait`. Each `shot` differs slightly in pose, lighting, expression and noise."""
        if trait not in _RENDERERS:
            raise BioguiError(
                _("There is no trait named “{trait}”. Choose from: {traits}.").format(
                    trait=trait, traits=", ".join(_RENDERERS)
                )
            )
        return simulate_sensor(
            _RENDERERS[trait](self.appearance, shot), self.appearance.create_rng(f"{trait} exposure", shot)
        )

    def render_head(self, yaw_degrees: float, shot: int = 0) -> Image:
        """Return a 640x480 webcam frame. `yaw_degrees` is 0 for frontal, and 90 for a profile facing image right."""
        frame = get_portrait(self.appearance).render_image(sample_webcam_pose(self.appearance, yaw_degrees, shot))
        return simulate_sensor(frame, self.appearance.create_rng("webcam exposure", shot))

    def render_eye(self, seconds: float, shot: int = 0) -> Image:
        """Return an iris camera's frame. The eye's position and the pupil's radius vary with `seconds`."""
        return simulate_sensor(
            _render_iris(self.appearance, shot, seconds), self.appearance.create_rng("iris exposure", shot)
        )


def make_people(count: int, seed: int = 0) -> list[SyntheticSubject]:
    """Return `count` subjects with distinct names. A shorter list is a prefix of a longer one.

    The first 24 of `seed` 0 were selected for dissimilar faces. The others are more alike than real faces are.
    """
    people = []
    for index in range(count):
        cycle, name_index = divmod(index, len(_GIVEN_NAMES) * len(_FAMILY_NAMES))
        # The lengths of the two lists are coprime, so each pair occurs once per cycle.
        name = (
            f"{_GIVEN_NAMES[name_index % len(_GIVEN_NAMES)]} {_FAMILY_NAMES[(name_index + seed) % len(_FAMILY_NAMES)]}"
        )
        is_curated = seed == 0 and index < len(_CURATED_SEEDS)
        appearance_seed = (
            _CURATED_SEEDS[index] if is_curated else int(np.random.default_rng([seed, index]).integers(2**62))
        )
        appearance = Appearance(appearance_seed, feminine=index % 2 == 0)
        people.append(SyntheticSubject(f"{name} {cycle + 1}" if cycle else name, appearance))
    return people


def _sample_pose(
    rng: np.random.Generator, size: tuple[int, int], scale: float, origin: tuple[float, float], yaw_degrees: float
) -> Pose:
    x, y = origin + rng.uniform(-6, 6, 2)
    return Pose(
        size,
        scale * rng.uniform(0.96, 1.04),
        (float(x), float(y)),
        float(np.radians(yaw_degrees)),
        roll_degrees=rng.uniform(-3, 3),
        light_angle=rng.uniform(-0.5, -0.15),
        smile=float(rng.integers(2)),
    )


def sample_face_pose(appearance: Appearance, shot: int) -> Pose:
    rng = appearance.create_rng("face pose", shot)
    return _sample_pose(rng, (480, 480), 1.36, (240, 208), rng.uniform(-5, 5))


def sample_ear_pose(appearance: Appearance, shot: int) -> Pose:
    rng, scale = appearance.create_rng("ear pose", shot), 4.0
    return _sample_pose(rng, (320, 420), scale, (160 + 16 * scale, 210 - EAR_Y * scale), rng.uniform(84, 90))


def sample_webcam_pose(appearance: Appearance, yaw_degrees: float, shot: int) -> Pose:
    return _sample_pose(appearance.create_rng("webcam pose", shot), (640, 480), 1.4, (320, 212), yaw_degrees)


def _render_iris(appearance: Appearance, shot: int, seconds: float = 0) -> Image:
    rng = appearance.create_rng("iris pose", shot)
    pupil = rng.uniform(0.3, 0.44) + 0.03 * float(np.sin(1.3 * seconds))
    roll, scale = rng.uniform(-4, 4), rng.uniform(0.95, 1.05)
    return _get_eye(appearance).render_image(
        pupil, roll, scale, rng.uniform(-12, 12, 2) + 5 * np.sin(np.array([1.1, 0.7]) * seconds)
    )


_RENDERERS: dict[str, Callable[[Appearance, int], Image]] = {
    "face": lambda appearance, shot: get_portrait(appearance).render_image(sample_face_pose(appearance, shot)),
    "ear": lambda appearance, shot: get_portrait(appearance).render_image(sample_ear_pose(appearance, shot)),
    "iris": _render_iris,
    "finger": lambda appearance, shot: _get_finger(appearance).render_impression(
        appearance.create_rng("finger pose", shot)
    ),
}
