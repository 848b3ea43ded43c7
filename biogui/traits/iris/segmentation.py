"""Iris segmentation in two passes of the network: one over the whole image, and one over the iris that it finds."""

from dataclasses import dataclass

import cv2
import numpy as np

from biogui.formats.images import Image
from biogui.traits.iris.boundaries import (
    LIMBUS_STIFFNESS,
    PUPIL_STIFFNESS,
    find_hough_circle,
    measure_overlap,
    refine_circle,
)
from biogui.traits.iris.geometry import Contour, IrisGeometry
from biogui.traits.iris.network import INPUT_SIDE, Regions, predict_regions
from biogui.traits.pose import Pyramid, get_center

MIN_RADIUS = 36
"""In pixels. A smaller iris resolves too little texture."""
MIN_CONFIDENCE = 0.7
"""On the even-numbered subjects, clean irises of two sensors had at least 0.8, and images of no eye at most 0.65."""
_WINDOW_RADII = 2.7
"""The side of the second pass's window, in iris radii."""
_SEARCH_SIDES = INPUT_SIDE, 3 * INPUT_SIDE
_MIN_SEARCH_RADIUS = 7
"""The smallest iris radius that the first pass finds reliably, in window pixels."""
_MAX_DILATION = 0.9
"""How far the pupil may extend from the center of the iris, in iris radii."""
_MIN_VISIBLE_PROBABILITY = 0.5


@dataclass(frozen=True, eq=False)
class Segmentation:
    pupil: Contour
    limbus: Contour
    """In image pixels, as is `pupil`."""
    regions: Regions
    confidence: float
    """The product of the two contours' overlaps with their regions, from 0 to 1."""

    def to_geometry(self, shape: tuple[int, ...], scale: float = 1, left: float = 0, top: float = 0) -> IrisGeometry:
        """Return the geometry in a crop of `shape` that starts at (`left`, `top`) and is then resized by `scale`."""
        origin = (self.regions.origin - complex(left - 0.5, top - 0.5)) * scale - (0.5 + 0.5j)
        step = self.regions.scale * scale
        transform = np.array([[step, 0, origin.real], [0, step, origin.imag]])
        visible = cv2.warpAffine(self.regions.visible, transform, (shape[1], shape[0])) > _MIN_VISIBLE_PROBABILITY
        pupil, limbus = (contour.map_to_crop(scale, left, top) for contour in (self.pupil, self.limbus))
        return IrisGeometry(pupil, limbus, visible * np.uint8(255))


def segment_iris(gray: Image) -> Segmentation | None:
    """Return the segmentation of the largest iris in `gray`, or None if none reaches `MIN_CONFIDENCE`."""
    pyramid, extent = Pyramid(gray), max(gray.shape)
    for side in _SEARCH_SIDES:
        regions = predict_regions(pyramid, get_center(gray), extent, side)
        if circle := find_hough_circle(regions.limbus):
            segmentation = _segment_window(pyramid, _map_to_image(circle, regions))
            if segmentation and segmentation.confidence >= MIN_CONFIDENCE:
                return segmentation
        if MIN_RADIUS * side / extent >= _MIN_SEARCH_RADIUS:
            break
    return None


def complete_geometry(gray: Image, geometry: IrisGeometry) -> IrisGeometry:
    """Return `geometry` with a mask. A crop `gray` that release 0.1.0 stored has none, and is segmented again.

    If that fails, the stored contours are kept, and the mask holds whatever iris the network sees around them.
    """
    if geometry.mask is not None:
        return geometry
    segmentation = segment_iris(gray) or Segmentation(
        geometry.pupil, geometry.limbus, _predict_window(Pyramid(gray), geometry.limbus), confidence=0
    )
    return segmentation.to_geometry(gray.shape)


def _predict_window(pyramid: Pyramid, limbus: Contour) -> Regions:
    return predict_regions(pyramid, complex(limbus.x, limbus.y), _WINDOW_RADII * limbus.radius)


def _segment_window(pyramid: Pyramid, estimate: Contour) -> Segmentation | None:
    regions = _predict_window(pyramid, estimate)
    contours, confidence = [], 1.0
    for probabilities, stiffness in ((regions.pupil, PUPIL_STIFFNESS), (regions.limbus, LIMBUS_STIFFNESS)):
        if (circle := find_hough_circle(probabilities)) is None:
            return None
        contour = refine_circle(probabilities, regions.visible, circle, stiffness)
        confidence *= measure_overlap(probabilities, contour)
        contours.append(_map_to_image(contour, regions))
    pupil, limbus = contours
    if abs(complex(pupil.x - limbus.x, pupil.y - limbus.y)) + pupil.radius > _MAX_DILATION * limbus.radius:
        return None
    return Segmentation(pupil, limbus, regions, confidence)


def _map_to_image(contour: Contour, regions: Regions) -> Contour:
    center = regions.origin + regions.scale * complex(contour.x, contour.y)
    return Contour(center.real, center.imag, contour.coefficients * regions.scale)
