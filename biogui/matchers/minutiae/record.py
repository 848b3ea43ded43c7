"""The fingerprint template: minutiae with neighbor lists and orientation descriptors, and ridge maps.

Angles take one byte, so differences wrap by overflow: 256 is 360 degrees for a minutia's direction, and 180 degrees
for a ridge orientation.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.traits import Sample
from biogui.traits.finger.features import CELL_SIZE, MAX_CELLS, FingerprintFeatures
from biogui.traits.finger.minutiae import MAX_MINUTIAE
from biogui.traits.finger.ridges import PERIOD

Record = Any
"""One element of an array of `RECORD`."""

NEIGHBOR_COUNT = 10
OUTSIDE = 0
"""The orientation value that marks a point outside the foreground."""
_RINGS = (2.2, 8), (4.5, 12), (7.5, 12)
"""The descriptor's sampling rings: the radius in ridge periods, and the point count."""
_DESCRIPTOR_OFFSETS = np.concatenate(
    [
        PERIOD * radius * np.exp(2j * np.pi * (np.arange(point_count) + 0.5) / point_count)
        for radius, point_count in _RINGS
    ]
)
DESCRIPTOR_LENGTH = len(_DESCRIPTOR_OFFSETS)

RECORD = np.dtype(
    [
        ("count", np.int16),
        ("x", np.int16, MAX_MINUTIAE),
        ("y", np.int16, MAX_MINUTIAE),
        ("direction", np.uint8, MAX_MINUTIAE),
        ("confidence", np.uint8, MAX_MINUTIAE),
        ("neighbors", np.uint8, (MAX_MINUTIAE, NEIGHBOR_COUNT)),
        ("descriptor", np.uint8, (MAX_MINUTIAE, DESCRIPTOR_LENGTH)),
        ("orientation", np.uint8, (MAX_CELLS, MAX_CELLS)),
        ("period", np.uint8, (MAX_CELLS, MAX_CELLS)),
    ]
)
_PERIOD_STEPS = 100
"""A stored period is 128 + `_PERIOD_STEPS` * log(period / `PERIOD`)."""


def build_record(sample: Sample) -> NDArray[np.void]:
    """Return a one-element `RECORD` array for `sample`."""
    features = sample.get_geometry(FingerprintFeatures)
    x, y, direction, confidence = features.minutiae.T
    count, positions = len(x), x + 1j * y
    records = np.zeros(1, RECORD)
    record = records[0]
    record["count"] = count
    record["x"][:count], record["y"][:count] = x, y
    record["direction"][:count] = np.rint(direction * (128 / np.pi)).astype(int) % 256
    record["confidence"][:count] = np.rint(255 * confidence)

    weighted_distances = np.abs(positions - positions[:, None]) / np.sqrt(confidence + 0.05) + np.diag(
        np.full(count, np.inf)
    )
    record["neighbors"][:count, : count - 1] = np.argsort(weighted_distances)[:, : min(NEIGHBOR_COUNT, count - 1)]

    foreground = features.clarity > 0
    doubled = np.dstack(
        [np.cos(2 * features.orientation), np.sin(2 * features.orientation), np.ones_like(features.orientation)]
    )
    points = (
        (positions[:, None] + _DESCRIPTOR_OFFSETS * np.exp(1j * direction)[:, None]) / CELL_SIZE - (0.5 + 0.5j)
    ).astype(np.complex64)
    sampled = cv2.remap(doubled * foreground[..., None], points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
    relative = np.arctan2(sampled[..., 1], sampled[..., 0]) / 2 - direction[:, None]
    record["descriptor"][:count] = _quantize_orientation(relative, sampled[..., 2] > 0.5)

    cells = np.s_[: len(foreground), : foreground.shape[1]]
    record["orientation"][cells] = _quantize_orientation(features.orientation, foreground)
    record["period"][cells] = np.rint(128 + _PERIOD_STEPS * np.log(features.period / PERIOD))
    return records


def _quantize_orientation(orientation: NDArray[Any], foreground: NDArray[np.bool_]) -> NDArray[Any]:
    return np.where(foreground, np.maximum(1, np.rint(orientation * (256 / np.pi)).astype(int) % 256), OUTSIDE)
