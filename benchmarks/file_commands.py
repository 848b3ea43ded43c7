"""Time and peak memory of `biogui fuse` and `biogui evaluate` on small and large files, with start-up.

python -m benchmarks.file_commands
"""

import tempfile
from pathlib import Path

from benchmarks import data_files
from benchmarks.runs import run_command
from benchmarks.timing import format_seconds, print_result


def benchmark_command(label: str, *arguments: object) -> None:
    seconds, peak_megabytes = run_command(*arguments)
    print_result(label, f"{format_seconds(seconds)}, {peak_megabytes:,.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for count in (100, 2000):
            path = data_files.write_trec_run(directory / "lists.run", count)
            benchmark_command(f"fuse, {count:,} queries", "fuse", path)
            benchmark_command(f"fuse --json, {count:,} queries", "fuse", path, "--json")
            path = data_files.write_person_scores(directory / "scores.csv", count)
            benchmark_command(f"fuse, one query of {count:,} people", "fuse", path)
        for count in (100, 500):
            size = f"{count} × {count}"
            path = data_files.write_labeled_list(directory / "list.csv", count)
            benchmark_command(f"evaluate, a list of {size} scores", "evaluate", "--scores", path)
            paths = [data_files.write_matrix(directory / f"matcher{seed}.csv", count, seed) for seed in range(3)]
            arguments = ("evaluate", "--scores", *paths, "-o", directory / "report.html")
            benchmark_command(f"evaluate with a report, all methods, three matrices of {size}", *arguments)


if __name__ == "__main__":
    main()
