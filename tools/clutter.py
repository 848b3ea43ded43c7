"""Generates negative images, which contain no trait."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from biogui.formats.images import Image
from tools.augmentation import generate_smooth_noise, to_bytes


def generate_clutter(rng: Generator, side: int, *, eyes: bool = True) -> Image:
    """Return a random gray image of `side` x `side` pixels. Pass `eyes=False` for negatives of the iris."""
    generators = [generator for generator in _GENERATORS if eyes or generator is not draw_eye]
    return generators[rng.integers(len(generators))](rng, side)


def draw_clouds(rng: Generator, side: int) -> Image:
    slope = rng.uniform(0, 1.2)
    octaves = sum(generate_smooth_noise(rng, (side, side), knots) / knots**slope for knots in (3, 6, 12, 24, 48, 96))
    return to_bytes(rng.uniform(60, 190) + octaves / np.std(octaves) * rng.uniform(3, 60))


def draw_noise(rng: Generator, side: int) -> Image:
    return to_bytes(rng.uniform(0, 255) + rng.standard_normal((side, side)) * rng.choice([0, 1, 4, 20, 80]))


def draw_text(rng: Generator, side: int) -> Image:
    background_level, text_level = (235, 20) if rng.random() < 0.7 else (30, 220)
    page = np.full((side, side), background_level, np.uint8)
    size = side * np.exp(rng.uniform(np.log(0.002), np.log(0.03)))
    for y in range(0, side + 40, max(6, round(32 * size))):
        line = "".join(rng.choice(list(string.ascii_letters + string.digits + "     ?@&()"), 40))
        cv2.putText(
            page, line, (int(rng.integers(-20, 5)), y), int(rng.integers(8)), size, text_level, int(rng.integers(1, 3))
        )
    return page


def draw_shapes(rng: Generator, side: int) -> Image:
    """Draw overlapping shaded rectangles and ellipses of all sizes, mostly axis-aligned."""
    scene, roundness = draw_clouds(rng, side).astype(np.float32), rng.random()
    shading = draw_clouds(rng, side).astype(np.float32) / 128
    for size in sorted(side * np.exp(rng.uniform(-3.5, -0.2, rng.integers(8, 90))), reverse=True):
        box = (tuple(rng.uniform(0, side, 2)), (size, size * rng.uniform(0.1, 1.5)), rng.normal(0, 60 * roundness))
        if rng.random() < roundness:
            cv2.ellipse(scene, box, rng.uniform(0, 255), -1 if rng.random() < 0.7 else int(rng.integers(1, 6)))
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), rng.uniform(0, 255))
    return to_bytes(cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.5, 2)) * (0.5 + shading / 2))


def draw_contours(rng: Generator, side: int) -> Image:
    """Draw the contour lines of a smooth random field, resembling cloth or wood grain, optionally inside an ellipse."""
    waves = np.sin(generate_smooth_noise(rng, (side, side), int(rng.integers(2, 6))) * np.exp(rng.uniform(0.5, 4)))
    if rng.random() < 0.5:
        ellipse = ((side / 2, side / 2), tuple(side * rng.uniform(0.4, 1, 2)), rng.normal(0, 20))
        waves = np.where(cv2.ellipse(np.zeros((side, side), np.uint8), ellipse, 1, -1), waves, rng.uniform(-1.5, 1.5))
    return to_bytes(draw_clouds(rng, side) + waves * rng.uniform(20, 90))


def draw_eye(rng: Generator, side: int) -> Image:
    """Draw concentric discs between two eyelids, with eyelashes."""
    image = draw_clouds(rng, side)
    center, radius = side * rng.uniform(0.4, 0.6, 2), side * rng.uniform(0.12, 0.4)
    eyeball = to_bytes(draw_clouds(rng, side) / 3 + 150)
    cv2.circle(eyeball, center.astype(int), int(radius), int(rng.integers(50, 150)), -1)
    cv2.circle(eyeball, center.astype(int), int(radius * rng.uniform(0.2, 0.6)), int(rng.integers(0, 40)), -1)
    eyelids = (tuple(center), (radius * rng.uniform(3.5, 5), radius * rng.uniform(1.4, 2.4)), rng.normal(0, 6))
    image = np.where(cv2.ellipse(np.zeros_like(image), eyelids, 1, -1), eyeball, image)
    for angle in rng.uniform(0, 2 * np.pi, 150):
        root = center + np.array(eyelids[1]) / 2 * (np.cos(angle), np.sin(angle))
        cv2.line(image, root.astype(int), (root + rng.normal(0, radius / 7, 2)).astype(int), 20)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 2))


_GENERATORS = (
    draw_clouds,
    draw_noise,
    draw_text,
    draw_shapes,
    draw_shapes,
    draw_shapes,
    draw_contours,
    draw_contours,
    draw_eye,
)
