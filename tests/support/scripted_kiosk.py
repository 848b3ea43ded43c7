"""A kiosk whose cameras show scripted visitors, for tests and the soak."""

from functools import cache

import cv2

from biogui.capture import SourceManager, Timeouts
from biogui.engine import Engine
from biogui.kiosk.anonymization import VISITOR_ALIAS
from biogui.kiosk.controller import Step
from biogui.kiosk.distractors import SIMULATED_VISITORS
from tests.support.fake_cameras import EMPTY_FRAME, FakeCamera
from tests.support.kiosk_driver import KioskDriver
from tests.support.presentations import create_photograph

PHOTOGRAPH_TRY_TIMEOUT = 1.0
_PHOTOGRAPH_YAW_RATIO = 0.6  # A print is turned less far than a head, or its face would not be visible.


@cache
def render_view(person, trait, shot):
    subject = SIMULATED_VISITORS[person]
    return subject.render_eye(0, shot) if trait == "iris" else subject.render_head(87 * (trait == "ear"), shot)


@cache
def encode_turned_view(person, shot, yaw):
    """Return the view as a JPEG, since all views of all visitors would take hundreds of megabytes."""
    return cv2.imencode(".jpg", SIMULATED_VISITORS[person].render_head(yaw, shot))[1]


def compose_side_by_side(left, right):
    """Return a frame with two heads of equal size, both inside the guide."""
    frame = EMPTY_FRAME.copy()
    for image, start in ((left, 140), (right, 320)):
        frame[120:360, start : start + 180] = image[::2, 140:500:2]
    return frame


class ScriptedKiosk(KioskDriver):
    """A kiosk whose synthetic visitor follows the prompts. Use it inside `shorten_delays`."""

    def __init__(self, *, iris=True, checks_liveness=True, engine=None, **options):
        engine = engine or Engine.in_memory()
        if not checks_liveness:
            engine.update_settings(checks_liveness=False)
        self._render_head = None
        self.webcam, self.iris = FakeCamera("webcam"), FakeCamera("iris camera")
        self.visitor, self.shot = None, 0
        self.image_overrides = {}
        """By trait: an image that replaces the visitor."""
        sources = {"face": self.webcam, "ear": self.webcam} | ({"iris": self.iris} if iris else {})
        super().__init__(
            sources,
            engine,
            source_manager=SourceManager(Timeouts(frame_timeout=1, initial_retry_delay=0.01, max_retry_delay=0.02)),
            **options,
        )
        self.controller.capture.session.try_timeout = 30
        self.window.resize(960, 540)
        self.window.tick_timer.setInterval(120)

    def set_visitor(self, person, shot=101):
        self.visitor, self.shot, self.image_overrides = person, shot, {}
        self._render_head = None
        if person is not None and self.controller.capture.checks_liveness:
            self._render_head = lambda yaw: cv2.imdecode(encode_turned_view(person, shot, yaw), cv2.IMREAD_COLOR)
        self.webcam.follows_prompts, self.controller.capture.session.try_timeout = True, 30
        self._update_camera_images("face")
        return self

    def set_photograph(self, person, shape, rng):
        """Show a print of `person`, which is turned as prompted. Only a timeout ends its capture."""
        self.set_visitor(None)
        photograph = create_photograph(render_view(person, "face", 101), shape, rng)
        self._render_head = lambda yaw: photograph.render_frame(yaw * _PHOTOGRAPH_YAW_RATIO)
        self.controller.capture.session.try_timeout = PHOTOGRAPH_TRY_TIMEOUT
        self._update_camera_images("face")
        return self

    def wait_until(self, condition):
        super().wait_until(
            lambda: self._update_camera_images(self.controller.capture.session.prompted_trait or "face") or condition()
        )

    def _update_camera_images(self, prompted_trait):
        for camera, trait in ((self.webcam, "face" if prompted_trait == "face" else "ear"), (self.iris, "iris")):
            default_image = EMPTY_FRAME if self.visitor is None else render_view(self.visitor, trait, self.shot)
            camera.image = self.image_overrides.get(trait, default_image)
        self.webcam.render_view = None if "face" in self.image_overrides else self._render_head

    def wait_for_idle(self):
        self.wait_until(lambda: not self.window.session.worker.is_busy())

    def abandon_visit(self):
        """Remove the visitor, and assert that timeouts alone lead to the attract screen."""
        self.set_visitor(None)
        for _ in range(4):
            if self.controller.step is not Step.ATTRACT:
                self.advance_clock(self.controller.remaining_seconds)
        assert self.controller.step is Step.ATTRACT, f"stuck at {self.controller.step}"

    def set_webcam_fault(self, fault):
        self.webcam.fault = fault
        self.wait_until(lambda: self.controller.cameras.is_faulty == bool(fault))

    @property
    def displayed_name(self):
        """The nickname that the result gives, if any."""
        return self.controller.visit.result and self.controller.visit.result.name(VISITOR_ALIAS)

    @property
    def enrolled_names(self):
        return {person.name for person in self.controller.service.engine.list_people()}
