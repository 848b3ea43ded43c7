"""Frames of synthetic subjects who queue at the check-in desk."""

import cv2
import numpy as np

from biogui.engine import Consent
from biogui.traits import TRAITS
from tests.support.presentations import interpolate_turn

FRAME_RATE = 10
_WALK_OFFSETS = (560, 420, 280, 160, 60)
_BYSTANDER_SIZE = (104, 130)


def enroll_head(engine, subject, reference=""):
    sample = TRAITS["face"].extract_sample(subject.render_head(0, 0))
    return engine.enroll(subject.name, [sample], Consent.on_file(["face"]), reference=reference)


def shift_frame(image, offset):
    matrix = np.float32([[1, 0, offset], [0, 1, 0]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def render_visit(subject, shot=100, direction=1, turns=True):
    """Yield the frames of `subject`, who walks in, turns to each side if `turns`, looks ahead again and walks out."""
    front = subject.render_head(0, shot)
    yield from (shift_frame(front, -offset) for offset in _WALK_OFFSETS)
    yield from [front] * (FRAME_RATE // 2)
    yaws = (
        [*interpolate_turn(85 * direction, FRAME_RATE), *np.linspace(-85 * direction, 0, 8)[1:]] if turns else [0] * 20
    )
    views = {0: front}
    for yaw in map(round, yaws):
        yield views[yaw] if yaw in views else views.setdefault(yaw, subject.render_head(yaw, shot))
    yield from [front] * FRAME_RATE
    yield from (shift_frame(front, offset) for offset in reversed(_WALK_OFFSETS))


def add_bystander(frames, subject):
    """Yield `frames` with the face of `subject` at the upper left, outside the guide."""
    head = cv2.resize(subject.render_head(0, 100)[40:440, 160:480], _BYSTANDER_SIZE, interpolation=cv2.INTER_AREA)
    for frame in map(np.copy, frames):
        frame[: head.shape[0], : head.shape[1]] = head
        yield frame
