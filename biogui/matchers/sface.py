"""The face matcher that uses the pretrained SFace network."""

import cv2

from biogui import models
from biogui.formats.images import Image, to_color
from biogui.inference import load_network
from biogui.matchers.base import ReferenceSet
from biogui.matchers.sample_fusion import FusingMatcher
from biogui.matchers.vectors import Vectors
from biogui.messages import _
from biogui.traits import Sample
from biogui.traits.alignment import resample_crop
from biogui.traits.face import ImageExtent

_SIDE = 112


class SFaceMatcher(FusingMatcher):
    version = "1"

    def __init__(self) -> None:
        super().__init__()
        self._network = load_network(models.require_model(models.SFACE))

    def compute_vectors(self, sample: Sample) -> Vectors:
        return self._network(cv2.dnn.blobFromImage(_prepare_input(sample), swapRB=True))[None]

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        return {_("Probe, aligned"): _prepare_input(probe), _("Enrolled, aligned"): _prepare_input(reference)}


def _prepare_input(sample: Sample) -> Image:
    """Return the network's input. Repeated edge pixels are blanked, since they make tight crops resemble each other."""
    pixels = sample.geometry.blank_outside(sample.pixels) if isinstance(sample.geometry, ImageExtent) else sample.pixels
    return to_color(resample_crop(pixels, (_SIDE, _SIDE), _SIDE)[0])
