"""Times the workstation's pages on small and large inputs, with the longest stall of the GUI thread meanwhile.

    python -m benchmarks.pages

It needs a display, or QT_QPA_PLATFORM=offscreen. The first row of each page includes any imports on first use.
"""

import gc
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import data_files
from benchmarks.attendance import create_gallery
from benchmarks.heartbeat import measure_gaps_for, measure_gaps_until
from benchmarks.timing import PASSPHRASE, format_seconds, print_result
from biogui.demo.people import make_people
from biogui.engine import Engine
from biogui.ui import app
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.window import WorkstationWindow
from tests.support.presentations import render_turn, write_video

_REPAINT_SECONDS, _TIMEOUT_SECONDS = 0.1, 30


def measure_action(label: str, action: Callable[[], object], is_done: Callable[[], object]) -> None:
    measure_gaps_for(_REPAINT_SECONDS)
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    gaps = measure_gaps_until(lambda: is_done() or time.monotonic() > deadline, action)
    if not is_done():
        raise SystemExit(f"{label}: no result after {_TIMEOUT_SECONDS} s.")
    stall = max(gaps + measure_gaps_for(_REPAINT_SECONDS))
    print_result(label, f"{format_seconds(sum(gaps))}; longest stall {format_seconds(stall)}")


def benchmark_attendance(window: WorkstationWindow, directory: Path) -> None:
    session, panel = window.session, window.open_page(PageId.CHECK_IN).attendance
    size = f"{session.engine.count_people():,} enrolled"
    measure_gaps_until(lambda: panel.model.all_rows)
    rows, absent = panel.model.all_rows, next(item for item in session.engine.list_attendance() if not item.is_present)
    change = partial(session.submit_change, partial(session.engine.mark_present, [absent.person.id]))
    measure_action(f"Check-in: a change of attendance, {size}", change, lambda: panel.model.all_rows is not rows)
    export = partial(session.submit_change, partial(session.engine.export_attendance, directory / "attendance.csv"))
    measure_action(f"Check-in: export, {size}", export, lambda: not session.worker.is_busy())


def benchmark_rosters(window: WorkstationWindow, directory: Path) -> None:
    panel = window.open_page(PageId.ENROLL).details.roster
    for count in (500, 50_000):
        path = data_files.write_roster_workbook(directory / "roster.xlsx", count)
        action, is_done = partial(panel.load_file, path), lambda count=count: len(panel.model.all_rows) == count
        measure_action(f"Enroll: a roster workbook of {count:,} people", action, is_done)


def benchmark_fusion(window: WorkstationWindow, directory: Path) -> None:
    page = window.open_page(PageId.FUSION)
    for count in (20, 2000):
        for label, path in {
            f"{count:,} queries": data_files.write_trec_run(directory / f"lists{count}.run", count),
            f"one query of {count:,} people": data_files.write_person_scores(directory / f"scores{count}.csv", count),
        }.items():
            action = partial(page.open_paths, [path])
            measure_action(f"Fusion: {label}", action, lambda path=path: page.results.view_model.source == path.name)


def benchmark_evaluation(window: WorkstationWindow, directory: Path) -> None:
    page = window.open_page(PageId.EVALUATE)
    for count in (100, 500):
        page.open_paths([data_files.write_matrix(directory / f"matcher{seed}.csv", count, seed) for seed in range(3)])
        label = f"Evaluate: all methods, three matrices of {count} × {count}"
        measure_action(label, page.start_evaluation, lambda previous=page.evaluation: page.evaluation is not previous)
        show_plot = partial(page.tabs.setCurrentWidget, tab := next(iter(page.plots.values())))
        measure_action(f"Evaluate: a plot, three matrices of {count} × {count}", show_plot, tab.isVisible)


def benchmark_video(window: WorkstationWindow, directory: Path) -> None:
    page = window.open_page(PageId.IDENTIFY)
    (path := directory / "attempt").mkdir()
    write_video(path / "turn.avi", render_turn(make_people(1)[0], 10))
    for label in ("first", "second"):
        page.reset_attempt()
        measure_action(
            f"Identify: a head turn video, {label} time", partial(page.open_paths, [path]), lambda: page.workflow.result
        )


def run_benchmarks(person_count: int, *benchmarks: Callable[[WorkstationWindow, Path], None]) -> None:
    with tempfile.TemporaryDirectory() as name:
        create_gallery(path := Path(name, "gallery.db"), person_count)
        window = WorkstationWindow(WorkstationSession(Engine.open(path, PASSPHRASE), StationPreferences()))
        window.resize(1366, 768)
        window.show()
        gc.freeze()  # As `app.run_event_loop` does.
        for benchmark in benchmarks:
            benchmark(window, Path(name))
        window.shut_down()


if __name__ == "__main__":
    app.create_application("light")
    run_benchmarks(1, benchmark_video)
    run_benchmarks(100, benchmark_attendance, benchmark_fusion, benchmark_evaluation, benchmark_rosters)
    run_benchmarks(10_000, benchmark_attendance)
