"""CPU time of the evaluation and of fusion beside pyeer and pyflagr, from the same files, without imports.

pip install ".[bench]" && python -m benchmarks.evaluation
"""

import csv
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pyeer import cmc_stats, eer_stats
from pyflagr.MarkovChains import MC4

from benchmarks.data_files import generate_scores, write_matrix
from benchmarks.fusion import DEPTH, generate_attempts, measure_cpu_seconds, suppress_stdout
from biogui.evaluation.results import EER, RANK_1, Evaluation
from biogui.evaluation.runner import run_evaluation
from biogui.formats.rank_files import read_rank_queries
from biogui.formats.score_files import read_score_files
from biogui.fusion.lists import enumerate_ranks
from biogui.fusion.methods import fuse
from biogui.imports import import_training_modules

REPEAT_COUNT = 3


def compare_times[Result](
    work: str, own: Callable[[], Result], peer_name: str, peer: Callable[[], Result]
) -> tuple[Result, Result]:
    """Print the best of `REPEAT_COUNT` alternating runs of each, and return their results."""
    results: list[Result] = []
    with suppress_stdout():
        times = [
            [measure_cpu_seconds(lambda run=run: results.append(run())) for run in (own, peer)]
            for _run in range(REPEAT_COUNT)
        ]
    own_time, peer_time = np.min(times, axis=0)
    print(f"{work}: biogui {own_time:.2f} s, {peer_name} {peer_time:.2f} s, ratio {peer_time / own_time:.1f}")
    return results[0], results[1]


def evaluate_files(*paths: Path) -> Evaluation:
    return run_evaluation(read_score_files(paths))


def benchmark_verification(directory: Path) -> None:
    scores, paths = generate_scores(1000), [directory / "a_true.txt", directory / "a_false.txt"]
    for path, values in zip(paths, (scores.diagonal(), scores[~np.eye(len(scores), dtype=bool)]), strict=True):
        np.savetxt(path, values, "%.4f")

    def run_pyeer() -> float:
        _thresholds, fmr, fnmr = eer_stats.calculate_roc(
            *(list(map(float, path.read_text().splitlines())) for path in paths)
        )
        return eer_stats.get_eer_values(fmr, fnmr)[3]

    eers = compare_times(
        "EER and ROC, a million scores", lambda: evaluate_files(*paths).matchers[0].rates[EER].value, "pyeer", run_pyeer
    )
    np.testing.assert_allclose(*eers, atol=1e-4)


def benchmark_identification(directory: Path) -> None:
    scores, paths = generate_scores(1000), [directory / "b_scores.txt", directory / "b_tp.txt"]
    paths[0].write_text("".join(f"q{row} t{column} {score}\n" for (row, column), score in np.ndenumerate(scores)))
    paths[1].write_text("".join(f"q{index} t{index}\n" for index in range(len(scores))))
    rates = compare_times(
        "CMC, a million lines",
        lambda: evaluate_files(*paths).matchers[0].rates[RANK_1].value,
        "pyeer",
        lambda: cmc_stats.get_cmc_curve(cmc_stats.load_scores_from_file(*paths), 20)[0],
    )
    np.testing.assert_allclose(*rates, atol=1e-3)


def benchmark_fusion(directory: Path) -> None:
    with (path := directory / "flagr.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (f"q{query}", ranking.matcher, person, rank, DEPTH + 1 - rank, "bench")
            for query, lists in enumerate(generate_attempts(1000))
            for ranking in lists
            for rank, person in enumerate_ranks(ranking.tiers[:DEPTH])
        )
    compare_times(
        f"MC4, 1,000 queries of three top-{DEPTH} lists",
        lambda: [fuse(query.lists) for query in read_rank_queries(path)],
        "pyflagr",
        lambda: MC4(eval_pts=DEPTH, ergodic_number=0.15).aggregate(str(path), out_dir=str(directory)),
    )


def benchmark_all_methods(directory: Path) -> None:
    paths = [write_matrix(directory / f"matcher{seed}.csv", 2000, seed) for seed in range(4)]
    import_training_modules()
    print(f"Every method, four 2,000 x 2,000 matrices: {measure_cpu_seconds(lambda: evaluate_files(*paths)):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for benchmark in (benchmark_verification, benchmark_identification, benchmark_fusion, benchmark_all_methods):
            benchmark(Path(name))
