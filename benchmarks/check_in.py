"""Plays one video of a queue to the Check-in page in real time, with no input after the desk is started.

    python -m benchmarks.check_in [--lockstep] [--video FILE] [--screenshots DIRECTORY]

The queue has ten enrolled people, two strangers, and one of the ten who returns. An eleventh enrolled person stands
outside the guide throughout. All are synthetic. The exit status is 1 if any greeting or attendance is wrong.
"""

import argparse
import sys
import tempfile
import threading
import time
from itertools import chain, count
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtTest import QTest

from biogui.application.check_in import GreetingKind
from biogui.capture import SourceManager, Timeouts, VideoSource, capture_thread
from biogui.capture.queue_monitor import QueueMonitor
from biogui.demo.people import make_people
from biogui.engine import Engine
from biogui.ui import app
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.window import WorkstationWindow
from tests.support.presentations import write_video
from tests.support.queues import FRAME_RATE, add_bystander, enroll_head, render_visit

_ORDER = (0, 1, 2, 10, 3, 4, 5, 6, 11, 7, 2, 8, 9)
_STRANGERS, _BYSTANDER = (10, 11), 12
_TRAILING_FRAME_COUNT = 3 * FRAME_RATE


class LockstepVideo(VideoSource):
    """Delivers a frame once the previous one is processed and no search runs, so that a busy machine drops none."""

    def __init__(self, path):
        super().__init__(path)
        self._processed = threading.Semaphore()
        self.is_searching = lambda: False

    def open(self):
        super().open()
        self.interval = 0

    def read(self):
        self._processed.acquire(timeout=5)
        while self.is_searching():
            time.sleep(0.01)
        return super().read()

    def notify_prompt(self, prompt):
        self._processed.release()


def use_video_time():
    """Make the liveness check read the video's time in place of the clock's."""
    add_frame, indices = QueueMonitor.add_frame, count()
    QueueMonitor.add_frame = lambda monitor, image, _time: add_frame(monitor, image, next(indices) / FRAME_RATE)
    capture_thread.lower_priority = lambda: None


def write_queue(path, subjects):
    """Write the video to `path`."""
    visits = (render_visit(subjects[index], 100 + number, (-1) ** number) for number, index in enumerate(_ORDER))
    empty_frames = [np.full((480, 640, 3), 215, np.uint8)] * _TRAILING_FRAME_COUNT
    write_video(path, add_bystander(chain(*visits, empty_frames), subjects[_BYSTANDER]), FRAME_RATE)


def play_queue(window, frame_count, screenshot_directory):
    """Start the desk, and return each greeting that it displays until the video ends."""
    page, greetings = window.open_page(PageId.CHECK_IN), []
    page.start_button.click()
    while not (frame := page.desk.feed.get_latest_frame()) or frame.number < frame_count - FRAME_RATE:
        QTest.qWait(1)
        time.sleep(0.02)  # Releases the interpreter lock, which `qWait` holds.
        if page.desk.greeting and page.desk.greeting not in greetings:
            greetings.append(page.desk.greeting)
            if screenshot_directory:
                QTest.qWait(40)
                window.grab().save(str(screenshot_directory / f"greeting-{len(greetings):02}.png"))
    return greetings


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lockstep", action="store_true", help="process every frame, however long that takes")
    parser.add_argument("--video", type=Path, metavar="FILE", help="keep the .avi video here, or reuse it")
    parser.add_argument("--screenshots", type=Path, metavar="DIRECTORY")
    options = parser.parse_args()
    subjects, engine = make_people(_BYSTANDER + 1, 0), Engine.in_memory()
    for index, subject in enumerate(subjects):
        if index not in _STRANGERS:
            enroll_head(engine, subject, str(1001 + index))
    app.create_application("light")
    with tempfile.TemporaryDirectory() as directory:
        if not (path := options.video or Path(directory, "queue.avi")).is_file():
            write_queue(path, subjects)
        frame_count = int(cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT))
        if options.lockstep:
            use_video_time()
        source = (LockstepVideo if options.lockstep else VideoSource)(path)
        station = StationPreferences(overrides=dict.fromkeys(("face", "ear"), source))
        station.set_choice("sound", False)
        window = WorkstationWindow(WorkstationSession(engine, station, SourceManager(Timeouts(frame_timeout=60))))
        desk = window.open_page(PageId.CHECK_IN).desk
        source.is_searching = lambda: desk.is_searching
        engine.warm_up()
        window.resize(1366, 768)
        window.show()
        greetings = play_queue(window, frame_count, options.screenshots)
        present_names = {item.person.name for item in engine.list_attendance() if item.is_present}
        window.shut_down()
    expected = [
        ("", False) if index in _STRANGERS else (subjects[index].name, index in _ORDER[:number])
        for number, index in enumerate(_ORDER)
    ]
    actual = [(greeting.name, greeting.kind is GreetingKind.ALREADY_CHECKED_IN) for greeting in greetings]
    for greeting in greetings:
        print(f"{greeting.kind.name:20} {greeting.name}")
    is_correct = actual == expected and present_names == {name for name, _is_repeat in expected if name}
    print(f"{len(present_names)} present after {frame_count / FRAME_RATE:.0f} s of video; correct: {is_correct}")
    sys.exit(0 if is_correct else 1)


if __name__ == "__main__":
    main()
