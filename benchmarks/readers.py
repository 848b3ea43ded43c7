"""Times each reader on a small and a large file, beside a library that only decodes the same file.

    python -m benchmarks.readers [images] [video] [rosters] [scores] [ranks]

Each time is the shortest of several runs by the clock, with the file in the page cache.
"""

import argparse
import csv
import json
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import scipy.io
from python_calamine import CalamineWorkbook

from benchmarks import data_files
from benchmarks.runs import measure_best_seconds
from benchmarks.timing import print_comparison
from biogui.capture.video import read_video_frames
from biogui.demo.people import make_people
from biogui.engine.roster import read_roster
from biogui.formats.images import Image, read_image, to_gray
from biogui.formats.rank_files import read_rank_queries
from biogui.formats.score_files import read_score_files
from tests.support import records

_FRAME_RATE, _FRAME_COUNT = 30, 60


class Case(NamedTuple):
    label: str
    """A template with the field `size`."""
    suffix: str
    sizes: tuple[int, ...]
    write_file: Callable[[Path, int], object]
    read_file: Callable[[Path], object]
    peer_name: str
    read_with_peer: Callable[[Path], object]


@cache
def render_image(height: int) -> Image:
    """Return a 4:3 image with sensor noise at full resolution, so that it compresses like a photograph."""
    image = cv2.resize(make_people(1)[0].render_head(0), (height * 4 // 3, height))
    return cv2.add(image, np.random.default_rng(0).integers(0, 5, image.shape, np.uint8))


def write_image(path: Path, height: int) -> None:
    image_format = PIL.Image.registered_extensions()[path.suffix]
    options = {"PNG": {"compress_level": 1}, "WEBP": {"method": 0}, "AVIF": {"speed": 10}}.get(image_format, {})
    path.write_bytes(records.encode_image(render_image(height), image_format, **options))


def write_record(build_record: Callable[[Image], bytes], path: Path, height: int) -> None:
    """Write the record to `path`, and its image to a PNG file beside it."""
    image = to_gray(render_image(height))
    path.write_bytes(build_record(image))
    path.with_suffix(".png").write_bytes(records.encode_image(image, "PNG"))


def decode_with_pillow(path: Path) -> np.ndarray:
    with PIL.Image.open(path) as image:
        return np.asarray(image)


def list_image_cases() -> Iterator[Case]:
    for suffix in (".jpg", ".png", ".tif", ".webp", ".avif"):
        label = f"{suffix}, {{size:,}} rows"
        yield Case(label, suffix, (480, 3000), write_image, read_image, "Pillow", decode_with_pillow)
    for name, suffix, build_record in (
        ("ISO 19794-4", ".fir", lambda image: records.build_finger_2011([image], "PNG")),
        ("ANSI/NIST", ".an2", lambda image: records.build_transaction([records.build_tagged_image(14, image, "PNG")])),
    ):
        yield Case(
            f"{name} record with a PNG, {{size:,}} rows",
            suffix,
            (480, 1500),
            partial(write_record, build_record),
            read_image,
            "Pillow, the PNG alone",
            lambda path: decode_with_pillow(path.with_suffix(".png")),
        )


def write_video(codec: str, path: Path, height: int) -> None:
    image = render_image(height)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), _FRAME_RATE, image.shape[1::-1])
    for index in range(_FRAME_COUNT):
        writer.write(np.roll(image, index, 1))
    writer.release()


def decode_with_opencv(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass


def list_video_cases() -> Iterator[Case]:
    for codec, suffix in (("MJPG", ".avi"), ("mp4v", ".mp4")):
        yield Case(
            f"{suffix}, {_FRAME_COUNT} frames of {{size:,}} rows",
            suffix,
            (480, 1080),
            partial(write_video, codec),
            lambda path: deque(read_video_frames(path, 60, _FRAME_RATE), 0),
            "OpenCV",
            decode_with_opencv,
        )


def read_with_csv(path: Path, delimiter: str = ",") -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def read_with_calamine(path: Path) -> object:
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def list_roster_cases() -> Iterator[Case]:
    for suffix, write_file, *peer in (
        (".csv", data_files.write_roster, "csv", read_with_csv),
        (".xlsx", data_files.write_roster_workbook, "calamine", read_with_calamine),
    ):
        yield Case(f"Roster, {suffix}, {{size:,}} people", suffix, (5000, 50_000), write_file, read_roster, *peer)


def list_score_cases() -> Iterator[Case]:
    load_matrix = partial(np.loadtxt, delimiter=",", skiprows=1, converters={0: len})
    read_spaced = partial(read_with_csv, delimiter=" ")
    for name, suffix, write_file, *peer in (
        ("Matrix", ".csv", data_files.write_matrix, "numpy.loadtxt", load_matrix),
        ("Matrix", ".csv.gz", data_files.write_compressed_matrix, "numpy.loadtxt", load_matrix),
        ("Localized matrix", ".csv", data_files.write_localized_matrix, "csv", partial(read_with_csv, delimiter=";")),
        ("Matrix", ".npy", data_files.write_npy_matrix, "numpy.load", np.load),
        ("Matrix", ".mat", data_files.write_mat_matrix, "scipy.io.loadmat", scipy.io.loadmat),
        ("Plain list", ".txt", data_files.write_plain_list, "csv", read_spaced),
        ("Shuffled list with labels", ".csv", data_files.write_labeled_list, "csv", read_with_csv),
        ("Bob's list", ".txt", data_files.write_bob_list, "csv", read_spaced),
    ):
        label = f"{name}, {suffix}, {{size:,}} × {{size:,}} scores"
        yield Case(label, suffix, (150, 500), write_file, lambda path: read_score_files([path]), *peer)


def list_rank_cases() -> Iterator[Case]:
    read_spaced = partial(read_with_csv, delimiter=" ")
    for label, suffix, sizes, write_file, *peer in (
        ("TREC run, {size:,} queries", ".run", (400, 4000), data_files.write_trec_run, "csv", read_spaced),
        ("Scores of {size:,} people", ".csv", (5000, 50_000), data_files.write_person_scores, "csv", read_with_csv),
        (
            "JSON scores of {size:,} people",
            ".json",
            (5000, 50_000),
            data_files.write_rank_json,
            "json",
            lambda path: json.loads(path.read_text()),
        ),
    ):
        yield Case(label, suffix, sizes, write_file, read_rank_queries, *peer)


GROUPS = {
    "images": list_image_cases,
    "video": list_video_cases,
    "rosters": list_roster_cases,
    "scores": list_score_cases,
    "ranks": list_rank_cases,
}


def run_case(case: Case, directory: Path) -> None:
    path = directory / f"input{case.suffix}"
    for size in case.sizes:
        case.write_file(path, size)
        seconds, peer_seconds = (
            measure_best_seconds(partial(read_file, path)) for read_file in (case.read_file, case.read_with_peer)
        )
        print_comparison(case.label.format(size=size), seconds, case.peer_name, peer_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", choices=GROUPS)
    with tempfile.TemporaryDirectory() as directory:
        for group in parser.parse_args().groups or GROUPS:
            for case in GROUPS[group]():
                run_case(case, Path(directory))


if __name__ == "__main__":
    main()
