"""The liveness policy: which samples may name a person or be enrolled."""

from collections.abc import Sequence

from biogui.fusion.reasons import ReasonCode
from biogui.gallery import Action, Gallery
from biogui.messages import Message
from biogui.traits import Sample
from biogui.traits.provenance import Liveness, Origin

_WORST_FIRST = (Liveness.FAILED, Liveness.NOT_CHECKED, Liveness.CONFIRMED, Liveness.PASSED)


def assess_liveness(samples: Sequence[Sample]) -> Liveness:
    """Return the result for `samples` as a whole, which is that of its faces.

    It is PASSED only if no face or ear was added from a file, since such a sample is not of the checked head.
    """
    results = {
        sample.provenance.liveness
        for sample in samples
        if sample.trait == "face" or (sample.trait == "ear" and sample.provenance.origin is not Origin.CAMERA)
    }
    if not any(sample.trait == "face" for sample in samples):
        return Liveness.NOT_CHECKED
    return next(result for result in _WORST_FIRST if result in results)


def find_liveness_objection(
    gallery: Gallery, samples: Sequence[Sample], *, require_liveness: bool = False
) -> Message[ReasonCode] | None:
    """Return the reason why `samples` must not be accepted, or None.

    A camera's face must have passed or be confirmed, unless the gallery's check is switched off. With
    `require_liveness`, the samples must have passed, whatever their origin.
    """
    faces = [sample.provenance for sample in samples if sample.trait == "face"]
    is_unproven = any(
        face.origin is Origin.CAMERA and face.liveness not in (Liveness.PASSED, Liveness.CONFIRMED) for face in faces
    )
    is_required = require_liveness and samples and assess_liveness(samples) is not Liveness.PASSED
    if not (is_required or (is_unproven and gallery.settings.checks_liveness)):
        return None
    if failure := next((face.failure for face in faces if face.failure), None):
        return Message(ReasonCode.LIVENESS_FAILED, {"failure": Message(failure)})
    return Message(ReasonCode.LIVENESS_NOT_CHECKED)


def record_confirmation(gallery: Gallery, samples: Sequence[Sample], person_id: str | None) -> None:
    """Audit the operator's confirmation of presence, if `samples` rely on one."""
    if any(sample.provenance.liveness is Liveness.CONFIRMED for sample in samples):
        gallery.audit.record_event(Action.PRESENCE_CONFIRMED, person_id)
