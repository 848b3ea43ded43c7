"""The state of one trait's capture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from biogui.messages import N_, Message, MessageCode
from biogui.traits import Sample
from biogui.traits.provenance import LivenessFailure


class SkipReason(MessageCode):
    """Why a trait has no sample, where a `FailureCode` does not say so."""

    DECLINED = "declined", N_("the person declined")
    COVERED = "covered", N_("covered or injured")
    NOT_CAPTURED = "not_captured", N_("could not be captured")
    SENSOR_FAULT = "sensor_fault", N_("the sensor is not working")
    POOR_QUALITY = "poor_quality", N_("too poor to use ({hint})")
    INTERNAL_ERROR = "internal_error", N_("the capture failed")


@dataclass(frozen=True)
class Selection:
    state: Literal["looking", "holding", "done", "skipped"]
    message: Message | str = ""
    """The hint for the subject or, if `state` is "skipped", the reason. If empty, show the trait's instruction."""
    progress: float = 0.0
    """Fraction from 0 to 1, over all requested samples."""
    samples: tuple[Sample, ...] = ()
    """If `state` is "done": at least one sample, in descending order of quality."""
    flagged: bool = False
    """True if a poor or unsteady sample was accepted after `MAX_TRIES` or by `force_capture`."""
    failed_tries: int = 0
    continuity_samples: tuple[Sample, ...] = ()
    """Samples of other traits from the same camera, used only to detect a subject change. Never stored."""
    paused: bool = False
    """True while `MultipleSubjects` is reported."""

    @classmethod
    def from_samples(cls, samples: Iterable[Sample]) -> Selection:
        return cls("done", "", 1, tuple(sorted(samples, key=lambda sample: -sample.quality.score)))

    @property
    def finished(self) -> bool:
        return self.state in ("done", "skipped")

    @property
    def liveness_failure(self) -> LivenessFailure | None:
        return self.samples[0].provenance.failure if self.samples else None

    @property
    def code(self) -> MessageCode | None:
        """The code of `message`, or None for plain text."""
        return self.message.code if isinstance(self.message, Message) else None

    @property
    def hint(self) -> str:
        """The text of `message`, in lower case."""
        return str(self.message)
