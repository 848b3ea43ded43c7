"""The three result screens: the votes, the Markov chain, and the verdict with the rank lists."""

from PySide6.QtWidgets import QLayout, QWidget

from biogui.engine import Identification, Outcome
from biogui.kiosk.anonymization import VISITOR_ALIAS
from biogui.kiosk.controller import KioskController
from biogui.ui.kiosk.components import IconBadge, OrientedLayout, Screen, WrappingLabel
from biogui.ui.kiosk.figures import PublicChainGraph, PublicRankBoard, PublicViewModel, VoteFigure
from biogui.ui.widgets import create_card, create_column, create_row

_VOTING_SECONDS = 1.5


class StoryScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.view_model = PublicViewModel(self)

    def build_layout(self, heading: QLayout, figure: QWidget | QLayout, *buttons: QWidget) -> None:
        legend = self.create_label("story.legend", "caption", centered=False)
        layout = create_column(heading, gap=18)
        layout.addLayout(create_column(figure), 1)
        layout.addLayout(OrientedLayout((legend, 1), (create_row(*buttons, gap=14), 0), gap=14))
        self.setLayout(layout)

    def enter_screen(self) -> None:
        super().enter_screen()
        assert self.controller.visit.result is not None
        self.view_model.show_result(self.controller.visit.result)

    def leave_screen(self) -> None:
        self.view_model.clear_result()


class VotesScreen(StoryScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.votes = VoteFigure(self.view_model, controller.settings, large=True)
        heading = create_column(
            self.create_label("story.votes_title", "title"), self.create_label("story.votes", "lead")
        )
        self.build_layout(heading, self.votes, self.create_button("frame.next", controller.advance_step, "primary"))

    def refresh_screen(self) -> None:
        self.votes.set_progress(
            (self.controller.settings.get_timeout("story") - self.controller.remaining_seconds) / _VOTING_SECONDS
        )


class ChainScreen(StoryScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.chain = PublicChainGraph(self.view_model, 1.4, 1.2)
        self.chain.setProperty("max_height", 500)
        heading = create_column(
            self.create_label("story.chain_title", "title"), self.create_label("story.chain", "lead")
        )
        graph_column = create_column(None, None)
        graph_column.insertWidget(1, create_card(self.chain), 100)
        self.build_layout(heading, graph_column, self.create_button("frame.next", controller.advance_step, "primary"))

    def enter_screen(self) -> None:
        super().enter_screen()
        self.chain.setAccessibleName(self.get_text("story.graph"))
        self.chain.start_animation(self.controller.settings.get_timeout("story") * 900)


class ResultScreen(StoryScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.title, self.reason = WrappingLabel("title", centered=False), WrappingLabel("lead", centered=False)
        self._badge, self.rank_board = (
            IconBadge("check-bold", 84),
            PublicRankBoard(self.view_model, controller.settings),
        )
        self._again_button, self._enroll_button = (
            self.create_button("result.again", controller.start_recognition),
            self.create_button("result.enroll", controller.start_enrollment),
        )
        heading = create_row(self._badge, create_column(self.title, self.reason, gap=0), gap=22)
        self.build_layout(
            heading,
            self.rank_board,
            self._again_button,
            self._enroll_button,
            self.create_button("frame.done", controller.finish_visit, "primary"),
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        identification = self.view_model.identification
        assert identification is not None
        outcome = identification.verdict.outcome
        if outcome is Outcome.IDENTIFIED:
            self._badge.show_icon("check-bold", "good")
            self.title.setText(self.get_text("result.identified", name=self.view_model.get_name(VISITOR_ALIAS)))
            self.reason.setText(self._describe_votes(identification))
        else:
            self._badge.show_icon(*(("help", "warning") if outcome is Outcome.UNDECIDED else ("account-question",)))
            self.title.setText(self.get_text(f"result.{outcome.value}"))
            self.reason.setText(self.get_text(f"result.{outcome.value}_words"))
        self._again_button.setVisible(outcome is Outcome.UNDECIDED)
        self._enroll_button.setVisible(outcome is Outcome.NOT_ENROLLED)
        self.rank_board.setAccessibleName(self.get_text("story.lists"))

    def leave_screen(self) -> None:
        super().leave_screen()
        self.title.clear()
        self.reason.clear()

    def _describe_votes(self, identification: Identification) -> str:
        voters = [result for result in identification.results if VISITOR_ALIAS in result.ranking.scores]
        if dissenting := [result.trait for result in voters if VISITOR_ALIAS not in result.ranking.tiers[0]]:
            return self.get_text("result.outvoted", traits=self.controller.settings.format_traits(dissenting))
        return self.get_text(
            "result.unanimous", traits=self.controller.settings.format_traits([result.trait for result in voters])
        )
