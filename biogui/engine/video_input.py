"""Extracts the samples of a video file, and checks it for a head turn."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from biogui.capture.liveness.head_turn import HeadTurnCheck, TurnState
from biogui.capture.source import SourceError
from biogui.capture.video import read_video_frames
from biogui.engine.continuity import detect_subject_change
from biogui.engine.extraction import extract_image
from biogui.engine.identification import Refused
from biogui.formats.images import Image
from biogui.traits import TRAITS, Sample
from biogui.traits.provenance import Liveness, LivenessFailure, Origin, Provenance

MAX_VIDEO_SECONDS = 60
_MAX_FRAME_RATE = 30
_SAMPLE_COUNT = 2
_STILL_INTERVAL, _MAX_STILL_COUNT = 0.3, 12


def extract_video(path: Path, traits: Sequence[str]) -> Sequence[Sample | Refused]:
    """Return the best samples of `traits` in the video `path`, or one refusal.

    If a head turn passes, only the samples of its track are returned. Otherwise they are those of the track with the
    best face or, without one, the best of each trait in evenly spaced frames.
    """
    source = str(path)
    try:
        samples = _extract_head_turn(path, traits) if "face" in traits else []
        results = [replace(sample, source=source) for sample in samples] or _extract_stills(path, traits)
    except SourceError as error:
        return [Refused(source, traits[0] if len(traits) == 1 else "", str(error))]
    return results


def _extract_head_turn(path: Path, traits: Sequence[str]) -> list[Sample]:
    extractors = {trait: TRAITS[trait] for trait in ("face", "ear") if trait in traits}
    states: list[TurnState] = []
    check = None
    with closing(read_video_frames(path, MAX_VIDEO_SECONDS, _MAX_FRAME_RATE)) as frames:
        for image, time in frames:
            check = check or HeadTurnCheck(
                extractors, None, detect_subject_change, Origin.VIDEO, _SAMPLE_COUNT, try_timeout=math.inf
            )
            if (state := check.add_frame(image, time)).has_passed:
                break
            if state.prompt is None:
                states, check = [*states, state], None
    states += [check.finish_check()] if check else []
    best = max(states, key=_rank_state, default=None)
    return [*best.face.samples, *best.ear.samples] if best else []


def _rank_state(state: TurnState) -> tuple[bool, float]:
    return state.has_passed, max((face.quality.score for face in state.face.samples), default=0)


def _extract_stills(path: Path, traits: Sequence[str]) -> Sequence[Sample | Refused]:
    best: dict[str, Sample] = {}
    refusal = None
    for image in _select_stills(path):
        result = extract_image(image, traits, str(path))
        if isinstance(result, Refused):
            refusal = refusal or result
            continue
        for sample in result:
            best[sample.trait] = max(best.get(sample.trait, sample), sample, key=lambda kept: kept.quality.score)
    failed, unchecked = Provenance(Origin.VIDEO, Liveness.FAILED, LivenessFailure.NO_TURN), Provenance(Origin.VIDEO)
    samples = [replace(sample, provenance=failed if trait == "face" else unchecked) for trait, sample in best.items()]
    return samples or ([refusal] if refusal else [])


def _select_stills(path: Path) -> list[Image]:
    """Return at most `_MAX_STILL_COUNT` evenly spaced frames, without holding the others in memory."""
    stills: list[Image] = []
    stride = 1
    for index, (image, _time) in enumerate(read_video_frames(path, MAX_VIDEO_SECONDS, 1 / _STILL_INTERVAL)):
        if index % stride == 0:
            stills.append(image)
        if len(stills) > _MAX_STILL_COUNT:
            stills, stride = stills[::2], 2 * stride
    return stills
