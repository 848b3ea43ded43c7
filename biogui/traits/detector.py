"""The built-in face and ear detector: linear templates propose poses, and perceptrons align and classify them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, islice
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.assets import RESOURCES
from biogui.traits.hog import compute_hog, count_channels
from biogui.traits.pose import Pose, Pyramid

FloatArray = NDArray[np.float32]

ORIENTATION_BINS = 12
WINDOW_SPAN = 1.3
"""A window's height in trait heights. The context around the trait improves classification."""
SCAN_CELLS, SCAN_CELL_SIZE = (9, 7), 4
FINE_CELLS, FINE_CELL_SIZE = (12, 9), 6
SCAN_TRAIT_HEIGHT = SCAN_CELLS[0] * SCAN_CELL_SIZE / WINDOW_SPAN

SIZE_STEP = 2 ** (1 / 3)
MAX_RELATIVE_SIZE = 1.25
"""Relative to the image's shorter side. It exceeds 1 because a tight crop truncates the trait."""
MIN_RELATIVE_SIZE = 1 / 12
MIN_PIXEL_SIZE = 24
_MAX_ASPECT_RATIO = 4
"""Above this aspect ratio the minimum trait size grows with the longer side, which bounds the search time."""
_SIZES_PER_BATCH = 4
_PROPOSALS_PER_BATCH = 10
_MIN_LOG_ODDS = -6.0
"""A proposal below this value after coarse alignment is discarded."""
_MAX_ALIGNMENT_GAIN = 4.0
"""After the first step, a proposal this much lower still is discarded. That lost none of 373 even-numbered ears."""
_CONFIDENT_LOG_ODDS = 5.0
_SECONDARY_MARGIN = 2.0
AMBIGUOUS_SIZE_RATIO = 0.6
"""The subject is ambiguous if a second detection reaches this fraction of the largest one's size."""


@dataclass(frozen=True)
class Detection:
    pose: Pose
    log_odds: float
    yaw: float
    """The out-of-plane rotation, from 0 (frontal) to about 1 (edge-on)."""


@dataclass(frozen=True)
class Perceptron:
    """A multilayer perceptron with one hidden ReLU layer."""

    hidden: FloatArray
    hidden_bias: FloatArray
    output: FloatArray
    output_bias: FloatArray

    def __call__(self, features: FloatArray) -> FloatArray:
        return np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias


@dataclass(frozen=True)
class Detector:
    templates: FloatArray
    """Rows x columns x channels x templates, with one template for each roll and side."""
    biases: FloatArray
    tilts: FloatArray
    mirrored: FloatArray
    rough: Perceptron
    fine: Perceptron
    judge: Perceptron

    def detect_all(self, pyramid: Pyramid) -> list[Detection]:
        """Return the distinct detections in the gray `pyramid` by descending log odds.

        Sizes under `AMBIGUOUS_SIZE_RATIO` of a confident detection's are not searched.
        """
        detections: list[Detection] = []
        for sizes in list_size_batches(pyramid.image.shape):
            min_size = AMBIGUOUS_SIZE_RATIO * max(
                (detection.pose.size for detection in detections if detection.log_odds > _CONFIDENT_LOG_ODDS), default=0
            )
            if sizes := [size for size in sizes if size * SIZE_STEP**0.5 > min_size]:
                detections += [
                    penalize_small_size(detection, min(pyramid.image.shape))
                    for detection in self.align_poses(pyramid, self.propose_poses(pyramid, sizes))
                ]
        detections.sort(key=lambda detection: -detection.log_odds)
        return [
            detections[index]
            for index in suppress_duplicates(
                [detection.pose for detection in detections], min_distance=0.5, size_ratio=4
            )
        ]

    def propose_poses(self, pyramid: Pyramid, sizes: Sequence[float]) -> list[Pose]:
        """Return the poses with the highest template responses over `sizes`, after non-maximum suppression."""
        peaks = sorted((peak for size in sizes for peak in self._scan_size(pyramid, size)), key=lambda peak: -peak[0])
        poses = [pose for _, pose in peaks]
        return [
            poses[index]
            for index in islice(suppress_duplicates(poses, min_distance=0.2, size_ratio=1.4), _PROPOSALS_PER_BATCH)
        ]

    def align_poses(self, pyramid: Pyramid, poses: list[Pose], min_log_odds: float = _MIN_LOG_ODDS) -> list[Detection]:
        """Refine and classify `poses`, dropping those at or below `min_log_odds` after coarse alignment."""
        poses = apply_steps(poses, self.rough(compute_fine_features(pyramid, poses)))
        poses, features = self._filter_poses(pyramid, poses, min_log_odds - _MAX_ALIGNMENT_GAIN)
        poses, features = self._filter_poses(pyramid, apply_steps(poses, self.rough(features)), min_log_odds)
        for _ in range(2):
            steps = self.fine(features)
            poses = apply_steps(poses, steps)
            features = compute_fine_features(pyramid, poses)
        results = zip(poses, self.judge(features)[:, 0].tolist(), steps[:, 4].tolist(), strict=True)
        return [Detection(pose, log_odds, abs(yaw)) for pose, log_odds, yaw in results]

    def _filter_poses(self, pyramid: Pyramid, poses: list[Pose], min_log_odds: float) -> tuple[list[Pose], FloatArray]:
        """Return those of `poses` that exceed `min_log_odds`, and their features."""
        features = compute_fine_features(pyramid, poses)
        if min_log_odds == -math.inf:
            return poses, features
        is_kept = self.judge(features)[:, 0] > min_log_odds
        return list(compress(poses, is_kept)), features[is_kept]

    def _scan_size(self, pyramid: Pyramid, size: float) -> Iterator[tuple[float, Pose]]:
        height, width = pyramid.image.shape
        scale = SCAN_TRAIT_HEIGHT / size
        # A 3-cell margin lets a window extend past the image border.
        rows, columns = (
            max(round(side * scale / SCAN_CELL_SIZE) + 6, least)
            for side, least in zip((height, width), SCAN_CELLS, strict=True)
        )
        image_pose = Pose(complex(width - 1, height - 1) / 2, size)
        cells = compute_hog(
            pyramid.crop_upright(image_pose, (rows * SCAN_CELL_SIZE, columns * SCAN_CELL_SIZE), SCAN_TRAIT_HEIGHT),
            SCAN_CELL_SIZE,
            ORIENTATION_BINS,
        )
        responses = _correlate_templates(cells, self.templates) + self.biases
        best = responses.max(axis=2)
        peak_rows, peak_columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
        for peak in np.argsort(-best[peak_rows, peak_columns])[:_PROPOSALS_PER_BATCH]:
            row, column = peak_rows[peak], peak_columns[peak]
            template = responses[row, column].argmax()
            offset = complex(column - (best.shape[1] - 1) / 2, row - (best.shape[0] - 1) / 2) * SCAN_CELL_SIZE / scale
            axis = size * np.exp(1j * float(self.tilts[template]))
            yield (
                float(best[row, column]),
                Pose(image_pose.center + offset, complex(axis), bool(self.mirrored[template])),
            )


@cache
def load_detector(trait: str) -> Detector:
    with np.load(RESOURCES / "locators" / f"{trait}.npz") as stored:
        arrays: dict[str, Any] = {name: stored[name].astype(np.float32) for name in stored.files}
    for network in ("rough", "fine", "judge"):
        arrays[network] = Perceptron(*(arrays.pop(f"{network}.{part}") for part in Perceptron.__dataclass_fields__))
    return Detector(**arrays)


def filter_detections(detections: Sequence[Detection], min_log_odds: float) -> list[Detection]:
    """Keep the best of `detections` if it exceeds `min_log_odds`, and the others if they do by `_SECONDARY_MARGIN`."""
    ranked = sorted(detections, key=lambda detection: -detection.log_odds)
    return [
        detection
        for rank, detection in enumerate(ranked)
        if detection.log_odds > min_log_odds + _SECONDARY_MARGIN * bool(rank)
    ]


def list_size_batches(shape: tuple[int, ...]) -> list[list[float]]:
    """Return batches of the trait sizes to search in an image of `shape`, in pixels, in descending order."""
    min_size = max(MIN_PIXEL_SIZE, MIN_RELATIVE_SIZE * min(shape), MIN_RELATIVE_SIZE * max(shape) / _MAX_ASPECT_RATIO)
    max_size = MAX_RELATIVE_SIZE * min(shape)
    count = int(np.log(max_size / min_size) / np.log(SIZE_STEP)) + 1 if max_size > min_size else 0
    sizes = [max_size / SIZE_STEP**step for step in range(count)]
    return [sizes[start : start + _SIZES_PER_BATCH] for start in range(0, count, _SIZES_PER_BATCH)]


def compute_window_features(
    pyramid: Pyramid, poses: Sequence[Pose], cells: tuple[int, int], cell_size: int
) -> FloatArray:
    shape = (cells[0] * cell_size, cells[1] * cell_size)
    features = np.empty((len(poses), cells[0] * cells[1] * count_channels(ORIENTATION_BINS)), np.float32)
    for row, pose in zip(features, poses, strict=True):
        row[:] = compute_hog(
            pyramid.crop_upright(pose, shape, shape[0] / WINDOW_SPAN), cell_size, ORIENTATION_BINS
        ).ravel()
    return features


def compute_fine_features(pyramid: Pyramid, poses: Sequence[Pose]) -> FloatArray:
    return compute_window_features(pyramid, poses, FINE_CELLS, FINE_CELL_SIZE)


def apply_steps(poses: Sequence[Pose], steps: FloatArray) -> list[Pose]:
    bounded = steps[:, :4].clip(-0.6, 0.6).tolist()
    return [pose.apply_step(complex(*step[:2]), complex(*step[2:])) for pose, step in zip(poses, bounded, strict=True)]


def penalize_small_size(detection: Detection, side: int) -> Detection:
    """Correct the log odds of `detection` for the number of window positions in an image of `side` pixels."""
    position_count = max(1.0, side / detection.pose.size) ** 2
    return replace(detection, log_odds=detection.log_odds - float(np.log(position_count)))


def _correlate_templates(cells: FloatArray, templates: FloatArray) -> FloatArray:
    """Cross-correlate `cells` with `templates` by one matrix product per call and a shifted sum over template rows."""
    height, width, depth, count = templates.shape
    rows, columns = cells.shape[0] - height + 1, cells.shape[1] - width + 1
    runs = np.lib.stride_tricks.sliding_window_view(cells.reshape(len(cells), -1), width * depth, axis=1)[:, ::depth]
    by_row = templates.transpose(1, 2, 0, 3).reshape(width * depth, height * count)
    partial = (runs.reshape(-1, width * depth) @ by_row).reshape(len(cells), columns, height, count)
    return np.sum([partial[row : row + rows, :, row] for row in range(height)], axis=0)


def suppress_duplicates(poses: Sequence[Pose], min_distance: float, size_ratio: float) -> Iterator[int]:
    """Yield the indices of the `poses` that have no earlier pose within both `min_distance` and `size_ratio`."""
    kept: list[int] = []
    for index, pose in enumerate(poses):
        if not any(
            abs(pose.center - other.center) < min_distance * max(pose.size, other.size)
            and 1 / size_ratio < pose.size / other.size < size_ratio
            for other in (poses[earlier] for earlier in kept)
        ):
            kept.append(index)
            yield index
