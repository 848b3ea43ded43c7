"""Times a short operation by repeating it, and a command by running it in a new process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.timing import PASSPHRASE, ROOT

_MAX_RUN_COUNT, _TIME_BUDGET_SECONDS = 5, 0.5
_COMMAND_SCRIPT = """
import atexit, sys
from benchmarks.timing import get_peak_megabytes
from biogui.cli import main
atexit.register(lambda: print(f"\\n{get_peak_megabytes()}", file=sys.stderr))
main()
"""


class CommandCost(NamedTuple):
    seconds: float
    peak_megabytes: float


def measure_best_seconds(operation: Callable[[], object]) -> float:
    """Return the shortest wall time of up to five calls of `operation`. No call starts after half a second."""
    times: list[float] = []
    while len(times) < _MAX_RUN_COUNT and sum(times) < _TIME_BUDGET_SECONDS:
        start = time.perf_counter()
        operation()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*arguments: object) -> CommandCost:
    """Run `biogui` with `arguments` once. Exit with its messages unless its status is 0."""
    command, start = [sys.executable, "-c", _COMMAND_SCRIPT, *map(str, arguments)], time.perf_counter()
    environment = os.environ | {"BIOGUI_PASSPHRASE": PASSPHRASE}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    return CommandCost(time.perf_counter() - start, float(result.stderr.split()[-1]))
