"""Where a sample came from, and what the liveness check found there."""

from enum import StrEnum, auto
from typing import NamedTuple

from biogui.messages import N_, MessageCode, _


class Origin(StrEnum):
    CAMERA = auto()
    """A stream in a window, including a video that stands in for a camera."""
    VIDEO = auto()
    """A video file that is given as an attempt."""
    FILE = auto()
    """An image file, or pixels from a program."""


class Liveness(MessageCode):
    PASSED = "passed", N_("The head turn passed.")
    FAILED = "failed", N_("The head turn did not pass.")
    NOT_CHECKED = "not_checked", N_("Liveness was not checked, so this could be a photograph.")
    CONFIRMED = "confirmed", N_("The operator confirmed that the person is present.")

    @property
    def text(self) -> str:
        return _(self.template)


class LivenessFailure(MessageCode):
    """Why a head turn did not pass. The texts are lower-case phrases that accuse nobody."""

    NO_TURN = "no_turn", N_("the head did not turn to both sides")
    NO_DEPTH = "no_depth", N_("the face turned without showing the depth of a head")
    TRACK_LOST = "track_lost", N_("the camera lost sight of the face during the turn")
    WRONG_ORDER = "wrong_order", N_("the head turned to the other side first")


class Provenance(NamedTuple):
    origin: Origin = Origin.FILE
    liveness: Liveness = Liveness.NOT_CHECKED
    """The result for the track that the sample belongs to."""
    failure: LivenessFailure | None = None
