"""The base class of matchers that compare feature vectors by cosine similarity."""

from abc import abstractmethod
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from biogui.jit import compile_kernel
from biogui.matchers.base import Matcher, ReferenceSet, Template
from biogui.traits import Sample

Vectors = NDArray[np.float32]

SCALE_BYTES = 4


def normalize_vectors(vectors: Vectors) -> Vectors:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


class VectorMatcher(Matcher):
    """A template is the vector quantized to int8, followed by the float32 factor that scales it to unit length."""

    def __init__(self) -> None:
        self._packed: WeakKeyDictionary[Sample, Template] = WeakKeyDictionary()

    @abstractmethod
    def compute_vectors(self, sample: Sample) -> Vectors:
        """Return the vector of `sample`, followed by any for perturbed alignments. A probe scores the maximum over
        them.
        """

    def create_template(self, sample: Sample) -> Template:
        return self.get_packed_vectors(sample)[0]

    def prepare_probe(self, probe: Sample) -> None:
        self.get_packed_vectors(probe)

    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.float32]:
        return compute_best_cosines(self.get_packed_vectors(probe), references.templates)

    def get_packed_vectors(self, sample: Sample) -> Template:
        """Cached for the lifetime of `sample`, because enrollment compares it several times before storing it."""
        if (packed := self._packed.get(sample)) is None:
            packed = self._packed[sample] = quantize_vectors(self.compute_vectors(sample))
        return packed


def quantize_vectors(vectors: Vectors) -> Template:
    levels = np.rint(vectors * (127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-9))).astype(np.float32)
    scales = (1 / (np.linalg.norm(levels, axis=1, keepdims=True) + 1e-9)).astype("<f4")
    return np.hstack([levels.astype(np.int8).view(np.uint8), scales.view(np.uint8)])


def get_levels(templates: Template) -> NDArray[np.int8]:
    """Return a view of the quantized components of one template, or of each row of `templates`."""
    return templates[..., :-SCALE_BYTES].view(np.int8)


def get_scales(templates: Template) -> Vectors:
    """Return the factor that scales each row of `templates` to unit length."""
    return templates[:, -SCALE_BYTES:].view("<f4")[:, 0]


def compute_best_cosines(probes: Template, templates: Template) -> NDArray[np.float32]:
    """Return the maximum cosine over the rows of `probes` for each row of `templates`."""
    products = np.empty((len(probes), len(templates)), np.int32)
    _multiply_levels(probes.view(np.int8), templates.view(np.int8), products)
    return (products.astype(np.float32) * get_scales(probes)[:, None]).max(axis=0) * get_scales(templates)


@compile_kernel()
def _multiply_levels(probes: NDArray[np.int8], templates: NDArray[np.int8], products: NDArray[np.int32]) -> None:
    """Fill `products` (probes x templates) with the dot products of the quantized components."""
    for row in range(templates.shape[0]):
        for probe in range(probes.shape[0]):
            total = np.int32(0)
            for index in range(templates.shape[1] - SCALE_BYTES):
                total = np.int32(total + np.int32(probes[probe, index]) * np.int32(templates[row, index]))
            products[probe, row] = total
