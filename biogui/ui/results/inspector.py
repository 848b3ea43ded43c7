"""The tabs below the rank board that explain the consensus."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from biogui.messages import _
from biogui.ui.results.chain_graph import ChainGraph
from biogui.ui.results.heat_maps import HeatMaps
from biogui.ui.results.method_table import MethodTable
from biogui.ui.results.samples import SamplesTab
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.widgets import Card, ElidedLabel, Label, create_button, create_row


class Inspector(Card):
    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__()
        self._view_model = view_model
        self.chain, self.votes, self.methods = ChainGraph(view_model), HeatMaps(view_model), MethodTable(view_model)
        self.samples, self.explanation = SamplesTab(view_model), ElidedLabel()
        self._corner_legend, self._footer_legend = Label(role="caption"), ElidedLabel(role="caption")
        self.play_button = create_button(_("Play the walk"), "chip", "play")
        self.play_button.setCheckable(False)
        self.play_button.clicked.connect(self._start_animation)
        self.tabs = QTabWidget()
        self._legends: dict[QWidget, str] = {}
        for page, title, legend in (
            (
                _create_tab_page(self.chain, self.explanation, self.play_button),
                _("Chain"),
                _("Area is share of the walk, not confidence. Arrows run from loser to winner."),
            ),
            (_create_tab_page(self.votes), _("Votes"), _("Blue: the row wins. Amber: it loses. *Settled by evidence.")),
            (_create_tab_page(self.methods), _("Methods"), _("The same lists under each method, best on the left.")),
            (self.samples, _("Samples"), _("The selected person's closest sample, and what the matcher saw.")),
        ):
            self.tabs.addTab(page, title)
            self._legends[page] = legend
        self._chosen_page, self._is_refreshing = self.tabs.currentWidget(), False
        self.what_if_button = create_button(_("What if…"), "chip", "flask-outline")
        corner = QWidget()
        corner.setLayout(create_row(self._corner_legend, self.what_if_button, gap=10))
        self.tabs.setCornerWidget(corner)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 2, 12, 8)
        layout.setSpacing(2)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self._footer_legend)
        self.tabs.currentChanged.connect(self._remember_page)
        view_model.changed.connect(self._refresh_controls)

    def add_primary_tab(self, page: QWidget, title: str) -> None:
        """Insert `page` as the first tab, and select it."""
        self.tabs.insertTab(0, page, title)
        self.tabs.setCurrentIndex(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh_legend()

    def _remember_page(self) -> None:
        if not self._is_refreshing:
            self._chosen_page = self.tabs.currentWidget()
        self._refresh_legend()

    def _refresh_legend(self) -> None:
        """Show the current tab's legend beside the tab bar or, if it does not fit there, below the tabs."""
        used_width = self.tabs.tabBar().sizeHint().width() + self.what_if_button.sizeHint().width() + 60
        legend = self._legends.get(self.tabs.currentWidget(), "")
        self._footer_legend.setText(legend)
        fits_corner = self._footer_legend.sizeHint().width() <= self.width() - used_width
        self._corner_legend.setText(legend if fits_corner else "")
        self._footer_legend.setVisible(not fits_corner)

    def _start_animation(self) -> None:
        self.chain.start_animation()

    def _refresh_controls(self) -> None:
        inspection = self._view_model.inspection
        explanation = inspection.explain_leader(self._view_model.get_short_name)
        other_method = inspection.method is not inspection.chain_method and inspection.consensus.tiers
        self.explanation.setText(
            explanation + (_(" Below is the Markov chain, for comparison.") if other_method else "")
        )
        self.play_button.setEnabled(bool(inspection.consensus.tiers))
        self._is_refreshing = True  # Disabling the current tab selects another, which is not the operator's choice.
        self.tabs.setTabEnabled(self.tabs.indexOf(self.samples), self._view_model.identification is not None)
        if self.tabs.isTabEnabled(self.tabs.indexOf(self._chosen_page)):
            self.tabs.setCurrentWidget(self._chosen_page)
        self._is_refreshing = False


def _create_tab_page(figure: QWidget, *above: QWidget) -> QWidget:
    page = QWidget()
    layout, line = QVBoxLayout(page), QHBoxLayout()
    layout.setContentsMargins(2, 6, 0, 0)
    layout.setSpacing(0)
    for index, widget in enumerate(above):
        line.addWidget(widget, int(index == 0))
    layout.addLayout(line)
    layout.addWidget(figure, 1)
    return page
