"""The short iris codes of a large gallery, and their search at any rotation, mirrored or not.

A code is 64 columns of 64 bits without a mask. A query holds the probe's strongest bits, so it needs none either.
The steps and lengths were chosen on the even-numbered subjects, clean and degraded.
"""

import numpy as np
from numpy.typing import NDArray

from biogui.matchers.binary_codes import BinaryCodes, Queries, build_queries
from biogui.matchers.hamming import Words
from biogui.traits.iris.code import PACKED_RINGS, IrisCode
from biogui.traits.iris.strip import ANGULAR_SAMPLES

_COLUMN_STEP, _ROTATION_STEP = 4, 3
"""In angular samples."""
_COLUMN_COUNT, _COLUMN_BITS = ANGULAR_SAMPLES // _COLUMN_STEP, 64
_UPRIGHT_QUERY_LENGTH, _ROTATED_QUERY_LENGTH = 1024, 512
_CLEAR_AGREEMENT = 0.68
"""Without an upright agreement above this, the other orientations are searched. Non-mated ones reached 0.64."""
_ROTATED_CANDIDATES = 3


def create_code(bits: Words, mask: Words) -> NDArray[np.uint8]:
    """Return the short code of a template's `bits`, which hold one word per column. A masked bit becomes zero."""
    return np.ascontiguousarray((bits & mask)[:: len(bits) // _COLUMN_COUNT]).view(np.uint8)


def search_codes(probe: IrisCode, codes: BinaryCodes, max_upright_rotation: int) -> NDArray[np.float32]:
    """Return each code's best upright agreement with `probe`. The few best at another orientation tie for first."""
    upright = np.arange(-max_upright_rotation, max_upright_rotation + 1, _ROTATION_STEP)
    agreements = codes.measure_agreements(_build_rotated_queries(probe, upright, _UPRIGHT_QUERY_LENGTH))
    if agreements.max() < _CLEAR_AGREEMENT:
        rotated = np.arange(upright[-1] + _ROTATION_STEP, upright[0] + ANGULAR_SAMPLES, _ROTATION_STEP)
        mirrored = np.arange(0, ANGULAR_SAMPLES, _ROTATION_STEP)
        queries = [
            _build_rotated_queries(probe, rotated, _ROTATED_QUERY_LENGTH),
            _build_rotated_queries(probe.mirror_columns(), mirrored, _ROTATED_QUERY_LENGTH),
        ]
        count = min(_ROTATED_CANDIDATES, len(agreements))
        rotated_rows = np.argpartition(codes.measure_agreements(np.vstack(queries)), -count)[-count:]
        agreements[rotated_rows] = agreements.max()
    return agreements


def _build_rotated_queries(probe: IrisCode, rotations: NDArray[np.intp], length: int) -> Queries:
    """Return one query for each of `rotations`. Those that are whole columns apart select the same bits of `probe`."""
    values = np.where(probe.bits, probe.strengths, -probe.strengths)[:, PACKED_RINGS]
    by_phase = values.reshape(_COLUMN_BITS, _COLUMN_COUNT, _COLUMN_STEP).T.reshape(_COLUMN_STEP, -1)
    columns, phases = np.divmod(rotations.astype(np.int32), _COLUMN_STEP)
    return (build_queries(by_phase, length)[phases] - _COLUMN_BITS * columns[:, None]) % by_phase.shape[1]
