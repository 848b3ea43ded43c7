"""Fits a boundary to one of the network's regions: a Hough circle, refined to a near-circular contour."""

import cv2
import numpy as np

from biogui.traits.iris.geometry import ORDERS, Contour, FloatArray, build_fourier_basis, sample_angles

_MAX_EDGE_POINTS = 64
_CENTER_STEPS = np.linspace(-0.3, 0.3, 13)
_CENTER_OFFSETS = (_CENTER_STEPS + 1j * _CENTER_STEPS[:, None]).ravel()
"""The Hough transform's candidate centers, in radii from the region's centroid."""
_RADIUS_BIN = 0.04
"""The accumulator's bin width, relative to the radius of a disc with the region's area."""
_RADIUS_BIN_COUNT = 50

_ANGLES = sample_angles(64)
_BASIS = build_fourier_basis(_ANGLES)
_RAY_POSITIONS = np.linspace(0.7, 1.3, 31, dtype=np.float32)
_HIDDEN_RAY_WEIGHT = 0.1
"""The weight of a ray that crosses no visible iris, where the network can only guess the boundary."""
PUPIL_STIFFNESS = np.array([1e-3, 1e-3, 1, 8, 16])[ORDERS]
"""The ridge penalty of each Fourier coefficient, in rays."""
LIMBUS_STIFFNESS = np.array([1e-3, 1e-3, 6, 1e3, 1e3])[ORDERS]
"""The eyelids hide much of the limbus, so it is held to an ellipse."""


def find_hough_circle(probabilities: FloatArray) -> Contour | None:
    """Return the circle with the most votes from the edge of the largest region above 0.5, or None if there is none.

    Edge points on the window's border do not vote, so a truncated region still gives its whole circle.
    """
    outlines, _ = cv2.findContours((probabilities > 0.5).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)[:, 0]
    edge = outline[((outline > 0) & (outline < len(probabilities) - 1)).all(axis=1)] @ np.array([1, 1j])
    if not len(edge):
        return None
    radius = np.sqrt(cv2.contourArea(outline) / np.pi) + 0.5
    centers = complex(*outline.mean(axis=0)) + radius * _CENTER_OFFSETS
    distances = np.abs(edge[:: -(-len(edge) // _MAX_EDGE_POINTS)] - centers[:, None]) + 0.5
    bins = (distances / (radius * _RADIUS_BIN)).astype(np.intp).clip(max=_RADIUS_BIN_COUNT)
    cells = bins + (_RADIUS_BIN_COUNT + 1) * np.arange(len(centers))[:, None]
    votes = np.bincount(cells.ravel(), minlength=len(centers) * (_RADIUS_BIN_COUNT + 1)).reshape(len(centers), -1)
    smoothed = cv2.GaussianBlur(votes[:, :-1].astype(np.float32), (7, 1), 1.5)  # The last bin is the overflow.
    _, _, _, (radius_bin, center_index) = cv2.minMaxLoc(smoothed)
    center = centers[center_index]
    return Contour.from_circle(center.real, center.imag, (radius_bin + 0.5) * radius * _RADIUS_BIN)


def refine_circle(probabilities: FloatArray, visible: FloatArray, circle: Contour, stiffness: FloatArray) -> Contour:
    """Fit a contour to the subpixel edge of `probabilities` along rays across `circle`.

    Outliers, and rays that cross no `visible` iris, are downweighted. `stiffness` penalizes each coefficient.
    """
    radii = _RAY_POSITIONS * np.float32(circle.radius)
    x, y = (
        np.outer(np.cos(_ANGLES), radii) + np.float32(circle.x),
        np.outer(np.sin(_ANGLES), radii) + np.float32(circle.y),
    )
    profiles = cv2.remap(probabilities, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    offsets = (profiles.mean(axis=1) - 0.5) * len(radii) * (_RAY_POSITIONS[1] - _RAY_POSITIONS[0])
    edge_points = circle.sample_points(len(_ANGLES))
    inside = ((edge_points > 0) & (edge_points < len(probabilities) - 1)).all(axis=1)
    contrast = (profiles[:, 0] - profiles[:, -1]).clip(0) * inside
    contrast *= _HIDDEN_RAY_WEIGHT + cv2.remap(visible, x, y, cv2.INTER_LINEAR).max(axis=1) ** 2
    coefficients = np.zeros(len(ORDERS))
    for tolerance in (0.2, 0.08, 0.04):
        weighted = _BASIS.T * contrast / (1 + ((offsets - _BASIS @ coefficients) / tolerance) ** 2)
        coefficients = np.linalg.solve(weighted @ _BASIS + np.diag(stiffness), weighted @ offsets)
    coefficients = (coefficients + (ORDERS == 0)) * circle.radius
    shift_x, shift_y = coefficients[ORDERS == 1]  # The first harmonic is a translation.
    return Contour(circle.x + shift_x, circle.y + shift_y, np.where(ORDERS == 1, 0, coefficients))


def measure_overlap(probabilities: FloatArray, contour: Contour) -> float:
    """Return the soft intersection over union of `probabilities` and the interior of `contour`, from 0 to 1."""
    interior = contour.draw_interior(probabilities.shape)
    intersection = float(probabilities[interior].sum())
    return intersection / (np.count_nonzero(interior) + float(probabilities.sum()) - intersection + 1e-6)
