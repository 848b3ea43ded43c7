"""A linear classifier that separates a turned head from a frontal photograph on a turned sheet.

`tools/train_profile_classifier.py` trains its weights.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from biogui.assets import RESOURCES
from biogui.traits.detector import FloatArray, compute_window_features
from biogui.traits.pose import Pose, Pyramid

WEIGHTS_PATH = RESOURCES / "liveness" / "profile.npz"
WINDOW_OFFSET = -0.12
"""From the face's midline to the window's center, in face sizes. Negative is towards the ear."""
_SEARCH_OFFSETS = (-0.07, 0.0, 0.07)  # The tracked midline drifts by about this much over a full turn.
_CELLS, _CELL_SIZE = (12, 9), 6


def compute_profile_features(pyramid: Pyramid, windows: Sequence[Pose]) -> FloatArray:
    """Return one row of HOG features for each of `windows`."""
    return compute_window_features(pyramid, windows, _CELLS, _CELL_SIZE)


def compute_profile_log_odds(pyramid: Pyramid, midline: Pose) -> float:
    """Return the log odds that a real head at `midline` faces the image's right, or its left if `midline.mirrored`."""
    weights, bias = _load_weights()
    windows = [midline.apply_step(complex(WINDOW_OFFSET + offset)) for offset in _SEARCH_OFFSETS]
    return float((compute_profile_features(pyramid, windows) @ weights).max() + bias)


@cache
def _load_weights() -> tuple[FloatArray, float]:
    with np.load(WEIGHTS_PATH) as stored:
        return stored["weights"].astype(np.float32), float(stored["bias"])
