"""Face extraction."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.traits.alignment import CROP_TRAIT_HEIGHT, CropSpec, build_sample
from biogui.traits.codes import Hint
from biogui.traits.face_detection import detect_heads
from biogui.traits.pose import Pose, Pyramid, get_center
from biogui.traits.quality import GOOD_QUALITY, scale_linearly
from biogui.traits.sample import AcquisitionFailure, Sample

_COVERAGE_RANGE = (0.5, 0.9)
"""The (worst, best) fraction of the face's ellipse that lies inside the source image."""


@dataclass(frozen=True)
class ImageExtent:
    """The source image's corners in the coordinates of the crop. Outside them, the crop repeats edge pixels."""

    corners: NDArray[np.float32]

    def to_bytes(self) -> bytes:
        return self.corners.astype("<f4").tobytes()

    def blank_outside(self, pixels: Image) -> Image:
        """Return a copy of the crop `pixels` that is black outside the source image."""
        mask = cv2.fillConvexPoly(np.zeros(pixels.shape[:2], np.uint8), np.rint(self.corners).astype(np.int32), (1,))
        return cv2.copyTo(pixels, mask)


def decode_geometry(data: bytes) -> ImageExtent:
    return ImageExtent(np.frombuffer(data, "<f4").reshape(4, 2))


def _add_image_extent(sample: Sample, pose: Pose, image: Image) -> Sample:
    """Return `sample` with the extent of `image`, and with a lower quality if `image` cuts into the face."""
    height, width = image.shape[:2]
    corners = np.array([0, width - 1, complex(width - 1, height - 1), 1j * (height - 1)])
    model_corners = (corners - pose.center) / pose.axis
    crop_corners = get_center(sample.pixels) + CROP_TRAIT_HEIGHT * (
        -model_corners.conj() if pose.mirrored else model_corners
    )
    extent = ImageExtent(np.column_stack([crop_corners.real, crop_corners.imag]).astype(np.float32))
    ellipse = Pose(get_center(sample.pixels), CROP_TRAIT_HEIGHT).trace_ellipse(*CROP_SPEC.ellipse_axes)
    visible_fraction = cv2.intersectConvexConvex(ellipse, extent.corners)[0] / cv2.contourArea(ellipse)
    coverage, quality = scale_linearly(visible_fraction, *_COVERAGE_RANGE, floor=0.3), sample.quality
    measures = {**quality.measures, "occlusion": min(coverage, quality.measures["occlusion"])}
    score = quality.score * measures["occlusion"] / quality.measures["occlusion"]
    is_worst = score < GOOD_QUALITY and coverage < 1 and coverage <= min(measures.values())
    hint = Hint.SHOW_WHOLE_FACE if is_worst or (score < GOOD_QUALITY and not quality.hint_code) else quality.hint_code
    return replace(sample, geometry=extent, quality=replace(quality, score=score, hint_code=hint, measures=measures))


CROP_SPEC = CropSpec(
    "face",
    crop_shape=(192, 192),
    ellipse_axes=(0.82, 1.1),
    size_range=(24, 80),
    sharpness_range=(1.5, 2.8),
    yaw_range=(0.48, 0.25),
    yaw_hint=Hint.LOOK_STRAIGHT_AT_THE_CAMERA,
    absence_hint=Hint.SHOW_FACE,
    occlusion_hint=Hint.UNCOVER_YOUR_FACE,
    complete_sample=_add_image_extent,
)


def extract_sample(image: Image) -> Sample | AcquisitionFailure:
    pyramid = Pyramid(image)
    return build_sample(pyramid, detect_heads(pyramid), CROP_SPEC)
