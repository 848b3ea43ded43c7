"""Times every feature, beside its peers, and prints the figures of docs/performance.md.

    python -m benchmarks [--only PART ...] [--data DIRECTORY] [--photographs DIRECTORY] [--peers PYTHON]

Needs all the models, Linux or macOS, 6 GB of disk and a machine that is otherwise idle.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from benchmarks import commands, galleries, matchers
from benchmarks.bare_face import time_bare_pipeline
from benchmarks.context import LARGE, MEDIUM, SMALL, BenchmarkContext
from benchmarks.timing import ROOT, format_seconds, print_comparison, print_result, run_in_subprocess
from biogui.engine.workers import use_one_thread_a_job

_ROUND_COUNT = 3
_SCALED_METRICS = {
    "identify": "Identify",
    "stranger": "Identify a stranger",
    "ready": "Start and be ready to identify",
    "save": "Save one more person",
    "forget": "Erase a person",
}


def benchmark_api(context: BenchmarkContext) -> None:
    """The sizes take turns, since the speed of a shared machine drifts."""
    if not (image_directory := context.work_directory / "images").exists():
        galleries.write_api_inputs(image_directory)
    runs = {size: [] for size in (SMALL, MEDIUM, LARGE)}
    for size in [*runs] * _ROUND_COUNT:
        runs[size].append(run_in_subprocess("-m", "benchmarks.engine", context.get_gallery(size), image_directory))
    metrics = {
        size: {name: statistics.median(run[name] for run in size_runs) for name in size_runs[0]}
        for size, size_runs in runs.items()
    }
    frames = [person.render_head(0, 5) for person in galleries.get_subjects()]
    for index, frame in enumerate(frames):
        cv2.imwrite(str(context.work_directory / f"{index}.png"), frame)
    peers = {
        "bare YuNet + SFace": time_bare_pipeline(frames),
        "`face_recognition`": context.run_peer("face", context.work_directory),
    }
    for metric, ear in (("identify", "ear close-up"), ("profile", "whole-head profile")):
        for peer, seconds in peers.items():
            if seconds:
                print_comparison(f"Identify by face, {ear} and iris", metrics[SMALL][metric], peer, seconds)
    for size in (MEDIUM, LARGE):
        for metric, label in _SCALED_METRICS.items():
            print_comparison(f"{label}, {size:,} enrolled", metrics[size][metric], "with 100", metrics[SMALL][metric])
    for size, values in metrics.items():
        print_result(f"Peak memory, {size:,} enrolled", f"{values['megabytes']:.0f} MB")


def benchmark_matchers(context: BenchmarkContext) -> None:
    measured, peer = (
        matchers.measure_iris_throughput(),
        context.run_peer("iris", matchers.IRIS_WORDS, matchers.IRIS_SHIFTS),
    )
    label = "Iris comparisons a second, 16,384 bits, ±15 shifts"
    print_result(
        label,
        f"{measured:,.0f}" + (f"; open-iris {peer:,.0f}" if peer else ""),
        peer and measured / peer,
    )
    measured, peer = matchers.time_fisher_training(), context.run_peer("fisher", *matchers.FISHER_SIZES)
    print_result(
        "Fisher training, 200 people × 3",
        format_seconds(measured) + (f"; OpenCV {format_seconds(peer)}" if peer else ""),
        peer and peer / measured,
    )


def benchmark_windows(context: BenchmarkContext) -> None:
    def measure_first_window(*arguments: object, passphrase: bool = True) -> list[float]:
        def measure_once() -> tuple[float, float]:
            start = time.time()
            paint_times = run_in_subprocess("-m", "benchmarks.first_window", *arguments, passphrase=passphrase)
            return paint_times["first"] - start, paint_times["main"] - start

        return [statistics.median(column) for column in zip(*(measure_once() for _ in range(7)), strict=True)]

    bare, gallery = measure_first_window()[0], ("gui", "--gallery", context.get_gallery(SMALL))
    for name, (measured, main_window) in (
        ("asking for the passphrase", measure_first_window(*gallery, passphrase=False)),
        ("the demo", measure_first_window("demo")),
        ("a gallery opened by `BIOGUI_PASSPHRASE`", measure_first_window(*gallery)),
    ):
        print_result(
            f"First window: {name}",
            f"{format_seconds(measured)}; bare PySide6 {format_seconds(bare)}",
            measured / bare,
        )
        print_result(f"Main window: {name}", f"{format_seconds(main_window)}, {main_window / bare:.1f} times bare")
    for size in (SMALL, MEDIUM, LARGE):
        metrics = run_in_subprocess(
            "-m", "benchmarks.workstation", context.get_gallery(size), *context.get_attempt_directories()
        )
        print_result(
            f"From a dropped directory to the results view, {size:,} enrolled", format_seconds(metrics["drop"])
        )
        print_result(f"Opening People, {size:,} enrolled", format_seconds(metrics["people"]))
        for metric, label in (("drop_stall", "identifying"), ("scroll", "scrolling People"), ("search", "searching")):
            print_result(f"Longest stall {label}, {size:,} enrolled", format_seconds(metrics[metric]))


def run_other_benchmarks(context: BenchmarkContext) -> None:
    """Run the benchmarks that print their own output."""
    for name in ("fusion", "finger", "preview"):
        print(f"\n{name}:", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT, check=True)


def main() -> None:
    parts = {
        "api": benchmark_api,
        "single": benchmark_matchers,
        "windows": benchmark_windows,
        "identify": commands.benchmark_identify,
        "sizes": commands.benchmark_gallery_sizes,
        "enroll": commands.benchmark_enroll,
        "photographs": commands.benchmark_photographs,
        "evaluate": commands.benchmark_evaluate,
        "others": run_other_benchmarks,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with the packages of benchmarks/peers.txt")
    parser.add_argument("--data", type=Path, metavar="DIRECTORY", help="real images, indexed as tools/corpus.py says")
    parser.add_argument(
        "--photographs", type=Path, metavar="DIRECTORY", help="people to enroll, as JPEG files of faces"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--keep", type=Path, metavar="DIRECTORY", help="keep the synthetic inputs here, for the next run"
    )
    options = parser.parse_args()
    use_one_thread_a_job()
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
    print("| Work | Measured | Ratio |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as work_directory:
        context = BenchmarkContext(
            options.keep or Path(work_directory), options.peers, options.data, options.photographs
        )
        for name in options.only:
            parts[name](context)


main()
