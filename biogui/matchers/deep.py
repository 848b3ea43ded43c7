"""A matcher for aligned crops that concatenates HOG features and early ResNet-18 features."""

from functools import cache

import numpy as np

from biogui import models
from biogui.formats.images import Image
from biogui.inference import Network
from biogui.matchers import resnet
from biogui.matchers.gradient import GradientMatcher, extract_windows, measure_sample_visibility
from biogui.matchers.vectors import Vectors, normalize_vectors
from biogui.matchers.whitening import load_whitening
from biogui.traits import Sample

_BORDER = 14
"""The margin, in pixels, excluded from contrast normalization because it is mostly hair and background."""


@cache
def _load_resnet() -> Network:
    return resnet.load_resnet18_layer2(models.require_model(models.RESNET))


def compute_deep_features(window: Image) -> Vectors:
    interior = window[_BORDER:-_BORDER, _BORDER:-_BORDER]
    standardized = ((window - interior.mean()) / (interior.std() + 2)).astype(np.float32)
    return normalize_vectors(np.sqrt(_load_resnet()(standardized[None, None]).transpose(1, 2, 0)))


class DeepMatcher(GradientMatcher):
    def __init__(self, trait: str) -> None:
        super().__init__(trait)
        self._deep_whitening = load_whitening(trait, "deep")
        self.version += f"-{self._deep_whitening.version}"
        _load_resnet()

    def compute_vectors(self, sample: Sample) -> Vectors:
        gradients, window = super().compute_vectors(sample), extract_windows(sample.trait, sample.pixels)[0]
        deep = self._deep_whitening(compute_deep_features(window)[None], measure_sample_visibility(sample, window))
        return np.hstack([gradients, deep.repeat(len(gradients), axis=0)])
