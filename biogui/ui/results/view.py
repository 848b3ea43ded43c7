"""The composite view of one result."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSplitter,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from biogui.errors import BioguiError
from biogui.evaluation.chain_export import ChainFigure, save_chain_figure
from biogui.formats.containers import SUFFIXES
from biogui.formats.rank_files import RankQuery, read_rank_queries
from biogui.fusion.fitted import Fit
from biogui.fusion.inspection import FusionSettings, Inspection
from biogui.fusion.lists import RankList
from biogui.messages import _
from biogui.output_files import FIGURE_SUFFIXES
from biogui.ui import dialogs
from biogui.ui.results.banner import Banner
from biogui.ui.results.board import RankBoard
from biogui.ui.results.export import FORMATS, export_result
from biogui.ui.results.inspector import Inspector
from biogui.ui.results.view_model import Directory, ResultsViewModel
from biogui.ui.results.what_if import WhatIfPanel
from biogui.ui.widgets import EmptyState, create_button
from biogui.ui.worker import Job, Worker

if TYPE_CHECKING:
    from biogui.engine.identification import Identification
    from biogui.traits import Sample

_GAP = 12
_LISTS_KEY = "lists"


class ResultsView(QWidget):
    """Banner, rank board, inspector and what-if panel, without outer margins."""

    loading_changed = Signal(bool)
    """Emitted when reading or fusing of a file's lists starts and ends."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.view_model = ResultsViewModel(self)
        self._queries: Sequence[RankQuery] = ()
        self._file_name = ""
        self._worker: Worker | None = None
        self.query_box = QComboBox()
        self.query_box.setAccessibleName(_("Query"))
        self.query_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.query_box.setMinimumContentsLength(14)
        self.query_box.activated.connect(self._show_query)
        self.banner, self.board = (
            Banner(self.view_model, self.query_box, self._create_export_button()),
            RankBoard(self.view_model),
        )
        self.inspector, self.what_if = Inspector(self.view_model), WhatIfPanel(self.view_model)
        self.what_if.hide()
        self.inspector.what_if_button.toggled.connect(self._show_what_if)
        open_button = create_button(_("Open rank or score lists…"), icon="folder-open-outline")
        open_button.clicked.connect(self.choose_lists)
        description = _("Identify someone to see each matcher's list beside the consensus.")
        self.empty = EmptyState("graph-outline", _("No result yet"), description, open_button)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._create_result_page())
        self.view_model.loaded.connect(self._update_current_page)

    def add_primary_tab(self, page: QWidget, title: str) -> None:
        """Insert `page` as the inspector's first tab, and select it."""
        self.inspector.add_primary_tab(page, title)

    def show_identification(
        self, identification: Identification, samples: Sequence[Sample], directory: Directory
    ) -> None:
        """`samples` are the probes, each trait's in the order in which they were matched."""
        self._cancel_loading()
        self.view_model.show_identification(identification, samples, directory)

    def show_lists(self, lists: Sequence[RankList], title: str, settings: FusionSettings | None = None) -> None:
        """Display `lists` without portraits or a verdict. By default they are fused at full depth."""
        self._cancel_loading()
        self.view_model.show_lists(lists, settings or FusionSettings.for_full_depth(lists), title)

    def open_lists(self, path: Path) -> None:
        """Read and fuse the lists in `path` on a worker, then display them. An invalid file shows an error instead."""
        fit = self.view_model.fit

        def read_file(job: Job) -> tuple[list[RankQuery], Inspection]:
            queries = read_rank_queries(path)
            job.raise_if_cancelled()
            return queries, _inspect_query(queries[0], fit)

        def show_file(result: tuple[list[RankQuery], Inspection]) -> None:
            (self._queries, inspection), self._file_name = result, path.name
            self.query_box.clear()
            self.query_box.addItems([query.name for query in self._queries])
            self._show_inspection(inspection)

        self._submit_loading(read_file, show_file)

    def export_to_file(self, path: Path, *, include_images: bool = False) -> None:
        export_result(self.view_model, path, include_images=include_images)

    def set_directory(self, directory: Directory) -> None:
        """Replace the names and portraits, after an erasure or a rename."""
        self.view_model.set_directory(directory)

    def clear_result(self) -> None:
        """Discard the probes, names and portraits."""
        self._cancel_loading()
        self.view_model.clear_result()

    def release_resources(self, timeout: float = 5) -> None:
        """Clear the view and wait up to `timeout` seconds for pending reads. Call before closing the gallery."""
        self.clear_result()
        self.inspector.samples.wait_for_worker(timeout)
        if worker := self._worker:
            self._worker = None
            worker.request_stop()
            worker.join_thread(monotonic() + timeout)

    def choose_lists(self) -> None:
        patterns = dialogs.format_patterns((*SUFFIXES, ".run", ".json"))
        name_filter = _("Lists ({patterns});;All files (*)").format(patterns=patterns)
        name, _selected_filter = QFileDialog.getOpenFileName(self, _("Open lists"), "", name_filter)
        if name:
            self.open_lists(Path(name))

    def _show_query(self, index: int) -> None:
        query, fit = self._queries[index], self.view_model.fit
        self._submit_loading(lambda _job: _inspect_query(query, fit), self._show_inspection)

    def _submit_loading[Result](self, task: Callable[[Job], Result], on_success: Callable[[Result], None]) -> None:
        self._worker = self._worker or Worker("rank lists")
        self._worker.submit_job(task, on_success, self._show_loading_error, _LISTS_KEY)
        self.loading_changed.emit(True)

    def _cancel_loading(self) -> None:
        if self._worker:
            self._worker.cancel_jobs(_LISTS_KEY)
            self.loading_changed.emit(False)

    def _show_inspection(self, inspection: Inspection) -> None:
        self.view_model.show_inspection(inspection, self._file_name)
        self.query_box.setVisible(len(self._queries) > 1)
        self.loading_changed.emit(False)

    def _show_loading_error(self, message: str) -> None:
        self.loading_changed.emit(False)
        dialogs.show_message(self, _("These lists cannot be used"), message)

    def _choose_export(self, action: QAction) -> None:
        suffix = action.data()
        try:
            if suffix and (path := dialogs.choose_output_file(self, _("Export the result"), f"result{suffix}")):
                self.export_to_file(path, include_images=action in self._with_images_menu.actions())
        except BioguiError as error:
            self._show_error(error)

    def _choose_chain_export(self, figure: ChainFigure, suffix: str) -> None:
        try:
            if path := dialogs.choose_output_file(self, _("Export the figure"), f"{figure}{suffix}"):
                save_chain_figure(self.view_model.inspection, self.view_model.get_name, figure, path)
        except BioguiError as error:
            self._show_error(error)

    def _show_error(self, error: BioguiError) -> None:
        dialogs.show_failure(self, str(error))

    def _show_what_if(self, is_visible: bool) -> None:
        """Show or hide the what-if panel. Hiding it restores the recorded settings."""
        self.what_if.setVisible(is_visible)
        if not is_visible:
            self.view_model.apply_settings(self.view_model.recorded.settings)

    def _create_export_button(self) -> QPushButton:
        menu = QMenu(self)
        for suffix, title in FORMATS.items():
            menu.addAction(f"{_(title)}…").setData(suffix)
        self._with_images_menu = menu.addMenu(_("With pictures of people"))
        for suffix in (".png", ".svg"):
            self._with_images_menu.addAction(f"{_(FORMATS[suffix])}…").setData(suffix)
        paper_menu = menu.addMenu(_("For a paper"))
        for figure, title in ((ChainFigure.GRAPH, _("Chain graph")), (ChainFigure.MATRIX, _("Transition matrix"))):
            for suffix in FIGURE_SUFFIXES:
                text = _("{figure} as {format}…").format(figure=title, format=suffix[1:].upper())
                paper_menu.addAction(text, partial(self._choose_chain_export, figure, suffix))
        menu.addSeparator()
        menu.addAction(_("Open rank or score lists…")).triggered.connect(self.choose_lists)
        menu.triggered.connect(self._choose_export)
        export_button = create_button(_("Export"), icon="tray-arrow-down")
        export_button.setMenu(menu)
        return export_button

    def _create_result_page(self) -> QWidget:
        board_area = QScrollArea(widgetResizable=True)
        board_area.setWidget(self.board)
        board_area.setMinimumHeight(self.board.get_height_for_rows(2))
        board_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._lower_pane = QWidget()
        lower_layout = QHBoxLayout(self._lower_pane)
        lower_layout.setContentsMargins(0, 0, 0, 0)
        lower_layout.setSpacing(_GAP)
        lower_layout.addWidget(self.inspector, 1)
        lower_layout.addWidget(self.what_if)
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=_GAP, childrenCollapsible=False)
        self._splitter.addWidget(board_area)
        self._splitter.addWidget(self._lower_pane)
        self._splitter.setSizes([2900, 2600])
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_GAP)
        layout.addWidget(self.banner)
        layout.addWidget(self._splitter, 1)
        page.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        page.setFocusProxy(self.board)
        return page

    def _update_current_page(self) -> None:
        self.query_box.hide()
        view_model = self.view_model
        self._pages.setCurrentIndex(int(view_model.identification is not None or bool(view_model.recorded.rankings)))
        has_candidates = any(ranking.tiers for ranking in view_model.recorded.rankings)
        self._lower_pane.setVisible(has_candidates or view_model.identification is not None)
        self._with_images_menu.setEnabled(view_model.identification is not None)


def _inspect_query(query: RankQuery, fit: Fit | None) -> Inspection:
    inspection = Inspection(query.lists, query.settings, fit)
    inspection.precompute_chain()
    return inspection
