"""Fast paths for large score files that contain nothing but ids and finite numbers.

They use numpy's C parser, and return None for any text that needs the rules of the general table parser.
"""

import re
from typing import NamedTuple

import numpy as np

from biogui.formats.comparisons import check_score_count
from biogui.formats.tables import is_data_label, is_number
from biogui.fusion.votes import Floats

_MIN_MATRIX_WIDTH = 10
"""A narrower table may be a list of comparisons."""
_MAX_EXPANSION = 4
"""Bounds the size of fixed-width id fields relative to the text, in which one id may be far the longest."""
_PLAIN_ID = re.compile(r"\w[\w./\\-]*", re.ASCII)


class PlainMatrix(NamedTuple):
    corner: str
    rows: list[str]
    columns: list[str]
    values: Floats


def parse_plain_column(text: str) -> Floats | None:
    """Return the scores if `text` has one number per line."""
    values = _load_numbers(text.splitlines(), ",") if is_number(text[:100].partition("\n")[0].strip()) else None
    return values[:, 0] if values is not None and values.shape[1] == 1 else None


def parse_plain_matrix(text: str) -> PlainMatrix | None:
    """Return the matrix if `text` has ids in its first row and column, separated by commas or tabs."""
    header, _separator, body = text.partition("\n")
    delimiter = "\t" if "\t" in header else ","
    corner, *columns = header.rstrip("\r").split(delimiter)
    if len(columns) < _MIN_MATRIX_WIDTH or is_number(corner) or not _are_plain_ids([corner or "corner", *columns]):
        return None
    parts = [line.partition(delimiter) for line in body.splitlines()]
    rows = [part[0] for part in parts]
    if not parts or not parts[0][2].strip() or not _are_plain_ids(rows):
        return None
    check_score_count(len(rows), len(columns), 1)
    values = _load_numbers([part[2] for part in parts], delimiter)
    if values is None or values.shape != (len(rows), len(columns)):
        return None
    return PlainMatrix(corner, rows, columns, values)


def parse_plain_list(text: str) -> PlainMatrix | None:
    """Return the matrix if `text` has lines of "probe reference score" that give each probe the same references."""
    first_fields = text[: text.find("\n")].split()
    if len(first_fields) != 3 or "." not in first_fields[2] or not is_number(first_fields[2]):
        return None
    text = (text.replace("\r\n", "\n") if "\r" in text else text).replace("\t", " ").rstrip("\n")
    rows, lines = _join_lines_by_probe(text)
    columns = lines[0].split(" ")[::2] if len(lines) > 1 else []
    # Ids with a period could be scores, and ids that differ only in case could be duplicates.
    has_distinct_ids = all(
        len({name.lower() for name in ids if "." not in name}) == len(ids) for ids in (rows, columns)
    )
    if len(columns) < _MIN_MATRIX_WIDTH or not (has_distinct_ids and _are_plain_ids(rows + columns)):
        return None
    if text.count("\n") + 1 != len(rows) * len(columns):
        return None
    check_score_count(len(rows), len(columns), 1)
    values = _load_reference_scores(lines, columns)
    if values is None or len(np.unique(values[0])) <= 2:  # Two values could be labels.
        return None
    return PlainMatrix("probe", rows, columns, values)


def _join_lines_by_probe(text: str) -> tuple[list[str], list[str]]:
    """Return the first field of each run of lines that share it, and each run's other fields as one line.

    A run over twice as long as the first is split, which repeats its probe. Both lists are empty for other text.
    """
    probes, lines, start = [], [], 0
    first_run = re.match(r"(\S+ ).*(?:\n\1.*)*+", text)
    while first_run and start < len(text):
        if not (prefix := text[start : text.find(" ", start, start + first_run.end()) + 1]):
            return [], []
        last_line = max(start, text.rfind(f"\n{prefix}", start, start + 2 * first_run.end()) + 1)
        end = line_end if (line_end := text.find("\n", last_line)) > 0 else len(text)
        probes.append(prefix[:-1])
        lines.append(text[start + len(prefix) : end].replace(f"\n{prefix}", " "))
        start = end + 1
    return probes, lines


def _load_reference_scores(lines: list[str], references: list[str]) -> Floats | None:
    """Return the scores if each of `lines` has every one of `references`, in order, followed by its score."""
    id_size = max(map(len, references)) + 1  # A longer id is truncated to this, and so differs from all of them.
    if id_size * len(references) * len(lines) > _MAX_EXPANSION * sum(map(len, lines)):
        return None
    line_type = np.dtype([("pairs", [("reference", f"S{id_size}"), ("score", float)], len(references))])
    try:
        pairs = np.loadtxt(lines, line_type, delimiter=" ", comments=None)["pairs"]
    except ValueError:
        return None
    is_valid = (pairs["reference"] == np.array(references, bytes)).all() and _is_in_range(pairs["score"])
    return pairs["score"].copy() if is_valid else None


def _is_in_range(values: Floats) -> bool:
    return bool(-1e100 < values.min() <= values.max() < 1e100)


def _are_plain_ids(ids: list[str]) -> bool:
    return all(_PLAIN_ID.fullmatch(name) and is_data_label(name) for name in ids)


def _load_numbers(lines: list[str], delimiter: str) -> Floats | None:
    try:
        values = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if _is_in_range(values) else None
