"""A hands-free capture without an operator."""

from collections.abc import Callable

from biogui.capture import CaptureSession, Selection, SkipReason, SourceManager
from biogui.capture.guide import GUIDED_TRAITS
from biogui.engine.continuity import detect_subject_change
from biogui.kiosk.cameras import KioskCameras
from biogui.kiosk.notices import Notice
from biogui.kiosk.visitor_service import CaptureResult
from biogui.traits.provenance import Liveness
from biogui.traits.quality import GOOD_QUALITY

_TRY_TIMEOUT = 3.0
_OUTAGE_TIMEOUT = 8.0  # After a longer outage, the person at the camera may not be the one who consented.


class UnattendedCapture:
    def __init__(self, source_manager: SourceManager, cameras: KioskCameras, clock: Callable[[], float]) -> None:
        self._cameras, self._clock = cameras, clock
        self.session = CaptureSession(source_manager, detect_subject_change, try_timeout=_TRY_TIMEOUT)
        self.session.traits, self.session.sequential, self.session.checks_continuity = GUIDED_TRAITS, True, True
        self.checks_liveness = True
        self.on_polled: Callable[[], object] = lambda: None
        """Called while the session still holds the selections that may end the capture."""
        self._sample_count = 1
        self._outage_start_time: float | None = None
        self._first_pass: dict[str, Selection] = {}

    def start_capture(self, sample_count: int) -> None:
        self.stop_capture()
        self.session.sample_count = self._sample_count = sample_count
        self.session.checks_liveness = self.checks_liveness
        self.session.set_sources(self._cameras.sources)
        self.session.set_active(True)
        self.session.start_capture()

    def stop_capture(self) -> None:
        self.session.set_active(False)
        self.session.clear_samples()
        self._first_pass, self._outage_start_time = {}, None

    @property
    def finished(self) -> dict[str, Selection]:
        return self._first_pass or self.session.finished

    @property
    def confirming(self) -> bool:
        """True while the primary trait is recaptured: a trait was not found, so the visitor may have left."""
        return bool(self._first_pass)

    @property
    def skippable_trait(self) -> str | None:
        """The optional trait that is being captured, if any."""
        trait = "ear" if self.session.get_turn_prompt("ear") else self.session.prompted_trait
        return None if trait == self._cameras.primary_trait else trait

    def skip_trait(self) -> None:
        if trait := self.skippable_trait:
            self.session.skip_trait(trait, SkipReason.DECLINED)

    def poll_result(self) -> CaptureResult | Notice | None:
        """Return the result, the `Notice` of a failure, or None while the capture is running."""
        if self._cameras.is_faulty:
            if self._outage_start_time is None:
                self.stop_capture()
                self._outage_start_time = self._clock()
            return Notice.CAMERA_FAULT if self._clock() - self._outage_start_time > _OUTAGE_TIMEOUT else None
        if self._outage_start_time is not None:
            self.start_capture(self._sample_count)
        session, primary_trait = self.session, self._cameras.primary_trait
        session.poll_threads()
        self.on_polled()
        if primary_trait in session.finished and not session.finished[primary_trait].samples:
            return Notice.NO_SAMPLE
        if primary_trait in session.finished and session.finished[primary_trait].liveness_failure:
            return Notice.TURN_FAILED
        if session.prompted_trait is None:  # Every pending trait has a faulty source.
            if primary_trait in session.pending_traits:
                return Notice.CAMERA_FAULT if self._cameras.sources[primary_trait].yields_stills else None
            for trait in session.pending_traits:
                session.skip_trait(trait, SkipReason.SENSOR_FAULT)
        return None if session.capturing else self._build_result(primary_trait)

    def _suggests_absence(self, trait: str, selection: Selection) -> bool:
        """Return True if `trait` was prompted for but not detected, and no head turn shows that the visitor stayed."""
        face = self.finished.get("face")
        has_passed = face and face.samples and face.samples[0].provenance.liveness is Liveness.PASSED
        if trait == "ear" and has_passed and self._cameras.sources["ear"].key == self._cameras.sources["face"].key:
            return False
        return not selection.samples and selection.code not in (SkipReason.DECLINED, SkipReason.SENSOR_FAULT)

    def _build_result(self, primary_trait: str) -> CaptureResult | None:
        selections = self.finished.values()
        missed = any(self._suggests_absence(trait, selection) for trait, selection in self.finished.items())
        if missed and not self.confirming and not self._cameras.sources[primary_trait].yields_stills:
            self._first_pass, self.session.sample_count = self.session.finished, 1
            self.session.checks_liveness = False  # The last samples only confirm the subject, and are not matched.
            self.session.start_capture(primary_trait)
            return None
        confirmation_samples = self.session.finished[primary_trait].samples if self.confirming else ()
        continuity_samples = [sample for selection in selections for sample in selection.continuity_samples]
        continuity_samples += [sample for sample in confirmation_samples if sample.quality.score >= GOOD_QUALITY]
        return CaptureResult(
            tuple(sample for selection in selections for sample in selection.samples), tuple(continuity_samples)
        )
