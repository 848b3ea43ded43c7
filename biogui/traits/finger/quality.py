"""Fingerprint presence checks and quality assessment.

The thresholds lie just beyond the worst FVC fingerprints, and reject generated clutter, faces, ears and irises.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biogui.traits.codes import Hint
from biogui.traits.finger.features import CELL_SIZE, FingerprintFeatures
from biogui.traits.finger.ridges import PERIOD, RidgeMaps
from biogui.traits.quality import Quality, scale_linearly

HINTS = {
    "size": Hint.PRESS_WHOLE_PAD,
    "focus": Hint.CLEAN_SCANNER,
    "pose": Hint.CENTER_FINGER,
    "detail": Hint.PRESS_FIRMLY,
}
_MIN_MINUTIAE = 5
_MIN_PERIODICITY = 0.25
_MIN_AREA = 90
"""The minimum area of periodic ridges, in squared ridge periods: about 19 square millimeters."""
_MIN_SMOOTHNESS = 0.9
_MIN_CURVATURE = 0.05
_MIN_DENSITY = 0.0065
"""The minimum summed minutia confidence per squared ridge period. Cloth, wood grain and stripes have almost none."""


def is_fingerprint(ridges: RidgeMaps, features: FingerprintFeatures) -> bool:
    if _measure_periodic_area(ridges) < _MIN_AREA or len(features.minutiae) < _MIN_MINUTIAE:
        return False
    area = np.count_nonzero(features.clarity) * (CELL_SIZE / PERIOD) ** 2
    return bool(
        _measure_smoothness(features) > _MIN_SMOOTHNESS
        and _measure_curvature(features) > _MIN_CURVATURE
        and features.minutiae[:, 3].sum() > _MIN_DENSITY * area
    )


def assess_quality(ridges: RidgeMaps, features: FingerprintFeatures) -> Quality:
    """Return the quality. Good requires a large, clear area that includes the core, which guarantees overlap."""
    measures = {
        "size": scale_linearly(_measure_periodic_area(ridges), 100, 880, 0.2),
        "focus": scale_linearly(float(ridges.clarity[ridges.foreground].mean()), 0.4, 0.66, 0.3),
        "pose": scale_linearly(_measure_centrality(features), 0.25, 0.8, 0.45),
        "detail": scale_linearly(float(features.minutiae[:, 3].sum()), 4, 17, 0.3),
    }
    return Quality.from_measures(measures, HINTS)


def _measure_periodic_area(ridges: RidgeMaps) -> float:
    return np.count_nonzero(ridges.foreground & (ridges.periodicity > _MIN_PERIODICITY)) / PERIOD**2


def _double_angles(features: FingerprintFeatures) -> np.ndarray:
    return np.exp(2j * features.orientation) * (features.clarity > 0)


def _measure_smoothness(features: FingerprintFeatures) -> float:
    """Return the mean agreement of adjacent cells' orientations: 1 if they are all equal."""
    orientation = _double_angles(features)
    differences = np.append(orientation[1:] * orientation[:-1].conj(), orientation[:, 1:] * orientation[:, :-1].conj())
    return float(differences.real.sum() / max(1, np.count_nonzero(differences)))


def _measure_curvature(features: FingerprintFeatures) -> float:
    """Return the circular variance of the ridge orientations: 0 for straight stripes."""
    return float(1 - abs(_double_angles(features).sum()) / np.count_nonzero(features.clarity))


def _measure_centrality(features: FingerprintFeatures) -> float:
    """Return the foreground fraction of a ring around the point of highest curvature, which is the core if one
    exists.
    """
    orientation, offsets = _double_angles(features), np.arange(-9, 10) + 1j * np.arange(-9, 10)[:, None]
    windows = sliding_window_view(np.pad(orientation, 9), offsets.shape)
    arch = np.exp(-1j * np.angle(offsets) - np.abs(offsets) ** 2 / 18) * (offsets != 0)
    core = np.unravel_index(np.abs(np.einsum("ijkl,kl->ij", windows, arch)).argmax(), orientation.shape)
    return float(np.abs(windows[core])[(np.abs(offsets) > 5) & (np.abs(offsets) < 9)].mean())
