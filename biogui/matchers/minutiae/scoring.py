"""Aligns two fingerprints by their paired minutiae and scores their agreement."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.jit import compile_kernel, compile_subroutine
from biogui.matchers.minutiae.pairing import (
    PAIRING,
    SEEDS,
    SEEDS_PER_MINUTIA,
    SIMILARITY,
    UNIT_VECTORS,
    UNPAIRED,
    Pairing,
    Seeds,
    Similarity,
    clear_pairing,
    compare_orientations,
    compute_squared_norm,
    find_maximum,
    find_seed,
    find_seeds,
    get_position,
    grow_pairing,
)
from biogui.matchers.minutiae.record import OUTSIDE, Record
from biogui.matchers.minutiae.warp import WARP, Warp, fit_warp, unwarp_point, warp_direction, warp_point
from biogui.traits.finger.features import CELL_SIZE, MAX_CELLS

FloatArray = NDArray[np.float32]

MIN_SCORE = 0.0
_SEEDS_GROWN, _MIN_PAIRS = 4, 3
_MAX_DISTANCE, _MAX_ANGLE = 11.0, 0.45
"""The maximum difference between paired minutiae after alignment, in pixels and radians."""
_COARSE_MINUTIAE, _COARSE_SEEDS = 20, 4

# A logistic regression on the even-numbered FVC fingers, shifted and scaled to lie from 0 to about 1. Sums enter by
# their square roots, which keeps the tail of the non-mated scores as light as a normal distribution's.
_INTERCEPT, _CROSSING_WEIGHT, _SPACING_WEIGHT = 0.15, -0.3, 0.088
_SUM_WEIGHTS = {"proximity": 0.05, "similarity": 0.065, "unpaired": -0.062, "cell_count": 0.011}

_AGREEMENT = np.dtype(
    [
        ("is_aligned", np.bool_),  # If not, the other fields are 0.
        ("proximity", np.float64),  # The count of pairs, weighted by geometric fit.
        ("similarity", np.float64),  # The count of pairs, weighted by the similarity of their descriptors.
        ("unpaired", np.float64),  # The summed squared confidence of the unpaired minutiae in the overlap.
        ("cell_count", np.float64),  # The number of cells sampled in the overlap.
        ("crossing", np.float64),  # Their summed orientation mismatch.
        ("period_moments", np.float64, 5),  # The sums of p, r, pp, rr and pr over their ridge periods p and r.
    ],
    align=True,
)
Agreement = Any
"""One element of an array of `_AGREEMENT`."""


def compare_records(probe: Record, references: NDArray[np.void]) -> tuple[FloatArray, NDArray[np.intp]]:
    """Return the comparison score of each of `references`, and the minutia pairs of the last one.

    A pair is a row of (probe minutia index, reference minutia index).
    """
    agreements = np.zeros(len(references), _AGREEMENT)
    similarity, seeds, pairing, *warps = (np.zeros(1, dtype)[0] for dtype in (SIMILARITY, SEEDS, PAIRING, WARP, WARP))
    _measure_agreements(probe, np.ascontiguousarray(references), similarity, seeds, pairing, *warps, agreements)
    paired = np.flatnonzero((pairing["partners"] != UNPAIRED) & (pairing["count"] >= _MIN_PAIRS))
    return _score_agreements(agreements), np.column_stack([pairing["partners"][paired], paired])


def compute_coarse_scores(probe: Record, references: NDArray[np.void]) -> FloatArray:
    """Return, for each of `references`, the summed top seed scores among the most confident minutiae of `probe`."""
    seed_scores = np.empty((len(references), min(_COARSE_MINUTIAE, probe["count"])), np.float32)
    _score_seeds(probe, np.ascontiguousarray(references), np.zeros(1, SIMILARITY)[0], seed_scores)
    return np.sort(seed_scores)[:, : -_COARSE_SEEDS - 1 : -1].sum(axis=1)


def _score_agreements(agreements: NDArray[np.void]) -> FloatArray:
    """The ridge features are shrunk toward their non-mated values when the overlap is small."""
    cell_count, (p, r, pp, rr, pr) = agreements["cell_count"], agreements["period_moments"].T
    divisor = np.maximum(cell_count, 1)
    correlation = (pr - p * r / divisor) / np.sqrt((pp - p * p / divisor + 50) * (rr - r * r / divisor + 50))
    scores = (
        _INTERCEPT
        + sum(weight * np.sqrt(agreements[name]) for name, weight in _SUM_WEIGHTS.items())
        + _CROSSING_WEIGHT * (agreements["crossing"] + 2) / (cell_count + 10)
        + _SPACING_WEIGHT * correlation * cell_count / (cell_count + 30)
    )
    return np.where(agreements["is_aligned"], np.maximum(scores, MIN_SCORE), MIN_SCORE).astype(np.float32)


@compile_kernel(error_model="numpy")
def _score_seeds(probe: Record, references: NDArray[np.void], similarity: Similarity, scores: FloatArray) -> None:
    """Fill `scores` with the score of the best seed, by reference and probe minutia."""
    for row in range(len(references)):
        compare_orientations(probe, references[row], scores.shape[1], similarity)
        for probe_index in range(scores.shape[1]):
            scores[row, probe_index] = find_seed(probe, references[row], similarity, probe_index)[1]


@compile_kernel(error_model="numpy")
def _measure_agreements(
    probe: Record,
    references: NDArray[np.void],
    similarity: Similarity,
    seeds: Seeds,
    pairing: Pairing,
    warp: Warp,
    best_warp: Warp,
    agreements: NDArray[np.void],
) -> None:
    """Fill the zeroed `agreements`, one for each of `references`. The other records are zeroed scratch space."""
    for row in range(len(references)):
        reference, agreement = references[row], agreements[row]
        compare_orientations(probe, reference, np.intp(probe.count), similarity)
        find_seeds(probe, reference, similarity, seeds)
        best_support = 0.0
        for _ in range(_SEEDS_GROWN):
            if _grow_best_seed(probe, reference, similarity, seeds, pairing) >= _MIN_PAIRS:
                fit_warp(probe, reference, pairing, warp)
                _pair_aligned_minutiae(probe, reference, warp, pairing)
                support = _weigh_pairs(probe, reference, similarity, pairing)[1]
                if support > best_support and pairing.count >= _MIN_PAIRS:
                    fit_warp(probe, reference, pairing, best_warp)
                    best_support = support
        clear_pairing(pairing)
        if best_support > 0:
            _pair_aligned_minutiae(probe, reference, best_warp, pairing)
        if pairing.count >= _MIN_PAIRS:
            fit_warp(probe, reference, pairing, warp)
            agreement.is_aligned = True
            agreement.proximity, agreement.similarity = _weigh_pairs(probe, reference, similarity, pairing)
            agreement.unpaired = _weigh_unpaired(probe, reference, pairing, warp)
            _compare_ridges(probe, reference, warp, agreement)


@compile_subroutine()
def _grow_best_seed(probe: Record, reference: Record, similarity: Similarity, seeds: Seeds, pairing: Pairing) -> int:
    """Grow `pairing` from the best of `seeds`, and return its pair count, or 0 if no seed remains."""
    seed_count = SEEDS_PER_MINUTIA * probe.count
    best = find_maximum(seeds.scores, seed_count)
    if seeds.scores[best] <= 0:
        return 0
    grow_pairing(probe, reference, similarity, best // SEEDS_PER_MINUTIA, seeds.reference_indices[best], pairing)
    for seed in range(seed_count):  # A seed within this pairing would reproduce it.
        if pairing.partners[seeds.reference_indices[seed]] == seed // SEEDS_PER_MINUTIA:
            seeds.scores[seed] = 0
    return pairing.count


@compile_subroutine()
def _pair_aligned_minutiae(probe: Record, reference: Record, warp: Warp, pairing: Pairing) -> None:
    """Fill `pairing` with all minutia pairs that coincide under `warp`."""
    clear_pairing(pairing)
    for probe_index in range(np.intp(probe.count)):
        expected = warp_point(get_position(probe, probe_index), warp)
        inverse_heading = warp_direction(np.intp(probe.direction[probe_index]), warp).conjugate()
        best, best_fit = 0, 0.0
        for reference_index in range(np.intp(reference.count)):
            squared_distance = compute_squared_norm(get_position(reference, reference_index) - expected)
            if squared_distance < _MAX_DISTANCE**2:
                cosine = (UNIT_VECTORS[reference.direction[reference_index]] * inverse_heading).real
                fit = (1 - squared_distance / _MAX_DISTANCE**2) * (1 - (2 - 2 * cosine) / _MAX_ANGLE**2)
                if fit > best_fit:
                    best, best_fit = reference_index, fit
        if best_fit > pairing.fits[best]:
            pairing.count += pairing.partners[best] == UNPAIRED
            pairing.partners[best], pairing.fits[best] = probe_index, best_fit


@compile_subroutine()
def _weigh_pairs(probe: Record, reference: Record, similarity: Similarity, pairing: Pairing) -> tuple[float, float]:
    """Return the `proximity` and `similarity` of an agreement."""
    proximity_sum = similarity_sum = 0.0
    for reference_index in range(np.intp(reference.count)):
        probe_index = pairing.partners[reference_index]
        if probe_index != UNPAIRED:
            fit = pairing.fits[reference_index]
            weight = fit * np.sqrt(probe.confidence[probe_index] / 255 * reference.confidence[reference_index] / 255)
            proximity_sum += weight * fit
            similarity_sum += weight * max(np.float64(similarity.values[probe_index, reference_index]), 0.0) ** 2
    return proximity_sum, similarity_sum


@compile_subroutine()
def _weigh_unpaired(probe: Record, reference: Record, pairing: Pairing, warp: Warp) -> float:
    """Return the summed squared confidence of the unpaired minutiae that lie in the other fingerprint's foreground."""
    total = 0.0
    for index in range(np.intp(reference.count)):
        if pairing.partners[index] != UNPAIRED:
            pairing.is_paired[pairing.partners[index]] = True
        elif _read_cell(probe, unwarp_point(get_position(reference, index), warp))[0] != OUTSIDE:
            total += (reference.confidence[index] / 255) ** 2
    for index in range(np.intp(probe.count)):
        if (
            not pairing.is_paired[index]
            and _read_cell(reference, warp_point(get_position(probe, index), warp))[0] != OUTSIDE
        ):
            total += (probe.confidence[index] / 255) ** 2
    return total


@compile_subroutine()
def _compare_ridges(probe: Record, reference: Record, warp: Warp, agreement: Agreement) -> None:
    """Add every second cell of the overlap to the ridge features of `agreement`."""
    moments = agreement.period_moments
    for row in range(MAX_CELLS):
        for column in range(row & 1, MAX_CELLS, 2):
            probe_orientation = np.intp(probe.orientation[row, column])
            if probe_orientation != OUTSIDE:
                center = complex((column + 0.5) * CELL_SIZE, (row + 0.5) * CELL_SIZE)
                orientation, period = _read_cell(reference, warp_point(center, warp))
                if orientation != OUTSIDE:
                    heading = warp_direction(probe_orientation >> 1, warp)
                    probe_period = np.intp(probe.period[row, column])
                    agreement.cell_count += 1
                    agreement.crossing += min(0.5, 1 - (heading * heading * UNIT_VECTORS[orientation].conjugate()).real)
                    moments[0] += probe_period
                    moments[1] += period
                    moments[2] += probe_period * probe_period
                    moments[3] += period * period
                    moments[4] += probe_period * period


@compile_subroutine(forceinline=True)
def _read_cell(record: Record, z: complex) -> tuple[Any, Any]:
    """Return the orientation and period of `record` at position `z`."""
    if 0 <= z.real < CELL_SIZE * MAX_CELLS and 0 <= z.imag < CELL_SIZE * MAX_CELLS:
        row, column = np.intp(z.imag) // CELL_SIZE, np.intp(z.real) // CELL_SIZE
        return np.intp(record.orientation[row, column]), np.intp(record.period[row, column])
    return OUTSIDE, 0
