"""The state machine of a visit: its steps, timeouts and per-visit data. Independent of Qt."""

import math
import secrets
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from biogui.backoff import RetryBackoff
from biogui.capture import FrameSource, SourceManager
from biogui.engine import Consent, Outcome, normalize_text
from biogui.engine.identification import SHORTLIST_DEPTH
from biogui.kiosk.anonymization import PublicResult
from biogui.kiosk.cameras import KioskCameras
from biogui.kiosk.notices import Notice
from biogui.kiosk.pin import PinStore
from biogui.kiosk.settings import KioskSettings
from biogui.kiosk.unattended_capture import UnattendedCapture
from biogui.kiosk.visitor_service import CaptureResult, VisitorService, generate_erasure_code
from biogui.messages import get_language

MAX_NICKNAME_LENGTH = 16
_ENROLLMENT_SAMPLE_COUNT = 2
_DOUBLE_TAP_SECONDS = 0.35
_JOB_TIMEOUT = 60
_INITIAL_CODE_DELAY, _MAX_CODE_DELAY, _CODE_FAILURE_RESET_SECONDS = 5.0, 60, 900


class JobRunner(Protocol):
    """Runs tasks in order on a worker thread, and their callbacks on the controller's thread."""

    def submit_job[Result](
        self, task: Callable[[Any], Result], on_success: Callable[[Result], object], on_error: Callable[[str], object]
    ) -> object: ...


class Step(Enum):
    ATTRACT = auto()
    CONSENT = auto()
    NICKNAME = auto()
    CAPTURE = auto()
    WORKING = auto()
    SAVED = auto()
    AWAY = auto()
    VOTES = auto()
    CHAIN = auto()
    RESULT = auto()
    FORGET = auto()
    NOTICE = auto()
    PIN = auto()
    OWNER = auto()


class Purpose(Enum):
    ENROLL = auto()
    RECOGNIZE = auto()
    FORGET = auto()


_NEXT_STEP = {Step.SAVED: Step.AWAY, Step.VOTES: Step.CHAIN, Step.CHAIN: Step.RESULT}
STORY_STEPS = (Step.VOTES, Step.CHAIN)
_TIMEOUT_NAMES = {Step.AWAY: "away", Step.RESULT: "result", Step.NOTICE: "notice", Step.OWNER: "owner"}
_TIMEOUT_NAMES |= dict.fromkeys(STORY_STEPS, "story")


@dataclass(eq=False)
class Visit:
    """All data about the current visitor that a screen may read. It is cleared by replacing the instance."""

    purpose: Purpose = Purpose.RECOGNIZE
    consent: Consent | None = None
    nickname: str = ""
    code: str = ""
    result: PublicResult | None = None
    notice: Notice | None = None
    input_rejected: bool = False
    """True if the last erasure code or PIN was wrong."""
    just_enrolled: bool = False


class KioskController:
    """Call `update_state` periodically. An action that does not belong to the current step is ignored."""

    def __init__(
        self,
        job_runner: JobRunner,
        source_manager: SourceManager,
        service: VisitorService,
        settings: KioskSettings,
        pin: PinStore,
        sources: Mapping[str, FrameSource],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._job_runner, self.service = job_runner, service
        self.settings, self.pin, self.clock = settings, pin, clock
        self.cameras = KioskCameras(source_manager, settings, sources)
        self.capture = UnattendedCapture(source_manager, self.cameras, clock)
        self.capture.checks_liveness = service.checks_liveness
        self.counts: Counter[str] = Counter()
        self.step, self.visit = Step.ATTRACT, Visit()
        self.on_step_changed: Callable[[], object] = lambda: None
        self.on_language_changed: Callable[[], object] = lambda: None
        self._step_start_time = self._last_activity_time = clock()
        self._prompted_trait: str | None = None
        self._code_backoff = RetryBackoff(_INITIAL_CODE_DELAY, _MAX_CODE_DELAY)

    # Timeouts

    def record_activity(self) -> None:
        if self.step not in (*STORY_STEPS, Step.WORKING):
            self._last_activity_time = self.clock()

    @property
    def remaining_seconds(self) -> float:
        if self.step is Step.ATTRACT:
            return math.inf
        timeout = (
            _JOB_TIMEOUT
            if self.step is Step.WORKING
            else self.settings.get_timeout(_TIMEOUT_NAMES.get(self.step, "idle"))
        )
        return self._last_activity_time + timeout - self.clock()

    @property
    def _is_past_double_tap(self) -> bool:
        """False for `_DOUBLE_TAP_SECONDS` after a step change, when a touch was aimed at the previous screen."""
        return self.clock() - self._step_start_time > _DOUBLE_TAP_SECONDS

    def update_state(self) -> None:
        if self.remaining_seconds <= 0:
            self._handle_timeout()
        elif self.step is Step.ATTRACT:
            if self.clock() - self._last_activity_time > self.settings.get_timeout("idle"):
                self.select_language(get_language())
        elif self.step is Step.CAPTURE:
            capture_outcome = self.capture.poll_result()
            if isinstance(capture_outcome, CaptureResult):
                self._process_capture(capture_outcome)
            elif capture_outcome:
                self._show_notice(capture_outcome)
            elif (prompt := self.capture.session.prompted_trait) != self._prompted_trait:
                self._prompted_trait = prompt
                self.record_activity()

    def _handle_timeout(self) -> None:
        if self.step in STORY_STEPS:
            self.advance_step()
        elif self.step is Step.WORKING:
            self.report_failure()
        else:
            self.counts["abandoned"] += self.step in (Step.CONSENT, Step.NICKNAME, Step.CAPTURE)
            self.go_home()

    # Actions that are valid in every step

    def select_language(self, language: str) -> None:
        """Show the visitor's texts in `language`, until the start screen has been idle for the "idle" timeout."""
        if language != self.settings.language:
            self.settings.language = language
            self.record_activity()
            self.on_language_changed()

    def go_home(self) -> None:
        self._replace_visit(Step.ATTRACT, Visit())

    def finish_visit(self) -> None:
        if self._is_past_double_tap:
            self.go_home()

    def start_erasure(self) -> None:
        self._replace_visit(Step.FORGET, Visit(Purpose.FORGET))

    def start_recognition(self) -> None:
        self._replace_visit(Step.AWAY, Visit())

    def report_failure(self, _: object = None) -> None:
        self._show_notice(Notice.JOB_FAILED)

    def start_enrollment(self) -> None:
        if self.cameras.is_faulty:
            self._show_notice(Notice.CAMERA_FAULT)
        else:
            self.counts["started"] += 1
            self._replace_visit(Step.CONSENT, Visit(Purpose.ENROLL))

    def request_pin(self) -> None:
        if self.pin.is_set:
            self._replace_visit(Step.PIN, Visit())
        else:
            self._show_notice(Notice.NO_PIN)

    # Enrollment

    def get_text(self, key: str) -> str:
        """Return the text `key` with `$traits` and `$period` substituted."""
        settings = self.settings
        traits, period_text = (
            settings.format_traits(list(self.cameras.sources)),
            settings.format_period(self.service.retention_seconds),
        )
        return settings.get_text(key, traits=traits, period=period_text)

    def get_consent_terms(self) -> list[tuple[str, str]]:
        """Return the consent's (heading, body) pairs."""
        get_text, on_disk = self.get_text, self.service.engine.path is not None
        return [
            (get_text("consent.what_title"), get_text("consent.what")),
            (get_text("consent.kept_title"), get_text("consent.on_disk" if on_disk else "consent.in_memory")),
            (get_text("consent.choice_title"), get_text("consent.choice")),
        ]

    def accept_consent(self) -> None:
        if self.step is Step.CONSENT and self._is_past_double_tap:
            consent_text = "\n\n".join(f"{title}\n{body}" for title, body in self.get_consent_terms())
            self.visit.consent = Consent(consent_text, tuple(self.cameras.sources), language=self.settings.language)
            self._enter_step(Step.NICKNAME)

    def suggest_nickname(self) -> str:
        first, second = (
            secrets.choice(self.settings.get_text_options(f"nickname.{part}")) for part in ("firsts", "seconds")
        )
        return f"{first} {second}"[:MAX_NICKNAME_LENGTH]

    def submit_nickname(self, nickname: str) -> None:
        if self.step is Step.NICKNAME and (nickname := normalize_text(nickname)[:MAX_NICKNAME_LENGTH]):
            self.visit.nickname = nickname
            self._start_capture()

    def advance_step(self) -> None:
        if self.step is Step.SAVED:  # The visitor leaves next, so clear the nickname and code.
            self.visit = Visit(just_enrolled=True)
        if self.step in _NEXT_STEP:
            self._enter_step(_NEXT_STEP[self.step])

    def _handle_enrollment(self, notice: Notice | None) -> None:
        if notice is None:
            self.counts["enrolled"] += 1
            self._enter_step(Step.SAVED)
        else:
            self._show_notice(notice)

    # Recognition and erasure

    def request_capture(self) -> None:
        """Start the capture for a recognition or an erasure."""
        if self.step in (Step.AWAY, Step.FORGET) and self._is_past_double_tap:
            self._start_capture()

    def _handle_recognition(self, result: PublicResult | None) -> None:
        if result is None:
            self._show_notice(Notice.SUBJECT_CHANGED)
            return
        outcome = result.identification.verdict.outcome
        self.counts[outcome.value] += 1
        if result.identification.results:
            self.visit.result = result
            self._enter_step(Step.VOTES)
        else:
            self._show_notice(Notice.EMPTY_GALLERY if outcome is Outcome.NOT_ENROLLED else Notice.NO_SAMPLE)

    @property
    def code_delay(self) -> float:
        return self._code_backoff.get_remaining_delay(self.clock())

    def submit_code(self, code: str) -> None:
        if self.step is not Step.FORGET or self.code_delay:
            return
        if self.clock() - self._code_backoff.last_failure_time > _CODE_FAILURE_RESET_SECONDS:
            self._code_backoff.failure_count = 0
        self._code_backoff.record_failure(self.clock())  # First, so that leaving the screen cannot avoid it.

        def handle_result(erased: bool) -> None:
            self._code_backoff.failure_count -= erased
            if erased:
                self._show_notice(Notice.ERASED)
            else:
                self._reject_input(Step.FORGET)

        self._submit_job(lambda: self.service.erase_by_code(code), handle_result)

    def _handle_erasure(self, erased: bool) -> None:
        self._show_notice(Notice.ERASED if erased else Notice.NOT_ERASED)

    def submit_pin(self, pin: str) -> None:
        if self.step is Step.PIN and not self.pin.get_retry_delay():
            self._submit_job(
                lambda: self.pin.verify_pin(pin),
                lambda is_correct: self._enter_step(Step.OWNER) if is_correct else self._reject_input(Step.PIN),
            )

    def _reject_input(self, step: Step) -> None:
        self.visit.input_rejected = True
        self._enter_step(step)

    # Transitions and jobs

    def _start_capture(self) -> None:
        enrolling = self.visit.purpose is Purpose.ENROLL
        self.cameras.show_simulated_visitor(new=enrolling)
        self.capture.start_capture(_ENROLLMENT_SAMPLE_COUNT if enrolling else 1)
        self._enter_step(Step.CAPTURE)

    def _process_capture(self, capture_result: CaptureResult) -> None:
        visit, service = self.visit, self.service
        if consent := visit.consent:
            visit.code = generate_erasure_code()
            self._submit_job(
                lambda: service.enroll_visitor(visit.nickname, capture_result, consent, visit.code),
                self._handle_enrollment,
            )
        elif visit.purpose is Purpose.FORGET:
            self._submit_job(lambda: service.erase_by_recognition(capture_result), self._handle_erasure)
        else:
            labels = [self.settings.get_text("story.figure", number=index + 1) for index in range(4 * SHORTLIST_DEPTH)]
            self._submit_job(lambda: service.recognize_visitor(capture_result, labels), self._handle_recognition)

    def _submit_job[Result](self, task: Callable[[], Result], on_done: Callable[[Result], object]) -> None:
        """Run `task`, uncancellable as it may be an erasure. Call `on_done` only if the visit is unchanged."""
        visit = self.visit
        self._enter_step(Step.WORKING)
        self._job_runner.submit_job(
            lambda _: task(),
            lambda result: on_done(result) if self.visit is visit else None,
            lambda _: self.report_failure() if self.visit is visit else None,
        )

    def _show_notice(self, notice: Notice) -> None:
        self.counts[notice] += 1
        self._replace_visit(Step.NOTICE, Visit(self.visit.purpose, notice=notice))

    def _replace_visit(self, step: Step, visit: Visit) -> None:
        if self.step is Step.WORKING and (code := self.visit.code):  # The code was never shown, so undo the enrollment.
            self._job_runner.submit_job(lambda _: self.service.erase_by_code(code), lambda _: None, lambda _: None)
        self.visit = visit
        self._enter_step(step)

    def _enter_step(self, step: Step) -> None:
        if self.step is Step.CAPTURE:
            self.capture.stop_capture()
            self.cameras.hide_simulated_visitor()
        self.step, self._step_start_time, self._last_activity_time = step, self.clock(), self.clock()
        self.on_step_changed()
