"""Converts local feature maps to vectors with within-subject variation suppressed."""

import hashlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from biogui.assets import RESOURCES
from biogui.matchers.vectors import Vectors, normalize_vectors


@dataclass(frozen=True)
class Whitening:
    mean: Vectors
    """The mean feature map: rows x columns x channels."""
    projection: Vectors
    """Projects each cell's channels to fewer dimensions of approximately equal variance."""
    nuisance: Vectors
    """The principal directions of within-subject variation, scaled by the square root of the fraction removed."""
    version: str = ""

    def whiten_cells(self, maps: Vectors, visibility: Vectors | float = 1.0) -> Vectors:
        """Project and normalize the cells of `maps`, weight by `visibility` and an elliptical window, and flatten."""
        cells = (maps - self.mean) @ self.projection * visibility
        lengths = np.sqrt(np.einsum("...c,...c->...", cells, cells))[..., None]
        cells /= lengths + 0.3 * lengths.mean(axis=(1, 2), keepdims=True) + 1e-9
        return (cells * (build_elliptical_window(*maps.shape[1:3]) * visibility)).reshape(len(maps), -1)

    def __call__(self, maps: Vectors, visibility: Vectors) -> Vectors:
        vectors = self.whiten_cells(maps, visibility)
        return normalize_vectors(vectors - (self.nuisance @ vectors.T).T @ self.nuisance)


@cache
def build_elliptical_window(rows: int, columns: int) -> Vectors:
    vertical, horizontal = np.meshgrid(
        *((np.arange(count) + 0.5) / count * 2 - 1 for count in (rows, columns)), indexing="ij"
    )
    return ((1.2 - np.hypot(vertical, horizontal)) / 0.5).clip(0, 1).astype(np.float32)[..., None]


@cache
def load_whitening(trait: str, features: str) -> Whitening:
    with np.load(RESOURCES / "whitening" / f"{trait}-{features}.npz") as stored:
        nuisance = stored["nuisance"] * stored["nuisance_scale"]
        version = hashlib.sha256(stored["nuisance"]).hexdigest()[:8]
        return Whitening(stored["mean"], stored["mixing"], nuisance, version)
