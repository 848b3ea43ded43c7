"""An open gallery with the worker threads and frame sources that a window's pages share."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from biogui import models
from biogui.application.records import GalleryStatus, load_gallery_status
from biogui.capture import SourceManager
from biogui.engine import ConnectionLostError, Engine, GalleryError, PassphraseChangedError
from biogui.engine.workers import use_one_thread_a_job
from biogui.imports import import_recognition_modules
from biogui.messages import _
from biogui.ui.station import StationPreferences
from biogui.ui.worker import SHUTDOWN_TIMEOUT_SECONDS, Job, Worker

_MAINTENANCE_INTERVAL_MILLISECONDS = 5000


class WorkstationSession(QObject):
    """Views read the gallery through `status` or in a job, so that no query runs on the GUI thread."""

    people_changed = Signal()
    """Emitted after this or another process has enrolled, modified or erased a person."""
    status_loaded = Signal()
    """Emitted whenever `status` has been reloaded, changed or not."""
    settings_changed = Signal()
    """Emitted when `status.settings` has changed, or an update of it has failed."""
    clock_jumped = Signal()
    """Emitted when `status.retention` begins to report an implausible clock."""
    passphrase_changed = Signal()
    """Emitted while the gallery is unreadable because another process has changed its passphrase."""
    operators_changed = Signal()
    """Emitted when `status.operators` or `status.operator` has changed."""
    connection_changed = Signal(str)
    """The reason why the server cannot be reached, or "" once it can again."""
    notice = Signal(str)
    """A transient message for the operator."""
    activity = Signal(str, int, int)
    """The name, completed steps and total steps of background work. An empty name ends it."""
    idle_timer_reset = Signal()
    """Emitted for use of the station without keyboard or mouse, such as a check-in."""
    matchers_changed = Signal(list)

    def __init__(
        self,
        engine: Engine,
        station: StationPreferences,
        source_manager: SourceManager | None = None,
        *,
        start: bool = True,
    ) -> None:
        """Unless `start`, jobs stay queued until `start_workers`, so that a window can appear before its imports."""
        super().__init__()
        self.engine, self.station, self.source_manager = engine, station, source_manager or SourceManager()
        self.worker = Worker("the engine", self, start=False)
        self.reader = Worker("lists and pictures", self, start=False)
        self.background = Worker("models", self, start=False)
        self.connection_problem = ""
        if engine.access.list_operators():  # The passphrase has only unlocked the station.
            engine.access.sign_out()
        self.status = load_gallery_status(engine)
        """Loaded here, before the window exists, and afterwards by `worker`."""
        self._profile = station.profile
        self._timer = QTimer(self, interval=_MAINTENANCE_INTERVAL_MILLISECONDS)
        self._timer.timeout.connect(self.run_maintenance)
        self._timer.start()
        station.changed.connect(self._on_station_changed)
        if start:
            self.start_workers()

    def start_workers(self) -> None:
        import_recognition_modules()
        import_module("biogui.ui.results")  # Otherwise the first result would stall the GUI thread on this import.
        use_one_thread_a_job()
        for worker in (self.worker, self.reader, self.background):
            worker.start_thread()

    def submit_change[Result](
        self,
        task: Callable[[], Result],
        on_success: Callable[[Result], object] = lambda _result: None,
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run the gallery write `task`, which cannot be cancelled. Emits `people_changed` before `on_success`."""

        def finish_change(outcome: tuple[Result, GalleryStatus]) -> None:
            result, status = outcome
            self._set_status(status, is_changed=True)
            on_success(result)

        def run_task(job: Job) -> tuple[Result, GalleryStatus]:
            result = task()
            return result, self._load_status(job)  # A connection that is lost by now must not report a failure.

        self.worker.submit_job(run_task, finish_change, on_error)

    def submit_sign_in(
        self, sign_in: Callable[[], bool], on_done: Callable[[bool], object], on_error: Callable[[str], object]
    ) -> None:
        """Run `sign_in` on `reader`, as `worker` may be busy importing. `status` is updated before `on_done`."""

        def run_sign_in(job: Job) -> bool:
            if is_signed_in := sign_in():
                with suppress(GalleryError):  # A busy file must not lock the operator out of unsaved work.
                    job.post_callback(self._set_status, self._load_status(job))
            return is_signed_in

        self.reader.submit_job(run_sign_in, on_done, on_error)

    def announce_change(self) -> None:
        """Reload `status` and emit `people_changed`, after a write that did not use `submit_change`."""
        self.submit_change(lambda: None, on_error=self.notice.emit)

    def update_settings(self, **changes: object) -> None:
        def report_error(message: str) -> None:
            self.notice.emit(message)
            self.settings_changed.emit()

        self.submit_change(partial(self.engine.update_settings, **changes), on_error=report_error)

    def run_maintenance(self) -> None:
        """Enforce retention, and detect changes by other processes."""

        def load_status(job: Job) -> GalleryStatus:
            try:
                return self._load_status(job)
            except PassphraseChangedError:
                job.post_callback(self.passphrase_changed.emit)
                raise

        self.worker.submit_job(load_status, self._set_status, self.notice.emit, cancellation_key="maintenance")

    def prepare_matchers(self) -> None:
        """Load the matchers and download missing models. The available matchers vote in the meantime."""
        self.background.submit_job(partial(self._load_matchers, self._profile), cancellation_key="matchers")

    def shut_down(self, timeout: float = SHUTDOWN_TIMEOUT_SECONDS) -> bool:
        """Stop all threads and close the gallery. Return False if a thread still runs after `timeout` seconds."""
        deadline, workers = monotonic() + timeout, (self.worker, self.reader, self.background)
        self._timer.stop()
        for worker in workers:
            worker.request_stop()
        joined = [self.source_manager.shut_down(timeout), *(worker.join_thread(deadline) for worker in workers)]
        if all(joined):  # Otherwise process exit closes the file, and an unfinished transaction rolls back.
            self.engine.close()
        return all(joined)

    def _load_status(self, job: Job) -> GalleryStatus:
        """Return the gallery's status, or the previous one if its server cannot be reached."""
        try:
            status, problem = load_gallery_status(self.engine), ""
        except ConnectionLostError as error:
            status, problem = self.status, str(error)
        job.post_callback(self._set_connection_problem, problem)
        return status

    def _set_connection_problem(self, problem: str) -> None:
        previous, self.connection_problem = self.connection_problem, problem
        if problem != previous:
            self.connection_changed.emit(problem)
        if previous and not problem:
            self.people_changed.emit()  # The views repeat the reads that failed.

    def _set_status(self, status: GalleryStatus, *, is_changed: bool = False) -> None:
        previous, self.status = self.status, status
        self.status_loaded.emit()
        if is_changed or status.revision != previous.revision:
            self.people_changed.emit()
        if (status.operators, status.operator) != (previous.operators, previous.operator):
            self.operators_changed.emit()
        if status.settings != previous.settings:
            self.settings_changed.emit()
        if status.retention.clock_jump_seconds and not previous.retention.clock_jump_seconds:
            self.clock_jumped.emit()

    def _on_station_changed(self) -> None:
        if self.station.profile != self._profile:
            self._profile = self.station.profile
            self.prepare_matchers()

    def _load_matchers(self, profile: str, job: Job) -> None:
        try:
            self._prepare_matchers(profile, job)
        finally:
            self._report_activity(job, "")
        if profile != "paper" and (due := models.list_due_models()):
            job.post_callback(self._start_download, profile, due)

    def _start_download(self, profile: str, due: list[models.Model]) -> None:
        models.import_hub_client()
        self.background.submit_job(partial(self._download_models, profile, due), cancellation_key="matchers")

    def _download_models(self, profile: str, due: list[models.Model], job: Job) -> None:
        report = partial(self._report_activity, job)
        try:
            report(_("Looking for better models"))
            failures = models.fetch(
                due, lambda model, *steps: report(_("Downloading {name}").format(name=model.name), *steps)
            )
            if len(failures) < len(due):
                self._prepare_matchers(profile, job)
        finally:
            report("")

    def _prepare_matchers(self, profile: str, job: Job) -> None:
        job.post_callback(self.matchers_changed.emit, list(self.engine.matchers(profile).values()))
        self._report_activity(job, _("Loading the matchers"))
        self.engine.prepare(profile, partial(self._report_activity, job, _("Building templates")))
        job.raise_if_cancelled()
        self.engine.warm_up()
        job.post_callback(self.matchers_changed.emit, list(self.engine.matchers(profile).values()))

    def _report_activity(self, job: Job, name: str, done: int = 0, total: int = 0) -> None:
        job.post_callback(self.activity.emit, name, done, total)
