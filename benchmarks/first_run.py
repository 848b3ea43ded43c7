"""Times `biogui identify` with an empty numba cache, as after `pip install`, and then again with that cache.

python -m benchmarks.first_run [--repeats N]

Python's bytecode is already compiled in both runs, as pip leaves it.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import PASSPHRASE, ROOT, format_seconds, print_result
from biogui.demo.people import make_people
from biogui.formats.images import encode_jpeg

SUBJECT_COUNT = 4
TRAIT_SETS = ("face", "ear", "iris"), ("face", "ear", "iris", "finger"), ("finger",)


def time_command(cache_directory: Path, *arguments: str | Path) -> float:
    environment = {**os.environ, "BIOGUI_PASSPHRASE": PASSPHRASE, "NUMBA_CACHE_DIR": str(cache_directory)}
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "biogui", *arguments], cwd=ROOT, env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - start


def write_images(directory: Path, traits: tuple[str, ...]) -> None:
    """Write the references of all subjects to `people`, and the probe of one to `probe`."""
    subjects = make_people(SUBJECT_COUNT)
    for relative_path, subject, shot in [
        *((f"people/{item.name}", item, 0) for item in subjects),
        ("probe", subjects[1], 1),
    ]:
        for trait in traits:
            (directory / relative_path / trait).mkdir(parents=True)
            (directory / relative_path / trait / "1.jpg").write_bytes(encode_jpeg(subject.photograph(trait, shot)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    repeat_count = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as work_directory:
        for traits in TRAIT_SETS:
            directory = Path(work_directory, "-".join(traits))
            write_images(directory, traits)
            gallery = "--gallery", directory / "gallery.db"
            time_command(Path(work_directory, "cache"), "enroll", *gallery, "--consent-on-file", directory / "people")
            timings = [
                [
                    time_command(directory / f"cache{repeat}", "identify", *gallery, directory / "probe")
                    for _ in range(2)
                ]
                for repeat in range(repeat_count)
            ]
            first, later = (statistics.median(column) for column in zip(*timings, strict=True))
            measurement = f"{format_seconds(first)}; a later one {format_seconds(later)}"
            print_result(f"First identification by {', '.join(traits)}", measurement, first / later)


if __name__ == "__main__":
    main()
