"""Scripted visits to the kiosk, through its real window, capture threads, detectors and engine.

    python -m benchmarks.soak [--visits 1000] [--seed 0]

It needs no display. To fit a day into minutes, each synthetic visitor's views are cached, hold times are minimal,
the preview is repainted less often, and the clock skips every timeout. It exits with 1 on a crash, a stuck screen,
a wrong name, a wrong or missed erasure, an accepted photograph, or memory that grows by over 10% after the first
hundred visits.
"""

import argparse
import os
import random
import sys
import time
import traceback
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from biogui.capture import TurnPrompt
from biogui.demo.photograph import SheetShape
from biogui.gallery import GalleryError, clock
from biogui.kiosk.controller import Step
from biogui.kiosk.distractors import SIMULATED_VISITORS
from biogui.kiosk.notices import Notice
from biogui.kiosk.visitor_service import HOUR
from biogui.ui import app, desktop
from tests.support.fake_cameras import shorten_delays
from tests.support.scripted_kiosk import ScriptedKiosk, compose_side_by_side, encode_turned_view, render_view

WARMUP_VISITS, MAX_MEMORY_GROWTH = 100, 0.10
MAX_SETUP_TRIES = 3
PHOTOGRAPH_BUTTONS = (
    ("attract.start", "consent.agree", "frame.next"),
    ("attract.again", "away.look"),
    ("frame.forget", "forget.look"),
)


class SoakRun:
    """Tracks the expected enrollments, and compares them with the gallery after each visit."""

    def __init__(self, kiosk, seed, people=None):
        self.kiosk, self.controller, self.random = kiosk, kiosk.controller, random.Random(seed)
        self.people = range(people or len(SIMULATED_VISITORS))
        self.records, self.counts, self.visit_number = {}, Counter(), 0
        self.visit_types = {
            self.run_full_visit: 6,
            self.run_return_visit: 3,
            self.run_non_mated_visit: 2,
            self.run_duplicate_enrollment: 1,
            self.run_abandoned_visit: 3,
            self.run_camera_fault: 1,
            self.run_second_subject: 1,
            self.run_failed_job: 1,
            self.run_erasure_by_face: 2,
            self.run_erasure_by_code: 2,
            self.run_photograph: 2,
        }

    def run_visits(self, count):
        """Run `count` visits: one of each type, and then random ones. Yields each visit number."""
        visit_types = [
            *self.visit_types,
            *self.random.choices(list(self.visit_types), list(self.visit_types.values()), k=count),
        ]
        with patch.object(
            clock, "get_current_time", lambda: datetime.now(UTC) + timedelta(seconds=self.kiosk.clock_offset)
        ):
            for self.visit_number, visit_type in enumerate(visit_types[:count], 1):
                self._advance_time()
                self.counts[visit_type.__name__] += 1
                visit_type()
                self.kiosk.abandon_visit()
                self.kiosk.wait_for_idle()
                assert self.kiosk.enrolled_names == {name for name, _, _ in self.records.values()}, visit_type.__name__
                yield self.visit_number

    def _advance_time(self):
        """Advance the clock, past any expiry that would otherwise occur during the next visit."""
        self.kiosk.advance_clock(self.random.expovariate(1 / 60))
        for person, (_, _, enrollment_time) in list(self.records.items()):
            if (remaining_seconds := enrollment_time + HOUR - self.kiosk.get_time()) < 600:
                self.kiosk.advance_clock(max(0, remaining_seconds) + 1)
                del self.records[person]
                self.counts["expired"] += 1
        self.kiosk.window.session.run_maintenance()
        self.kiosk.wait_for_idle()

    def _select_visitor(self, *, is_enrolled, shot=101):
        for _ in range(MAX_SETUP_TRIES):  # A refused enrollment is counted, and is no reason to end the run.
            if is_enrolled and not self.records:
                self.enroll_visitor()
                self.controller.go_home()
        assert self.records or not is_enrolled, f"{MAX_SETUP_TRIES} enrollments in a row failed: {self.counts}"
        if not is_enrolled and len(self.records) == len(self.people):
            self.run_erasure_by_code()
            self.controller.go_home()
        person = self.random.choice([index for index in self.people if (index in self.records) == is_enrolled])
        self.kiosk.set_visitor(person, shot)
        return person

    def enroll_visitor(self, during_capture=lambda: None):
        person = self._select_visitor(is_enrolled=False, shot=100)
        self.kiosk.begin_enrollment(f"Guest {self.visit_number}-{person}")
        during_capture()
        if (step := self.kiosk.wait_for_input()) is Step.SAVED:
            self.records[person] = (self.controller.visit.nickname, self.controller.visit.code, self.kiosk.get_time())
        self.counts[f"enrollment: {self.controller.visit.notice or step.name.lower()}"] += 1
        return person

    def recognize_visitor(self, person):
        self.kiosk.set_visitor(person).recognize_visitor()
        assert self.kiosk.displayed_name in (None, self.records.get(person, [None])[0]), "the wrong name"
        result = self.controller.visit.result
        outcome = result.identification.verdict.outcome if result else self.controller.visit.notice
        self.counts[f"{'enrolled visitor' if person in self.records else 'stranger'}: {outcome}"] += 1

    def run_full_visit(self):
        self.recognize_visitor(self.enroll_visitor())

    def run_return_visit(self):
        self.recognize_visitor(self._select_visitor(is_enrolled=True))

    def run_non_mated_visit(self):
        self.recognize_visitor(self._select_visitor(is_enrolled=False))

    def run_duplicate_enrollment(self):
        self._select_visitor(is_enrolled=True)
        assert not self.kiosk.enroll_visitor("Twice"), "enrolled twice"

    def run_abandoned_visit(self):
        kiosk, controller = self.kiosk, self.controller
        self._select_visitor(is_enrolled=False, shot=100)
        kiosk.webcam.follows_prompts = False
        steps = (
            lambda: kiosk.click_button("attract.start"),
            lambda: kiosk.click_button("consent.agree"),
            lambda: kiosk.click_button("frame.next"),
            lambda: kiosk.wait_until(
                lambda: controller.capture.session.get_turn_prompt() in (TurnPrompt.LEFT, TurnPrompt.RIGHT)
            ),
        )
        for step in steps[: self.random.randint(1, len(steps))]:
            step()

    def run_camera_fault(self):
        fault = self.random.choice(("lost", "lost", "frozen", "black"))
        is_persistent = self.random.random() < 0.5

        def simulate_outage():
            self.kiosk.webcam.follows_prompts = False
            self.kiosk.set_webcam_fault(fault)
            self.kiosk.advance_clock(10 * is_persistent)
            self.kiosk.webcam.follows_prompts = True
            self.kiosk.set_webcam_fault(None)

        self.enroll_visitor(simulate_outage)

    def run_second_subject(self):
        def show_second_subject():
            pair = compose_side_by_side(render_view(0, "face", 100), render_view(1, "face", 100))
            self.kiosk.image_overrides = {"face": pair, "ear": pair}
            session = self.controller.capture.session
            self.kiosk.wait_until(lambda: session.get_selection(session.prompted_trait).paused)
            self.kiosk.image_overrides.clear()

        self.enroll_visitor(show_second_subject)

    def run_failed_job(self):
        self._select_visitor(is_enrolled=False)
        with patch.object(self.controller.service.engine, "enroll", side_effect=GalleryError("The disk is full.")):
            self.kiosk.enroll_visitor()
        assert self.controller.visit.notice == "failed"

    def run_erasure_by_face(self):
        person = self._select_visitor(is_enrolled=True)
        self.kiosk.click_button("frame.forget")
        self.kiosk.click_button("forget.look")
        self.kiosk.wait_for_input()
        self.counts[f"by face: {self.controller.visit.notice}"] += 1
        if self.controller.visit.notice == "erased":
            del self.records[person]

    def run_photograph(self):
        """Try to enroll, recognize or erase someone with a print that is turned as prompted."""
        keys = self.random.choice(PHOTOGRAPH_BUTTONS)
        person = self._select_visitor(is_enrolled=keys[0] != "attract.start")
        rng = np.random.default_rng(self.visit_number)
        self.kiosk.set_photograph(person, self.random.choice(list(SheetShape)), rng)
        for key in keys:
            self.kiosk.click_button(key)
        self.kiosk.wait_for_input()
        notice = self.controller.visit.notice
        assert notice in (Notice.TURN_FAILED, Notice.NO_SAMPLE), "a photograph was accepted"
        self.counts[f"photograph at {keys[-1]}: {notice}"] += 1

    def run_erasure_by_code(self):
        _, code, _ = self.records.pop(self._select_visitor(is_enrolled=True))
        self.kiosk.click_button("frame.forget")
        self.kiosk.type_text(code + "\r")
        self.kiosk.wait_for_input()
        assert self.controller.visit.notice == "erased"


def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--visits", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    desktop.use_offscreen_platform()
    app.create_application("dark")
    images = [
        render_view(person, trait, shot)
        for person in range(len(SIMULATED_VISITORS))
        for trait in ("face", "ear", "iris")
        for shot in (100, 101)
    ]
    turned_views = product(range(len(SIMULATED_VISITORS)), (100, 101), range(-90, 91, 15))
    images += [encode_turned_view(*view) for view in turned_views]
    image_megabytes = sum(image.nbytes for image in images) / 1e6
    errors, memory, start_time = [], [], time.monotonic()
    with (
        shorten_delays(),
        TemporaryDirectory() as temporary_directory,
        app.ErrorReporter(Path(temporary_directory) / "log", errors.append),
    ):
        kiosk = ScriptedKiosk()
        try:
            kiosk.window.start_preparation()
            kiosk.wait_until(lambda: not kiosk.window.session.background.is_busy())
            soak = SoakRun(kiosk, options.seed)
            for visit_number in soak.run_visits(options.visits):
                memory.append(get_resident_megabytes() - image_megabytes)
                if visit_number % 100 == 0:
                    print(
                        f"{visit_number} visits, {memory[-1]:.0f} MB, {time.monotonic() - start_time:.0f} s",
                        file=sys.stderr,
                    )
            print("Matchers:", *kiosk.controller.service.engine.matchers().values())
        finally:
            kiosk.window.shut_down()
    for error in errors:
        traceback.print_exception(error)
    for name, count in sorted(soak.counts.items()):
        print(f"{count:6}  {name}")
    steady_memory = memory[min(WARMUP_VISITS, len(memory)) - 1 :]
    growth = max(steady_memory) / steady_memory[0] - 1
    print(f"{len(errors)} errors. {time.monotonic() - start_time:.0f} s, {time.process_time():.0f} s of CPU.")
    print(
        f"Memory: {steady_memory[0]:.0f} MB warm, {steady_memory[-1]:.0f} MB at the end, "
        f"{max(steady_memory):.0f} MB at most ({growth:+.1%})."
    )
    return 1 if errors or growth > MAX_MEMORY_GROWTH else 0


if __name__ == "__main__":
    sys.exit(main())
