"""The preview's frame rate and latency with three 720p sources at 30 frames a second, while searches run.

    python -m benchmarks.preview [--seconds 10] [--people 10000] [--no-capture]

It needs a display (`xvfb-run` will do), or QT_QPA_PLATFORM=offscreen. The sources are MJPG files of a synthetic
subject, decoded as a webcam's frames are.
"""

import argparse
import gc
import math
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QObject

from benchmarks.heartbeat import measure_gaps_for, measure_gaps_until
from biogui.capture import VideoSource
from biogui.demo.scenarios import AGREE, ENROLLED
from biogui.engine import Consent, Engine
from biogui.engine.templates import create_templates
from biogui.priority import lower_priority
from biogui.ui import app
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.window import WorkstationWindow

FRAME_RATE = 30


def write_video(path, images):
    """Write `images` at 720p, repeated to fill ten seconds."""
    frames = [cv2.resize(image, (1280, 960))[120:840] for image in images]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), FRAME_RATE, (1280, 720))
    for step in range(10 * FRAME_RATE):
        writer.write(np.roll(frames[step % len(frames)], round(6 * np.sin(step / 10)), 1))
    writer.release()
    return VideoSource(path)


def build_gallery(person_count):
    """Enroll one subject's templates `person_count` times; search time does not depend on their values."""
    engine, attempt = Engine.in_memory(), AGREE.build_attempt()
    stored = [(replace(sample, pixels=sample.pixels[::3, ::3]), create_templates(sample)) for sample in attempt.samples]
    for number in range(person_count):
        engine.gallery.add_person(f"Person {number}", stored, Consent.on_file(AGREE.traits))
    return engine, attempt


class PaintLog(QObject):
    """For each trait: each frame that was painted, and by how many frames the source was ahead of it."""

    def __init__(self, board):
        super().__init__()
        self.board, self.ages = board, defaultdict(dict)
        self.traits = {panel.preview: trait for trait, panel in board.panels.items()}
        for preview in self.traits:
            preview.installEventFilter(self)

    def eventFilter(self, preview, event):
        if event.type() == QEvent.Type.Paint and preview.frame:
            trait = self.traits[preview]
            if newest := self.board.capture_session.get_feed(trait).get_latest_frame():
                self.ages[trait][preview.frame.number] = newest.number - preview.frame.number
        return False


def measure_preview(window, attempt, seconds, capture):
    board, engine = window.open_page("Identify").board, window.session.engine
    searches = []

    def search_repeatedly(job):
        while True:
            job.raise_if_cancelled()
            searches.append(engine.identify(attempt, record=False))

    window.session.worker.submit_job(lambda _: engine.identify(attempt, record=False))  # Loads the templates.
    measure_gaps_until(lambda: not window.session.worker.is_busy())
    # The capture never finishes, so that the detectors run throughout.
    board.capture_session.sample_count, board.capture_session.try_timeout = 10**6, math.inf
    if capture:
        board.start_capture()
    measure_gaps_for(2)
    log = PaintLog(board)
    job = window.session.worker.submit_job(search_repeatedly, cancellation_key="search")
    start = time.perf_counter()
    busy_milliseconds = 1000 * np.array(measure_gaps_for(seconds))
    seconds = time.perf_counter() - start
    job.request_cancellation()
    if finished_traits := list(board.capture_session.finished):
        print(f"These captures ended early, and their previews with them: {', '.join(finished_traits)}")
    print(f"{len(searches)} searches of {len(engine.gallery):,} people ran meanwhile")
    for trait, ages in log.ages.items():
        print(f"{trait:5} {len(ages) / seconds:.1f} frames a second, at most {max(ages.values())} frames old")
    longest, percentile = np.percentile(busy_milliseconds, (100, 99))
    print(f"GUI thread: busy for at most {longest:.0f} ms (99th percentile {percentile:.0f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--capture", action=argparse.BooleanOptionalAction, default=True, help="run the detectors too")
    options = parser.parse_args()
    app.create_application("light")
    person = ENROLLED[0]
    with tempfile.TemporaryDirectory() as directory:
        # The head turns to one side only, so that the liveness check tracks it throughout.
        yaws = [0] * 20 + [*(42 * (1 - np.cos(np.linspace(0, 2 * np.pi, 80))))]
        heads = [person.render_head(yaw) for yaw in yaws]
        views = {"face": heads, "ear": [person.render_head(88)], "iris": [person.render_eye(0)]}
        sources = {trait: write_video(Path(directory) / f"{trait}.avi", images) for trait, images in views.items()}
        with ThreadPoolExecutor(initializer=lower_priority) as worker:  # The engine's threads start from a worker.
            engine, attempt = worker.submit(build_gallery, options.people).result()
        window = WorkstationWindow(WorkstationSession(engine, StationPreferences(overrides=sources)))
        window.show()
        gc.freeze()  # As `app.run_event_loop` does.
        measure_preview(window, attempt, options.seconds, options.capture)
        window.shut_down()


if __name__ == "__main__":
    main()
