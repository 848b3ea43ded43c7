"""Finds the corresponding minutiae of two fingerprints.

Pairs with similar descriptors are seeds. A pairing grows from a seed through neighboring minutiae, which tolerates
a large total skin distortion in small local steps. Points and directions are complex numbers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.jit import compile_subroutine
from biogui.matchers.minutiae.record import DESCRIPTOR_LENGTH, NEIGHBOR_COUNT, OUTSIDE, Record
from biogui.traits.finger.minutiae import MAX_MINUTIAE

UNPAIRED = -1
SEEDS_PER_MINUTIA = 2
UNIT_VECTORS = np.exp(2j * np.pi * np.arange(256) / 256)

SIMILARITY = np.dtype(
    [
        ("values", np.float32, (MAX_MINUTIAE, MAX_MINUTIAE)),  # From -1 to 1, by probe and reference minutia.
        ("reference_angles", np.uint8, (DESCRIPTOR_LENGTH, MAX_MINUTIAE)),  # This and the rest are scratch space.
        ("totals", np.int16, MAX_MINUTIAE),
        ("valid_counts", np.int16, MAX_MINUTIAE),
    ],
    align=True,
)
SEEDS = np.dtype(
    [
        # The seeds of a probe minutia start at its index times `SEEDS_PER_MINUTIA`. An unused seed scores 0.
        ("reference_indices", np.intp, MAX_MINUTIAE * SEEDS_PER_MINUTIA),
        ("scores", np.float32, MAX_MINUTIAE * SEEDS_PER_MINUTIA),
    ],
    align=True,
)
PAIRING = np.dtype(
    [
        ("count", np.intp),
        ("partners", np.intp, MAX_MINUTIAE),  # For each reference minutia, a probe minutia's index or `UNPAIRED`.
        ("fits", np.float32, MAX_MINUTIAE),  # From 0 to 1, for each reference minutia.
        ("candidates", np.intp, MAX_MINUTIAE),  # This and the rest are scratch space, for each probe minutia.
        ("candidate_fits", np.float32, MAX_MINUTIAE),
        ("is_paired", np.uint8, MAX_MINUTIAE),
    ],
    align=True,
)
Similarity = Any
Seeds = Any
Pairing = Any
"""One element of an array of `SIMILARITY`, `SEEDS` or `PAIRING`."""

# Chosen on the even-numbered FVC fingers.
_ORIENTATION_TOLERANCE = 36
"""25 degrees. A smaller orientation difference raises the similarity, and one up to twice as large lowers it."""
_POSITION_TOLERANCE, _STRETCH_TOLERANCE = 6.5, 0.13
"""The tolerance of a neighbor's position: a constant in pixels, and a fraction of its distance."""
_ANGLE_TOLERANCE = 20
"""The tolerance of a neighbor's direction: 28 degrees. The fit is zero at 1.4 times the tolerances."""
_PRIOR_POINTS = 8
"""The number of neutral points added to a descriptor comparison, which shrinks the similarity of small overlaps."""
_MIN_SEED_SIMILARITY = 0.1


@compile_subroutine(forceinline=True)
def get_position(record: Record, minutia: int) -> complex:
    return complex(record.x[minutia], record.y[minutia])


@compile_subroutine(forceinline=True)
def get_rotation(probe: Record, reference: Record, probe_index: int, reference_index: int) -> int:
    """Return the one-byte angle from the probe minutia's direction to the reference minutia's."""
    return (np.intp(reference.direction[reference_index]) - probe.direction[probe_index]) & 255


@compile_subroutine(forceinline=True)
def compute_squared_norm(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@compile_subroutine(forceinline=True)
def normalize_direction(z: complex) -> complex:
    return z * (1 / np.sqrt(compute_squared_norm(z) + 1e-18))


@compile_subroutine()
def find_maximum(values: NDArray[np.float32], count: int) -> int:
    """Return the index of the first maximum among the first `count` of `values`."""
    best, best_value = 0, values[0]
    for index in range(count):
        if values[index] > best_value:
            best, best_value = index, values[index]
    return best


@compile_subroutine()
def compare_orientations(probe: Record, reference: Record, row_count: int, similarity: Similarity) -> None:
    """Fill `similarity` for the first `row_count` minutiae of `probe` and all minutiae of `reference`."""
    columns = range(reference.count)
    reference_angles, totals, valid_counts = similarity.reference_angles, similarity.totals, similarity.valid_counts
    for column in columns:  # The transposition lets the innermost loop below vectorize.
        for point in range(DESCRIPTOR_LENGTH):
            reference_angles[point, column] = reference.descriptor[column, point]
    for row in range(row_count):
        for point in range(DESCRIPTOR_LENGTH):
            probe_angle = probe.descriptor[row, point]
            if probe_angle != OUTSIDE:
                for column in columns:
                    reference_angle = reference_angles[point, column]
                    difference = min(
                        np.uint8(probe_angle - reference_angle),
                        np.uint8(reference_angle - probe_angle),
                        np.uint8(2 * _ORIENTATION_TOLERANCE),
                    )
                    is_valid = np.int16(reference_angle != OUTSIDE)
                    totals[column] += np.int16(np.int16(_ORIENTATION_TOLERANCE - difference) * is_valid)
                    valid_counts[column] += is_valid
        for column in columns:
            divisor = np.float32(_ORIENTATION_TOLERANCE * (valid_counts[column] + _PRIOR_POINTS))
            similarity.values[row, column] = totals[column] / divisor
            totals[column] = valid_counts[column] = 0


@compile_subroutine()
def find_seed(probe: Record, reference: Record, similarity: Similarity, probe_index: int) -> tuple[int, float]:
    """Return the reference minutia most similar to `probe_index`, and the pair's neighbor-consistency score."""
    reference_index = find_maximum(similarity.values[probe_index], np.intp(reference.count))
    score = 2.0 * similarity.values[probe_index, reference_index]
    if score <= 2 * _MIN_SEED_SIMILARITY:
        return reference_index, 0.0
    rotation = UNIT_VECTORS[get_rotation(probe, reference, probe_index, reference_index)]
    for rank in range(min(NEIGHBOR_COUNT, probe.count - 1)):
        neighbor = np.intp(probe.neighbors[probe_index, rank])
        score += _match_neighbor(probe, reference, probe_index, reference_index, neighbor, rotation)[1]
    return reference_index, score


@compile_subroutine()
def find_seeds(probe: Record, reference: Record, similarity: Similarity, seeds: Seeds) -> None:
    """Fill `seeds` with the two most similar pairs of each probe minutia."""
    for probe_index in range(np.intp(probe.count)):
        slot, row = probe_index * SEEDS_PER_MINUTIA, similarity.values[probe_index]
        first, seeds.scores[slot] = find_seed(probe, reference, similarity, probe_index)
        first_similarity, row[first] = row[first], -1
        second, seeds.scores[slot + 1] = find_seed(probe, reference, similarity, probe_index)
        row[first] = first_similarity
        seeds.reference_indices[slot], seeds.reference_indices[slot + 1] = first, second


@compile_subroutine()
def _match_neighbor(
    probe: Record, reference: Record, probe_index: int, reference_index: int, probe_neighbor: int, rotation: complex
) -> tuple[np.intp, float]:
    """Return the reference neighbor that corresponds to `probe_neighbor` given the pair, and its fit from 0 to 1."""
    step = (get_position(probe, probe_neighbor) - get_position(probe, probe_index)) * rotation
    expected = get_position(reference, reference_index) + step
    max_squared_error = 2 * (_POSITION_TOLERANCE**2 + _STRETCH_TOLERANCE**2 * compute_squared_norm(step))
    pair_angle = get_rotation(probe, reference, probe_index, reference_index)
    best, best_fit = np.intp(0), 0.0
    for rank in range(min(NEIGHBOR_COUNT, reference.count - 1)):
        neighbor = np.intp(reference.neighbors[reference_index, rank])
        squared_error = compute_squared_norm(get_position(reference, neighbor) - expected)
        if squared_error < max_squared_error:
            angle_error = np.int8(get_rotation(probe, reference, probe_neighbor, neighbor) - pair_angle)
            fit = 1 - squared_error / max_squared_error - (angle_error / _ANGLE_TOLERANCE) ** 2 / 2
            if fit > best_fit:
                best, best_fit = neighbor, fit
    return best, best_fit


@compile_subroutine()
def clear_pairing(pairing: Pairing) -> None:
    pairing.count = 0
    for index in range(MAX_MINUTIAE):
        pairing.partners[index], pairing.fits[index], pairing.is_paired[index] = UNPAIRED, 0, False


@compile_subroutine()
def grow_pairing(
    probe: Record, reference: Record, similarity: Similarity, probe_index: int, reference_index: int, pairing: Pairing
) -> None:
    """Fill `pairing` with the pairs reachable from the seed (`probe_index`, `reference_index`), greedily by fit."""
    clear_pairing(pairing)
    partners, candidates, fits = pairing.partners, pairing.candidates, pairing.candidate_fits
    candidates[probe_index], fits[probe_index] = reference_index, 1
    rotation_sum = 0j
    while fits[probe_index] > 0:  # So all of `fits` are 0 again on return.
        reference_index, fits[probe_index] = candidates[probe_index], 0
        if partners[reference_index] == UNPAIRED:
            partners[reference_index], pairing.is_paired[probe_index] = probe_index, True
            pairing.count += 1
            pair_rotation = UNIT_VECTORS[get_rotation(probe, reference, probe_index, reference_index)]
            rotation_sum += pair_rotation
            rotation = normalize_direction(normalize_direction(rotation_sum) + 0.5 * pair_rotation)
            for rank in range(min(NEIGHBOR_COUNT, probe.count - 1)):
                neighbor = np.intp(probe.neighbors[probe_index, rank])
                if not pairing.is_paired[neighbor]:
                    candidate, fit = _match_neighbor(probe, reference, probe_index, reference_index, neighbor, rotation)
                    fit *= similarity.values[neighbor, candidate]
                    if fit > fits[neighbor] and partners[candidate] == UNPAIRED:
                        candidates[neighbor], fits[neighbor] = candidate, fit
        probe_index = find_maximum(fits, np.intp(probe.count))
