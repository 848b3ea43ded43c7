"""A synthetic fingertip and its impressions on a scanner."""

import cv2
import numpy as np

from biogui.demo.appearance import Appearance
from biogui.demo.paint import Array, apply_blur, generate_noise, smooth_step, to_float32
from biogui.formats.images import Image, to_color

_SKIN_SHAPE = 330, 270
_PLATEN_SHAPE = 400, 320
_ZOOM = 1.15
"""Scales the ridges to about 500 dpi."""
_GROWTH_STEPS = 7


class Finger:
    def __init__(self, appearance: Appearance) -> None:
        from biogui.traits.finger.ridges import (  # Importing numba and SciPy would delay the first window.
            PERIOD,
            apply_gabor_filters,
        )

        rng = appearance.create_rng("finger")
        y, x = np.indices(_SKIN_SHAPE, np.float32)
        orientation = _generate_orientation_field(rng, x - _SKIN_SHAPE[1] / 2 + 1j * (y - _SKIN_SHAPE[0] / 2))
        period = to_float32(PERIOD * np.exp(0.07 * generate_noise(rng, _SKIN_SHAPE, (4, 4))))
        # Iterated oriented filtering grows ridges from random seeds; minutiae form where their phases differ.
        ridges = to_float32(rng.standard_normal(_SKIN_SHAPE) * (rng.random(_SKIN_SHAPE) < 0.002))
        for _ in range(_GROWTH_STEPS):
            grown = apply_gabor_filters(ridges, orientation, period, np.ones(_SKIN_SHAPE, bool), 3.5, 4.0)
            ridges = np.tanh(3 * grown / grown.std())
        self._ridges = apply_blur(ridges, 1.0) - 1.1 * apply_blur(to_float32(rng.random(_SKIN_SHAPE) < 0.012), 0.8) * 4

    def render_impression(self, rng: np.random.Generator) -> Image:
        """Render an impression with position, rotation, distortion and pressure drawn from `rng`."""
        y, x = np.indices(_PLATEN_SHAPE, np.float32)
        platen = x - _PLATEN_SHAPE[1] / 2 + 1j * (y - _PLATEN_SHAPE[0] / 2)
        tip = (platen - complex(*rng.uniform(-10, 10, 2))) * np.exp(1j * rng.uniform(-0.2, 0.2)) / _ZOOM
        skin = (
            tip
            + complex(*rng.uniform(-10, 10, 2))
            + 2 * (generate_noise(rng, _PLATEN_SHAPE, (3, 3)) + 1j * generate_noise(rng, _PLATEN_SHAPE, (3, 3)))
        )
        height = cv2.remap(
            self._ridges,
            to_float32(skin.real + _SKIN_SHAPE[1] / 2),
            to_float32(skin.imag + _SKIN_SHAPE[0] / 2),
            cv2.INTER_CUBIC,
        )
        radial_distance = np.abs(tip.real / 116) ** 2.4 + np.abs(tip.imag / 148) ** 2.4
        pressure = (
            rng.uniform(-0.15, 0.15)
            + 0.12 * generate_noise(rng, _PLATEN_SHAPE, (9, 7))
            + 0.14 * generate_noise(rng, _PLATEN_SHAPE, (130, 104))
        )
        ink = smooth_step(height + pressure - 1.2 * smooth_step(radial_distance, 0.7, 1.25), -0.45, 0.45) * smooth_step(
            radial_distance, 1.1, 0.9
        )
        return to_color((238 - 190 * ink).astype(np.uint8))


def _generate_orientation_field(rng: np.random.Generator, z: Array) -> Array:
    """Return a loop or whorl: the orientation rotates by pi around each core, and by -pi around each delta."""
    core, side = complex(rng.uniform(-15, 15), rng.uniform(-45, -10)), rng.choice([-1, 1])
    cores, deltas = [core], [core + complex(side * rng.uniform(45, 95), rng.uniform(70, 115))]
    if rng.random() < 0.4:
        cores.append(core + complex(rng.uniform(-18, 18), rng.uniform(15, 40)))
        deltas.append(core + complex(-side * rng.uniform(65, 105), rng.uniform(80, 120)))
    doubled = sum(
        np.angle(z - core_position) - np.angle(z - delta_position)
        for core_position, delta_position in zip(cores, deltas, strict=True)
    )
    return to_float32((doubled / 2 + 0.08 * generate_noise(rng, z.shape, (4, 4))) % np.pi)
