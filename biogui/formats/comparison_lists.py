"""Finds the columns of a table with one comparison per row. `fuse` and `evaluate` both read such lists through it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from biogui.formats.tables import MISSING_VALUE_TOKENS, Row, Table, is_number, normalize_heading

PROBE_HEADINGS = ("probe", "query", "test", "attempt", "search", "qid", "topic")
REFERENCE_HEADINGS = (
    "gallery", "reference", "ref", "bioref", "enrol", "template", "target", "candidate", "model", "claimed",
)  # fmt: skip
"""These two are prefixes of normalized headings. The sets below hold whole headings."""
MATCHER_HEADINGS = frozenset(
    ("matcher", "matchers", "matchername", "trait", "modality", "classifier", "system", "list", "voter", "ranker",
     "algorithm", "method", "run", "runid", "tag")
)  # fmt: skip
PERSON_HEADINGS = frozenset(
    word + ending
    for word in ("person", "people", "name", "candidate", "subject", "identity", "id", "item", "user", "doc")
    for ending in ("", "id", "name", "s", "code")
)
_LABEL_HEADINGS = (
    "label", "genuine", "isgenuine", "mated", "ismate", "ismatch", "match", "same", "issame", "class", "type", "truth",
    "groundtruth", "gt", "ytrue", "y", "target", "istarget", "key", "correct", "relevan",
)  # fmt: skip
_TRUE_SUBJECT_HEADING = re.compile(
    r"(true|truth|groundtruth|gt|real|actual|mate|label)(id|identity|subject|person|name)*"
)
_SUBJECT_WORD = re.compile("subject|person|identity|label|class")
_PAIR_HEADING = re.compile(r"(img|image|file|filename|path|id|name|sample|subject|person|utt)(1|2|a|b)|left|right")
_GENUINE_LABELS = frozenset(("1", "true", "yes", "genuine", "gen", "mated", "match", "same", "target", "client"))
_IMPOSTOR_LABELS = frozenset(
    (
        "0",
        "-1",
        "false",
        "no",
        "impostor",
        "imposter",
        "imp",
        "nonmated",
        "nonmatch",
        "nomatch",
        "different",
        "nontarget",
    )
)
MISSING_SCORE_TOKENS = MISSING_VALUE_TOKENS | {
    "fail", "failed", "failure", "error", "fta", "fte", "ftm", "inf", "-inf", "infinity",
}  # fmt: skip


class ValueKind(Enum):
    RANK = auto()
    SCORE = auto()
    """Higher is better by convention, although some matchers call their distances scores."""
    SIMILARITY = auto()
    DISTANCE = auto()
    UNCERTAIN = auto()
    """The heading names a measure that is used in both directions."""


_KIND_PATTERNS = {
    ValueKind.RANK: "ranks?|ranking|position|place",
    ValueKind.DISTANCE: "distances?|dists?|dissimilarity|dissimilarities|dissim",
    ValueKind.SIMILARITY: "similarity|similarities|sim|confidence|probability|llr",
    ValueKind.UNCERTAIN: "hamming|hd|l1|l2|euclidean|euclid|manhattan|mahalanobis|cosine|cos|cost|loss|diff|error",
    ValueKind.SCORE: "scores?",
}
"""In order of precedence: `distance_score` is a distance, and `hamming_score` is uncertain."""


class ValueHeading(NamedTuple):
    matcher: str
    """The heading without its kind, or "" if it states nothing else."""
    kind: ValueKind | None


@dataclass(frozen=True)
class ListColumns:
    """Column indices. None means that the table has no such column."""

    probe: int | None
    reference: int | None
    probe_subject: int | None
    reference_subject: int | None
    matcher: int | None
    label: int | None
    rank: int | None
    values: dict[int, ValueHeading]
    is_pair_list: bool
    """Whether the ids are two samples with no roles, such as `img1` and `img2`."""


@lru_cache(maxsize=256)  # A file of many queries repeats its headings for each.
def parse_value_heading(cell: str) -> ValueHeading:
    """Split a heading such as `face score`, `distance_iris` or `EarRank` into the matcher and the kind of value."""
    words = [word for word in re.split(r"[\s_()\[\]-]+|(?<=[a-z])(?=[A-Z])", cell) if word]
    kinds = [next((k for k, pattern in _KIND_PATTERNS.items() if re.fullmatch(pattern, w, re.I)), None) for w in words]
    kind = next((kind for kind in _KIND_PATTERNS if kind in kinds), None)
    if kind is None:
        suffix = re.fullmatch(r"(.+?)\.?(rank|score|similarity|distance)s?", cell, re.IGNORECASE)
        return ValueHeading(suffix[1], parse_value_heading(suffix[2]).kind) if suffix else ValueHeading(cell, None)
    kind_words = [
        word for word, word_kind in zip(words, kinds, strict=True) if word_kind not in (None, ValueKind.UNCERTAIN)
    ]
    for word in kind_words:
        cell = cell[: cell.rindex(word)] + cell[cell.rindex(word) + len(word) :]
    return ValueHeading(cell.strip(" _-()[]"), kind)


def is_score(cell: str) -> bool:
    """Return whether `cell` is a number, or a token for a missing or failed comparison."""
    return is_number(cell) or is_missing_score(cell)


def is_missing_score(cell: str) -> bool:
    return cell.lower() in MISSING_SCORE_TOKENS


@lru_cache(maxsize=64)
def parse_label(cell: str) -> bool | None:
    """Return True for a genuine label, False for an impostor label, and otherwise None."""
    word = "-1" if cell in ("-1", "-1.0", "−1") else normalize_heading(re.sub(r"[.,]0+$", "", cell))
    return True if word in _GENUINE_LABELS else False if word in _IMPOSTOR_LABELS else None


def are_labels(cells: Iterable[str]) -> bool:
    distinct = set(cells)
    return len(distinct) < 10 and set(map(parse_label, distinct)) == {True, False}


def add_implied_header(table: Table) -> Table | None:
    """Return `table` under the header of the headerless layout that it has, or None if it has none of them."""
    columns = list(zip(*(row.cells for row in table.rows), strict=True))
    for headings, is_match in _HEADERLESS_LAYOUTS:
        names = headings.split()
        if (
            len(names) == len(columns)
            and all(_COLUMN_CHECKS.get(name, all)(cells) for name, cells in zip(names, columns, strict=True))
            and is_match(columns)
        ):
            header = Row(table.rows[0].line, tuple("" if name in ("iteration", "dataset") else name for name in names))
            return replace(table, rows=[header, *table.rows])
    return None


def find_columns(table: Table) -> ListColumns:
    """Assign roles to the columns of `table`, whose first row is a header."""
    header, *body = table.rows
    unassigned = {index: normalize_heading(cell) for index, cell in enumerate(header.cells) if cell}

    def get_cells(index: int) -> set[str]:
        return {row.cells[index] for row in body}

    def take_columns(is_match: Callable[[int, str], object]) -> list[int]:
        indices = [index for index, heading in unassigned.items() if is_match(index, heading)]
        for index in indices:
            del unassigned[index]
        return indices

    def choose_id_and_subject(indices: list[int]) -> tuple[int | None, int | None]:
        """Return the most specific column, and the subject's. The others are metadata, such as bob's."""
        subjects = [index for index in indices if _SUBJECT_WORD.search(normalize_heading(header.cells[index]))]
        ids = [index for index in indices if index not in subjects]
        if not ids:
            return next(iter(subjects), None), None
        ids.sort(key=lambda index: not normalize_heading(header.cells[index]).endswith("id"))
        return max(ids, key=lambda index: len(get_cells(index))), next(iter(subjects), None)

    parsed = {index: parse_value_heading(header.cells[index]) for index in unassigned}
    matchers = take_columns(lambda _index, heading: heading in MATCHER_HEADINGS)
    values = take_columns(
        lambda index, _heading: (
            parsed[index].kind
            and (not parsed[index].matcher or _are_scores([row.cells[index] for row in body[:100]] or [""]))
        )
    )
    labels = take_columns(
        lambda index, heading: heading.startswith(_LABEL_HEADINGS) and None not in map(parse_label, get_cells(index))
    )
    true_subjects = take_columns(lambda _index, heading: _TRUE_SUBJECT_HEADING.fullmatch(heading))
    pair = take_columns(
        lambda index, heading: _PAIR_HEADING.fullmatch(heading) and not _has_fractions(get_cells(index))
    )
    probe, probe_subject = choose_id_and_subject(take_columns(lambda _index, name: name.startswith(PROBE_HEADINGS)))
    reference, reference_subject = choose_id_and_subject(
        take_columns(lambda _index, heading: heading.startswith(REFERENCE_HEADINGS))
        or take_columns(lambda _index, heading: heading in PERSON_HEADINGS)
    )
    rank = next((index for index in values if parsed[index] == ("", ValueKind.RANK)), None)
    values = [index for index in values if index != rank]
    if not any(parsed[index].matcher == "" for index in values):  # Beside a plain `score`, numbers are metadata.
        values += take_columns(
            lambda index, _heading: (
                _are_scores(cells := [row.cells[index] for row in body] or [""])
                and (_has_fractions(cells) if values or rank is not None else any(map(is_number, cells)))
            )
        )
    if len(unassigned) == 1 and (probe is None) != (reference is None):
        other = unassigned.popitem()[0]
        probe, reference = other if probe is None else probe, other if reference is None else reference
    is_pair_list = len(pair) >= 2 and probe is None and reference is None
    return ListColumns(
        pair[1] if is_pair_list else probe,
        pair[0] if is_pair_list else reference,
        next(iter(true_subjects), probe_subject),
        reference_subject,
        next(iter(matchers), None),
        next(iter(labels), None),
        rank,
        {index: parsed[index] for index in sorted(values)},
        is_pair_list,
    )


def _has_fractions(cells: Iterable[str]) -> bool:
    return any(is_number(cell) and not re.fullmatch(r"-?\d+([.,]0+)?", cell) for cell in set(cells))


def _are_scores(cells: Sequence[str]) -> bool:
    """Return whether most of `cells` are scores. The others are errors, which parsing reports with their line."""
    return 2 * sum(map(is_score, cells[:100])) > len(cells[:100])


def _have_equal_cells(first: Sequence[str], second: Sequence[str]) -> bool:
    return any(a == b for a, b in zip(first, second, strict=True))


def _are_ids(columns: Sequence[Sequence[str]]) -> bool:
    """Return False for the first two columns of a matrix, which are its distinct row ids and some of its scores."""
    return len(set(columns[0])) < len(columns[0]) or not all(map(is_score, columns[1][1:3]))


_COLUMN_CHECKS: dict[str, Callable[[Sequence[str]], bool]] = {
    "score": lambda cells: is_score(cells[0]) and _are_scores(cells),
    "label": are_labels,
    "rank": lambda cells: all(map(is_number, set(cells))) and not _has_fractions(cells),
    "iteration": lambda cells: set(cells) <= {"Q0", "q0", "0"},
    "probe": lambda cells: bool(cells[0]) and not _has_fractions(cells[:3]),
    "reference": lambda cells: bool(cells[0]) and not _has_fractions(cells[:3]),
}
"""By implied heading. Any other column must only be filled."""
_HEADERLESS_LAYOUTS: tuple[tuple[str, Callable[[Sequence[Sequence[str]]], bool]], ...] = (
    # A TREC run, and its relevance judgments.
    ("probe iteration reference rank score matcher", lambda _columns: True),
    ("probe iteration reference label", lambda _columns: True),
    # FLAGR's input, with and without ranks.
    ("probe matcher reference rank score dataset", lambda columns: not is_score(columns[5][0])),
    ("probe matcher reference score dataset", lambda columns: not is_score(columns[4][0])),
    # Trial lists, with and without scores.
    ("probe reference score label", _are_ids),
    ("probe reference label score", _are_ids),
    ("label probe reference score", _are_ids),
    ("score label probe reference", lambda _columns: True),
    ("label probe reference", lambda columns: not is_score(columns[2][0])),
    ("probe reference label", _are_ids),
    # Bob's four and five columns.
    ("reference probe_subject probe score", lambda columns: _have_equal_cells(columns[0], columns[1])),
    (
        "reference_subject reference probe_subject probe score",
        lambda columns: _have_equal_cells(columns[0], columns[2]),
    ),
    ("probe reference rank score", _are_ids),
    ("probe reference score", _are_ids),
    ("score probe reference", lambda columns: not is_score(columns[2][0])),
)
