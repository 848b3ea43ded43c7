"""Frame sequences for the liveness check: bona fide head turns and simulated presentation attacks."""

import math
from itertools import pairwise

import cv2
import numpy as np

from biogui.capture.liveness.head_turn import HeadTurnCheck
from biogui.capture.liveness.track import locate_face
from biogui.capture.prompts import TurnPrompt
from biogui.demo.photograph import FRAME_SIZE, Photograph, SheetShape
from biogui.engine.continuity import detect_subject_change
from biogui.traits import TRAITS

LEFT_FIRST, RIGHT_FIRST = (TurnPrompt.LEFT, TurnPrompt.RIGHT), (TurnPrompt.RIGHT, TurnPrompt.LEFT)


def interpolate_turn(peak_degrees, frame_rate, turn_seconds=0.9):
    """Return the yaw of each frame: ahead for 0.9 s, to `peak_degrees`, and to the opposite side, holding at each."""
    yaws = [0.0] * round(0.9 * frame_rate)
    for (start, end), factor in zip(pairwise((0, peak_degrees, -peak_degrees)), (1, 1.7), strict=True):
        phase = np.linspace(0, np.pi, round(factor * turn_seconds * frame_rate) + 1)[1:]
        yaws += [*(start + (end - start) * (1 - np.cos(phase)) / 2), *[end] * round(0.4 * frame_rate)]
    return yaws


def render_turn(subject, frame_rate, direction=1, shot=100, turn_seconds=0.9):
    """Yield the frames of a synthetic subject who turns in `direction` first."""
    image, last_yaw = None, None
    for yaw in interpolate_turn(85 * direction, frame_rate, turn_seconds):
        image, last_yaw = image if yaw == last_yaw else subject.render_head(yaw, shot), yaw
        yield image


def hold_views(views, indices, ahead_frames=9, frames_per_view=3):
    """Yield `views[index]` for each of `indices`, the first `ahead_frames` times and the others `frames_per_view`."""
    for position, index in enumerate(indices):
        yield from [views[index]] * (frames_per_view if position else ahead_frames)


def list_turn_indices(direction=1, stride=1):
    """Return a turn to each side through 13 views, which run from facing the image's right (0) to its left (12)."""
    offsets = [*range(0, 6, stride), *range(6, -7, -stride)]
    return [6 - direction * offset for offset in offsets]


def create_photograph(image, shape, rng):
    """Return `image` on a sheet of `shape`. It must show one face."""
    return Photograph(image, locate_face(TRAITS["face"].extract_sample(image)), SheetShape(shape), rng)


def turn_photograph(photograph, peak_degrees, frame_rate=10):
    """Yield the frames of `photograph` as it imitates a head turn. A `peak_degrees` of 0 holds it still."""
    for index, yaw in enumerate(interpolate_turn(peak_degrees, frame_rate)):
        yield photograph.render_frame(yaw, index / frame_rate)


def slide_between(first, second, frame_count):
    """Yield `frame_count` frames in which `second` slides down over `first`."""
    for index in range(1, frame_count + 1):
        rows = round(len(first) * index / (frame_count + 1))
        yield np.vstack([second[len(second) - rows :], first[rows:]])


def fit_frame(image):
    """Return the center of `image`, scaled to fill `FRAME_SIZE`."""
    scale = max(np.divide(FRAME_SIZE, image.shape[1::-1]))
    scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.getRectSubPix(scaled, FRAME_SIZE, tuple((np.array(scaled.shape[1::-1]) - 1) / 2))


def run_check(frames, frame_rate=10, order=None, traits=("face", "ear"), **options):
    """Return the final `TurnState` for `frames`."""
    check = HeadTurnCheck(
        {trait: TRAITS[trait] for trait in traits}, order, detect_subject_change, **{"try_timeout": math.inf, **options}
    )
    for index, frame in enumerate(frames):
        if check.add_frame(frame, index / frame_rate).prompt is None:
            break
    return check.finish_check()


def write_video(path, frames, frame_rate=10):
    writer = None
    for frame in frames:
        writer = writer or cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), frame_rate, frame.shape[1::-1])
        writer.write(frame)
    writer.release()
    return path
