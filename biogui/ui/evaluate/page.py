"""The Evaluate page: runs an evaluation, and displays its metrics, plots and single attempts."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QProgressBar, QPushButton, QStackedLayout, QTabWidget, QWidget

from biogui.application.recognition import CandidateDirectory
from biogui.engine.identification import SHORTLIST_DEPTH
from biogui.errors import BioguiError
from biogui.evaluation import charts, report, summary, training_process
from biogui.evaluation.charts import CHARTS, ChartKind
from biogui.evaluation.folds import fit_in_process
from biogui.evaluation.fused_scores import save_fused_scores
from biogui.evaluation.matching import ImageEvaluation
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import Evaluation
from biogui.evaluation.runner import run_evaluation
from biogui.fusion.inspection import FusionSettings
from biogui.fusion.methods import METHODS
from biogui.imports import import_figure_modules, import_training_modules
from biogui.messages import _
from biogui.ui import dialogs
from biogui.ui.evaluate.input_forms import Loader
from biogui.ui.evaluate.plot import PlotTab
from biogui.ui.evaluate.setup import SetupPanel
from biogui.ui.evaluate.tables import ChangesTab, MetricsTab, NotesTab
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import Card, IconLabel, Label, create_action_button, create_button, create_card, create_row
from biogui.ui.worker import SHUTDOWN_TIMEOUT_SECONDS, Job, Worker

if TYPE_CHECKING:
    from biogui.engine import Identification
    from biogui.traits import Sample
    from biogui.ui.results import ResultsView

_RUN_KEY, _INSPECT_KEY = "run", "inspect"


class EvaluatePage(Page):
    """Has its own worker and in-memory gallery, so identification stays available during an evaluation."""

    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Evaluate"))
        self.worker = Worker("evaluations", self)
        self._training_process = training_process.TrainingProcess()
        self.evaluation: Evaluation | None = None
        self.inspector: ResultsView | None = None
        self._image_evaluation: ImageEvaluation | None = None
        self._inspector_subtitle = ""
        self.plots: dict[ChartKind, PlotTab] = {}
        self.setup, self.tabs, self.error_label = SetupPanel(), QTabWidget(), Label(wrap=True)
        self.progress = QProgressBar()
        self.progress.setAccessibleName(_("Progress"))
        self._alert = create_card(
            alert := create_row(IconLabel("alert-circle", 20, "bad"), self.error_label), role="bad", margin=12
        )
        alert.setStretch(1, 1)
        self._results: Card = create_card(self.tabs, margin=12)
        self._views = QStackedLayout()
        for view in (self.setup, self._results):
            self._views.addWidget(view)
        self.body.addWidget(self.progress)
        self.body.addWidget(self._alert)
        self.body.addLayout(self._views, 1)

        self.back_button = create_action_button(
            _("Back to results"), partial(self._show_view, self._results), icon="arrow-left"
        )
        self.change_button = create_action_button(
            _("Change the input"), partial(self._show_view, self.setup), icon="tune-variant"
        )
        self.export_button, menu = create_button(_("Export"), icon="tray-arrow-down"), QMenu(self)
        for suffix, title in report.FORMATS.items():
            menu.addAction(f"{_(title)}…", partial(self._choose_export, suffix))
        menu.addSeparator()
        menu.addAction(_("All plots and tables for a paper…"), partial(self._choose_directory, self.save_figures))
        menu.addAction(_("Fused scores…"), partial(self._choose_directory, self.save_scores))
        self.export_button.setMenu(menu)
        self.cancel_button = create_action_button(_("Cancel"), self.cancel_evaluation, icon="close")
        self.run_button = create_action_button(_("Run"), self.start_evaluation, "primary", "play")
        for widget in (self.back_button, self.change_button, self.export_button, self.cancel_button, self.run_button):
            self.header.addWidget(widget)
        self.setAcceptDrops(True)
        self.setup.changed.connect(self._clear_error)
        self._clear_error()

    def start_evaluation(self) -> None:
        try:
            protocol = self.setup.protocol_form.get_protocol()
            loader = self.setup.source.make_loader(protocol.seed)
        except BioguiError as error:
            return self._show_error(str(error))
        if not training_process.IS_SUPPORTED and any(METHODS[name].uses_fit for name in protocol.methods):
            import_training_modules()
        self.worker.submit_job(
            partial(self._compute_evaluation, loader, protocol),
            self._show_evaluation,
            self._show_error,
            cancellation_key=_RUN_KEY,
        )
        self._clear_error()
        return self._show_progress(_("Starting"), 0, 0)

    def cancel_evaluation(self) -> None:
        self.worker.cancel_jobs(_RUN_KEY)
        self._update_controls()

    def inspect_attempt(self, attempt: int, method: str) -> None:
        """Open `attempt` in the inspector, with the fit of the fold that tested it."""
        if self._image_evaluation:
            images = self._image_evaluation
            on_identified = partial(self._show_inspector, attempt, method)
            self.worker.submit_job(
                lambda _job: _identify_attempt(images, attempt),
                on_identified,
                self._show_error,
                cancellation_key=_INSPECT_KEY,
            )
        else:
            self._show_inspector(attempt, method, None)

    def save_report(self, path: Path) -> None:
        """Export with the selected curves. SVG and PDF hold the visible plot, or else the first one."""
        visible = (kind for kind, tab in self.plots.items() if tab is self.tabs.currentWidget())
        kind = next(visible, next(iter(self.plots), ChartKind.CMC))
        self._export_result(partial(report.save_report, kind=kind, curves=self._get_selected_curves()), path)

    def save_figures(self, directory: Path) -> None:
        self._export_result(partial(report.save_figures, curves=self._get_selected_curves()), directory)

    def save_scores(self, directory: Path) -> None:
        self._export_result(save_fused_scores, directory)

    def open_paths(self, paths: list[Path]) -> None:
        if not self.worker.is_busy(_RUN_KEY):
            self.setup.set_paths(paths)
            self._show_view(self.setup)

    def get_default_button(self) -> QPushButton | None:
        return next((widget for widget in (self.run_button, self.back_button) if widget.isVisible()), None)

    def release_resources(self) -> None:
        self._clear_evaluation()
        self.worker.request_stop()
        self._training_process.close()
        self.worker.join_thread(monotonic() + SHUTDOWN_TIMEOUT_SECONDS)

    def _compute_evaluation(
        self, loader: Loader, protocol: EvaluationProtocol, job: Job
    ) -> tuple[Evaluation, ImageEvaluation | None]:
        report_progress, images = partial(job.post_callback, self._show_progress), None
        loaded = loader(report_progress)
        if isinstance(loaded, ImageEvaluation):
            images, loaded = loaded, loaded.compute_comparisons(report_progress)
        fit_function = self._training_process.fit_methods if training_process.IS_SUPPORTED else fit_in_process
        return run_evaluation(loaded, protocol, report_progress, fit_function), images

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self.subtitle.setText(
            _("{stage}: {done:,} of {total:,}").format(stage=stage, done=done, total=total) if total else f"{stage}…"
        )

    def _show_evaluation(self, outcome: tuple[Evaluation, ImageEvaluation | None]) -> None:
        self._clear_evaluation()
        self.evaluation, self._image_evaluation = outcome
        evaluation = self.evaluation
        self.tabs.addTab(MetricsTab(evaluation), _("Figures"))
        self.plots = {kind: PlotTab(evaluation, kind) for kind in CHARTS if charts.list_plottable(evaluation, kind)}
        for kind, tab in self.plots.items():
            self.tabs.addTab(tab, _(CHARTS[kind].title))
        if evaluation.methods:
            self.changes_tab = ChangesTab(evaluation)
            self.changes_tab.attempt_selected.connect(self.inspect_attempt)
            self.tabs.addTab(self.changes_tab, _("Rescued and broken"))
        self.tabs.addTab(NotesTab(evaluation), _("Notes"))
        self._show_view(self._results)

    def _show_inspector(
        self, attempt: int, method: str, identified: tuple[Identification, Sequence[Sample], CandidateDirectory] | None
    ) -> None:
        from biogui.ui.results import ResultsView

        assert self.evaluation
        if self.inspector is None:
            self.inspector = ResultsView()
            self._views.addWidget(self.inspector)
        comparisons, fold, view_model = (
            self.evaluation.comparisons,
            self.evaluation.get_fold(attempt),
            self.inspector.view_model,
        )
        settings, mate_index = FusionSettings(method, self.evaluation.protocol.depth), comparisons.mate_indices[attempt]
        view_model.fit = fold.fit
        if identified and self._image_evaluation:
            self.inspector.show_identification(*identified)
            view_model.apply_settings(settings)
            person = self._image_evaluation.ids[mate_index]
        else:
            lists = fold.build_rank_lists(attempt, max(settings.depth, SHORTLIST_DEPTH))
            self.inspector.show_lists(lists, comparisons.attempts[attempt], settings)
            person = comparisons.people[mate_index]
        if person in view_model.inspection.person_indices:
            view_model.select_person(person)
        self._inspector_subtitle = _("The right person is {people}.").format(people=comparisons.people[mate_index])
        self._show_view(self.inspector)

    def _clear_evaluation(self) -> None:
        self.worker.cancel_jobs(_INSPECT_KEY)
        if self.inspector:
            self.inspector.release_resources()
        if images := self._image_evaluation:
            self.worker.submit_job(lambda _job: images.close())
        self.evaluation = self._image_evaluation = None
        self.plots = {}
        while tab := self.tabs.widget(self.tabs.count() - 1):
            self.tabs.removeTab(self.tabs.count() - 1)
            tab.deleteLater()

    def _choose_export(self, suffix: str) -> None:
        if path := dialogs.choose_output_file(self, _("Export the evaluation"), f"evaluation{suffix}"):
            self.save_report(path)

    def _choose_directory(self, save: Callable[[Path], None]) -> None:
        if directory := dialogs.choose_directory(self, _("Export to a folder")):
            save(directory)

    def _get_selected_curves(self) -> report.CurveSelection:
        return {kind: tab.get_selected_names() for kind, tab in self.plots.items()}

    def _export_result(self, save: Callable[[Evaluation, Path], None], path: Path) -> None:
        if evaluation := self.evaluation:
            import_figure_modules()
            notice = _("Saved {name}.").format(name=path.name)
            self.worker.submit_job(
                lambda _job: save(evaluation, path), lambda _result: self.session.notice.emit(notice), self._show_error
            )

    def _show_error(self, message: str) -> None:
        self.error_label.setText(message)
        self._update_controls()

    def _clear_error(self) -> None:
        self._show_error("")

    def _show_view(self, view: QWidget) -> None:
        self._views.setCurrentWidget(view)
        self._show_error("")

    def _update_controls(self) -> None:
        view, running, missing_input = (
            self._views.currentWidget(),
            self.worker.is_busy(_RUN_KEY),
            self.setup.source.describe_missing_input(),
        )
        self._alert.setVisible(bool(self.error_label.text()))
        self.setup.setEnabled(not running)
        self.run_button.setEnabled(not missing_input)
        for widget, is_visible in (
            (self.progress, running),
            (self.cancel_button, running),
            (self.run_button, view is self.setup and not running),
            (self.back_button, view is not self._results and bool(self.evaluation) and not running),
            (self.change_button, view is self._results),
            (self.export_button, view is self._results),
        ):
            widget.setVisible(is_visible)
        if view is self.setup or not self.evaluation:
            self.subtitle.setText(missing_input or _("Measure each matcher and fusion method."))
        elif view is self._results:
            refused = len(self.evaluation.comparisons.refused)
            refused_text = _("; {refused:,} refused, as the notes say").format(refused=refused) if refused else ""
            self.subtitle.setText(summary.describe_size(self.evaluation) + refused_text)
        else:
            self.subtitle.setText(self._inspector_subtitle)


def _identify_attempt(
    images: ImageEvaluation, attempt: int
) -> tuple[Identification, Sequence[Sample], CandidateDirectory]:
    identification, samples = images.identify_attempt(attempt)
    return identification, samples, CandidateDirectory(images.engine, identification)
