"""A job queue that runs off the GUI thread."""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from queue import SimpleQueue
from time import monotonic
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from biogui.errors import BioguiError
from biogui.messages import _
from biogui.priority import lower_priority

SHUTDOWN_TIMEOUT_SECONDS = 3.0


class Cancelled(BaseException):
    """Unwinds a cancelled job. Derives from `BaseException`, so that `except Exception` in libraries ignores it."""


class Job:
    def __init__(self, deliver: Callable[[Job, Callable[[], object]], None]) -> None:
        self._deliver = deliver
        self.cancelled = False

    def request_cancellation(self) -> None:
        """Stop the task at its next `raise_if_cancelled`, and suppress all of its pending callbacks."""
        self.cancelled = True

    def raise_if_cancelled(self, *_arguments: object) -> None:
        """Raise `Cancelled` if cancellation was requested. Also serves as a progress callback."""
        if self.cancelled:
            raise Cancelled

    def post_callback(self, callback: Callable[..., object], *values: object) -> None:
        """Queue `callback(*values)` on the GUI thread. Raises `Cancelled` if cancellation was requested."""
        self.raise_if_cancelled()
        self._deliver(self, partial(callback, *values))


class Worker(QObject):
    """Runs jobs in FIFO order on one thread, and their callbacks on the GUI thread."""

    _callback_posted = Signal(object, object)

    def __init__(self, name: str, parent: QObject | None = None, *, start: bool = True) -> None:
        """Unless `start`, jobs stay queued until `start_thread`."""
        super().__init__(parent)
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._jobs: dict[Job, Hashable] = {}
        self._callback_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._process_queue, name=f"worker for {name}", daemon=True)
        if start:
            self.start_thread()

    def start_thread(self) -> None:
        self._thread.start()

    def submit_job[Result](
        self,
        task: Callable[[Job], Result],
        on_success: Callable[[Result], object] = lambda _job: None,
        on_error: Callable[[str], object] | None = None,
        cancellation_key: Hashable = None,
    ) -> Job:
        """Queue `task`, cancelling older jobs with the same `cancellation_key`.

        A job without a key is a write, and runs even during shutdown. `on_error` receives the message of any exception.
        Unexpected exceptions, and all exceptions if `on_error` is None, are also re-raised on the GUI thread.
        """
        if cancellation_key is not None:
            self.cancel_jobs(cancellation_key)
        job = Job(self._callback_posted.emit)
        self._jobs[job] = cancellation_key
        self._queue.put(partial(self._run_job, job, task, on_success, on_error, cancellation_key is None))
        return job

    def cancel_jobs(self, cancellation_key: Hashable) -> None:
        for job, job_key in self._jobs.items():
            if job_key == cancellation_key:
                job.request_cancellation()

    def is_busy(self, cancellation_key: Hashable = None) -> bool:
        """Return whether a job with `cancellation_key` is pending; with None, whether any job is."""
        return any(not job.cancelled and cancellation_key in (None, job_key) for job, job_key in self._jobs.items())

    def request_stop(self) -> None:
        for job in self._jobs:
            job.request_cancellation()
        self._queue.put(None)

    def join_thread(self, deadline: float) -> bool:
        """Wait after `request_stop`. Return False if a job still runs at `deadline`, a `time.monotonic` value."""
        if self._thread.is_alive():
            self._thread.join(max(0, deadline - monotonic()))
        return not self._thread.is_alive()

    def _process_queue(self) -> None:
        lower_priority()
        while run := self._queue.get():
            run()
            del run  # The closure references biometric samples.

    def _run_job(
        self,
        job: Job,
        task: Callable[[Job], Any],
        on_success: Callable[[Any], object],
        on_error: Callable[[str], object] | None,
        mandatory: bool,
    ) -> None:
        completion: Callable[[], object] | None = None
        try:
            if mandatory or not job.cancelled:
                completion = partial(on_success, task(job))
        except Cancelled:
            pass
        except Exception as error:  # noqa: BLE001 - re-raised on the GUI thread.
            completion = partial(_handle_error, error, on_error)
        self._callback_posted.emit(None, partial(self._complete_job, job, completion))

    def _invoke_callback(self, job: Job | None, callback: Callable[[], object]) -> None:
        if job is None or not job.cancelled:
            callback()

    def _complete_job(self, job: Job, completion: Callable[[], object] | None) -> None:
        del self._jobs[job]
        if completion and not job.cancelled:
            completion()


def _handle_error(error: Exception, on_error: Callable[[str], object] | None) -> None:
    expected = isinstance(error, BioguiError)
    if on_error:
        on_error(str(error) if expected else _("Something went wrong. Try again."))
    if not (on_error and expected):
        raise error
