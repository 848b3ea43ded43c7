"""Error rates of the liveness check, in the terms of ISO/IEC 30107-3. Every attack is simulated.

    python -m benchmarks.liveness DATA [--half a|b] [--attacks 150] [--only NAME...]

DATA holds `turns/pointing` and `face/london`. Half a, the even-numbered people, is for tuning and b for reporting.
Attacks are checked as recordings, in either order, which is the weaker form of the check.
"""

import argparse
import time
from collections import Counter
from functools import cached_property, partial
from itertools import count, cycle, islice, product
from pathlib import Path

import cv2
import numpy as np

from biogui.capture import FrameSelector
from biogui.capture.liveness.head_turn import HeadTurnCheck, choose_turn_order
from biogui.capture.liveness.track import locate_face
from biogui.demo.people import make_people
from biogui.demo.photograph import Photograph, SheetShape
from biogui.engine.continuity import detect_subject_change
from biogui.traits import TRAITS, Sample
from tests.support import presentations
from tests.support.presentations import LEFT_FIRST, RIGHT_FIRST, hold_views, list_turn_indices, run_check

FRAME_RATE = 10
REACTION_SECONDS, TURN_DEGREES_PER_SECOND = 0.4, 110


class Benchmark:
    def __init__(self, data_directory, half, attack_count):
        self._directory, self._parity, self._attack_count = data_directory, "ab".index(half), attack_count
        self._rng = np.random.default_rng(self._parity)
        self._subjects = make_people(24)[self._parity :: 2]

    def _list_people(self, relative_path):
        directories = sorted((self._directory / relative_path).iterdir())
        return [directory for directory in directories if int(directory.name) % 2 == self._parity]

    @cached_property
    def _turns(self):
        """13 views for each series of each person."""
        series = [path for person in self._list_people("turns/pointing") for path in sorted(person.iterdir())]
        return [[cv2.imread(path) for path in sorted(directory.iterdir())] for directory in series]

    @cached_property
    def _photographs(self):
        """Frontal images with their face's pose."""
        images = [cv2.imread(person / "front.jpg") for person in self._list_people("face/london")]
        images += [views[6] for views in self._turns] + [subject.render_head(0) for subject in self._subjects]
        faces = [TRAITS["face"].extract_sample(image) for image in images]
        return [
            (image, locate_face(face)) for image, face in zip(images, faces, strict=True) if isinstance(face, Sample)
        ]

    def check_real_turns(self):
        for views, (direction, order) in product(self._turns, ((1, LEFT_FIRST), (-1, RIGHT_FIRST))):
            frames = (self._add_noise(frame) for frame in hold_views(views, list_turn_indices(direction)))
            yield run_check(frames, FRAME_RATE, order)

    def check_synthetic_turns(self, frame_rate, turn_seconds=0.9):
        for subject, (direction, order) in product(self._subjects, ((1, LEFT_FIRST), (-1, RIGHT_FIRST))):
            frames = presentations.render_turn(subject, frame_rate, direction, 101 + direction, turn_seconds)
            yield run_check(frames, frame_rate, order, traits=["face"])

    def check_prints(self, shape, is_turned=True):
        for image, pose in islice(cycle(self._photographs), self._attack_count):
            photograph = Photograph(image, pose, shape, self._rng)
            peak = self._rng.uniform(35, 70) * self._rng.choice([-1, 1]) * is_turned
            frames = islice(presentations.turn_photograph(photograph, peak), 6, None)
            yield run_check(frames, traits=["face"])

    def check_swapped_photographs(self, strides):
        """One person's views, `stride` times 15 degrees apart, exchanged by a cut or by sliding."""
        london = [self._load_london_views(person) for person in self._list_people("face/london")]
        cases = [(views, stride) for views in self._turns for stride in strides]
        cases += [(views, 3) for views in london if 3 in strides]
        for index, (views, stride) in enumerate(islice(cycle(cases), self._attack_count)):
            indices, frames = list_turn_indices(self._rng.choice([-1, 1]), stride), [views[6]] * 2
            for view_index in indices[1:]:
                view = self._misalign_image(views[view_index])
                frames += [*presentations.slide_between(frames[-1], view, 2 * (index % 3 == 2)), view, view]
            yield run_check(frames, traits=["face"])

    def check_substitutions(self, photograph_first):
        """Yield whether another person's photograph got a passed result from a live turn before or after it."""
        for index, views in zip(range(self._attack_count), cycle(self._turns), strict=False):
            own_series = index % len(self._turns) // 2
            others = [other[6] for number, other in enumerate(self._turns) if number // 2 != own_series]
            photograph = self._misalign_image(others[self._rng.integers(len(others))])
            turn = list(hold_views(views, list_turn_indices(self._rng.choice([-1, 1])), 3, 1))
            slide_count = int(self._rng.choice([0, 3, 8]))
            if photograph_first:
                frames = [photograph] * 7 + [*presentations.slide_between(photograph, turn[0], slide_count), *turn]
            else:
                frames = [*turn, *presentations.slide_between(turn[-1], photograph, slide_count)] + [photograph] * 8
            state = run_check(frames, traits=["face"], sample_count=2)
            faces = [TRAITS["face"].extract_sample(image) for image in (views[6], photograph)]
            yield state.has_passed and any(find_closest(sample, faces) for sample in state.face.samples)

    def check_replays(self):
        """One recording per person, which always turns left first, against random prompts."""
        for views in islice(cycle(self._turns), self._attack_count):
            frames = hold_views(views, list_turn_indices(), frames_per_view=1)
            yield run_check(frames, FRAME_RATE, choose_turn_order(), traits=["face"])

    def measure_durations(self):
        """Print the capture time of face and ear for a cooperative subject, with and without the check."""
        for sample_count in (1, 2):
            seconds = [
                [simulate(subject, sample_count) for simulate in (simulate_plain_capture, simulate_turn_capture)]
                for subject in self._subjects[:6]
            ]
            plain, checked = np.mean(seconds, 0)
            longest = np.diff(seconds).max()
            print(f"{sample_count} per trait: {plain:.1f} s without, {checked:.1f} s with, at most {longest:+.1f} s")

    def _add_noise(self, image):
        return (image + self._rng.normal(0, 2, (*image.shape[:2], 1))).clip(0, 255).astype(np.uint8)

    def _misalign_image(self, image):
        height, width = image.shape[:2]
        transform = cv2.getRotationMatrix2D((width / 2, height / 2), self._rng.normal(0, 1), 1)
        transform[:, 2] += self._rng.normal(0, 2, 2)
        return cv2.warpAffine(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)

    def _load_london_views(self, person):
        profiles = self._directory / "ear/london" / person.name
        paths = (
            profiles / "right-profile",
            person / "right-34",
            person / "front",
            person / "left-34",
            profiles / "left-profile",
        )
        return {3 * index: presentations.fit_frame(cv2.imread(f"{path}.jpg")) for index, path in enumerate(paths)}


def find_closest(sample, candidates):
    """Return the index of the face in `candidates` whose crop differs least from that of `sample`."""
    center = np.s_[48:-32, 48:-48]
    return int(np.argmin([cv2.norm(sample.pixels[center], other.pixels[center]) for other in candidates]))


def follow_prompts(subject, get_target_yaw):
    """Yield (frame, time) of `subject`, who turns towards `get_target_yaw()` after a reaction time."""
    yaw, target, change_time = 0.0, 0.0, 0.0
    for index in count():
        seconds = index / FRAME_RATE
        if (prompted := get_target_yaw()) != target and seconds - change_time >= REACTION_SECONDS:
            target = prompted
        change_time = seconds if prompted == target else change_time
        max_step = TURN_DEGREES_PER_SECOND / FRAME_RATE
        yaw += np.clip(target - yaw, -max_step, max_step)
        yield subject.render_head(yaw + np.sin(5 * seconds), 100), seconds


def simulate_plain_capture(subject, sample_count):
    selectors = {trait: FrameSelector(sample_count) for trait in ("face", "ear")}
    for image, seconds in follow_prompts(subject, lambda: 0 if "face" in selectors else 87):
        trait, selector = next(iter(selectors.items()))
        if selector.add_result(TRAITS[trait].extract_sample(image), seconds).finished:
            del selectors[trait]
        if not selectors:
            break
    return seconds


def simulate_turn_capture(subject, sample_count):
    extractors = {trait: TRAITS[trait] for trait in ("face", "ear")}
    check = HeadTurnCheck(extractors, LEFT_FIRST, detect_subject_change, sample_count=sample_count)
    for image, seconds in follow_prompts(subject, lambda: 87 * check.state.prompt.direction):
        if check.add_frame(image, seconds).prompt is None:
            break
    return seconds if check.state.has_passed else np.nan


def describe_result(result):
    if isinstance(result, bool):
        return "passed" if result else "rejected"
    return "passed" if result.has_passed else str(result.face.liveness_failure or "no face")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--half", choices="ab", default="b")
    parser.add_argument("--attacks", type=int, default=150, help="presentations of each kind")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the rows to measure")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    benchmark = Benchmark(options.data_directory, options.half, options.attacks)
    rows = {
        "real": benchmark.check_real_turns,
        "synthetic-10": partial(benchmark.check_synthetic_turns, 10),
        "synthetic-30": partial(benchmark.check_synthetic_turns, 30),
        "synthetic-10-fast": partial(benchmark.check_synthetic_turns, 10, 0.6),
        "still": partial(benchmark.check_prints, SheetShape.FLAT, is_turned=False),
        **{str(shape): partial(benchmark.check_prints, shape) for shape in SheetShape},
        "swapped": partial(benchmark.check_swapped_photographs, (3, 6)),
        "swapped-30": partial(benchmark.check_swapped_photographs, (2,)),
        "photograph-after": partial(benchmark.check_substitutions, False),
        "photograph-before": partial(benchmark.check_substitutions, True),
        "replay": benchmark.check_replays,
    }
    for name in options.only or [*rows, "duration"]:
        if name == "duration":
            benchmark.measure_durations()
            continue
        start_time, counts = time.process_time(), Counter(map(describe_result, rows[name]()))
        passed_count, cpu_seconds = counts.pop("passed", 0), time.process_time() - start_time
        total = passed_count + counts.total()
        print(f"{name:18} {passed_count:3} of {total:3} passed  {dict(counts)}  {cpu_seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
