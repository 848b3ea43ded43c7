"""The Markov chain beside pyflagr's MC4, and the time that a what-if takes to redraw. Both in CPU time.

pip install ".[bench]" && python -m benchmarks.fusion
"""

import ctypes
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from biogui.fusion.lists import RankList, enumerate_ranks
from biogui.fusion.methods import fuse

QUERY_COUNT, SUBJECT_COUNT, DEPTH, REPEAT_COUNT = 1000, 100, 5, 5
MATCHERS = ("face", "ear", "iris")


def generate_attempts(count: int) -> list[list[RankList]]:
    """Return `count` attempts of full-depth lists, in which the mate is usually first."""
    scores = np.random.default_rng(0).normal(size=(count, len(MATCHERS), SUBJECT_COUNT))
    scores[..., 0] += 3
    names = [f"p{number}" for number in range(SUBJECT_COUNT)]
    return [
        [RankList.from_scores(m, dict(zip(names, row, strict=True))) for m, row in zip(MATCHERS, lists, strict=True)]
        for lists in scores.tolist()
    ]


def measure_cpu_seconds(operation: Callable[[], object]) -> float:
    start = time.process_time()
    operation()
    return time.process_time() - start


def measure_microseconds_per_query(operation: Callable[[], object]) -> float:
    return min(measure_cpu_seconds(operation) for _ in range(REPEAT_COUNT)) / QUERY_COUNT * 1e6


@contextmanager
def suppress_stdout() -> Iterator[None]:
    """pyflagr's C library prints a line for each query."""
    sys.stdout.flush()
    saved_descriptor = os.dup(1)
    with Path(os.devnull).open("w") as null_device:
        os.dup2(null_device.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved_descriptor, 1)
        os.close(saved_descriptor)


def benchmark_chain() -> None:
    queries = [
        [replace(ranking.truncate_to_depth(DEPTH), scores={}) for ranking in lists]
        for lists in generate_attempts(QUERY_COUNT)
    ]
    calibrated = [
        [
            replace(ranking, evidence={person: 5.0 - rank for rank, person in enumerate_ranks(ranking.tiers)})
            for ranking in lists
        ]
        for lists in queries
    ]
    biogui_time = measure_microseconds_per_query(lambda: list(map(fuse, queries)))
    print(f"markov, {len(MATCHERS)} top-{DEPTH} lists: {biogui_time:.0f} µs a query")
    print(f"  with evidence: {measure_microseconds_per_query(lambda: list(map(fuse, calibrated))):.0f} µs")
    if not find_spec("pyflagr"):
        print("pyflagr is not installed, so there is no comparison.")
        return
    from pyflagr.MarkovChains import MC4

    def format_query(number: int) -> str:
        listed = ((ranking.matcher, *entry) for ranking in queries[number] for entry in enumerate_ranks(ranking.tiers))
        return "".join(
            f"q{number},{matcher},{person},{rank},{DEPTH + 1 - rank},bench\n" for matcher, rank, person in listed
        )

    with tempfile.TemporaryDirectory() as directory, suppress_stdout():
        files = [Path(directory, f"{number}.csv") for number in range(QUERY_COUNT + 1)]
        for number, file in enumerate(files):
            file.write_text(
                format_query(number) if number < QUERY_COUNT else "".join(map(format_query, range(QUERY_COUNT)))
            )
        aggregate = partial(MC4(eval_pts=DEPTH, ergodic_number=0.15).aggregate, out_dir=directory)
        per_call_time = measure_microseconds_per_query(lambda: [aggregate(str(file)) for file in files[:-1]])
        batch_time = measure_microseconds_per_query(lambda: aggregate(str(files[-1])))
    print(f"pyflagr's MC4, one call a query: {per_call_time:.0f} µs, {per_call_time / biogui_time:.1f} times as long")
    print(f"pyflagr's MC4, all queries in one file: {batch_time:.0f} µs, {batch_time / biogui_time:.1f} times as long")


def benchmark_what_if() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from biogui.demo.scenarios import OUTVOTED, enroll_synthetic_subjects
    from biogui.engine import Engine
    from biogui.ui import app
    from biogui.ui.results import ResultsView

    application, view = app.create_application("light"), ResultsView()

    def redraw_view(depth: int) -> None:
        view.what_if.list_depth.setValue(depth)
        application.processEvents()

    with Engine.in_memory() as engine:
        list(enroll_synthetic_subjects(engine))
        attempt = OUTVOTED.build_attempt()
        view.show_identification(engine.identify(attempt), attempt.samples, engine)
        view.resize(1140, 660)
        view.show()
        tabs = view.inspector.tabs
        for tab in range(tabs.count()):
            tabs.setCurrentIndex(tab)
            redraw_view(5)
            view.inspector.samples.wait_for_worker(5)
            times = [
                1000 * measure_cpu_seconds(partial(redraw_view, depth)) for depth in [*range(6, 16), *range(14, 0, -1)]
            ]
            print(
                f"what-if on the {tabs.tabText(tab)} tab: median {np.median(times):.0f} ms, worst {max(times):.0f} ms"
            )
        view.release_resources()


if __name__ == "__main__":
    benchmark_chain()
    benchmark_what_if()
