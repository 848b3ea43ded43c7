"""What the person at the desk sees: the camera's image, and one prompt or greeting."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import Signal

from biogui.application.check_in import CheckInDesk, Greeting, GreetingKind
from biogui.capture import Frame, TurnPrompt
from biogui.capture.guide import blur_periphery
from biogui.messages import N_, _
from biogui.traits import Hint
from biogui.ui import theme
from biogui.ui.capture.preview import Preview
from biogui.ui.capture.sound_cues import Cue
from biogui.ui.portrait import Portrait
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import Card, IconLabel, Label, create_card, create_column, create_row

_PORTRAIT_SIDE = 96
_TURN_CUES = {TurnPrompt.LEFT: Cue.LEFT, TurnPrompt.RIGHT: Cue.RIGHT}


class _Banner(NamedTuple):
    tone: str
    icon: str
    title: str
    detail: str = ""


_GREETING_BANNERS = {
    GreetingKind.CHECKED_IN: _Banner("good", "check-circle", N_("Welcome, {name}"), N_("You are checked in.")),
    GreetingKind.ALREADY_CHECKED_IN: _Banner(
        "neutral", "check-all", N_("Hello again, {name}"), N_("You are already checked in.")
    ),
    GreetingKind.NOT_ENROLLED: _Banner(
        "warning", "account-question-outline", N_("You are not on the list"), N_("Please see the operator.")
    ),
    GreetingKind.UNDECIDED: _Banner(
        "warning", "help-circle", N_("You were not recognized"), N_("Try again, or see the operator.")
    ),
    GreetingKind.ERROR: _Banner("bad", "alert-circle", N_("You are not checked in"), N_("Please see the operator.")),
}


class DeskView(Card):
    cue_requested = Signal(Cue)

    def __init__(self, desk: CheckInDesk) -> None:
        super().__init__()
        self._desk = desk
        self._frame: Frame | None = None
        self._displayed: tuple[_Banner, Greeting | None] | None = None
        self.preview, self.portrait, self._icon = Preview("face"), Portrait(_PORTRAIT_SIDE), IconLabel("camera", 44)
        self.title, self.detail = Label(role="title", wrap=True), Label(wrap=True)
        text = create_column(None, self.title, self.detail, None, gap=2)
        row = create_row(self.portrait, text, self._icon, gap=16)
        row.setStretch(1, 1)
        self._banner = create_card(row, role="neutral")
        self._banner.setMinimumHeight(_PORTRAIT_SIDE + 40)
        self.setLayout(layout := create_column(self.preview, self._banner, gap=12))
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 14, 14, 14)

    def refresh_view(self) -> None:
        state, greeting = self._desk.turn_state, self._desk.greeting
        prompt = state.prompt if state else None
        if prompt is not self.preview.turn_prompt and prompt in _TURN_CUES:
            self.cue_requested.emit(_TURN_CUES[prompt])
        self.preview.turn_prompt = prompt
        self._refresh_preview()
        if (displayed := (self._build_banner(), greeting)) != self._displayed:
            self._displayed, banner = displayed, displayed[0]
            theme.set_role(self._banner, banner.tone)
            self._icon.set_icon(banner.icon, "accent" if banner.tone == "neutral" else banner.tone)
            self.title.setText(banner.title)
            self.detail.setText(banner.detail)
            self.detail.setVisible(bool(banner.detail))
            self.portrait.set_image(greeting.portrait if greeting else None)
            self.portrait.setVisible(bool(greeting and greeting.name))

    def _refresh_preview(self) -> None:
        feed = self._desk.feed
        frame = feed.get_latest_frame() if feed else None
        if feed is None or frame is None:
            self.preview.show_still(
                None, feed.status.message if feed else _("The camera is off."), "camera-off-outline"
            )
        elif frame is not self._frame:
            blurred_frame = replace(frame, image=blur_periphery(frame.image))
            self.preview.show_frame(blurred_frame, None, mirrored=feed.source.live, guided=True)
        self._frame = frame

    def _build_banner(self) -> _Banner:
        desk, state = self._desk, self._desk.turn_state
        if desk.feed is None:
            detail = _("Once started, it checks in each person who looks at the camera and turns their head.")
            return _Banner("neutral", "pause-circle-outline", _("The desk is stopped"), detail)
        if desk.greeting:
            banner = _GREETING_BANNERS[desk.greeting.kind]
            return banner._replace(title=_(banner.title).format(name=desk.greeting.name), detail=_(banner.detail))
        if desk.feed.status.faulty:
            return _Banner("bad", "alert-circle", _("Waiting for the camera to come back"))
        if state is None:
            return _Banner("neutral", "timer-sand", _("One moment…"))
        failure = capitalize_first(_(desk.turn_failure.template)) if desk.turn_failure else ""
        if state.prompt in _TURN_CUES or state.face.paused:
            return _Banner("neutral", "rotate-3d-variant", capitalize_first(state.face.hint), failure)
        hint = "" if state.face.code is Hint.SHOW_FACE else capitalize_first(state.face.hint)
        title = _("To check in, step into the guide and look at the camera")
        return _Banner("neutral", "face-recognition", title, failure or hint)
