"""The screen between visits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from biogui.demo.scenarios import DEMO_TRAITS
from biogui.kiosk.anonymization import PublicResult
from biogui.kiosk.controller import KioskController
from biogui.traits import TRAITS
from biogui.ui.kiosk.components import IconBadge, OrientedLayout, Screen, WrappingLabel
from biogui.ui.kiosk.figures import PublicChainGraph, PublicViewModel, VoteFigure
from biogui.ui.widgets import create_card, create_column, create_row

_VOTING_SECONDS, _WALK_SECONDS, _PAUSE_SECONDS = 1.5, 5.5, 3.0


class AttractScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.replays: list[PublicResult] = []
        self._replay_count, self._replay_start_time = 0, 0.0
        self.view_model = PublicViewModel(self)
        self.votes, self.chain = (
            VoteFigure(self.view_model, controller.settings, large=False),
            PublicChainGraph(self.view_model, 1.15, 1.15),
        )
        self._caption, self._fault_label = WrappingLabel("heading"), WrappingLabel("flag", centered=False)
        self._start_button = self.create_button("attract.start", controller.start_enrollment, "primary", "gesture-tap")
        again_button = self.create_button("attract.again", controller.start_recognition)
        title = self.create_label("attract.title", "hero", centered=False)
        description = self.create_label("attract.words", "lead", centered=False)
        buttons = create_column(self._start_button, again_button, self._fault_label, gap=14)
        self._placeholder = QWidget()
        self._placeholder.setLayout(
            create_row(None, *(IconBadge(TRAITS[name].icon, 120) for name in DEMO_TRAITS), None, gap=28)
        )
        figures = create_column(gap=4)
        figures.addWidget(self._placeholder, 1)
        figures.addWidget(self.votes, 4)
        figures.addWidget(self.chain, 6)
        replay_card = create_card(self.create_label("attract.replay", "caption"), figures, self._caption, margin=22)
        replay_card.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(
            OrientedLayout(
                (create_column(None, create_column(title, description, gap=16), buttons, None, gap=30), 4),
                (replay_card, 6),
                gap=44,
            )
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        self.chain.setAccessibleName(self.get_text("story.graph"))
        self.view_model.clear_result()

    def refresh_screen(self) -> None:
        is_faulty = self.controller.cameras.is_faulty
        self._fault_label.setText(self.get_text("notice.camera") if is_faulty else "")
        self._fault_label.setVisible(is_faulty)
        self._placeholder.setVisible(not self.replays)
        for figure in (self.votes, self.chain):
            figure.setVisible(bool(self.replays))
        if not self.replays:
            self._caption.setText(self.get_text("attract.drawing"))
            return
        seconds = self.controller.clock() - self._replay_start_time
        if self.view_model.identification is None or seconds > _WALK_SECONDS + _PAUSE_SECONDS:
            self.view_model.show_result(self.replays[self._replay_count % len(self.replays)])
            self._replay_count, self._replay_start_time, seconds = self._replay_count + 1, self.controller.clock(), 0
            self.chain.start_animation(round(_WALK_SECONDS * 1000))
        self.votes.set_progress(seconds / _VOTING_SECONDS)
        if seconds < _WALK_SECONDS:
            self._caption.setText(self.get_text("attract.voting"))
        elif person := self.view_model.focus:
            self._caption.setText(self.get_text("attract.found", name=self.view_model.get_name(person)))
        else:
            self._caption.setText(self.get_text("attract.unsure"))
