"""A circular guide for a camera in a public place. Pixels outside it are blurred before detection and display."""

from dataclasses import asdict
from functools import lru_cache

import cv2
import numpy as np

from biogui.capture.frame_selector import MultipleSubjects
from biogui.formats.images import Image
from biogui.messages import Message
from biogui.traits import TRAITS, AcquisitionFailure, FailureCode, Hint, Sample, Trait
from biogui.traits.detector import AMBIGUOUS_SIZE_RATIO

GUIDE_RADIUS = 0.46
"""Fraction of the image's shorter side."""
_BLUR_CELL_COUNT = 9  # Along the shorter side, which reduces a bystander's face to two or three cells.
_FACE_TO_EAR_HEIGHT_RATIO = 2.4
_MAX_EAR_DISTANCE = 0.9  # From the face's center, in face heights.
_MULTIPLE_SUBJECTS = MultipleSubjects(Message(FailureCode.MULTIPLE_SUBJECTS_IN_GUIDE), Hint.ONE_PERSON_AT_A_TIME)


def blur_periphery(image: Image) -> Image:
    """Return a copy of `image` that is blurred outside the guide."""
    height, width = image.shape[:2]
    cell_size = min(height, width) / _BLUR_CELL_COUNT
    stride = max(1, int(cell_size / 8))
    columns, rows = round(width / cell_size), round(height / cell_size)
    downsampled = cv2.resize(image[::stride, ::stride], (columns, rows), interpolation=cv2.INTER_AREA)
    blurred = cv2.blur(cv2.resize(downsampled, None, fx=8, fy=8), (9, 9))
    return cv2.copyTo(image, _get_guide_mask(height, width), cv2.resize(blurred, (width, height)))


class GuidedTrait(Trait):
    """A face or ear that is extracted only inside the guide, and only while one subject is there."""

    def extract_sample(self, image: Image) -> Sample | AcquisitionFailure:
        image = blur_periphery(image)
        face = TRAITS["face"].extract_sample(image)
        result = face if self.name == "face" else super().extract_sample(image)
        if any(
            extraction.has_similar_bystander
            if isinstance(extraction, Sample)
            else extraction.code is FailureCode.MULTIPLE_SUBJECTS
            for extraction in (face, result)
        ):
            return _MULTIPLE_SUBJECTS
        if isinstance(result, AcquisitionFailure):
            return result
        x, y = result.outline[0].mean(0)
        if np.hypot(x - image.shape[1] / 2, y - image.shape[0] / 2) > GUIDE_RADIUS * min(image.shape[:2]):
            return AcquisitionFailure(
                Message(FailureCode.OUTSIDE_GUIDE, {"trait": self.name}), Hint.MOVE_INTO_THE_CIRCLE
            )
        return (
            _MULTIPLE_SUBJECTS
            if result is not face and isinstance(face, Sample) and _belong_to_different_heads(face, result)
            else result
        )


GUIDED_TRAITS = TRAITS | {name: GuidedTrait(**asdict(TRAITS[name])) for name in ("face", "ear")}


def _belong_to_different_heads(face: Sample, ear: Sample) -> bool:
    """Return True if `face` is too far from `ear` to be on the same head, and large enough to be the subject."""
    face_height, ear_height = (float(np.ptp(sample.outline[0][:, 1])) for sample in (face, ear))
    distance = float(np.linalg.norm(face.outline[0].mean(0) - ear.outline[0].mean(0)))
    height_from_ear = _FACE_TO_EAR_HEIGHT_RATIO * ear_height
    head_height = max(face_height, height_from_ear)  # The detected face shrinks as it nears the profile.
    return face_height >= AMBIGUOUS_SIZE_RATIO * height_from_ear and distance > _MAX_EAR_DISTANCE * head_height


@lru_cache(maxsize=4)
def _get_guide_mask(height: int, width: int) -> Image:
    mask = np.zeros((height, width), np.uint8)
    cv2.circle(mask, (width // 2, height // 2), round(GUIDE_RADIUS * min(height, width)), 1, cv2.FILLED)
    return mask
