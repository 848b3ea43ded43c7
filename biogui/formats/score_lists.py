"""Reads tables with one comparison per row, and rank lists, as each matcher's scores."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from biogui.formats.comparison_lists import ListColumns, ValueHeading, ValueKind, parse_label
from biogui.formats.comparisons import MAX_SCORES, check_score_count
from biogui.formats.id_normalization import IdNormalizer, get_id_prefix
from biogui.formats.rank_tables import parse_rank_queries
from biogui.formats.score_values import AnonymousScores, MatedPairs, ScoreList, ScoreMatrix, Scores, parse_scores
from biogui.formats.tables import Row, Table, group_rows
from biogui.fusion.lists import enumerate_ranks
from biogui.fusion.votes import Floats
from biogui.messages import _

_DECLARED_DISTANCES = {ValueKind.DISTANCE: True, ValueKind.SIMILARITY: False}
_MIN_ORDERED_PAIRS = 10
"""Adjacent scores that must all be in order before unranked lists count as top-k lists: by chance, 2 in 1,000."""


def parse_score_list(table: Table, columns: ListColumns, id_normalizer: IdNormalizer) -> dict[str, Scores]:
    """Return the scores of each matcher in `table`, by the name that the table gives it, or "" if it gives none."""
    header, *body = table.rows
    if not body:
        raise table.make_error(header, _("there is a header but no scores under it."))
    rows_by_matcher = {"": body} if columns.matcher is None else group_rows(body, columns.matcher)
    value_columns: dict[int | None, ValueHeading] = {
        index: heading
        for index, heading in columns.values.items()
        if heading.kind is not ValueKind.RANK
        or [other.matcher for other in columns.values.values()].count(heading.matcher) == 1
    } or {columns.rank: ValueHeading("", ValueKind.RANK)}
    results: dict[str, Scores] = {}
    for matcher, rows in rows_by_matcher.items():
        for index, heading in value_columns.items():
            name = " ".join(filter(None, (matcher, heading.matcher if len(value_columns) > 1 else "")))
            if name in results:
                raise table.make_error(header, _("two columns hold scores of one matcher. Keep one of them."))
            is_only_column = len(value_columns) == 1
            results[name] = _parse_matcher(table, rows, columns, index, heading.kind, id_normalizer, is_only_column)
    return results


def parse_rank_lists(table: Table, id_normalizer: IdNormalizer) -> dict[str, Scores]:
    """Return the lists of names that `fuse` reads, as rank-only scores. The query ids serve as probe ids."""
    entries = defaultdict[str, list[tuple[tuple[str, str], int]]](list)
    for query, lists in parse_rank_queries(table).items():
        for ranking in lists:
            entries[ranking.matcher] += [((query, person), rank) for rank, person in enumerate_ranks(ranking.tiers)]
    return {
        matcher: ScoreList(
            table,
            [table.rows[0]] * len(matcher_entries),
            [
                (probe, person)
                for probe, person in id_normalizer.normalize_ids([pair for pair, _rank in matcher_entries])
            ],
            -np.array([rank for _pair, rank in matcher_entries], float),
            has_ranks=True,
            is_rank_only=True,
        )
        for matcher, matcher_entries in entries.items()
        if matcher_entries
    }


def convert_score_list(scores: ScoreList, listed_pairs: MatedPairs | None) -> ScoreMatrix | AnonymousScores:
    """Return `scores` as a matrix, or without ids if they are verification trials that do not form a gallery.

    `listed_pairs` are the mated pairs that other files give.
    """
    pairs, genuine = scores.pairs, scores.genuine
    if genuine is None and listed_pairs:
        genuine = np.array([pair in listed_pairs or pair[::-1] in listed_pairs for pair in pairs])
    (probes, rows), (references, columns) = (_encode_ids([pair[side] for pair in pairs]) for side in (0, 1))
    cell_count = len(probes) * len(references)
    has_repeats = not np.diff(np.sort(rows * len(references) + columns)).all()
    if genuine is not None and not scores.has_ranks:
        has_several_mates = np.bincount(rows[genuine], minlength=1).max() > 1
        if has_repeats or cell_count > MAX_SCORES or (has_several_mates and 2 * len(pairs) < cell_count):
            return AnonymousScores(scores.values, genuine, scores.distances)
    if has_repeats:
        counts = Counter(pairs)
        line, (probe, reference) = next(item for item in zip(scores.lines, pairs, strict=True) if counts[item[1]] > 1)
        message = _("{probe} is compared with {reference} again later. Give each probe its own id.")
        raise scores.table.make_error(line, message.format(probe=probe, reference=reference))
    check_score_count(len(probes), len(references), 1)
    values, listed = np.full((len(probes), len(references)), np.nan), np.zeros((len(probes), len(references)), bool)
    values[rows, columns], listed[rows, columns] = scores.values, True
    return ScoreMatrix(
        probes,
        references,
        values,
        "rows",
        listed,
        None if scores.genuine is None else _complete_mates(scores, scores.genuine, probes, references),
        scores.distances,
        is_rank_only=scores.is_rank_only,
        is_truncated=not listed.all() and (scores.has_ranks or _is_sorted_by_probe(rows, scores.values)),
    )


def _encode_ids(ids: list[str]) -> tuple[list[str], NDArray[np.intp]]:
    """Return the sorted distinct `ids`, and the index of each of `ids` among them."""
    indices = {name: index for index, name in enumerate(sorted(set(ids)))}
    return list(indices), np.fromiter(map(indices.__getitem__, ids), np.intp, len(ids))


def _parse_matcher(
    table: Table,
    rows: Sequence[Row],
    columns: ListColumns,
    value_column: int | None,
    kind: ValueKind | None,
    id_normalizer: IdNormalizer,
    is_only_column: bool,
) -> Scores:
    genuine = None if columns.label is None else np.array([parse_label(row.cells[columns.label]) for row in rows])
    values = np.empty(0) if value_column is None else parse_scores(table, rows, [value_column])[:, 0]
    distances = _DECLARED_DISTANCES.get(kind) if kind else None
    if columns.probe is None or columns.reference is None or (columns.is_pair_list and genuine is not None):
        if kind is ValueKind.RANK:
            raise table.make_error(table.rows[0], _("head one column of ids “probe” and the other “gallery”."))
        return AnonymousScores(values, genuine, distances)
    pairs = _parse_pairs(table, rows, columns, id_normalizer)
    if value_column is None:
        return frozenset(pair for index, pair in enumerate(pairs) if genuine is None or genuine[index])
    mates: MatedPairs = frozenset()
    if genuine is None and columns.probe_subject is not None:
        genuine, mates = _match_subjects(rows, pairs, columns)
    if kind is ValueKind.RANK:
        return ScoreList(table, rows, pairs, -values, genuine, mates, has_ranks=True, is_rank_only=True)
    if columns.rank is not None and is_only_column and distances is None:
        distances = _infer_distances_from_ranks(pairs, parse_scores(table, rows, [columns.rank])[:, 0], values)
    return ScoreList(table, rows, pairs, values, genuine, mates, distances, columns.rank is not None)


def _parse_pairs(
    table: Table, rows: Sequence[Row], columns: ListColumns, id_normalizer: IdNormalizer
) -> list[tuple[str, str]]:
    def read_ids(column: int | None, subject_column: int | None) -> list[str]:
        """Return the ids in `column`, prefixed with their subjects if they are unique only within a subject."""
        assert column is not None
        ids = [row.cells[column] for row in rows]
        if "" in ids:
            raise table.make_error(rows[ids.index("")], _("an id is missing."))
        if subject_column is None:
            return ids
        subjects = [row.cells[subject_column] for row in rows]
        if len(set(zip(subjects, ids, strict=True))) == len(set(ids)):
            return ids
        return [f"{subject}/{name}" for subject, name in zip(subjects, ids, strict=True)]

    probes = read_ids(columns.probe, columns.probe_subject)
    references = read_ids(columns.reference, columns.reference_subject)
    return id_normalizer.normalize_ids(list(zip(probes, references, strict=True)))


def _match_subjects(
    rows: Sequence[Row], pairs: Sequence[tuple[str, str]], columns: ListColumns
) -> tuple[NDArray[np.bool_], MatedPairs]:
    """Return which rows have equal subjects, and every pair of a probe and a reference of one subject."""
    reference_column = columns.reference if columns.reference_subject is None else columns.reference_subject
    assert columns.probe_subject is not None
    assert reference_column is not None
    subjects = [(row.cells[columns.probe_subject].casefold(), row.cells[reference_column].casefold()) for row in rows]
    probes, references = dict[str, str](), defaultdict[str, set[str]](set)
    for (probe, reference), (probe_subject, reference_subject) in zip(pairs, subjects, strict=True):
        probes[probe] = probe_subject
        references[reference_subject].add(reference)
    mates = frozenset((probe, reference) for probe, subject in probes.items() for reference in references[subject])
    return np.array([first == second for first, second in subjects]), mates


def _infer_distances_from_ranks(pairs: Sequence[tuple[str, str]], ranks: Floats, values: Floats) -> bool | None:
    """Return whether `values` rise with `ranks` within every probe, or None if they do so only in part."""
    probes = _encode_ids([probe for probe, _reference in pairs])[1]
    order = np.lexsort((ranks, probes))
    steps = np.diff(values[order])[(np.diff(probes[order]) == 0) & (np.diff(ranks[order]) > 0)]
    rises, falls = bool((steps > 0).any()), bool((steps < 0).any())
    return rises if rises != falls else None


def _is_sorted_by_probe(probes: NDArray[np.intp], values: Floats) -> bool:
    order = np.argsort(probes, kind="stable")
    steps = np.diff(values[order])[np.diff(probes[order]) == 0]
    return len(steps) >= _MIN_ORDERED_PAIRS and bool((steps <= 0).all() or (steps >= 0).all())


def _complete_mates(
    scores: ScoreList, genuine: NDArray[np.bool_], probes: list[str], references: list[str]
) -> MatedPairs:
    """Return the labelled mated pairs, plus the unlisted ones if a rule on the ids reproduces every label."""
    mates = scores.mates | {scores.pairs[index] for index in np.flatnonzero(genuine).tolist()}
    if scores.mates or len(scores.pairs) == len(probes) * len(references):
        return mates
    rules: list[tuple[Callable[[str], str], ...]] = [(str, str), (get_id_prefix, str), (get_id_prefix, get_id_prefix)]
    for get_probe_subject, get_reference_subject in rules:
        by_subject = defaultdict[str, list[str]](list)
        for reference in references:
            by_subject[get_reference_subject(reference)].append(reference)
        implied = frozenset((probe, mate) for probe in probes for mate in by_subject[get_probe_subject(probe)])
        if implied.intersection(scores.pairs) == mates:
            return implied
    return mates
