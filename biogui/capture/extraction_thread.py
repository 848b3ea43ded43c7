"""The thread that extracts one trait from one feed."""

from collections import deque
from dataclasses import replace
from time import monotonic

from biogui.capture.capture_thread import CaptureThread
from biogui.capture.feed import Feed
from biogui.capture.frame_selector import FrameSelector, shows_multiple_subjects
from biogui.capture.selection import Selection
from biogui.capture.source import Frame
from biogui.traits import Sample, Trait
from biogui.traits.provenance import Origin, Provenance
from biogui.traits.quality import GOOD_QUALITY

_EXTRACTION_INTERVAL = 0.1  # A higher rate gives no better samples, and slows the preview.
_CONTINUITY_INTERVAL, _MAX_CONTINUITY_SAMPLES = 0.5, 4


class ExtractionThread(CaptureThread):
    def __init__(self, feed: Feed, trait: Trait, selector: FrameSelector) -> None:
        super().__init__(feed, [trait.name])
        self._trait, self._selector = trait, selector
        self._provenance = Provenance(Origin.FILE if feed.source.yields_stills else Origin.CAMERA)
        self._continuity_samples: deque[Sample] = deque(maxlen=_MAX_CONTINUITY_SAMPLES)
        self._next_continuity_time = 0.0

    def _process_frame(self, frame: Frame) -> None:
        result = self._trait.extract_sample(frame.image)
        if isinstance(result, Sample):
            result = replace(result, provenance=self._provenance)
        self.current_sample = result if isinstance(result, Sample) else None
        if not shows_multiple_subjects(result):  # A second subject is not a subject change.
            self._collect_continuity_samples(frame)
        self._selector.force_capture(self._forced_time)
        self._publish_selection(self._selector.add_result(result, frame.time, prompted=self.prompted))
        self._stopped.wait(frame.time + _EXTRACTION_INTERVAL - monotonic())

    def _handle_outage(self) -> None:
        self._publish_selection(self._selector.report_no_frame(monotonic()))

    def _collect_continuity_samples(self, frame: Frame) -> None:
        if frame.time >= self._next_continuity_time:
            results = (trait.extract_sample(frame.image) for trait in self.continuity_traits)
            self._continuity_samples.extend(
                result for result in results if isinstance(result, Sample) and result.quality.score >= GOOD_QUALITY
            )
            self._next_continuity_time = monotonic() + _CONTINUITY_INTERVAL

    def _publish_selection(self, selection: Selection) -> None:
        if selection.samples:
            selection = replace(selection, continuity_samples=tuple(self._continuity_samples))
        self.selections = {self._trait.name: selection}
