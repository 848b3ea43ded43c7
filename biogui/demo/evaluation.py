"""An image set of synthetic subjects with some degraded probes, for an evaluation without files."""

from functools import partial

import cv2
import numpy as np

from biogui.demo.people import SyntheticSubject, make_people
from biogui.evaluation.image_sets import ImageSet, Subject, TraitImage
from biogui.formats.comparisons import Note
from biogui.formats.images import Image

SUBJECT_COUNT = 20
ATTEMPT_COUNT = 3
_DEGRADED_FRACTION = 0.3
"""Fraction of the probes. On clean images every matcher is correct, so fusion would have no effect."""
_BLUR_SIGMAS = {"face": 13, "ear": 12, "iris": 9}
"""In pixels: approximately where each trait's matcher starts to make errors."""


def build_synthetic_image_set(people: int = SUBJECT_COUNT, attempts: int = ATTEMPT_COUNT, seed: int = 0) -> ImageSet:
    """Return `people` subjects with `attempts` probes each. Images are rendered on demand."""
    rng = np.random.default_rng(seed)

    def build_visit(person: SyntheticSubject, shot: int) -> list[TraitImage]:
        blur_sigmas = [
            rng.uniform(0.7, 1.3) * _BLUR_SIGMAS[trait] if shot and rng.random() < _DEGRADED_FRACTION else 0
            for trait in _BLUR_SIGMAS
        ]
        return [
            TraitImage(trait, partial(_render_image, person, trait, shot, blur_sigma))
            for trait, blur_sigma in zip(_BLUR_SIGMAS, blur_sigmas, strict=True)
        ]

    subjects = [
        Subject(person.name, build_visit(person, 0), [build_visit(person, 1 + shot) for shot in range(attempts)])
        for person in make_people(people)
    ]
    description = f"made up, one of each trait enrolled; {_DEGRADED_FRACTION:.0%} of the probes blurred (seed {seed})"
    return ImageSet(subjects, [Note("Images", f"{description}. The figures say nothing about real people")])


def _render_image(person: SyntheticSubject, trait: str, shot: int, blur_sigma: float) -> Image:
    image = person.photograph(trait, shot)
    if not blur_sigma:
        return image
    noise = np.random.default_rng(shot).normal(0, blur_sigma, image.shape[:2])[..., None]
    return (cv2.GaussianBlur(image, (0, 0), blur_sigma) + noise).clip(0, 255).astype(np.uint8)
