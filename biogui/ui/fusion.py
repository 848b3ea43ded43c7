"""The Fusion page: displays rank or score lists from a file in the results view."""

from pathlib import Path

from biogui.messages import _
from biogui.ui.page import OpenPage, Page
from biogui.ui.results import ResultsView
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import create_action_button


class FusionPage(Page):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Fusion"))
        self.results = ResultsView()
        self.results.empty.set_text(_("No lists yet"), _("Drop a CSV or JSON file of rank lists or scores here."))
        self.header.addWidget(create_action_button(_("Open lists…"), self.choose_lists, icon="folder-open-outline"))
        self.body.addWidget(self.results, 1)
        self.setAcceptDrops(True)
        self.results.loading_changed.connect(self._update_subtitle)
        self._update_subtitle(is_loading=False)

    def choose_lists(self) -> None:
        self.results.choose_lists()

    def open_paths(self, paths: list[Path]) -> None:
        self.results.open_lists(paths[0])

    def release_resources(self) -> None:
        self.results.release_resources()

    def _update_subtitle(self, is_loading: bool) -> None:
        self.subtitle.setText(_("Fusing the lists…") if is_loading else _("Fuse any matchers' lists, with no images."))
