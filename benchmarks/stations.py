"""Stations that enroll, identify and erase while their PostgreSQL server is killed: python -m benchmarks.stations"""

import json
import multiprocessing
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import typer

from benchmarks.timing import PASSPHRASE
from biogui.engine import Action, Attempt, BioguiError, ConnectionLostError, Consent, Engine, EnrollmentError
from biogui.engine.workers import use_one_thread_a_job
from biogui.gallery import UnknownOutcomeError
from tests.support.postgresql import PostgresServer
from tests.support.subjects import SyntheticSubjects

_SUBJECT_COUNT = 12
"""So few that stations often enroll or erase the same subject at once."""
_TRAITS = ("face", "iris")


class Operation(NamedTuple):
    """A call that returned. The times are of `time.monotonic`, which all processes share."""

    kind: str
    subject: int
    person_id: str | None
    started: float
    ended: float


def run_station(
    url: str,
    seed: int,
    attempts: Sequence[tuple[Attempt, Attempt]],
    operation_count: int,
    barrier: Any,
    progress: Any,
    results: Any,
) -> None:
    """Put the operations and error counts in `results`. `attempts` holds a reference and a probe for each subject."""
    use_one_thread_a_job()
    rng, operations, errors = random.Random(seed), [], Counter[str]()

    def retry_call[Result](call: Callable[[], Result]) -> Result:
        while True:
            try:
                return call()
            except ConnectionLostError as error:
                errors["unknown_outcomes" if isinstance(error, UnknownOutcomeError) else "connection_errors"] += 1
                time.sleep(0.3)

    def enroll_subject(subject: int) -> str | None:
        with suppress(EnrollmentError):
            return engine.enroll(str(subject), attempts[subject][0].samples, Consent.on_file(_TRAITS)).id
        return None

    def identify_subject(subject: int) -> str | None:
        return engine.identify(attempts[subject][1]).verdict.person

    def erase_subject(subject: int) -> str | None:
        for person in engine.find_people(str(subject)):
            operations.append(Operation("erasure begun", subject, person.id, time.monotonic(), 0))
            try:
                engine.forget(person.id)
            except BioguiError as error:
                if type(error) is not BioguiError:  # Otherwise another station was first.
                    raise
            else:
                return person.id
        return None

    calls = {"enroll": enroll_subject, "identify": identify_subject, "erase": erase_subject}
    with retry_call(partial(Engine.open, url, PASSPHRASE)) as engine:
        barrier.wait()
        for kind in rng.choices(list(calls), (4, 4, 2), k=operation_count):
            subject, started = rng.randrange(len(attempts)), time.monotonic()
            person_id = retry_call(partial(calls[kind], subject))
            operations.append(Operation(kind, subject, person_id, started, time.monotonic()))
            with progress.get_lock():
                progress.value += 1
    results.put((operations, errors))


def count_violations(engine: Engine, operations: Sequence[Operation]) -> dict[str, int]:
    """Compare what the stations were told with each other, and with the final gallery and its audit log."""
    enrollments, erasures = (
        {item.person_id: item for item in operations if item.kind == kind and item.person_id}
        for kind in ("enroll", "erase")
    )
    erasure_starts: dict[str | None, float] = {}
    for item in sorted((item for item in operations if item.kind == "erasure begun"), key=lambda item: item.started):
        erasure_starts.setdefault(item.person_id, item.started)
    stored_ids, counts = {person.id for person in engine.list_people()}, Counter[str]()
    logged_ids, present_ids = set(), set()
    for event in reversed(engine.list_audit_events()):  # In commit order.
        if event.action is Action.ENROLLED:
            logged_ids.add(event.person)
            if own := enrollments.get(event.person):
                counts["enrolled_twice"] += any(enrollments[other].subject == own.subject for other in present_ids)
                present_ids.add(event.person)
        elif event.action is Action.ERASED:
            present_ids.discard(event.person)
        elif event.action is Action.IDENTIFIED:
            counts["erased_named"] += event.person not in present_ids
    for search in (item for item in operations if item.kind == "identify"):
        if search.person_id:
            counts["erased_named"] += search.person_id in erasures and erasures[search.person_id].ended < search.started
            counts["wrong_person_named"] += enrollments[search.person_id].subject != search.subject
        else:
            counts["enrolled_but_missed"] += any(
                item.subject == search.subject
                and item.ended < search.started
                and erasure_starts.get(person_id, search.ended) >= search.ended
                for person_id, item in enrollments.items()
            )
    return {
        "enrollments_lost": len(
            (enrollments.keys() - stored_ids - erasure_starts.keys()) | (enrollments.keys() - logged_ids)
        ),
        "erasures_lost": len(erasures.keys() & stored_ids),
        "saved_but_never_acknowledged": len(logged_ids - enrollments.keys()),
        **{key: counts[key] for key in ("enrolled_twice", "erased_named", "wrong_person_named", "enrolled_but_missed")},
        "integrity_problems": len(engine.find_problems()),
    }


def main(stations: int = 8, operations: int = 2000, kills: int = 20) -> None:
    subjects, context = SyntheticSubjects(), multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["biogui.engine", "biogui.gallery.backends.postgresql"])
    attempts = [
        tuple(subjects.make_attempt(shot=shot, **dict.fromkeys(_TRAITS, subject)) for shot in (0, 5))
        for subject in range(_SUBJECT_COUNT)
    ]
    barrier, progress, results = context.Barrier(stations), context.Value("i", 0), context.Queue()
    with PostgresServer(is_durable=True) as server:
        Engine.open(url := server.create_database(), PASSPHRASE, create=True).close()
        processes = [
            context.Process(
                target=run_station,
                args=(url, seed, attempts, operations // stations, barrier, progress, results),
                daemon=True,
            )
            for seed in range(stations)
        ]
        for process in processes:
            process.start()

        def wait_for_progress(operation_count: float) -> None:
            while progress.value < operation_count:
                if any(process.exitcode for process in processes):
                    raise SystemExit("A station failed.")
                time.sleep(0.01)

        for kill_number in range(1, kills + 1):
            wait_for_progress(kill_number * operations / (kills + 1))
            server.kill_server()
            server.start_server()
        wait_for_progress(operations // stations * stations)
        logs, errors = zip(*(results.get() for _process in processes), strict=True)
        completed = [item for log in logs for item in log]
        with Engine.open(url, PASSPHRASE) as engine:
            violations = count_violations(engine, completed)
    successes = Counter(item.kind for item in completed if item.person_id and item.ended)
    totals = {"operations": progress.value, "kills": kills, "with_a_person": successes, **sum(errors, Counter())}
    print(json.dumps({**totals, "violations": violations}, indent=2))
    raise typer.Exit(int(any(violations.values())))


if __name__ == "__main__":
    typer.run(main)
