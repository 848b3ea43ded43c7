"""Times the liveness check on a synthetic head turn, through the Python API and `biogui identify`.

python -m benchmarks.head_turn
"""

import tempfile
from functools import partial
from pathlib import Path

import cv2

from benchmarks.runs import measure_best_seconds, run_command
from benchmarks.timing import PASSPHRASE, print_comparison
from biogui.demo.people import make_people
from biogui.engine import Attempt, Engine
from biogui.engine.workers import use_one_thread_a_job
from biogui.traits.provenance import Liveness
from tests.support.presentations import render_turn, run_check, write_video
from tests.support.queues import enroll_head

_FRAME_RATE = 30
_FRAME_SIZES = ((640, 480), (1440, 1080))


def main() -> None:
    use_one_thread_a_job()
    subject = make_people(7)[-1]
    rendered = list(render_turn(subject, _FRAME_RATE))
    duration = len(rendered) / _FRAME_RATE
    with tempfile.TemporaryDirectory() as name, Engine.open(Path(name, "g.db"), PASSPHRASE, create=True) as engine:
        enroll_head(engine, subject)
        for size in _FRAME_SIZES:
            frames, label = [cv2.resize(frame, size) for frame in rendered], "{} × {}".format(*size)
            path = write_video(Path(name, "turn.avi"), frames, _FRAME_RATE)
            if (attempt := Attempt.from_folder(path)).liveness is not Liveness.PASSED:
                raise SystemExit(f"The head turn at {label} did not pass, so the timing is invalid.")
            for work, operation in {
                "The check on decoded frames": partial(run_check, frames, _FRAME_RATE),
                "Attempt.from_folder on the video": partial(Attempt.from_folder, path),
            }.items():
                print_comparison(f"{work}, {label}", measure_best_seconds(operation), "the video", duration)
            arguments = ("identify", "--gallery", Path(name, "g.db"), "--require-liveness", "--check-in", path)
            print_comparison(
                f"biogui identify --check-in, {label}", run_command(*arguments).seconds, "the video", duration
            )
        check_in_seconds, identify_seconds = (
            measure_best_seconds(partial(search, attempt, require_liveness=True))
            for search in (engine.check_in, engine.identify)
        )
        print_comparison("Engine.check_in", check_in_seconds, "Engine.identify", identify_seconds)


if __name__ == "__main__":
    main()
