"""The base class of the threads that turn a feed's frames into selections."""

import math
import threading
from collections.abc import Iterable, Sequence
from time import monotonic

from biogui.capture.feed import Feed
from biogui.capture.prompts import TurnPrompt
from biogui.capture.selection import Selection, SkipReason
from biogui.capture.source import Frame
from biogui.imports import import_recognition_modules
from biogui.messages import Message
from biogui.priority import lower_priority
from biogui.traits import Sample, Trait

_POLL_INTERVAL = 0.05


class CaptureThread(threading.Thread):
    """One capture of `traits`. Results are only attributes, so discarding the thread discards late results."""

    def __init__(self, feed: Feed, traits: Iterable[str]) -> None:
        self.selections = {trait: Selection("looking") for trait in traits}
        """Replaced as a whole, so that the selections of all traits finish together."""
        super().__init__(name=f"capture of {', '.join(self.selections)}", daemon=True)
        import_recognition_modules()
        self.current_sample: Sample | None = None
        """The sample in the last processed frame."""
        self.turn_prompt: TurnPrompt | None = None
        self.enabled = False
        """False while another thread uses the same source."""
        self.prompted = False
        """True while the subject is prompted for this capture."""
        self.continuity_traits: Sequence[Trait] = ()
        """Traits to extract periodically, for `Selection.continuity_samples`."""
        self._feed, self._stopped = feed, threading.Event()
        self._forced_time = -math.inf

    def request_stop(self) -> None:
        self._stopped.set()

    def force_capture(self) -> None:
        """Finish with what the next frames show, without waiting for a steady subject or a head turn."""
        self._forced_time = monotonic()

    def run(self) -> None:
        lower_priority()
        try:
            self._process_frames()
        except Exception:
            self.selections = dict.fromkeys(self.selections, Selection("skipped", Message(SkipReason.INTERNAL_ERROR)))
            raise

    def _process_frames(self) -> None:
        last_frame = None
        while not self._stopped.is_set() and not any(selection.finished for selection in self.selections.values()):
            if not self.enabled:
                self._stopped.wait(_POLL_INTERVAL)
            elif frame := self._feed.wait_for_frame(last_frame, _POLL_INTERVAL):
                last_frame = frame
                self._process_frame(frame)
            elif self._feed.status.state != "live":
                self.current_sample = None
                self._handle_outage()

    def _process_frame(self, frame: Frame) -> None:
        raise NotImplementedError

    def _handle_outage(self) -> None:
        """Called periodically while the source delivers no frames."""
