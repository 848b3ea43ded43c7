"""Simulated cameras that show synthetic subjects, for live capture without hardware."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from biogui.capture import FrameSource, TurnPrompt
from biogui.demo.paint import create_solid_image, parse_color, smooth_step
from biogui.demo.people import SyntheticSubject
from biogui.formats.images import Image
from biogui.messages import _

LOOP_SECONDS = 6.4
ARRIVAL_SECONDS = 0.6
"""Duration of the empty scene between two visitors."""
_FIRST_SHOT = 100  # Above every enrolled shot number, so that a probe never equals a reference.
_BACKGROUND_COLOR = parse_color("d5d9dd")
_PROFILE_YAW, _TURN_DEGREES_PER_SECOND = 87, 160
_MAX_LEAD_DEGREES = 8  # Beyond the last processed frame, so that a slow machine sees a slow turn and no jump.
_simulator_numbers = count()


def _get_sway(seconds: float) -> float:
    return 2.5 * float(np.sin(seconds * 1.7))


def get_scripted_yaw(seconds: float) -> float:
    """Return the yaw in degrees of a loop: ahead for 2.4 s, a turn, the profile for 2.4 s, and a turn back."""
    phase = seconds % LOOP_SECONDS
    turn = smooth_step(phase, 2.4, 3.2) - smooth_step(phase, 5.6, LOOP_SECONDS)
    return float(_PROFILE_YAW * turn) + _get_sway(seconds)


class YawController:
    """The yaw of a cooperative subject, who follows the prompts of the liveness check."""

    def __init__(self) -> None:
        self._yaw = self._processed_yaw = 0.0
        self._seconds = 0.0
        self._prompt: TurnPrompt | None = None

    def notify_prompt(self, prompt: TurnPrompt | None) -> None:
        self._prompt, self._processed_yaw = prompt, self._yaw

    def advance_yaw(self, seconds: float) -> float:
        """Return the yaw in degrees at `seconds`. Without a prompt, it follows `get_scripted_yaw`."""
        max_step, self._seconds = _TURN_DEGREES_PER_SECOND * abs(seconds - self._seconds), seconds
        if self._prompt is None:
            target = get_scripted_yaw(seconds)
        else:
            target = _PROFILE_YAW * self._prompt.direction + _get_sway(seconds)
            target = np.clip(target, self._processed_yaw - _MAX_LEAD_DEGREES, self._processed_yaw + _MAX_LEAD_DEGREES)
        self._yaw += float(np.clip(target - self._yaw, -max_step, max_step))
        return self._yaw


@dataclass(frozen=True)
class _Visit:
    person: SyntheticSubject | None
    start: float
    shot: int
    yaw_controller: YawController = field(default_factory=YawController)


class CameraSimulator:
    """`sources` maps each trait to a simulated camera: one webcam for face and ear, and one iris camera."""

    def __init__(self, visitor: SyntheticSubject | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._shots = clock, count(_FIRST_SHOT)
        self._visit = _Visit(visitor, clock(), next(self._shots))
        number = next(_simulator_numbers)
        webcam = _SimulatedCamera(
            f"made-up webcam {number}",
            _("Made-up webcam"),
            20,
            self._render_webcam_frame,
            lambda prompt: self._visit.yaw_controller.notify_prompt(prompt),
        )
        iris = _SimulatedCamera(f"made-up iris camera {number}", _("Made-up iris camera"), 15, self._render_iris_frame)
        self.sources: dict[str, FrameSource] = {"face": webcam, "ear": webcam, "iris": iris}

    @property
    def visitor(self) -> SyntheticSubject | None:
        """The subject in view, or None. May be set from any thread; each arrival has new lighting and pose."""
        return self._visit.person

    @visitor.setter
    def visitor(self, person: SyntheticSubject | None) -> None:
        self._visit = _Visit(person, self._clock() + ARRIVAL_SECONDS, next(self._shots))

    def _render_webcam_frame(self) -> Image:
        return self._render_frame(
            (480, 640),
            lambda person, seconds, shot: person.render_head(self._visit.yaw_controller.advance_yaw(seconds), shot),
        )

    def _render_iris_frame(self) -> Image:
        return self._render_frame((420, 560), SyntheticSubject.render_eye)

    def _render_frame(self, shape: tuple[int, int], render: Callable[[SyntheticSubject, float, int], Image]) -> Image:
        visit = self._visit
        seconds = self._clock() - visit.start
        return (
            create_solid_image(shape, _BACKGROUND_COLOR)
            if visit.person is None or seconds < 0
            else render(visit.person, seconds, visit.shot)
        )


class _SimulatedCamera(FrameSource):
    def __init__(
        self,
        key: str,
        label: str,
        frame_rate: float,
        render: Callable[[], Image],
        on_prompt: Callable[[TurnPrompt | None], None] = lambda _prompt: None,
    ) -> None:
        self._on_prompt = on_prompt
        self.key, self.label, self.interval, self._render = key, label, 1 / frame_rate, render

    def read(self) -> Image:
        return self._render()

    def notify_prompt(self, prompt: TurnPrompt | None) -> None:
        self._on_prompt(prompt)
