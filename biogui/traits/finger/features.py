"""The fingerprint features that are stored with a sample's crop."""

from dataclasses import dataclass

import numpy as np

from biogui.traits.finger.minutiae import find_minutiae
from biogui.traits.finger.ridges import FloatMap, RidgeMaps

CELL_SIZE = 12
MAX_CELLS = 40
"""The maximum crop side in cells: 60 ridges, or about 27 mm."""


@dataclass(frozen=True)
class FingerprintFeatures:
    minutiae: FloatMap
    """Rows of x, y, direction and confidence."""
    orientation: FloatMap
    period: FloatMap
    clarity: FloatMap
    """Sampled at cell centers, as are `orientation` and `period`. Zero outside the foreground."""

    @classmethod
    def from_ridges(cls, ridges: RidgeMaps) -> FingerprintFeatures:
        fields = ridges.orientation, ridges.period, ridges.clarity.clip(0.01, 1) * ridges.foreground
        return cls(
            find_minutiae(ridges),
            *(field[CELL_SIZE // 2 :: CELL_SIZE, CELL_SIZE // 2 :: CELL_SIZE] for field in fields),
        )

    def to_bytes(self) -> bytes:
        parts = self.orientation.shape, self.orientation, self.period, self.clarity, self.minutiae
        return np.concatenate([np.ravel(part) for part in parts], dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> FingerprintFeatures:
        geometry = np.frombuffer(data, "<f4").copy()
        rows, columns = geometry[:2].astype(int)
        fields, minutiae = np.split(geometry[2:], [3 * rows * columns])
        return cls(minutiae.reshape(-1, 4), *fields.reshape(3, rows, columns))
