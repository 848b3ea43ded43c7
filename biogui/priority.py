"""Thread priorities, which favor the preview when there are more runnable threads than cores."""

import os
import sys

_NICENESS = 5  # A third of the usual share; with much less, other programs could starve the detectors.


def lower_priority() -> None:
    """Lower the priority of the calling thread and of those that it starts. Only Linux has per-thread niceness."""
    if sys.platform == "linux":
        os.nice(_NICENESS)
