"""Minutia detection by phase singularities: the ridge phase winds once around each ending and bifurcation.

The two types are not distinguished, because finger pressure converts one into the other.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.traits.finger.ridges import PERIOD, FloatMap, RidgeMaps

MAX_MINUTIAE = 96
_MIN_BORDER_DISTANCE = 0.8 * PERIOD
_MIN_DIPOLE_DISTANCE = 0.9 * PERIOD
"""Opposite singularities closer than this are a pore or a ridge break, and are discarded."""


def find_minutiae(ridges: RidgeMaps) -> FloatMap:
    """Return rows of x, y, direction and confidence (0 to 1), by descending confidence."""
    traced = ridges.foreground & (ridges.wave != 0)
    border_distance = cv2.distanceTransform(np.pad(traced, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = np.nonzero((border_distance > _MIN_BORDER_DISTANCE) & (np.abs(ridges.wave) < 0.35))
    winding = _compute_winding(ridges, x, y)
    x, y, winding = (values[winding != 0] for values in (x, y, winding))
    direction = ridges.orientation[y, x] + np.pi * (winding < 0)

    distances = np.hypot(x - x[:, None], y - y[:, None]) + np.diag(np.full(len(x), np.inf))
    is_dipole = ((distances < _MIN_DIPOLE_DISTANCE) & (np.cos(direction - direction[:, None]) < 0)).any(axis=1)
    density = np.exp(-0.5 * (distances / (1.5 * PERIOD)) ** 2).sum(axis=1)
    clarity = ((ridges.clarity[y, x] - 0.2) / 0.45).clip(0.05, 1)
    confidence = clarity * np.minimum(1, border_distance[y, x] / (2 * PERIOD)) / (1 + 0.5 * density)
    minutiae = np.column_stack([x + 0.5, y + 0.5, direction, confidence])[~is_dipole]
    return minutiae[np.argsort(-minutiae[:, 3], kind="stable")[:MAX_MINUTIAE]].astype(np.float32)


def _compute_winding(ridges: RidgeMaps, x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the phase's winding number around the 2x2 pixel square whose top left corner is each (`x`, `y`)."""
    corners = y + np.array([[0], [0], [1], [1]]), x + np.array([[0], [1], [1], [0]])
    wave, orientation = ridges.wave[corners], ridges.orientation[corners]
    wave = np.where(
        np.cos(orientation - orientation[0]) < 0, wave.conj(), wave
    )  # The phase is negated where the orientation wraps at pi.
    return np.rint(np.angle(np.roll(wave, -1, axis=0) * wave.conj()).sum(axis=0) / (2 * np.pi)).astype(np.intp)
