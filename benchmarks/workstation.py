"""Times the window on one gallery, in a separate process: python -m benchmarks.workstation GALLERY ATTEMPT..."""

import gc
import json
import statistics
import sys
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from benchmarks.heartbeat import measure_gaps_for, measure_gaps_until
from benchmarks.timing import PASSPHRASE
from biogui.engine import Engine
from biogui.ui import app
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.window import WorkstationWindow


def measure_stall(action: Callable[[], object]) -> float:
    return max(measure_gaps_for(0.15, action))


def main(gallery: Path, attempt_directories: list[Path]) -> None:
    app.create_application("light")
    window = WorkstationWindow(session := WorkstationSession(Engine.open(gallery, PASSPHRASE), StationPreferences()))
    window.show()
    gc.freeze()  # As `app.run_event_loop` does.
    measure_gaps_until(lambda: not session.background.is_busy(), session.prepare_matchers)
    page = window.open_page(PageId.IDENTIFY)

    def measure_drop(attempt_directory: Path) -> tuple[float, float]:
        """Return the seconds until the result, and the longest stall until it has been painted."""
        gaps = measure_gaps_until(lambda: page.workflow.result, lambda: page.open_paths([attempt_directory]))
        return sum(gaps), max(*gaps, measure_stall(lambda: None))

    drop_seconds, drop_stalls = zip(*map(measure_drop, attempt_directories), strict=True)
    people = window.open_page(PageId.PEOPLE)
    opening = sum(measure_gaps_until(lambda: people.model.all_rows))
    scroll_bar, queries = people.table.verticalScrollBar(), cycle(("a", "ad", "ada", "ada q", "e", ""))
    metrics = {
        "drop": statistics.median(drop_seconds[1:]),
        "drop_stall": max(drop_stalls[1:]),
        "people": opening,
        "scroll": max(
            measure_stall(lambda: scroll_bar.setValue((scroll_bar.value() + 97) % (scroll_bar.maximum() + 1)))
            for _ in range(20)
        ),
        "search": max(measure_stall(lambda: people.search.setText(next(queries))) for _ in range(18)),
    }
    window.shut_down()
    print(json.dumps(metrics))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
