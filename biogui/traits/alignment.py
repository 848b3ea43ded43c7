"""Alignment and quality assessment shared by face and ear: a `Detection` becomes an upright, fixed-scale crop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from biogui.formats.images import Image, to_gray
from biogui.messages import Message
from biogui.traits.codes import FailureCode, Hint
from biogui.traits.detector import Detection, load_detector
from biogui.traits.pose import Pose, Pyramid, get_center
from biogui.traits.quality import Quality, scale_linearly
from biogui.traits.sample import AcquisitionFailure, Sample
from biogui.traits.subject import Head, select_subject

CROP_TRAIT_HEIGHT = 128
"""The trait's height in a stored crop, in pixels."""
_QUALITY_TRAIT_HEIGHT = 64
FACE_HEIGHT_RATIOS = {"face": 1.0, "ear": 2.3}
"""The height of a head's face over the height of the trait."""
_DOMINANT_PROMINENCE = 0.3
"""A fraction of the image's shorter side. Below it, a head that the trait's own detector misses could dominate."""
_TURNED_HEAD_LOG_ODDS = 1.5
_MIN_COPY_CORRELATION = 0.97
_COPY_WARP = np.array([[1, 0, 4], [0, 1, 4]], np.float32)

Perturbation = tuple[complex, complex]
"""A small (shift, log_transform) pair: the arguments of `Pose.apply_step`."""
NO_PERTURBATION: Perturbation = (0j, 0j)


@dataclass(frozen=True)
class CropSpec:
    """A trait's crop geometry and quality ranges.

    Each range is (worst, best), chosen from rank-1 errors on clean and degraded images of the even-numbered subjects.
    """

    trait: str
    crop_shape: tuple[int, int]
    """Height and width, in pixels."""
    ellipse_axes: tuple[float, float]
    """The trait's width and height in model coordinates."""
    size_range: tuple[float, float]
    sharpness_range: tuple[float, float]
    yaw_range: tuple[float, float]
    yaw_hint: Hint
    absence_hint: Hint
    occlusion_hint: Hint
    complete_sample: Callable[[Sample, Pose, Image], Sample]
    """Adds what is specific to the trait, given the subject's pose in the source image."""


def build_sample(pyramid: Pyramid, heads: Sequence[Head], crop_spec: CropSpec) -> Sample | AcquisitionFailure:
    """Crop the subject among `heads` from `pyramid`, with the other heads blanked out.

    Fail if no head clearly dominates, or if the one that does is unusable. A bystander is never taken in its place.
    """
    image, parameters = pyramid.image, {"trait": crop_spec.trait}
    if not any(head.usable for head in heads):
        return AcquisitionFailure(Message(FailureCode.NOT_FOUND, parameters), crop_spec.absence_hint)
    heads = _remove_copies(pyramid, heads)
    heads += _detect_turned_heads(pyramid, heads, crop_spec)
    subject = select_subject(heads, get_center(image))
    if subject is None:
        return AcquisitionFailure(Message(FailureCode.MULTIPLE_SUBJECTS, parameters), Hint.ONE_PERSON_AT_A_TIME)
    if not subject.usable:
        return AcquisitionFailure(Message(FailureCode.SUBJECT_UNUSABLE, parameters), crop_spec.absence_hint)
    bystanders, pose = [head for head in heads if head is not subject], subject.detection.pose
    if bystanders:
        pyramid = Pyramid(_blank_bystanders(image, subject, bystanders))
    pixels = pyramid.crop_upright(pose, crop_spec.crop_shape, CROP_TRAIT_HEIGHT, cv2.INTER_CUBIC)
    sample = Sample(
        crop_spec.trait,
        pixels,
        _assess_quality(pixels, subject.detection, crop_spec),
        outline=(pose.trace_ellipse(*crop_spec.ellipse_axes),),
        has_similar_bystander=any(subject.has_similar_size(bystander) for bystander in bystanders),
    )
    return crop_spec.complete_sample(sample, pose, image)


def _remove_copies(pyramid: Pyramid, heads: Sequence[Head]) -> list[Head]:
    """Return `heads` without smaller copies of the same photograph, such as the ghost portrait on an ID card."""
    if len(heads) == 1:
        return list(heads)
    gray, largest_first = pyramid.gray, sorted(heads, key=lambda head: -head.size)
    crops = [gray.crop_upright(head.detection.pose, (56, 56), 56).astype(np.float32) for head in largest_first]
    details = [cv2.GaussianBlur(crop, (0, 0), 0.8) - cv2.GaussianBlur(crop, (0, 0), 3) for crop in crops]
    return [
        head
        for index, head in enumerate(largest_first)
        if not any(_is_copy(details[index], larger) for larger in details[:index])
    ]


def _is_copy(first: Image, second: Image) -> bool:
    """Return whether two band-pass filtered crops correlate almost perfectly after an affine alignment."""
    try:
        correlation, _warp = cv2.findTransformECC(first[4:-4, 4:-4], second, _COPY_WARP.copy(), cv2.MOTION_AFFINE)
    except cv2.error:  # The alignment diverges on unrelated images.
        return False
    return correlation >= _MIN_COPY_CORRELATION


def _detect_turned_heads(pyramid: Pyramid, heads: list[Head], crop_spec: CropSpec) -> list[Head]:
    """Return the heads that show only the other trait: an ear but no face, or the reverse."""
    prominence = max(head.compute_prominence(get_center(pyramid.image)) for head in heads)
    if prominence >= _DOMINANT_PROMINENCE * min(pyramid.image.shape[:2]):
        return []
    (other_trait,) = FACE_HEIGHT_RATIOS.keys() - {crop_spec.trait}
    turned_heads = [
        Head(detection, detection.pose.size * FACE_HEIGHT_RATIOS[other_trait], usable=False)
        for detection in load_detector(other_trait).detect_all(pyramid.gray)
        if detection.log_odds > _TURNED_HEAD_LOG_ODDS
    ]
    return [turned for turned in turned_heads if not any(head.is_same_head(turned) for head in heads)]


def _blank_bystanders(image: Image, subject: Head, bystanders: Sequence[Head]) -> Image:
    mask = np.zeros(image.shape[:2], np.uint8)
    for head, value in (*((bystander, 1) for bystander in bystanders), (subject, 0)):
        axes = (1.1, 1.3) if value else (0.85, 1.1)
        cv2.fillConvexPoly(mask, head.detection.pose.trace_ellipse(*axes).astype(np.int32), (value,))
    blanked = image.copy()
    blanked[mask > 0] = 128
    return blanked


def resample_crop(
    pixels: Image,
    shape: tuple[int, int],
    trait_height: float,
    perturbations: Sequence[Perturbation] = (NO_PERTURBATION,),
) -> list[Image]:
    """Resample the stored crop `pixels` to `shape` and `trait_height`, once for each of `perturbations`."""
    pyramid, centered = Pyramid(pixels), Pose(get_center(pixels), CROP_TRAIT_HEIGHT)
    return [
        pyramid.crop_upright(centered.apply_step(*perturbation), shape, trait_height) for perturbation in perturbations
    ]


def _assess_quality(pixels: Image, detection: Detection, crop_spec: CropSpec) -> Quality:
    width, height = (round(0.85 * extent * _QUALITY_TRAIT_HEIGHT) for extent in crop_spec.ellipse_axes)
    gray = resample_crop(to_gray(pixels), (height, width), _QUALITY_TRAIT_HEIGHT, [(0.05j, 0j)])[0].astype(np.float32)
    uniform = find_uniform_regions(gray)
    visible = gray[~uniform] if uniform.mean() < 0.8 else gray
    occluded_fraction = uniform[:, width // 3 : -width // 3].mean()  # Excludes the background at the sides.
    darkest, brightest = np.percentile(visible, (5, 95))
    illumination = min(
        scale_linearly(brightest - darkest, 4, 30, floor=0.2), scale_linearly(brightest, 15, 75, floor=0.3)
    )
    measures = {
        "size": scale_linearly(detection.pose.size, *crop_spec.size_range, floor=0.1),
        "focus": scale_linearly(_measure_sharpness(gray, uniform), *crop_spec.sharpness_range, floor=0.15),
        "exposure": min(illumination, scale_linearly((visible > 250).mean(), 0.6, 0.1, floor=0.2)),
        "pose": scale_linearly(detection.yaw, *crop_spec.yaw_range, floor=0.55),
        "occlusion": min(
            scale_linearly(occluded_fraction, 0.3, 0.02, floor=0.3),
            scale_linearly(detection.log_odds, -2, 4, floor=0.4),
        ),
    }
    hints = {
        "size": Hint.COME_CLOSER,
        "focus": Hint.HOLD_STILL,
        "exposure": Hint.ADD_LIGHT if brightest < 250 else Hint.MOVE_OUT_OF_THE_GLARE,
        "pose": crop_spec.yaw_hint,
        "occlusion": crop_spec.occlusion_hint,
    }
    return Quality.from_measures(measures, hints)


def find_uniform_regions(gray: Image) -> Image:
    """Return a mask of the wide regions of `gray` with no intensity variation. Skin always has some."""
    smooth, kernel = cv2.blur(gray, (3, 3)), np.ones((3, 9), np.uint8)
    dispersion = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, kernel)
    flat = (dispersion < 0.06 * np.percentile(dispersion, 75)).astype(np.uint8)
    return cv2.dilate(cv2.erode(flat, np.ones((1, 9), np.uint8)), np.ones((7, 17), np.uint8)).astype(bool)


def _measure_sharpness(gray: Image, uniform: Image) -> float:
    """Return the ratio of fine to coarse detail, minimized over both axes so that motion blur lowers it too."""
    fine, coarse = (cv2.GaussianBlur(gray, (0, 0), sigma) for sigma in (0.6, 2.0))
    weights = (~uniform).astype(np.float32) + 1e-3
    ratios = []
    for horizontal, vertical in ((2, 0), (0, 2)):
        detail = [
            (np.abs(cv2.Sobel(level, cv2.CV_32F, horizontal, vertical)) * weights).sum() for level in (fine, coarse)
        ]
        ratios.append(detail[0] / (detail[1] + 1e-3))
    return float(min(ratios))
