"""Faces compared by histograms of local binary patterns on a grid."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.plugins import MatcherPlugin, Sample, VectorMatcher

GRID_SIZE, CELL_SIZE, CODE_COUNT = 8, 8, 16


class LbpMatcher(VectorMatcher):
    version = "1"

    def compute_vectors(self, sample: Sample) -> NDArray[np.float32]:
        gray = cv2.cvtColor(sample.pixels, cv2.COLOR_BGR2GRAY) if sample.pixels.ndim == 3 else sample.pixels
        height, width = gray.shape
        face = gray[height // 4 : -height // 4, width // 4 : -width // 4]  # The stored crop has a wide margin.
        small = cv2.resize(face, (GRID_SIZE * CELL_SIZE + 2,) * 2, interpolation=cv2.INTER_AREA)
        neighbors = (small[:-2, 1:-1], small[2:, 1:-1], small[1:-1, :-2], small[1:-1, 2:])
        codes = sum((neighbor > small[1:-1, 1:-1]) << bit for bit, neighbor in enumerate(neighbors))
        cells = np.reshape(codes, (GRID_SIZE, CELL_SIZE, GRID_SIZE, CELL_SIZE, 1))
        histograms = np.sqrt((cells == np.arange(CODE_COUNT)).sum((1, 3)))
        return (histograms - histograms.mean((0, 1))).reshape(1, -1).astype(np.float32)


face_lbp = MatcherPlugin("face.lbp", LbpMatcher)
