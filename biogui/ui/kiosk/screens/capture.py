"""The guided capture."""

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from biogui.capture import TurnPrompt
from biogui.kiosk.controller import KioskController
from biogui.kiosk.settings import load_default_texts
from biogui.traits import TRAITS
from biogui.ui.capture.sound_cues import TurnCues
from biogui.ui.capture.turning_head import draw_turning_head
from biogui.ui.kiosk.circular_preview import CircularPreview
from biogui.ui.kiosk.components import IconBadge, OrientedLayout, Screen, WrappingLabel
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import create_action_button, create_column, create_row, set_button_text


class TurningHead(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._prompt, self._seconds, self._mirrored = TurnPrompt.AHEAD, 0.0, True
        self._start_seconds = 0.0
        self.setProperty("fixed_size", QSize(150, 150))

    def show_prompt(self, prompt: TurnPrompt | None, seconds: float, *, mirrored: bool) -> None:
        """Show the animation for `prompt`, which restarts when that changes, or hide it for None."""
        self.setVisible(prompt is not None)
        if prompt is not None:
            self._start_seconds = self._start_seconds if prompt is self._prompt else seconds
            self._prompt, self._seconds, self._mirrored = prompt, seconds - self._start_seconds, mirrored
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_turning_head(painter, QRectF(self.rect()), self._prompt, self._seconds, mirrored=self._mirrored)


class CaptureScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.preview, self.title, self.hint = CircularPreview(), WrappingLabel("title"), WrappingLabel("lead")
        self.turning_head, cues = TurningHead(), TurnCues(controller.capture.session)
        controller.capture.on_polled = lambda: cues.update_cues(enabled=controller.settings.plays_sound)
        self._steps = {
            name: (QWidget(), IconBadge(trait.icon, 76), WrappingLabel("caption")) for name, trait in TRAITS.items()
        }
        for container, badge, name in self._steps.values():
            container.setLayout(create_column(create_row(None, badge, None), name))
        self._skip_button = create_action_button("", controller.capture.skip_trait, "flat")
        self._skip_button.setObjectName("capture.skip")
        (policy := self._skip_button.sizePolicy()).setRetainSizeWhenHidden(True)
        self._skip_button.setSizePolicy(policy)
        steps = create_row(None, *(container for container, _, _ in self._steps.values()), None, gap=22)
        side_panel = create_column(steps, gap=16)
        side_panel.addLayout(
            create_column(None, create_row(None, self.turning_head, None), self.title, self.hint, None, gap=12), 1
        )
        side_panel.addLayout(create_row(None, self._skip_button, None))
        side_panel.setContentsMargins(0, 24, 0, 24)
        self.setLayout(OrientedLayout((self.preview, 7), (side_panel, 5), gap=36))

    def enter_screen(self) -> None:
        for trait, (container, _, name) in self._steps.items():
            container.setVisible(trait in self.controller.cameras.sources)
            name.setText(capitalize_first(self.get_text(f"trait.{trait}")))

    def leave_screen(self) -> None:
        self.preview.show_feed(None)

    def refresh_screen(self) -> None:
        capture = self.controller.capture
        prompted_trait, finished = capture.session.prompted_trait, capture.finished
        for trait, (_, badge, _) in self._steps.items():
            if trait in finished and trait != prompted_trait:
                badge.show_icon(*(("check-bold", "good") if finished[trait].samples else ("minus", "faint")))
            else:
                badge.show_icon(TRAITS[trait].icon, "accent" if trait == prompted_trait else "faint")
        self._skip_button.setVisible(capture.skippable_trait is not None)
        if trait_to_skip := capture.skippable_trait:
            trait_name = self.get_text(f"trait.{trait_to_skip}")
            set_button_text(self._skip_button, self.get_text("capture.skip", trait=trait_name))
        prompt = capture.session.get_turn_prompt() if prompted_trait == "face" else None
        self.turning_head.show_prompt(prompt, self.controller.clock(), mirrored=self.preview.mirrored)
        if prompted_trait is None or (selection := capture.session.get_selection(prompted_trait)) is None:
            self.preview.show_feed(None)
            self._show_texts("capture.camera", "capture.camera_words")
            return
        self.preview.show_feed(capture.session.get_feed(prompted_trait), selection.progress, paused=selection.paused)
        hint = f"hint.{selection.code}"
        if selection.paused:
            self._show_texts("capture.crowd", "capture.crowd_words")
        elif prompt in (TurnPrompt.LEFT, TurnPrompt.RIGHT):
            self._show_texts(f"capture.{prompt}", "capture.turn_words")
        else:
            title = "capture.again" if capture.confirming and prompted_trait == "face" else f"capture.{prompted_trait}"
            default_hint = "capture.ear_words" if prompted_trait == "ear" else "capture.words"
            default_hint = "capture.ahead_words" if prompt else default_hint
            self._show_texts(title, hint if hint in load_default_texts() else default_hint)

    def _show_texts(self, title: str, hint: str) -> None:
        self.title.setText(self.get_text(title))
        self.hint.setText(self.get_text(hint))
