"""The skin distortion model: an affine transform plus a smooth correction near the paired minutiae."""

from typing import Any

import numpy as np

from biogui.jit import compile_subroutine
from biogui.matchers.minutiae.pairing import (
    UNIT_VECTORS,
    UNPAIRED,
    Pairing,
    compute_squared_norm,
    get_position,
    get_rotation,
    normalize_direction,
)
from biogui.matchers.minutiae.record import Record
from biogui.traits.finger.minutiae import MAX_MINUTIAE

WARP = np.dtype(
    [
        ("shift", np.complex128),  # The affine part is z -> shift + rotation z + shear conj(z).
        ("rotation", np.complex128),
        ("shear", np.complex128),
        ("count", np.intp),
        ("anchors", np.complex128, MAX_MINUTIAE),  # The positions of the paired probe minutiae.
        ("residuals", np.complex128, MAX_MINUTIAE),  # The error of the affine part at each anchor.
    ],
    align=True,
)
Warp = Any
"""One element of an array of `WARP`."""

# Chosen on the even-numbered FVC fingers.
_STIFFNESS = 2500.0
"""The regularization of scale, in square pixels of point dispersion. Shear is regularized more strongly."""
_CORRECTION_RADIUS = 35.0
_CORRECTION_DAMPING = 0.15


@compile_subroutine()
def fit_warp(probe: Record, reference: Record, pairing: Pairing, warp: Warp) -> None:
    """Fit `warp` to `pairing` by least squares, regularized toward the rigid rotation of the minutia directions."""
    anchors, residuals, count = warp.anchors, warp.residuals, 0
    probe_sum = reference_sum = rotation_sum = 0j
    for reference_index in range(np.intp(reference.count)):
        probe_index = pairing.partners[reference_index]
        if probe_index != UNPAIRED:
            z, w = get_position(probe, probe_index), get_position(reference, reference_index)
            anchors[count], residuals[count] = z, w
            probe_sum += z
            reference_sum += w
            rotation_sum += UNIT_VECTORS[get_rotation(probe, reference, probe_index, reference_index)]
            count += 1
    probe_centroid, reference_centroid = probe_sum * (1 / count), reference_sum * (1 / count)
    dispersion, direct_moment = _STIFFNESS, _STIFFNESS * normalize_direction(rotation_sum)
    skew = conjugate_moment = 0j
    for index in range(count):
        z, w = anchors[index] - probe_centroid, residuals[index] - reference_centroid
        dispersion += compute_squared_norm(z)
        skew += z * z
        direct_moment += w * z.conjugate()
        conjugate_moment += w * z
    regularized_dispersion = dispersion + 3 * _STIFFNESS
    inverse_determinant = 1 / (dispersion * regularized_dispersion - compute_squared_norm(skew))
    warp.rotation = (direct_moment * regularized_dispersion - conjugate_moment * skew.conjugate()) * inverse_determinant
    warp.shear = (conjugate_moment * dispersion - direct_moment * skew) * inverse_determinant
    warp.shift, warp.count = reference_centroid - _apply_linear_part(probe_centroid, warp), count
    for index in range(count):
        residuals[index] -= warp.shift + _apply_linear_part(anchors[index], warp)


@compile_subroutine(forceinline=True)
def _apply_linear_part(z: complex, warp: Warp) -> complex:
    return warp.rotation * z + warp.shear * z.conjugate()


@compile_subroutine()
def warp_point(z: complex, warp: Warp) -> complex:
    """Map the probe position `z` to the reference. A paired minutia's own residual is excluded at its position."""
    correction_x, correction_y, weight_sum = 0.0, 0.0, _CORRECTION_DAMPING
    for index in range(warp.count):
        squared_distance, residual = compute_squared_norm(z - warp.anchors[index]), warp.residuals[index]
        weight = (squared_distance > 0) / (1 + squared_distance * (1 / _CORRECTION_RADIUS**2)) ** 3
        correction_x += weight * residual.real
        correction_y += weight * residual.imag
        weight_sum += weight
    return warp.shift + _apply_linear_part(z, warp) + complex(correction_x / weight_sum, correction_y / weight_sum)


@compile_subroutine(forceinline=True)
def warp_direction(angle: int, warp: Warp) -> complex:
    """Map the probe's one-byte `angle` to a unit vector in the reference."""
    return normalize_direction(_apply_linear_part(UNIT_VECTORS[angle], warp))


@compile_subroutine(forceinline=True)
def unwarp_point(w: complex, warp: Warp) -> complex:
    """Map the reference position `w` to the probe, using only the affine part of `warp`."""
    offset, determinant = w - warp.shift, compute_squared_norm(warp.rotation) - compute_squared_norm(warp.shear)
    return (warp.rotation.conjugate() * offset - warp.shear * offset.conjugate()) * (1 / max(determinant, 1e-3))
