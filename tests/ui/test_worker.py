import sys
import threading
import time

import pytest

from biogui.errors import BioguiError
from biogui.ui.app import ErrorReporter
from biogui.ui.worker import Worker


@pytest.fixture
def worker():
    worker = Worker("a test")
    yield worker
    worker.request_stop()
    assert worker.join_thread(time.monotonic() + 10)


def run_until_cancelled(job):
    while True:
        job.raise_if_cancelled()
        time.sleep(0.001)


def test_newer_job_cancels_older_and_callback_runs_on_gui_thread(qtbot, worker):
    results = []
    worker.submit_job(run_until_cancelled, results.append, cancellation_key="search")
    worker.submit_job(lambda _: "other", results.append, cancellation_key="other")
    worker.submit_job(lambda _: None, lambda _: results.append(threading.current_thread()), cancellation_key="search")
    qtbot.waitUntil(lambda: not worker.is_busy())
    assert results == ["other", threading.main_thread()]


def test_shutdown_runs_mandatory_jobs_and_join_times_out(worker):
    done, release = [], threading.Event()
    worker.submit_job(run_until_cancelled, cancellation_key="search")
    worker.submit_job(lambda _: release.wait())
    worker.submit_job(lambda _: done.append("erased"))
    worker.submit_job(lambda _: done.append("searched"), cancellation_key="other")
    worker.request_stop()
    assert not worker.join_thread(time.monotonic() + 0.05)
    release.set()
    assert worker.join_thread(time.monotonic() + 10)
    assert done == ["erased"]


def test_unexpected_error_is_shown_and_logged_redacted(qtbot, worker, tmp_path):
    name, hook, failures = "Ada Quill", sys.excepthook, []

    def raise_user_error(_):
        raise BioguiError("Invalid input.")

    with ErrorReporter(tmp_path / "log") as reporter:
        worker.submit_job(raise_user_error, on_error=failures.append)
        worker.submit_job(lambda _: {}[name], on_error=failures.append)
        qtbot.waitUntil(lambda: reporter.message_box is not None)
        assert "KeyError" in reporter.message_box.text.text()
        reporter.message_box.close()
    log = (tmp_path / "log").read_text()
    assert ("KeyError" in log, "test_worker.py" in log, name in log, "BioguiError" in log) == (True, True, False, False)
    assert (failures[0], len(failures), sys.excepthook) == ("Invalid input.", 2, hook)
