"""Times check-in and attendance through the Python API and the commands, in a file and on a PostgreSQL server.

    python -m benchmarks.attendance [--people 100 10000]

Half of the people are present. The server is timed only if PostgreSQL is installed.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.runs import measure_best_seconds, run_command
from benchmarks.timing import PASSPHRASE, format_seconds, print_comparison, print_result
from biogui.addresses import GalleryAddress
from biogui.demo.people import make_people
from biogui.engine import Attempt, Consent, Engine
from tests.support.postgresql import PostgresServer, find_program_directory
from tests.support.queues import enroll_head

_MARKED_COUNT = 100


def create_gallery(path: Path, person_count: int) -> None:
    """Create a gallery of `person_count` people at `path`, of whom half are present today."""
    first, *others = make_people(person_count)
    (sample,) = Attempt.from_images({"iris": first.photograph("iris")}).samples
    samples = [(replace(sample, pixels=sample.pixels[:8, :8], geometry=None), {})]
    with Engine.open(path, PASSPHRASE, create=True) as engine:
        enroll_head(engine, first)
        with engine.gallery.begin_transaction():
            ids = [engine.gallery.add_person(person.name, samples, Consent.on_file(["iris"])).id for person in others]
        engine.mark_present(ids[::2])


def benchmark_gallery(label: str, address: GalleryAddress | str, directory: Path) -> None:
    with Engine.open(address, PASSPHRASE) as engine:
        absent_ids = [item.person.id for item in engine.list_attendance() if not item.is_present][:_MARKED_COUNT]
        for name, operation in {
            "list_attendance": engine.list_attendance,
            "export_attendance": partial(engine.export_attendance, directory / "attendance.csv"),
            f"mark_present and mark_absent, {len(absent_ids)} people": lambda: (
                engine.mark_present(absent_ids),
                engine.mark_absent(absent_ids),
            ),
        }.items():
            print_result(f"{name}, {label}", format_seconds(measure_best_seconds(operation)))
    table_seconds, json_seconds = (
        run_command("attendance", "--gallery", address, *options).seconds for options in ((), ("--json",))
    )
    print_comparison(f"biogui attendance, {label}", table_seconds, "with --json", json_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, nargs="+", default=(100, 10_000))
    for person_count in parser.parse_args().people:
        with tempfile.TemporaryDirectory() as name:
            create_gallery(path := Path(name, "gallery.db"), person_count)
            benchmark_gallery(f"{person_count:,} enrolled, file", path, path.parent)
            if find_program_directory():
                with PostgresServer(is_durable=True) as server:
                    with Engine.open(path, PASSPHRASE) as engine:
                        engine.copy_to(url := server.create_database())
                    benchmark_gallery(f"{person_count:,} enrolled, server", url, path.parent)


if __name__ == "__main__":
    main()
