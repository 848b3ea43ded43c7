"""The check-in desk: identifies each person who makes the head turn, and marks them present."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from time import monotonic

from biogui.application.jobs import JobRunner
from biogui.capture import Feed, FrameSource, SourceManager
from biogui.capture.liveness.head_turn import TurnState
from biogui.capture.queue_monitor import QueueThread, Visit
from biogui.engine import Attempt, Engine, Outcome
from biogui.engine.continuity import detect_subject_change
from biogui.errors import BioguiError
from biogui.formats.images import Image
from biogui.messages import _
from biogui.traits.provenance import LivenessFailure

GREETING_SECONDS = 4.0


class GreetingKind(Enum):
    CHECKED_IN = auto()
    ALREADY_CHECKED_IN = auto()
    NOT_ENROLLED = auto()
    UNDECIDED = auto()
    ERROR = auto()


@dataclass(frozen=True, eq=False)
class Greeting:
    """All that the desk displays of one visit. It holds nothing of any other candidate."""

    kind: GreetingKind
    name: str = ""
    portrait: Image | None = None
    error: str = ""


def check_in_visit(engine: Engine, visit: Visit, profile: str) -> Greeting:
    result = engine.check_in(Attempt(visit.samples), profile, require_liveness=True)
    if result.attendance:
        person = result.attendance.person
        kind = GreetingKind.ALREADY_CHECKED_IN if result.is_repeat else GreetingKind.CHECKED_IN
        return Greeting(kind, person.name, engine.picture(person.id))
    is_stranger = result.identification.verdict.outcome is Outcome.NOT_ENROLLED
    return Greeting(GreetingKind.NOT_ENROLLED if is_stranger else GreetingKind.UNDECIDED)


def select_desk_traits(sources: Mapping[str, FrameSource | None]) -> tuple[str, ...]:
    """Return the traits that one head turn captures from `sources`, or () if the face has no camera or video."""
    face_source, ear_source = sources.get("face"), sources.get("ear")
    if face_source is None or face_source.yields_stills:
        return ()
    return ("face", "ear") if ear_source and ear_source.key == face_source.key else ("face",)


class CheckInDesk:
    """Use from one thread, and call `poll_visits` periodically while it runs. No method blocks."""

    def __init__(self, engine: Engine, runner: JobRunner, source_manager: SourceManager) -> None:
        self._engine, self._runner, self._source_manager = engine, runner, source_manager
        self.feed: Feed | None = None
        self.greeting: Greeting | None = None
        """Cleared after `GREETING_SECONDS`, or as soon as another person's face appears."""
        self.turn_failure: LivenessFailure | None = None
        """Why the last head turn did not pass. Cleared after `GREETING_SECONDS`."""
        self.on_visit_finished: Callable[[Greeting], object] = lambda _greeting: None
        """Called for each search, even if its subject has left and `greeting` is therefore not set."""
        self._thread: QueueThread | None = None
        self._visit: Visit | None = None  # The one that is being searched or greeted.
        self._profile, self._deadline = "default", 0.0

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    @property
    def is_searching(self) -> bool:
        return self._visit is not None and self.greeting is None

    @property
    def turn_state(self) -> TurnState | None:
        """The state of the running head turn, or None while the previous subject is searched or greeted."""
        return self._thread.monitor.state if self._thread and self._visit is None else None

    def start_capture(self, sources: Mapping[str, FrameSource | None], profile: str) -> None:
        """Start or restart on the face's source. Raise `BioguiError` if that is no camera or video."""
        self.stop_capture()
        if not (traits := select_desk_traits(sources)) or (source := sources["face"]) is None:
            raise BioguiError(_("The desk needs a camera for the face. Choose one in Settings."))
        self._profile, self.feed = profile, self._source_manager.open_feed(source)
        self.feed.restart_stream(rewind=True)
        self._thread = QueueThread(self.feed, traits, detect_subject_change)
        self._source_manager.start_thread(self._thread)

    def stop_capture(self) -> None:
        """Release the camera. Head turns that have already passed are still searched."""
        if self._thread and self.feed:
            self._thread.request_stop()
            self._submit_visits(self._thread)
            self.feed.release_source()
        self._thread = self.feed = None
        self.clear_greeting()

    def clear_greeting(self) -> None:
        self._visit = self.greeting = self.turn_failure = None

    def poll_visits(self) -> None:
        if (thread := self._thread) is None:
            return
        if not thread.is_alive():  # The thread's exception is reported by the application's hook.
            self.stop_capture()
            return
        self._submit_visits(thread)
        has_expired = not self.is_searching and monotonic() > self._deadline
        if has_expired or (self._visit and self._visit is not thread.monitor.last_visit):
            self.clear_greeting()

    def _submit_visits(self, thread: QueueThread) -> None:
        while thread.visits:
            if (visit := thread.visits.popleft()).samples:
                self._submit_search(visit)
            elif self._visit is None:  # Someone who is greeted and walks away is not asked to try again.
                self.turn_failure, self._deadline = visit.failure, monotonic() + GREETING_SECONDS

    def _submit_search(self, visit: Visit) -> None:
        self.clear_greeting()
        self._visit, profile = visit, self._profile
        self._runner.submit_job(
            lambda _job: check_in_visit(self._engine, visit, profile),
            partial(self._finish_visit, visit),
            lambda message: self._finish_visit(visit, Greeting(GreetingKind.ERROR, error=message)),
        )

    def _finish_visit(self, visit: Visit, greeting: Greeting) -> None:
        if visit is self._visit:
            self.greeting, self._deadline = greeting, monotonic() + GREETING_SECONDS
        self.on_visit_finished(greeting)
