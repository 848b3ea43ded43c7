"""Export of the fused scores of an evaluation, one CSV file per method."""

from pathlib import Path

import numpy as np

from biogui.errors import BioguiError
from biogui.evaluation.folds import Fold, ScoreFuser, is_score_method
from biogui.evaluation.results import Evaluation
from biogui.formats.comparisons import FAILED
from biogui.formats.tables import write_csv
from biogui.fusion.lists import enumerate_ranks
from biogui.fusion.methods import METHODS, fuse
from biogui.messages import _
from biogui.output_files import create_directory


def get_score_path(directory: Path, method: str) -> Path:
    """The prefix lets the file be evaluated again, since a matcher cannot have the name of a method."""
    return directory / f"fused-{method}.csv"


def save_fused_scores(evaluation: Evaluation, directory: Path) -> None:
    """Write `directory`/fused-<method>.csv for each method, with every attempt that the first split tests.

    A score method gives a matrix of attempts x people. A rank method gives one line per candidate.
    """
    if not evaluation.methods:
        raise BioguiError(_("There are no fused scores to save: fusion takes two matchers whose scores have ids."))
    create_directory(directory)
    folds = evaluation.folds[: max(1, len(evaluation.folds) // evaluation.protocol.splits)]
    for result in evaluation.methods:
        if is_score_method(METHODS[result.name]):
            rows: list[list[object]] = [["probe\\gallery", *evaluation.comparisons.people]]
            rows += [row for fold in folds for row in _tabulate_scores(fold, result.name)]
        else:
            rows = [["probe", "gallery", "rank", "value"]]
            rows += [row for fold in folds for row in _tabulate_ranks(fold, result.name, evaluation.protocol.depth)]
        write_csv(get_score_path(directory, result.name), rows)


def _tabulate_scores(fold: Fold, method: str) -> list[list[object]]:
    scores = ScoreFuser(fold, fold.attempts).compute_scores(method)
    cells = scores.astype(object)
    cells[np.isnan(scores)], cells[scores == FAILED] = "", "failed"
    return [[fold.comparisons.attempts[attempt], *row] for attempt, row in zip(fold.attempts, cells, strict=True)]


def _tabulate_ranks(fold: Fold, method: str, depth: int) -> list[list[object]]:
    rows: list[list[object]] = []
    for attempt in fold.attempts.tolist():
        consensus, probe = (
            fuse(fold.build_rank_lists(attempt, depth), method, fit=fold.fit),
            fold.comparisons.attempts[attempt],
        )
        rows += [[probe, person, rank, consensus.values[person]] for rank, person in enumerate_ranks(consensus.tiers)]
    return rows
