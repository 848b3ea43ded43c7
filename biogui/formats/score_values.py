"""The contents of one score file, before files are joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.formats.comparison_lists import MISSING_SCORE_TOKENS, is_missing_score
from biogui.formats.tables import Row, Table
from biogui.fusion.votes import Floats
from biogui.messages import _

type ProbeAxis = Literal["rows", "columns"]
type MatedPairs = frozenset[tuple[str, str]]

_BATCH_CELL_COUNT = 4096


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """Scores with ids. NaN marks a cell without a number."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    probes: ProbeAxis | None
    """The axis that holds the probes, or None if the file does not declare it."""
    listed: NDArray[np.bool_] | None = None
    """For files with one comparison per line: the mask of the cells that the file lists."""
    pairs: MatedPairs | None = None
    """The mated pairs, if the file has labels."""
    distances: bool | None = None
    has_ids: bool = True
    """False if the ids are row and column numbers that the reader supplied."""
    is_rank_only: bool = False
    """Whether `values` are negated ranks."""
    is_truncated: bool = False
    """Whether each probe lists only its best candidates."""


@dataclass(frozen=True, eq=False)
class ScoreList:
    """One matcher's comparisons, one for each line of the file."""

    table: Table
    lines: Sequence[Row]
    """The row of `table` for each comparison, for error messages."""
    pairs: Sequence[tuple[str, str]]
    """The probe id and the reference id of each comparison."""
    values: Floats
    genuine: NDArray[np.bool_] | None = None
    mates: MatedPairs = frozenset()
    """Mated pairs that subject columns imply, whether or not they were compared."""
    distances: bool | None = None
    has_ranks: bool = False
    is_rank_only: bool = False


@dataclass(frozen=True, eq=False)
class AnonymousScores:
    """Scores without ids."""

    values: Floats
    genuine: NDArray[np.bool_] | None = None
    distances: bool | None = None


type Scores = ScoreMatrix | ScoreList | AnonymousScores | MatedPairs


def parse_scores(table: Table, rows: Sequence[Row], columns: Sequence[int]) -> Floats:
    """Return the numbers in the adjacent `columns` of `rows`, with NaN for a missing or failed comparison."""
    values = np.empty((len(rows), len(columns)))
    batch_size, cell_slice = max(1, _BATCH_CELL_COUNT // len(columns)), slice(columns[0], columns[-1] + 1)
    for start in range(0, len(rows), batch_size):
        batch = rows[start : start + batch_size]
        numbers = _convert_cells([cell for row in batch for cell in row.cells[cell_slice]], table.decimal_mark)
        if numbers is None:
            numbers = np.array([_parse_score(table, row, column) for row in batch for column in columns], float)
        values[start : start + batch_size] = numbers.reshape(len(batch), -1)
    if np.isnan(values).all():
        raise BioguiError(_("{name} holds no scores.").format(name=table.name))
    return values


def _convert_cells(cells: list[str], decimal_mark: str | None) -> Floats | None:
    """A fast path for `_parse_score`. Return None if any of `cells` needs its full rules or its error message."""
    text = "\n".join(cells).lower()
    if any(character in text for character in ".,_" if character != decimal_mark):
        return None
    tokens = text.replace(",", ".").split("\n")
    is_present = [token not in MISSING_SCORE_TOKENS for token in tokens]
    try:
        numbers = np.fromiter(map(float, compress(tokens, is_present)), float)
    except ValueError:
        return None
    if len(tokens) != len(cells) or not (abs(numbers) < 1e100).all():
        return None
    values = np.full(len(cells), np.nan)
    values[is_present] = numbers
    return values


def _parse_score(table: Table, row: Row, column: int) -> float | None:
    return None if is_missing_score(row.cells[column]) else table.parse_number(row, column)
