"""Times whole commands, each in a process of its own."""

import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.bare_face import time_bare_pipeline
from benchmarks.context import LARGE, MEDIUM, SMALL, BenchmarkContext
from benchmarks.timing import format_seconds, print_comparison, print_result

_BARE = "bare YuNet + SFace"
_ROUND_COUNT = 3


def benchmark_identify(context: BenchmarkContext) -> None:
    if context.data_directory:
        people, attempts = context.get_real_inputs()
        if not (gallery := context.work_directory / "real.db").exists():
            context.run_command("enroll", "--gallery", gallery, "--consent-on-file", people)
        _compare_attempts(context, "One more attempt, real JPEG files", gallery, attempts)
    attempts = context.get_attempt_directories() * 4
    _compare_attempts(context, "One more attempt, synthetic JPEG files", context.get_gallery(SMALL), attempts)


def benchmark_gallery_sizes(context: BenchmarkContext) -> None:
    print_result("`biogui --help`", format_seconds(context.run_command("--help")["seconds"]))
    for size in (SMALL, MEDIUM, LARGE):
        gallery = context.get_gallery(size)
        first_seconds, further_seconds = _time_attempts(context, gallery, context.get_attempt_directories() * 4)
        print_result(
            f"`identify`, {size:,} enrolled",
            f"{format_seconds(first_seconds)}, and {format_seconds(further_seconds)} for each further attempt",
        )
        listing = context.run_command("people", "--json", "--gallery", gallery)
        print_result(f"`people`, {size:,} enrolled", format_seconds(listing["seconds"]))


def benchmark_enroll(context: BenchmarkContext) -> None:
    few, many = (_time_enrollment(context, context.get_people_directory(size)) for size in (20, 200))
    _print_scaling("enroll", few, many)
    beside = _time_enrollment(context, context.get_people_directory(200), context.get_gallery(MEDIUM))
    print_comparison("`enroll` of those 200 beside 10,000", beside["seconds"], "empty gallery", many["seconds"])


def benchmark_photographs(context: BenchmarkContext) -> None:
    if directory := context.photograph_directory:
        files = sorted(directory.rglob("*.jpg"))
        seconds = _time_enrollment(context, directory)["seconds"]
        bare_seconds = len(files) * time_bare_pipeline(files[:: 1 + len(files) // 300])
        print_comparison(f"`enroll` of {len(files):,} face photographs", seconds, _BARE, bare_seconds)


def benchmark_evaluate(context: BenchmarkContext) -> None:
    directories = [context.get_people_directory(size) for size in (20, 200)]
    _print_scaling("evaluate", *(context.run_command("evaluate", "--json", directory) for directory in directories))


def _compare_attempts(context: BenchmarkContext, label: str, gallery: Path, attempts: list[Path]) -> None:
    """Alternate the command with its peer, since the speed of a shared machine drifts."""
    faces = [next((attempt / "face").iterdir()) for attempt in attempts]
    rounds = [(_time_attempts(context, gallery, attempts)[1], time_bare_pipeline(faces)) for _ in range(_ROUND_COUNT)]
    seconds, bare_seconds = map(statistics.median, zip(*rounds, strict=True))
    print_comparison(label, seconds, _BARE, bare_seconds)


def _time_attempts(context: BenchmarkContext, gallery: Path, attempts: list[Path]) -> tuple[float, float]:
    """Return the seconds of the command with one attempt, and those that each further attempt adds."""
    single, batch = (
        context.run_command("identify", "--json", "--gallery", gallery, *paths)["seconds"]
        for paths in (attempts[:1], attempts)
    )
    return single, (batch - single) / (len(attempts) - 1)


def _time_enrollment(context: BenchmarkContext, people: Path, initial_gallery: Path | None = None) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=context.work_directory) as work_directory:
        gallery = Path(work_directory, "g.db")
        if initial_gallery:
            shutil.copyfile(initial_gallery, gallery)
        return context.run_command(
            "enroll", "--gallery", gallery, "--consent-on-file", "--allow-duplicates=benchmark", people
        )


def _print_scaling(command: str, few: dict[str, float], many: dict[str, float]) -> None:
    label = f"`{command}`, 200 people × 6 images"
    print_comparison(label, many["seconds"], "20 people", few["seconds"])
    print_result(f"{label}: cores busy", f"{many['processor'] / many['seconds']:.1f}")
    print_result(f"{label}: memory", f"{many['megabytes']:.0f} MB; 20 people {few['megabytes']:.0f} MB")
