"""Determines the layout of a score file, and parses matrices and tables of one or two columns."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from biogui.formats.comparison_lists import (
    PROBE_HEADINGS,
    REFERENCE_HEADINGS,
    ListColumns,
    add_implied_header,
    are_labels,
    find_columns,
    is_score,
    parse_label,
)
from biogui.formats.comparisons import check_score_count
from biogui.formats.containers import read_contents
from biogui.formats.id_normalization import IdNormalizer
from biogui.formats.plain_scores import parse_plain_column, parse_plain_list, parse_plain_matrix
from biogui.formats.score_arrays import build_numbered_matrix, parse_score_arrays
from biogui.formats.score_lists import parse_rank_lists, parse_score_list
from biogui.formats.score_values import AnonymousScores, MatedPairs, ProbeAxis, ScoreMatrix, Scores, parse_scores
from biogui.formats.tables import Row, Table, drop_comments_and_totals, is_number, normalize_heading, parse_table
from biogui.fusion.votes import Floats
from biogui.messages import _

MAX_BYTES = 50_000_000

_MAX_LIST_WIDTH = 64
"""A wider table is a matrix."""


def read_score_file(path: Path, id_normalizer: IdNormalizer) -> dict[str, Scores]:
    """Return the scores in `path` by the name of their sheet, variable or column, which is "" if they have none."""
    contents = read_contents(path, MAX_BYTES)
    if arrays := {name: content for name, content in contents.items() if isinstance(content, np.ndarray)}:
        return parse_score_arrays(arrays, path.name)
    results: dict[str, Scores] = {}
    for sheet, content in contents.items():
        if isinstance(content, str):
            return _parse_text(content, path.name, id_normalizer)
        assert isinstance(content, Table)
        prefix = sheet if len(contents) > 1 else ""
        table = replace(content, name=f"{content.name}, {prefix}") if prefix else content
        results |= {f"{prefix} {name}".strip(): scores for name, scores in _parse_table(table, id_normalizer).items()}
    return results


def _parse_text(text: str, file_name: str, id_normalizer: IdNormalizer) -> dict[str, Scores]:
    if (column := parse_plain_column(text)) is not None:
        return {"": AnonymousScores(column)}
    if plain := parse_plain_matrix(text):
        return {"": _build_matrix(*plain, id_normalizer)}
    if plain := parse_plain_list(text):
        return {"": replace(_build_matrix(*plain, id_normalizer), listed=np.ones(plain.values.shape, bool))}
    table = parse_table(text, file_name, spaces=True)
    if all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in text.split("\n", 200)[:200] if line.strip()):
        first_cells = [row.cells[0] for row in table.rows]
        # Repeated first cells are integer parts before decimal commas, not ids.
        if len(table.rows[0].cells) == 2 and len(set(first_cells)) < len(first_cells):
            table = parse_table(f"sep=\t\n{text}", file_name)
    return _parse_table(table, id_normalizer)


def _parse_table(table: Table, id_normalizer: IdNormalizer) -> dict[str, Scores]:
    table = drop_comments_and_totals(table)
    header, width = table.rows[0], len(table.rows[0].cells)
    if _is_matrix_without_ids(table):
        return {"": build_numbered_matrix(parse_scores(table, table.rows, range(width)))}
    if width <= _MAX_LIST_WIDTH and not any(map(is_number, header.cells)) and _is_list(columns := find_columns(table)):
        return parse_score_list(table, columns, id_normalizer)
    if width == 1:
        return {"": AnonymousScores(parse_scores(table, table.rows[not is_score(header.cells[0]) :], [0])[:, 0])}
    if width == 2:
        return {"": _parse_two_columns(table, id_normalizer)}
    if width <= _MAX_LIST_WIDTH and (implied := add_implied_header(table)):
        return parse_score_list(implied, find_columns(implied), id_normalizer)
    matrix = _normalize_corner(table)
    cells = [cell for row in matrix.rows[1:20] for cell in row.cells[1:] if cell]
    if width > _MAX_LIST_WIDTH or 3 * sum(map(is_score, cells)) > 2 * len(cells):
        return {"": _parse_matrix(matrix, id_normalizer)}
    if any(normalize_heading(cell).startswith(PROBE_HEADINGS) for cell in header.cells):
        return parse_rank_lists(table, id_normalizer)
    raise table.make_error(header, _("head the columns “probe”, “gallery” and “score”, “distance” or “rank”."))


def _is_list(columns: ListColumns) -> bool:
    """Return whether `columns` describe one comparison per row, and not a matrix with suggestive ids."""
    has_ids = columns.probe is not None and columns.reference is not None
    if has_ids:
        return bool(columns.values) or columns.rank is not None or columns.label is not None
    return bool(columns.values) and columns.label is not None


def _is_matrix_without_ids(table: Table) -> bool:
    rows = table.rows
    if len(rows) != len(rows[0].cells) or len(rows) < 3:
        return False
    edges = [*rows[0].cells[1:], *(row.cells[0] for row in rows[1:])]
    if not all(map(is_score, (rows[0].cells[0], *edges))):
        return False
    if sorted(edges[: len(rows) - 1]) == sorted(edges[len(rows) - 1 :]) and not is_number(rows[0].cells[0]):
        return False
    if not all(row.cells[0].isdigit() for row in rows[1:]):
        return True
    # Whole numbers could also be ids: of a matrix's rows and columns, or of a short list.
    has_distinct_edges = sorted(edges[: len(rows) - 1]) != sorted(edges[len(rows) - 1 :])
    return len(rows) > 6 and has_distinct_edges and is_number(rows[0].cells[0])


def _normalize_corner(table: Table) -> Table:
    """Move the id column to index 0, and add the corner cell that R omits."""
    header, *body = table.rows
    corners = [index for index, cell in enumerate(header.cells) if not cell] or [
        index for index in range(len(header.cells)) if not any(is_score(row.cells[index]) for row in body)
    ]
    if len(header.cells) < 3 or len(corners) != 1 or not body or not (corner_index := corners[0]):
        return table
    if not any(is_score(row.cells[corner_index]) for row in body):
        rows = [
            Row(line, (cells[corner_index], *cells[:corner_index], *cells[corner_index + 1 :]))
            for line, cells in table.rows
        ]
        return replace(table, rows=rows)
    if not header.cells[-1] and not is_score(header.cells[0]):
        return replace(table, rows=[Row(header.line, ("", *header.cells[:-1])), *body])
    return table


def _parse_matrix(table: Table, id_normalizer: IdNormalizer) -> ScoreMatrix:
    header, *body = table.rows
    corner, *columns = header.cells
    if not body:
        raise table.make_error(header, _("there are ids, but no scores under them."))
    if is_number(corner):
        raise table.make_error(
            header, _("a matrix needs ids along its first row and column, and no number in its corner.")
        )
    for ids, kind in ((columns, "column"), ([row.cells[0] for row in body], "row")):
        if "" in ids:
            row = header if kind == "column" else body[ids.index("")]
            raise table.make_error(row, _("a {kind} of scores has no id.").format(kind=kind))
    check_score_count(len(body), len(columns), 1)
    values = parse_scores(table, body, range(1, len(columns) + 1))
    return _build_matrix(corner, [row.cells[0] for row in body], columns, values, id_normalizer)


def _build_matrix(
    corner: str, rows: list[str], columns: list[str], values: Floats, id_normalizer: IdNormalizer
) -> ScoreMatrix:
    word = normalize_heading(corner)
    probes: ProbeAxis | None = (
        "rows" if word.startswith(PROBE_HEADINGS) else "columns" if word.startswith(REFERENCE_HEADINGS) else None
    )
    axes = [(name,) for name in rows], [(name,) for name in columns]
    row_keys, column_keys = ([name for (name,) in id_normalizer.normalize_ids(axis)] for axis in axes)
    return ScoreMatrix(row_keys, column_keys, values, probes)


def _parse_two_columns(table: Table, id_normalizer: IdNormalizer) -> AnonymousScores | MatedPairs:
    rows = (
        table.rows[1:]
        if normalize_heading(table.rows[0].cells[0]).startswith(PROBE_HEADINGS + REFERENCE_HEADINGS)
        and normalize_heading(table.rows[0].cells[1]).isalpha()
        else table.rows
    )
    for label in (0, 1):
        if are_labels(row.cells[label] for row in rows):
            genuine = np.array([parse_label(row.cells[label]) for row in rows])
            return AnonymousScores(parse_scores(table, rows, [1 - label])[:, 0], genuine)
    if all(is_score(row.cells[1]) for row in rows) and not all(row.cells[1].isdigit() for row in rows):
        return AnonymousScores(parse_scores(table, rows, [1])[:, 0])
    swapped = rows is not table.rows and normalize_heading(table.rows[0].cells[0]).startswith(REFERENCE_HEADINGS)
    return frozenset(
        (pair[swapped], pair[not swapped]) for pair in id_normalizer.normalize_ids([row.cells for row in rows])
    )
