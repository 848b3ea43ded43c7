"""Measurement helpers, and the printing of a result as a table row."""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PASSPHRASE = "benchmark"


def measure_median_seconds(functions: Iterable[Callable[[], object]]) -> float:
    """Return the median wall time of `functions`, excluding the first as a warm-up."""
    times = []
    for function in functions:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def get_peak_megabytes() -> float:
    """Return the peak resident size. On Linux `ru_maxrss` inherits the parent's peak, so VmHWM is read."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def run_in_subprocess(*arguments: object, python: str = sys.executable, passphrase: bool = True) -> Any:
    """Run `python` with `arguments`, and parse the last line of its output as JSON."""
    environment = {**os.environ, **({"BIOGUI_PASSPHRASE": PASSPHRASE} if passphrase else {})}
    output = subprocess.check_output([python, *map(str, arguments)], cwd=ROOT, env=environment, text=True)
    return json.loads(output.splitlines()[-1])


def print_result(label: str, measurement: str, ratio: float | None = None) -> None:
    print(f"| {label} | {measurement} | {'' if ratio is None else f'{ratio:,.2f}'} |", flush=True)


def format_seconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def print_comparison(label: str, seconds: float, baseline_label: str, baseline_seconds: float) -> None:
    measurement = f"{format_seconds(seconds)}; {baseline_label} {format_seconds(baseline_seconds)}"
    print_result(label, measurement, seconds / baseline_seconds)
