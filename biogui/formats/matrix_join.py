"""Joins the matchers' score matrices, by probe id and subject, into `Comparisons`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.formats.comparisons import FAILED, NON_MATED, Comparisons, Note, check_score_count
from biogui.formats.format_detection import FormatOverrides, detect_probe_axis
from biogui.formats.score_normalization import ScoreNormalizer
from biogui.formats.score_values import MatedPairs, ScoreMatrix
from biogui.formats.subject_resolution import SubjectIds, resolve_missing_mates, resolve_subjects
from biogui.fusion.votes import Floats
from biogui.messages import _


@dataclass(frozen=True)
class MatrixJoiner:
    overrides: FormatOverrides
    normalizer: ScoreNormalizer
    notes: list[Note]
    """Receives each decision."""

    def join_matrices(self, matrices: Mapping[str, ScoreMatrix], pair_files: Mapping[str, MatedPairs]) -> Comparisons:
        """Join `matrices`, which are keyed by matcher. A subject with several references gets the best score."""
        matrices = self._orient_matrices(matrices)
        first_rows = next(iter(matrices.values())).rows
        has_duplicate_probes = len(set(first_rows)) < len(first_rows)  # Allowed in a single file only.
        all_probes = {probe for matrix in matrices.values() for probe in matrix.rows}
        probes = list(first_rows) if has_duplicate_probes else _sort_ids(all_probes)
        subjects = self._resolve_subjects(matrices, pair_files, probes)
        subject_indices = {
            subject: index for index, subject in enumerate(dict.fromkeys(subjects.by_reference.values()))
        }
        check_score_count(len(probes), len(subject_indices), len(matrices))
        mate_indices = np.array([subject_indices.get(subjects.by_probe.get(probe, ""), NON_MATED) for probe in probes])
        scores = np.full((len(probes), len(subject_indices), len(matrices)), np.nan)
        probe_indices = {probe: index for index, probe in enumerate(probes)}
        for matcher_index, (matcher, matrix) in enumerate(matrices.items()):
            _check_overlap(matrices, matcher)
            self._describe_coverage(matcher, matrix, len(probes))
            rows = np.array(range(len(probes)) if has_duplicate_probes else [probe_indices[p] for p in matrix.rows])
            columns = np.array([subject_indices[subjects.by_reference[reference]] for reference in matrix.columns])
            values = self._normalize_scores(matcher, matrix, mate_indices[rows, None] == columns)
            columns, values = _merge_columns(columns, values)
            scores[..., matcher_index][np.ix_(rows, columns)] = values
        return Comparisons(
            tuple(matrices),
            tuple(probes),
            tuple(subject_indices),
            scores,
            mate_indices,
            rank_only=frozenset(matcher for matcher, matrix in matrices.items() if matrix.is_rank_only),
            truncated=frozenset(matcher for matcher, matrix in matrices.items() if matrix.is_truncated),
        )

    def _orient_matrices(self, matrices: Mapping[str, ScoreMatrix]) -> dict[str, ScoreMatrix]:
        """Return `matrices` with probes in rows. Several matrices need unique probe ids."""
        unoriented = {
            matcher: matrix
            for matcher, matrix in matrices.items()
            if matrix.listed is None and (self.overrides.probes or not matrix.probes)
        }
        detected = self._detect_probe_axes(unoriented) if unoriented else {}
        oriented = {}
        for matcher, matrix in {**matrices, **detected}.items():
            if not matrix.has_ids:
                self.notes.append(Note(matcher, _("has no ids, so its diagonal is taken to be genuine")))
            if matcher not in detected:
                self.notes.append(Note(matcher, _describe_declared_axis(matrix)))
            if matrix.probes == "columns":
                matrix = replace(matrix, rows=matrix.columns, columns=matrix.rows, values=matrix.values.T)
            if len(matrices) > 1:
                _check_unique_probes(matcher, matrix)
            oriented[matcher] = matrix
        return oriented

    def _detect_probe_axes(self, matrices: Mapping[str, ScoreMatrix]) -> dict[str, ScoreMatrix]:
        """Return `matrices` with `probes` set to the one axis that is detected for all of them."""
        failure_masks = {}
        for matcher, matrix in matrices.items():
            codes = self.normalizer.get_failure_codes(matcher, matrix.values)
            failure_masks[matcher] = np.isnan(matrix.values) | np.isin(matrix.values, codes)
        axis, reason = detect_probe_axis(matrices, failure_masks, self.overrides.probes)
        text = _("the {axis} of {names}, {reason}").format(axis=axis, names=", ".join(matrices), reason=reason)
        self.notes.append(Note(_("Probes"), text))
        return {matcher: replace(matrix, probes=axis) for matcher, matrix in matrices.items()}

    def _resolve_subjects(
        self, matrices: Mapping[str, ScoreMatrix], pair_files: Mapping[str, MatedPairs], probes: list[str]
    ) -> SubjectIds:
        references = _sort_ids({reference for matrix in matrices.values() for reference in matrix.columns})
        subjects, note = resolve_subjects(matrices, pair_files, probes, references, self.overrides.genuine)
        self.notes.append(note)
        is_truncated = any(matrix.is_truncated for matrix in matrices.values())
        if is_truncated and (mate_note := resolve_missing_mates(subjects, probes, self.overrides.missing_mate)):
            self.notes.append(mate_note)
        subject_ids = set(subjects.by_reference.values())
        if len(subject_ids) < 2:
            message = _("All the gallery's ids stand for one person, {subject}. Check the pairs.")
            raise BioguiError(message.format(subject=subject_ids.pop()))
        if len(subject_ids) < len(references):
            text = _("{id_count:,} ids of {subject_count:,} people; each one's best counts")
            self.notes.append(Note(_("Gallery"), text.format(id_count=len(references), subject_count=len(subject_ids))))
        return subjects

    def _describe_coverage(self, matcher: str, matrix: ScoreMatrix, probe_count: int) -> None:
        if matrix.is_truncated:
            self.notes.append(Note(matcher, _("holds top-k lists, so a mate that is not listed is a miss")))
        elif matrix.listed is not None and not matrix.listed.all():
            text = _("compares {listed:.1%} of the possible pairs, and ranks are among those compared")
            self.notes.append(Note(matcher, text.format(listed=matrix.listed.mean())))
        if len(matrix.rows) < probe_count:
            text = _("has only {count:,} of the {probes:,} probes")
            self.notes.append(Note(matcher, text.format(count=len(matrix.rows), probes=probe_count)))

    def _normalize_scores(self, matcher: str, matrix: ScoreMatrix, is_mated: NDArray[np.bool_]) -> Floats:
        """Return the values of `matrix` as similarities, with `FAILED` for failures and NaN for omissions."""
        if matrix.is_rank_only:
            self.notes.append(Note(matcher, _("has ranks and no scores, so it has no error rates")))
            return matrix.values
        values = matrix.values.copy()
        self.normalizer.mark_failures(matcher, values, is_mated)
        # An empty cell is an omitted comparison, unless it is mated or its whole row or column is invalid.
        if (is_attempted := matrix.listed) is None:
            is_invalid = ~np.isfinite(values)
            is_attempted = is_mated | is_invalid.all(1, keepdims=True) | is_invalid.all(0)
        values[np.isnan(values) & is_attempted] = FAILED
        self.normalizer.convert_to_similarities(matcher, values, is_mated, matrix.distances)
        return values


def _describe_declared_axis(matrix: ScoreMatrix) -> str:
    if not matrix.has_ids:
        return _("the probes are taken to be the rows; --probes columns changes that")
    if matrix.listed is None:
        description = _("the {probes}, as its corner says").format(probes=matrix.probes)
    else:
        description = _("{probe} and the ids in its column").format(probe=matrix.rows[0])
    return _("the probes are {description}").format(description=description)


def _check_unique_probes(matcher: str, matrix: ScoreMatrix) -> None:
    if repeated := next((probe for probe, count in Counter(matrix.rows).items() if count > 1), None):
        remedy = _("Number the probes, such as {repeated}_1 and {repeated}_2, so that files can be joined.")
        message = _("{name} has several probes with the id {repeated}. {remedy}")
        raise BioguiError(message.format(name=matcher, repeated=repeated, remedy=remedy.format(repeated=repeated)))


def _check_overlap(matrices: Mapping[str, ScoreMatrix], matcher: str) -> None:
    """Raise `BioguiError` unless the matrix of `matcher` shares a probe and a reference with the first one."""
    (first_matcher, first), matrix = next(iter(matrices.items())), matrices[matcher]
    if set(matrix.rows).isdisjoint(first.rows) or set(matrix.columns).isdisjoint(first.columns):
        message = _("{name} and {other} do not share their probe and gallery ids, so cannot be joined.")
        raise BioguiError(message.format(name=matcher, other=first_matcher))


def _merge_columns(subject_indices: NDArray[np.intp], values: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Return the distinct `subject_indices`, and the maximum over each one's columns of `values`, ignoring NaN."""
    order = subject_indices.argsort()
    distinct, starts = np.unique(subject_indices[order], return_index=True)
    if len(distinct) == len(subject_indices):
        return subject_indices, values
    return distinct, np.fmax.reduceat(values[:, order], starts, axis=1)


def _sort_ids(ids: set[str]) -> list[str]:
    """Return `ids` in natural order, so that the split does not depend on the order of lines or files."""
    return natsorted(sorted(ids))
