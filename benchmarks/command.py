"""Runs biogui with the given arguments, then prints its CPU time and peak memory."""

import json
import time

from benchmarks.timing import get_peak_megabytes
from biogui.cli import main

try:
    main()
except SystemExit as exit_error:
    if exit_error.code not in (0, 1, None):  # 1 reports the few real images that are refused.
        raise
print(json.dumps({"processor": time.process_time(), "megabytes": get_peak_megabytes()}))
