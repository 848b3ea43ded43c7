"""Extracts samples from one image, detecting the trait if it is not known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biogui.engine.identification import Refused
from biogui.errors import BioguiError
from biogui.formats.images import Image
from biogui.messages import _
from biogui.traits import AcquisitionFailure, Sample
from biogui.traits.codes import FailureCode
from biogui.traits.instances import extract_instances

_MIN_SIDE = 16
"""No trait fits in fewer pixels."""
_CLOSE_UP_TRAITS = ("iris", "finger")
_FACE_PARTS = ("ear", "iris")
_MAX_PART_SIZE, _MAX_PART_DISTANCE = 0.7, 1.0
"""In face heights. A larger or more distant ear or iris is not on the head whose face was found."""


def extract_image(image: Image, traits: Sequence[str], source: str) -> list[Sample] | Refused:
    """Return the samples of the one member of `traits` that `image` shows. `source` names the image in messages.

    An image in which several traits are found is refused, unless they are on one head.
    """
    known_trait = traits[0] if len(traits) == 1 else ""
    if min(image.shape[:2]) < _MIN_SIDE:
        reason = _("the image is only {width}x{height} pixels").format(width=image.shape[1], height=image.shape[0])
        return Refused(source, known_trait, reason)
    try:
        results = _extract_traits(image, traits)
    except BioguiError:
        raise
    except Exception as error:  # noqa: BLE001 - one unusual image must not end a batch.
        reason = _("the image could not be processed ({type}: {error})")
        return Refused(source, known_trait, reason.format(type=type(error).__name__, error=str(error).strip()))
    failures = {trait: result for trait, result in results.items() if isinstance(result, AcquisitionFailure)}
    found = {trait: result for trait, result in results.items() if isinstance(result, list)}
    if (failure := failures.get("face")) and failure.code is FailureCode.MULTIPLE_SUBJECTS:
        return Refused(source, "face", failure.message)  # An ear that was found could be either person's.
    if faces := found.get("face"):
        parts = {trait: found.pop(trait) for trait in list(found) if _is_face_part(found[trait][0], faces[0])}
        # A face can identify by itself and an ear cannot, so the ear replaces only the poor face of a profile.
        if (ears := parts.get("ear")) and faces[0].quality.grade == "poor" and ears[0].quality.grade != "poor":
            del found["face"]
            found["ear"] = ears
    if len(found) == 1:
        return [replace(sample, source=source) for sample in found.popitem()[1]]
    if found:
        reason = _("the trait is ambiguous ({traits}); put the file in a directory named after its trait")
        return Refused(source, "", reason.format(traits=", ".join(found)))
    for trait, failure in failures.items():
        if known_trait or failure.code is not FailureCode.NOT_FOUND:
            return Refused(source, trait, failure.message)
    return Refused(source, "", _("no trait found ({traits})").format(traits=", ".join(map(_, traits))))


def _extract_traits(image: Image, traits: Sequence[str]) -> dict[str, list[Sample] | AcquisitionFailure]:
    """Search for each of `traits`. Beside a clear face, whatever resembles an iris or a finger is background."""
    results: dict[str, list[Sample] | AcquisitionFailure] = {}
    for trait in sorted(traits, key=lambda trait: trait != "face"):
        faces = results.get("face")
        if trait not in _CLOSE_UP_TRAITS or not isinstance(faces, list) or faces[0].quality.grade == "poor":
            results[trait] = extract_instances(trait, image)
    return results


def _is_face_part(sample: Sample, face: Sample) -> bool:
    if sample.trait not in _FACE_PARTS:
        return False
    part_points, face_points = np.vstack(sample.outline), np.vstack(face.outline)
    face_size = np.ptp(face_points, axis=0).max()
    distance = np.linalg.norm(part_points.mean(0) - face_points.mean(0))
    part_size = np.ptp(part_points, axis=0).max()
    return bool(part_size < _MAX_PART_SIZE * face_size and distance < _MAX_PART_DISTANCE * face_size)
