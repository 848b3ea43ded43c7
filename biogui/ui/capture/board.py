"""The panels of one `CaptureSession`, side by side."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from biogui.capture import CaptureSession, FrameSource
from biogui.engine import Attempt, Refused
from biogui.engine.continuity import detect_subject_change
from biogui.engine.path_selection import read_selected_paths
from biogui.engine.search import group_by_trait
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.ui.capture.panel import CapturePanel
from biogui.ui.capture.sound_cues import TurnCues
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import GAP, Label, create_card, create_column, create_row

_TICK_MILLISECONDS = 10  # Well below the frame interval, so that no frame is dropped.
_MAX_VISIBLE_REFUSALS = 3
_MAX_STACKED_STRIPS = 2  # More compact panels fit a height of 768 pixels only without their thumbnails.


class CaptureBoard(QWidget):
    """Sources are open only while it is visible. With `strict`, samples of traits that are not in use are refused."""

    changed = Signal()
    """Emitted when a capture or the loading of files starts or ends."""

    def __init__(self, session: WorkstationSession, *, strict: bool = False) -> None:
        super().__init__()
        self._worker, self._strict = session.worker, strict
        self._session = session
        self.capture_session = CaptureSession(session.source_manager, detect_subject_change)
        self._cues = TurnCues(self.capture_session)
        self._apply_settings()
        session.settings_changed.connect(self._apply_settings)
        session.station.changed.connect(self._apply_settings)
        self.refused: tuple[Refused, ...] = ()
        self.panels = {trait: CapturePanel(trait, self.capture_session) for trait in TRAITS}
        self.error_label = Label(wrap=True)
        self._error_card = create_card(self.error_label, role="warning", margin=12)
        self._error_card.hide()
        self._wide_row, self._side_column = create_row(gap=GAP), create_column(gap=GAP)
        self._compact_traits: list[str] = []
        panels = create_row(gap=GAP)
        panels.addLayout(self._wide_row, 1)
        panels.addLayout(self._side_column)
        for number, panel in enumerate(self.panels.values(), 1):
            self._wide_row.addWidget(panel, 1)
            panel.files_chosen.connect(lambda trait, paths: self.load_files(paths, trait))
            panel.operator_acted.connect(lambda trait: self._worker.cancel_jobs((self, trait)))
            QShortcut(f"Alt+{number}", panel).activated.connect(panel.capture_button.click)
        self.setLayout(layout := create_column(self._error_card, gap=GAP))
        layout.addLayout(panels, 1)
        self._state: tuple[object, ...] = ()
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh_panels)

    def set_sources(self, sources: Mapping[str, FrameSource | None]) -> None:
        self.capture_session.set_sources(sources)
        for trait in TRAITS.keys() - sources.keys() if self._strict else ():
            self.capture_session.discard_trait(trait)
        self.refresh_panels()

    def start_capture(self, *traits: str) -> None:
        self.capture_session.start_capture(*traits)
        self.refresh_panels()

    def load_files(self, paths: Sequence[Path], trait: str = "", on_done: Callable[[], object] = lambda: None) -> None:
        """Replace the samples of the traits found in `paths`, then call `on_done`. `trait` restricts detection."""
        traits = [trait] if trait else list(self.capture_session.sources)
        self._worker.submit_job(
            lambda job: read_selected_paths(paths, traits, job.raise_if_cancelled),
            partial(self.set_attempt, on_done=on_done),
            self._show_error,
            cancellation_key=(self, trait),
        )
        self.refresh_panels()

    def set_attempt(self, attempt: Attempt, on_done: Callable[[], object] = lambda: None) -> None:
        refused = list(attempt.refused)
        for trait, samples in group_by_trait(attempt.samples).items():
            if self._strict and trait not in self.capture_session.sources:
                refused += [
                    Refused(sample.source, trait, _("the consent does not cover the {trait}").format(trait=_(trait)))
                    for sample in samples
                ]
            else:
                self.capture_session.set_samples(trait, samples)
        self.refused = tuple(refused)
        template = _("Refused {file}: {reason}")
        lines = [template.format(file=PurePath(refusal.source).name, reason=refusal.reason) for refusal in refused]
        hidden_count = len(lines) - _MAX_VISIBLE_REFUSALS
        overflow = [_("… and {count} more").format(count=hidden_count)] if hidden_count > 0 else []
        self._show_error("\n".join(lines[:_MAX_VISIBLE_REFUSALS] + overflow))
        self.error_label.setToolTip("\n".join(lines[:50]))
        on_done()

    def clear_samples(self) -> None:
        """Discard every frame and sample, and cancel the loading of files."""
        for trait in ("", *TRAITS):
            self._worker.cancel_jobs((self, trait))
        self.capture_session.clear_samples()
        self.set_attempt(Attempt())

    @property
    def is_loading(self) -> bool:
        return any(self._worker.is_busy((self, trait)) for trait in ("", *TRAITS))

    def refresh_panels(self) -> None:
        capture_session = self.capture_session
        capture_session.poll_threads()
        self._cues.update_cues(enabled=self._plays_sound)
        finished = capture_session.finished
        self._arrange_panels()
        for trait, panel in self.panels.items():
            panel.is_loading = self._worker.is_busy((self, trait)) or self._worker.is_busy((self, ""))
            if panel.isHidden() == (visible := trait in capture_session.sources or trait in finished):
                panel.setVisible(visible)
            panel.refresh_panel()
        if (
            state := (finished, capture_session.capturing, capture_session.pending_traits, self.is_loading)
        ) != self._state:
            self._state = state
            self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.capture_session.set_active(True)
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self.capture_session.set_active(False)
        self.refresh_panels()

    def _find_compact_traits(self) -> list[str]:
        """Return the traits that need no preview: another panel shows their camera, or they have none."""
        capture_session, previewed_traits = self.capture_session, dict[str, str]()
        finished, prompted_trait = capture_session.finished, capture_session.prompted_trait
        if prompted_trait and capture_session.get_turn_prompt(prompted_trait):
            prompted_trait = "face"
        for trait in sorted(TRAITS, key=lambda trait: (trait != prompted_trait, trait in finished)):
            if source := capture_session.sources.get(trait):
                previewed_traits.setdefault(trait if source.yields_stills else source.key, trait)
        visible_traits = [trait for trait in TRAITS if trait in capture_session.sources or trait in finished]
        return [trait for trait in visible_traits if trait not in previewed_traits.values()] if previewed_traits else []

    def _arrange_panels(self) -> None:
        if (compact_traits := self._find_compact_traits()) != self._compact_traits:
            self._compact_traits = compact_traits
            for trait, panel in self.panels.items():
                self._wide_row.removeWidget(panel)
                self._side_column.removeWidget(panel)
                panel.set_compact(trait in compact_traits)
                panel.sample_strip.setHidden(trait in compact_traits and len(compact_traits) > _MAX_STACKED_STRIPS)
                (self._side_column if trait in compact_traits else self._wide_row).addWidget(panel, 1)

    def _apply_settings(self) -> None:
        self.capture_session.checks_liveness = self._session.status.settings.checks_liveness
        self._plays_sound = self._session.station.plays_sound

    def _show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self._error_card.setVisible(bool(message))
        self.refresh_panels()
