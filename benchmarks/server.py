"""Identification on a PostgreSQL server beside the same gallery in a file: python -m benchmarks.server [GALLERY]"""

import json
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.galleries import RENDERED_COUNT, get_subjects, populate_gallery, render_images
from benchmarks.timing import PASSPHRASE
from biogui.engine import Attempt, Engine
from biogui.engine.workers import use_one_thread_a_job
from tests.support.postgresql import PostgresServer, Proxy

_LATENCY_SECONDS = 0.002


def measure_identifications(engines: dict[str, Engine], round_count: int, *, after_change: bool) -> dict[str, object]:
    """Return median times. The engines take turns on each attempt, so that other load affects them alike.

    With `after_change`, a record is edited before each search, which invalidates a station's cached queries.
    """
    seconds, cpu_seconds = defaultdict(list), defaultdict(list)
    for subject in get_subjects()[:RENDERED_COUNT]:
        images = render_images(subject, 5)
        for round_index in range(round_count):
            started, cpu_started = time.perf_counter(), time.process_time()
            attempt = Attempt.from_images(images)
            seconds["extraction"].append(time.perf_counter() - started)
            cpu_seconds["extraction"].append(time.process_time() - cpu_started)
            names = list(engines)
            for name in names[round_index % len(names) :] + names[: round_index % len(names)]:
                engine = engines[name]
                if after_change:
                    engine.rename_person(engine.find_people(subject.name)[0].id, subject.name)
                started, cpu_started = time.perf_counter(), time.process_time()
                person_id = engine.identify(attempt).verdict.person
                seconds[name].append(time.perf_counter() - started)
                cpu_seconds[name].append(time.process_time() - cpu_started)
                if person_id is None or engine.name(person_id) != subject.name:
                    raise SystemExit(f"{subject.name} was not identified, so the timing is invalid.")
    medians = {name: statistics.median(values) for name, values in seconds.items()}
    extraction = medians["extraction"]
    return {
        "milliseconds": {name: round(1000 * value, 1) for name, value in medians.items()},
        "cpu_milliseconds": {name: round(1000 * statistics.median(values), 1) for name, values in cpu_seconds.items()},
        "search_ratio": {name: round(medians[name] / medians["file"], 2) for name in engines},
        "ratio_with_extraction": {
            name: round((extraction + medians[name]) / (extraction + medians["file"]), 2) for name in engines
        },
    }


def main(
    gallery: Annotated[Path | None, typer.Argument(help="A file that `populate_gallery` wrote.")] = None,
    people: int = 10_000,
    rounds: int = 6,
) -> None:
    use_one_thread_a_job()
    with ExitStack() as stack:
        gallery = gallery or Path(stack.enter_context(tempfile.TemporaryDirectory())) / "gallery.db"
        if not gallery.exists():
            populate_gallery(gallery, people)
        server = stack.enter_context(PostgresServer(is_durable=True))
        engines = {"file": stack.enter_context(Engine.open(gallery, PASSPHRASE))}
        engines["file"].prepare()
        started = time.perf_counter()
        engines["file"].copy_to(url := server.create_database())
        print(
            json.dumps({"people": engines["file"].count_people(), "copy_seconds": time.perf_counter() - started}),
            flush=True,
        )
        proxy = stack.enter_context(Proxy(server, url, _LATENCY_SECONDS))
        engines["server"] = stack.enter_context(Engine.open(url, PASSPHRASE))
        engines["server + 2 ms"] = stack.enter_context(Engine.open(proxy.url, PASSPHRASE))
        for engine in engines.values():
            engine.prepare()
            engine.warm_up()
        for after_change in (False, True):
            result = measure_identifications(engines, rounds, after_change=after_change)
            print(json.dumps({"after_change": after_change, **result}), flush=True)


if __name__ == "__main__":
    typer.run(main)
