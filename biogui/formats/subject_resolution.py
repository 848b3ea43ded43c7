"""Determines the subject behind each probe id and reference id of a set of score files."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from biogui.errors import BioguiError
from biogui.formats.comparisons import Note
from biogui.formats.format_detection import GENUINE_RULES
from biogui.formats.id_normalization import get_id_prefix
from biogui.formats.score_values import MatedPairs, ScoreMatrix
from biogui.messages import _


class SubjectIds(NamedTuple):
    by_probe: dict[str, str]
    """A probe with no known subject is absent."""
    by_reference: dict[str, str]


def resolve_subjects(
    matrices: Mapping[str, ScoreMatrix],
    pair_files: Mapping[str, MatedPairs],
    probes: Sequence[str],
    references: Sequence[str],
    rule: str | None,
) -> tuple[SubjectIds, Note]:
    """Return the subjects by `rule`, one of `GENUINE_RULES`; if it is None, by the listed pairs or else by the ids."""
    pair_sources = {**pair_files, **{name: matrix.pairs for name, matrix in matrices.items() if matrix.pairs}}
    if pair_sources and not rule:
        note = Note(_("Genuine pairs"), _("as listed in {names}").format(names=", ".join(pair_sources)))
        return _link_subjects(frozenset().union(*pair_sources.values()), references), note
    shared_ids = set(probes) & set(references)
    if shared_ids and rule != "id":
        for name, matrix in matrices.items():
            if rule == "prefix" or _is_self_comparison(matrix):
                cause = _("{name} has the same samples, such as {shared}, both as probes and in the gallery.")
                message = _("{description} Use separate ones or, if the ids name people, pass --genuine id.")
                raise BioguiError(message.format(description=cause.format(name=name, shared=min(shared_ids))))
    rule = rule or ("id" if shared_ids else "prefix")
    get_subject = get_id_prefix if rule == "prefix" else str
    by_probe = {probe: get_subject(probe) for probe in probes}
    # Reference ids may be plain subject ids while probe ids have a suffix: 007 and 007_2.
    are_subject_ids = not set(by_probe.values()).isdisjoint(references)
    by_reference = {reference: reference if are_subject_ids else get_subject(reference) for reference in references}
    if set(by_probe.values()).isdisjoint(by_reference.values()):
        remedy = _("Add a column “label”, or a file with a probe's id and its gallery id on each line.")
        message = _("Which pairs are genuine? Ids such as {probe} and {reference} do not tell. {remedy}")
        raise BioguiError(message.format(probe=probes[0], reference=references[0], remedy=remedy))
    return SubjectIds(by_probe, by_reference), Note(_("Genuine pairs"), _(GENUINE_RULES[rule]))


def resolve_missing_mates(subjects: SubjectIds, probes: Sequence[str], missing_mate: str | None) -> Note | None:
    """Apply `missing_mate` to the `probes` whose subject is in no top-k list. "miss" adds it to `subjects`."""
    listed_subjects = set(subjects.by_reference.values())
    if not (unmated := [probe for probe in probes if subjects.by_probe.get(probe) not in listed_subjects]):
        return None
    if missing_mate is None:
        message = _(
            "No list holds a mate of {probe}, or of {count:,} probes in all. Top-k lists do not show whether they "
            "are enrolled. Say which with --missing-mate miss or --missing-mate stranger."
        )
        raise BioguiError(message.format(probe=unmated[0], count=len(unmated)))
    if missing_mate == "miss":
        for probe in unmated:
            subject = subjects.by_probe.setdefault(probe, _("mate of {probe}").format(probe=probe))
            subjects.by_reference[subject] = subject
    text = _("{count:,} probes have no mate in any list; each counts as a {choice}, as you chose")
    return Note(_("Probes"), text.format(count=len(unmated), choice=missing_mate))


def _is_self_comparison(matrix: ScoreMatrix) -> bool:
    """Return True if `matrix` is symmetric with a constant diagonal, as when a sample set is compared with itself."""
    if len(set(matrix.rows)) != len(matrix.rows) or sorted(matrix.rows) != sorted(matrix.columns):
        return False
    rows, columns = np.argsort(matrix.rows), np.argsort(matrix.columns)
    if len(np.unique(matrix.values[rows, columns])) > 1:
        return False
    square = matrix.values[np.ix_(rows, columns)]
    is_symmetric = np.isclose(square, square.T) | np.isnan(square) | np.isnan(square.T)
    return bool(is_symmetric.all()) and len(np.unique(square)) > 5


def _link_subjects(pairs: MatedPairs, references: Sequence[str]) -> SubjectIds:
    """Merge the `references` that are mated with the same probe into one subject, named by the smallest id."""
    subjects = DisjointSet(references)
    mates: dict[str, str] = {}
    for probe, reference in pairs:
        if reference in subjects:
            subjects.merge(mates.setdefault(probe, reference), reference)
    subject_ids = {
        reference: subject_id for ids in subjects.subsets() for subject_id in [min(ids)] for reference in ids
    }
    return SubjectIds(
        {probe: subject_ids[reference] for probe, reference in mates.items()},
        {reference: subject_ids[reference] for reference in references},
    )
