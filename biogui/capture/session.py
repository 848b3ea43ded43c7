"""The capture of one subject's traits from their frame sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from biogui.capture.capture_thread import CaptureThread
from biogui.capture.extraction_thread import ExtractionThread
from biogui.capture.frame_selector import FrameSelector
from biogui.capture.liveness import SubjectChangeDetector
from biogui.capture.prompts import TurnPrompt
from biogui.capture.selection import Selection, SkipReason
from biogui.capture.source import FrameSource
from biogui.capture.source_manager import Feed, SourceManager
from biogui.messages import Message
from biogui.traits import TRAITS, Sample, Trait
from biogui.traits.provenance import Liveness, Provenance


class CaptureSession:
    """Use from one thread, and call `poll_threads` periodically. No method blocks.

    Nothing is captured before `start_capture`. One trait is prompted at a time. Traits that share a source are
    captured in sequence, and the others concurrently. With `checks_liveness`, a streamed face is captured by a head
    turn, together with the ear if that has the same source. `detect_subject_change` is used by that check.
    """

    def __init__(
        self,
        source_manager: SourceManager,
        detect_subject_change: SubjectChangeDetector,
        sample_count: int = 1,
        try_timeout: float = 5.0,
    ) -> None:
        self._source_manager, self.sample_count, self.try_timeout = source_manager, sample_count, try_timeout
        self.sources: dict[str, FrameSource | None] = {}
        self._detect_subject_change = detect_subject_change
        self.checks_liveness = True
        self.checks_continuity = False
        """If True, captured traits are extracted again for `Selection.continuity_samples`."""
        self.sequential = False
        """If True, a trait with its own source also waits until it is prompted."""
        self.traits: Mapping[str, Trait] = TRAITS
        """The extractors for cameras and videos. Stills always use `TRAITS`."""
        self._feeds: dict[str, Feed] = {}
        self._threads: dict[str, CaptureThread] = {}  # In prompt order. Face and ear may share one.
        self._manual_traits: set[str] = set()  # Skipped, loaded or confirmed, and so not retaken with another trait.
        self._finished: dict[str, Selection] = {}
        self._active = False

    def set_sources(self, sources: Mapping[str, FrameSource | None]) -> None:
        """Set the source of each trait. A trait whose source is None can still receive `set_samples`."""
        for trait, old_source in self.sources.items():
            if (old_source and old_source.key) != ((new_source := sources.get(trait)) and new_source.key):
                self._close_feed(trait)
        self.sources = dict(sources)
        self.poll_threads()

    def set_active(self, active: bool) -> None:
        """Open or close the sources. Closing cancels unfinished captures, since nobody supervises them."""
        self.poll_threads()
        self._active = active
        if not active:
            self.stop_capture()
        self.poll_threads()

    def start_capture(self, *traits: str) -> None:
        """Restart the capture of `traits`; by default, start every trait that has no selection."""
        started: dict[str, CaptureThread] = {}
        for trait in traits or [trait for trait in self.sources if self.get_selection(trait) is None]:
            if self._active and (source := self.sources.get(trait)) and trait not in started:
                self._manual_traits.discard(trait)
                started |= self._start_thread(trait, source)
        self._threads = started | self._threads
        self.poll_threads()

    def force_capture(self, trait: str) -> None:
        """Accept the next usable sample of `trait`, steady or not."""
        if thread := self._threads.get(trait):
            thread.force_capture()
            self._threads = {name: other for name, other in self._threads.items() if other is thread} | self._threads
            self.poll_threads()

    def set_samples(self, trait: str, samples: Sequence[Sample]) -> None:
        """Replace the selection of `trait` with `samples` from another origin, such as files."""
        self._finish_trait(trait, Selection.from_samples(samples))

    def skip_trait(self, trait: str, reason: SkipReason) -> None:
        self._finish_trait(trait, Selection("skipped", Message(reason)))

    def confirm_presence(self) -> None:
        """Record the operator's confirmation on the samples whose liveness check failed."""
        for trait, selection in self._finished.items():
            if selection.liveness_failure:
                provenance = Provenance(selection.samples[0].provenance.origin, Liveness.CONFIRMED)
                samples = tuple(replace(sample, provenance=provenance) for sample in selection.samples)
                self._finished[trait] = replace(selection, samples=samples)
                self._manual_traits.add(trait)

    def discard_trait(self, trait: str) -> None:
        """Discard the selection of `trait`, and cancel its capture. Cancelling the face also cancels a head turn."""
        self._finished.pop(trait, None)
        self._manual_traits.discard(trait)
        thread = self._threads.pop(trait, None)
        if thread and thread is not self._threads.get("face"):
            thread.request_stop()
            self._threads = {other: running for other, running in self._threads.items() if running is not thread}

    def stop_capture(self) -> None:
        """Cancel the unfinished captures and keep the finished ones."""
        for trait in list(self._threads):
            self.discard_trait(trait)

    def clear_samples(self) -> None:
        """Discard every frame and sample."""
        self.stop_capture()
        self._finished.clear()
        self._manual_traits.clear()
        for feed in self._feeds.values():
            feed.restart_stream()
        self.poll_threads()

    def poll_threads(self) -> None:
        """Collect finished captures, enable the next trait, and close the feeds that are no longer needed."""
        selections = {thread: thread.selections for thread in self._threads.values()}
        for trait, thread in list(self._threads.items()):
            if selections[thread][trait].finished:
                self._finished[trait] = selections[self._threads.pop(trait)][trait]
        for trait, source in self.sources.items():
            is_previewed = source and not source.yields_stills and trait not in self._finished
            if not (source and self._active and (is_previewed or trait in self._threads)):
                self._close_feed(trait)
            elif trait not in self._feeds:
                self._feeds[trait] = self._source_manager.open_feed(source)
        prompted_trait, busy_source_keys = self.prompted_trait, set()
        for trait, thread in self._threads.items():
            if trait != "face" and thread is self._threads.get("face"):
                continue
            source = self._feeds[trait].source
            is_scheduled = trait == prompted_trait if self.sequential else source.key not in busy_source_keys
            thread.enabled, thread.prompted = source.yields_stills or is_scheduled, trait == prompted_trait
            thread.continuity_traits = (
                self._get_captured_traits(source) if self.checks_continuity and not source.yields_stills else ()
            )
            busy_source_keys.add(source.key)

    def get_selection(self, trait: str) -> Selection | None:
        """Return the selection of `trait`, or None if its capture has not started."""
        thread = self._threads.get(trait)
        return thread.selections[trait] if thread else self._finished.get(trait)

    def get_current_sample(self, trait: str) -> Sample | None:
        thread = self._threads.get(trait)
        sample = thread.current_sample if thread and thread.enabled else None
        return sample if sample and sample.trait == trait else None

    def get_turn_prompt(self, trait: str = "face") -> TurnPrompt | None:
        """Return the current prompt if a head turn is capturing `trait`, or else None."""
        thread = self._threads.get(trait)
        return thread.turn_prompt if thread else None

    def get_feed(self, trait: str) -> Feed | None:
        return self._feeds.get(trait)

    @property
    def prompted_trait(self) -> str | None:
        """The first unfinished trait whose source is not faulty."""
        return next((trait for trait in self._threads if not self._feeds[trait].status.faulty), None)

    @property
    def capturing(self) -> bool:
        return bool(self._threads)

    @property
    def finished(self) -> dict[str, Selection]:
        """The selections of captured and skipped traits, in registry order."""
        return {trait: self._finished[trait] for trait in TRAITS if trait in self._finished}

    @property
    def pending_traits(self) -> list[str]:
        """The traits that have a source, and are neither captured nor skipped."""
        return [trait for trait, source in self.sources.items() if source and trait not in self._finished]

    @property
    def samples(self) -> tuple[Sample, ...]:
        return tuple(sample for selection in self.finished.values() for sample in selection.samples)

    def _list_turn_traits(self, trait: str, source: FrameSource) -> list[str]:
        """Return the traits that one head turn captures when `trait` is started, or none if it needs no turn."""
        on_source = [
            name
            for name in ("face", "ear")
            if (other := self.sources.get(name)) and other.key == source.key and name not in self._manual_traits
        ]
        needs_turn = self.checks_liveness and not source.yields_stills and trait in on_source and "face" in on_source
        return on_source if needs_turn else []

    def _start_thread(self, trait: str, source: FrameSource) -> dict[str, CaptureThread]:
        """Start the capture of `trait`, and return its thread under each trait that it captures."""
        turn_traits = self._list_turn_traits(trait, source)
        for name in reversed(turn_traits or [trait]):
            self.discard_trait(name)
            was_open = name in self._feeds
            feed = self._feeds[name] = self._feeds.get(name) or self._source_manager.open_feed(source)
        if was_open or not source.yields_stills:
            feed.restart_stream(rewind=not source.yields_stills)
        thread: CaptureThread
        if turn_traits:
            from biogui.capture.liveness.thread import HeadTurnThread  # Its numba import would delay the first window.

            extractors = {name: self.traits[name] for name in turn_traits}
            thread = HeadTurnThread(feed, extractors, self._detect_subject_change, self.sample_count, self.try_timeout)
        else:
            extractor = (TRAITS if source.yields_stills else self.traits)[trait]
            thread = ExtractionThread(feed, extractor, FrameSelector(self.sample_count, self.try_timeout))
        self._source_manager.start_thread(thread)
        return dict.fromkeys(thread.selections, thread)

    def _get_captured_traits(self, source: FrameSource) -> list[Trait]:
        captured = [trait for trait, selection in self._finished.items() if selection.samples]
        return [
            self.traits[trait]
            for trait in captured
            if (trait_source := self.sources.get(trait)) and trait_source.key == source.key
        ]

    def _finish_trait(self, trait: str, selection: Selection) -> None:
        running_traits = list(self._threads)
        self.discard_trait(trait)
        self._finished[trait] = selection
        self._manual_traits.add(trait)
        if cancelled := [other for other in running_traits if self.get_selection(other) is None]:
            self.start_capture(*cancelled)  # The ear of a cancelled head turn is captured alone.
        self.poll_threads()

    def _close_feed(self, trait: str) -> None:
        if trait in self._threads:
            self.discard_trait(trait)
        if feed := self._feeds.pop(trait, None):
            feed.release_source()
