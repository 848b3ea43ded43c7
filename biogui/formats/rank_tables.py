"""Parsers for the table layouts of rank and score lists. The header determines the layout."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from biogui.errors import BioguiError
from biogui.formats.comparison_lists import (
    MATCHER_HEADINGS,
    PERSON_HEADINGS,
    PROBE_HEADINGS,
    REFERENCE_HEADINGS,
    ValueKind,
    add_implied_header,
    find_columns,
    parse_value_heading,
)
from biogui.formats.tables import (
    MISSING_VALUE_TOKENS,
    Row,
    Table,
    drop_comments_and_totals,
    group_rows,
    is_number,
    normalize_heading,
)
from biogui.fusion.lists import RankList
from biogui.messages import _

_RANK_HEADING = re.compile(r"(rank|top|candidate)?\d+(st|nd|rd|th)?")
_WHOLE_NUMBER = re.compile(r"\d+([.,]0+)?")
_MISSING_NAME_TOKENS = {"", "-", "–", "—", "n/a", "#n/a"}


def parse_rank_queries(table: Table, distances: Mapping[str, bool] | None = None) -> dict[str, list[RankList]]:
    """Return the lists by query id, which is "" without a query column. `distances` is as in `read_rank_queries`."""
    table = drop_comments_and_totals(table)
    first_cell, *other_cells = table.rows[0].cells
    if normalize_heading(first_cell) not in MATCHER_HEADINGS and any(map(is_number, other_cells[1:])):
        table = add_implied_header(table) or table
    table, query = _normalize_columns(table)
    if query is None:
        return {"": _parse_query(table, distances or {})}
    header, rows_by_query = table.rows[0], group_rows(table.rows[1:], query)
    if "" in rows_by_query:
        raise table.make_error(rows_by_query[""][0], _("the query is missing."))
    kept_columns = [column for column in range(len(header.cells)) if column != query]
    if not rows_by_query or not kept_columns:
        raise table.make_error(header, _("there is a header but no list under it."))
    return {
        name: _parse_query(replace(table, rows=[header, *rows]).select_columns(kept_columns), distances or {})
        for name, rows in rows_by_query.items()
    }


def _normalize_columns(table: Table) -> tuple[Table, int | None]:
    """Return `table` without index, label and metadata columns, and the index of its query column, if any."""
    header, *body = table.rows
    columns = find_columns(table)
    if columns.probe is not None and columns.reference is not None and (columns.values or columns.rank is not None):
        reference = columns.reference
        role_columns = [columns.probe, reference, columns.matcher, columns.rank, *columns.values]
        if normalize_heading(header.cells[columns.probe]).startswith(PROBE_HEADINGS):
            renamed = Row(header.line, (*header.cells[:reference], "person", *header.cells[reference + 1 :]))
            return replace(table, rows=[renamed, *body]).select_columns([i for i in role_columns if i is not None]), 0
    headings = [normalize_heading(cell) for cell in header.cells]
    if not PERSON_HEADINGS.isdisjoint(headings):
        kept_columns = [
            column
            for column, heading in enumerate(headings)
            if heading not in ("", "index", "unnamed0")
            or not all(_WHOLE_NUMBER.fullmatch(row.cells[column]) for row in body)
        ]
        table, headings = table.select_columns(kept_columns), [headings[column] for column in kept_columns]
    is_query = [re.fullmatch(f"({'|'.join(PROBE_HEADINGS)})(id|name|number|no)?", heading) for heading in headings]
    return table, next((column for column, match in enumerate(is_query) if match), None)


def _parse_query(table: Table, distances: Mapping[str, bool]) -> list[RankList]:
    header, *body = table.rows
    headings = [normalize_heading(cell) for cell in header.cells]
    if not body:
        raise table.make_error(header, _("there is a header but no list under it."))
    for cell, count in Counter(cell.casefold() for cell in header.cells).items():
        if cell and count > 1:
            raise table.make_error(header, _("{count} columns are headed {cell!r}.").format(count=count, cell=cell))
    person = next(
        (column for column, word in enumerate(headings) if word in PERSON_HEADINGS or word in REFERENCE_HEADINGS), None
    )
    matcher = next((column for column, word in enumerate(headings) if word in MATCHER_HEADINGS), None)
    if matcher is not None and person is not None:
        return _parse_long_form(table, matcher, person, distances)
    if matcher == 0:
        return _parse_matcher_rows(table)
    if len(body) == 1 and all(map(_RANK_HEADING.fullmatch, headings)):
        return [_make_ordered_list("matcher", body[0].cells)]
    if person is not None:
        return _parse_person_rows(table, person, distances)
    has_index_heading = not headings[0] or parse_value_heading(header.cells[0]) == ("", ValueKind.RANK)
    has_index = has_index_heading and _is_numeric(body, 0)
    has_numeric_columns = all(_is_numeric(body, column) for column in range(1, len(headings)))
    if not has_index and has_numeric_columns and any(is_number(cell) for row in body for cell in row.cells[1:]):
        if not _is_numeric(body, 0):
            return _parse_person_rows(table, 0, distances)
        raise table.make_error(
            header, _("these numbers could be people, ranks or scores. Add a “rank” or a “person” column.")
        )
    return _parse_matcher_columns(table, has_index)


def _parse_matcher_columns(table: Table, has_index: bool) -> list[RankList]:
    header, *body = table.rows
    body_cells = {cell for row in body for cell in row.cells if cell}
    lists = []
    for column in range(has_index, len(header.cells)):
        matcher = header.cells[column]
        if not matcher:
            raise _make_heading_error(table, column)
        if matcher in body_cells:
            raise table.make_error(
                header,
                _("{matcher!r} is both a heading and a person. The first row must name the matchers.").format(
                    matcher=matcher
                ),
            )
        numbers = [row.cells[column] for row in body if is_number(row.cells[column])]
        if numbers and _is_numeric(body, column) and not (has_index and all(map(_WHOLE_NUMBER.fullmatch, numbers))):
            raise table.make_error(
                header,
                _("{matcher!r} holds numbers. Use the columns matcher, person and score.").format(matcher=matcher),
            )
        ranks: dict[str, float] = {}
        for position, row in enumerate(body):
            if row.cells[column].lower() not in _MISSING_NAME_TOKENS:
                _store_value(
                    table, row, ranks, row.cells[column], table.parse_number(row, 0) if has_index else position, matcher
                )
        lists.append(_make_rank_list(matcher, ranks, ValueKind.RANK))
    return lists


def _parse_matcher_rows(table: Table) -> list[RankList]:
    header, *body = table.rows
    if not all(not cell or _RANK_HEADING.fullmatch(normalize_heading(cell)) for cell in header.cells[1:]):
        raise table.make_error(header, _("after the matcher, expected a person column, or columns headed 1, 2, 3."))
    lists: dict[str, RankList] = {}
    for row in body:
        matcher, *people = row.cells
        if not matcher or matcher in lists:
            raise table.make_error(row, _("each row needs a matcher of its own."))
        lists[matcher] = _make_ordered_list(matcher, people)
    return list(lists.values())


def _make_ordered_list(matcher: str, people: Sequence[str]) -> RankList:
    return RankList(matcher, tuple((person,) for person in people if person.lower() not in _MISSING_NAME_TOKENS))


def _parse_long_form(table: Table, matcher: int, person: int, distances: Mapping[str, bool]) -> list[RankList]:
    """Parse one entry per row, ordered by the rank column, else the score column, else the row order."""
    header, *body = table.rows
    kinds = {column: kind for column, cell in enumerate(header.cells) if (kind := parse_value_heading(cell).kind)}
    if not kinds and len(header.cells) > 2:
        raise table.make_error(header, _("head the column of numbers “rank”, “score” or “distance”."))
    if sum(kind is not ValueKind.RANK for kind in kinds.values()) > 1:
        raise table.make_error(header, _("keep either the scores or the distances."))
    rows_by_matcher = group_rows(body, matcher)
    if "" in rows_by_matcher:
        raise table.make_error(rows_by_matcher[""][0], _("the matcher is missing."))
    lists = []
    for name, matcher_rows in rows_by_matcher.items():
        lists_by_kind = {}
        for column, declared_kind in kinds.items():
            values = _read_column_values(table, matcher_rows, person, column, name)
            kind = _resolve_kind(table, header.cells[column], name, declared_kind, values, distances)
            lists_by_kind[kind] = _make_rank_list(name, values, kind)
        lists.append(
            _merge_ranks_and_scores(table, lists_by_kind)
            if kinds
            else RankList(name, tuple((row.cells[person],) for row in matcher_rows))
        )
    return lists


def _parse_person_rows(table: Table, person: int, distances: Mapping[str, bool]) -> list[RankList]:
    header, *body = table.rows
    lists_by_kind: dict[str, dict[ValueKind, RankList]] = {}
    for column, cell in enumerate(header.cells):
        if column == person:
            continue
        if not cell:
            raise _make_heading_error(table, column)
        if normalize_heading(cell) in PERSON_HEADINGS or normalize_heading(cell).endswith("share"):
            raise table.make_error(
                header,
                _("{cell!r} is no matcher. Keep one column of people, and the matchers' columns.").format(cell=cell),
            )
        name, declared_kind = parse_value_heading(cell)
        name = name or "matcher"
        values = _read_column_values(table, body, person, column, name)
        kind = _resolve_kind(table, cell, name, declared_kind, values, distances)
        if kind in lists_by_kind.get(name, {}):
            raise table.make_error(header, _("two columns hold the same values of {matcher}.").format(matcher=name))
        lists_by_kind.setdefault(name, {})[kind] = _make_rank_list(name, values, kind)
    return [_merge_ranks_and_scores(table, kinds) for kinds in lists_by_kind.values()]


def _resolve_kind(
    table: Table,
    cell: str,
    matcher: str,
    kind: ValueKind | None,
    values: dict[str, float],
    distances: Mapping[str, bool],
) -> ValueKind:
    """Return RANK, SIMILARITY or DISTANCE for the column `cell`. Raises `BioguiError` if its direction is uncertain."""
    if kind is not ValueKind.RANK and (is_distance := distances.get(matcher, distances.get(cell))) is not None:
        return ValueKind.DISTANCE if is_distance else ValueKind.SIMILARITY
    kind = kind or _infer_value_kind(values)
    if kind is ValueKind.UNCERTAIN:
        message = _(
            "{cell!r} could hold ranks or scores, in either direction. If lower is better, pass --distances {name}; "
            "if higher is, --similarities {name}. Or end the heading with “rank”, “distance” or “similarity”."
        )
        raise table.make_error(table.rows[0], message.format(cell=cell, name=shlex.quote(matcher)))
    return ValueKind.SIMILARITY if kind is ValueKind.SCORE else kind


def _infer_value_kind(values: dict[str, float]) -> ValueKind:
    """Return RANK for 1, 2, 3 with ties, UNCERTAIN for other whole numbers, and SCORE for fractions."""
    numbers = sorted(values.values())
    counts = Counter(numbers)
    first = {number: position for position, number in reversed(list(enumerate(numbers, 1)))}
    if any(all(number == first[number] + (count - 1) * tie for number, count in counts.items()) for tie in (0, 0.5)):
        return ValueKind.RANK
    is_whole = numbers[0] >= 1 and all((2 * number).is_integer() for number in numbers)
    return ValueKind.UNCERTAIN if is_whole else ValueKind.SCORE


def _merge_ranks_and_scores(table: Table, kinds: dict[ValueKind, RankList]) -> RankList:
    by_score = kinds.get(ValueKind.SIMILARITY) or kinds.get(ValueKind.DISTANCE)
    by_rank = kinds.get(ValueKind.RANK)
    if by_rank is None or len(by_rank.tiers) < 2 or by_score is None:  # TREC runs may give every entry rank 0.
        return by_score or kinds[ValueKind.RANK]
    scores = [[by_score.scores[person] for person in tier if person in by_score.scores] for tier in by_rank.tiers]
    best_first = [score for tier in scores for score in sorted(tier, reverse=True)]
    if best_first != sorted(best_first, reverse=True):
        message = _(
            "the ranks and scores of {matcher} disagree. If lower is better, pass --distances {matcher}."
        ).format(matcher=by_rank.matcher)
        raise table.make_error(table.rows[0], message)
    return replace(by_rank, scores=by_score.scores)


def _read_column_values(table: Table, rows: list[Row], person: int, column: int, matcher: str) -> dict[str, float]:
    values: dict[str, float] = {}
    for row in rows:
        value = table.parse_number(row, column)
        if value is not None:
            _store_value(table, row, values, row.cells[person], value, matcher)
    return values


def _store_value(
    table: Table, row: Row, values: dict[str, float], person: str, value: float | None, matcher: str
) -> None:
    if not person or value is None:
        raise table.make_error(row, _("the rank is missing.") if person else _("the person is missing."))
    if person in values:
        raise table.make_error(
            row,
            _("{matcher} lists {person} twice. Several attempts need a “query” column.").format(
                matcher=matcher, person=person
            ),
        )
    values[person] = value


def _make_rank_list(matcher: str, values: dict[str, float], kind: ValueKind) -> RankList:
    sign = 1 if kind is ValueKind.SIMILARITY else -1
    ranking = RankList.from_scores(matcher, {person: sign * value for person, value in values.items()})
    return replace(ranking, scores={}) if kind is ValueKind.RANK else ranking


def _make_heading_error(table: Table, column: int) -> BioguiError:
    message = _("column {number} has no heading. Name its matcher.")
    return table.make_error(table.rows[0], message.format(number=column + 1))


def _is_numeric(rows: list[Row], column: int) -> bool:
    return all(is_number(row.cells[column]) or row.cells[column].lower() in MISSING_VALUE_TOKENS for row in rows)
