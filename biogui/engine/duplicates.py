"""The search for the records that already hold a person."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from biogui.engine.comparison import Query
from biogui.engine.pairwise import SampleGroups
from biogui.engine.profiles import DEFAULT_PROFILE
from biogui.engine.search import SINGLE_TRAIT_MARGINS, Searcher, group_by_trait
from biogui.fusion.evidence import Values, load_calibration
from biogui.fusion.verdict import SUPPORT_EVIDENCE, DecisionPolicy
from biogui.gallery import Gallery
from biogui.traits import TRAITS, Sample

_DUPLICATE_MARGIN = 2.0
"""Added to the identification threshold, since a false duplicate refuses a new person."""
_DUPLICATE_VETO = -1.0
"""A sum that rests on one supporting trait does not count if the face and ear have this much evidence against it."""
_OPPOSED_MATCH_FRACTION = 0.8
"""Faces and ears have look-alikes, so against such a veto they need this fraction of the matcher's maximum evidence."""
_EXTRA_PROBE_COUNT = 3
"""The groups of a trait that are searched beyond its instance limit. Further ones are failures to match."""


@dataclass(frozen=True)
class MatchEvidence:
    """The evidence that some samples show each enrolled person. The arrays are indexed like `ids`."""

    ids: Sequence[str]
    totals: Values
    """Summed over the traits. A mismatch of an eye or finger counts as zero, since it may be another one."""
    by_probe: Values
    """Probes x people."""

    def get_strongest(self) -> Values:
        """Return the greater of each person's total and their best single probe."""
        return np.maximum(self.totals, self.by_probe.max(axis=0, initial=0))


def select_probes(groups_by_trait: Iterable[SampleGroups]) -> list[list[Sample]]:
    """Return the best sample of each group, by trait, so that a foreign sample cannot hide among matching ones."""
    return [
        list(groups.best_new_samples.values())[: groups.instance_limit + _EXTRA_PROBE_COUNT]
        for groups in groups_by_trait
    ]


def compute_match_evidence(
    searcher: Searcher, probes: Sequence[Sequence[Sample]], required_ids: Collection[str] = ()
) -> MatchEvidence:
    """Search with each of `probes`, which are grouped by trait. Withheld people are included.

    In a large gallery, the evidence is zero outside a shortlist, which includes `required_ids`.
    """
    queries = [
        Query(searcher.select_matcher(probe.trait, DEFAULT_PROFILE), [probe]) for group in probes for probe in group
    ]
    results = zip(queries, searcher.comparator.score_queries(queries, required_ids), strict=True)
    scored = [(query.spec, scores.evidence) for query, scores in results if scores]
    ids, traits = list(searcher.subject_index.ids), np.array([spec.trait for spec, _evidence in scored])
    by_probe = np.zeros((len(scored), len(ids)))
    totals, supporter_counts, opposition = np.zeros((3, len(ids)))
    for row, (_spec, evidence) in enumerate(scored):
        by_probe[row, : len(evidence)] = evidence
    for trait in dict.fromkeys(traits.tolist()):
        rows = traits == trait
        # Each probe is another comparison, so positive evidence gets a Bonferroni correction.
        by_probe[rows] -= np.clip(by_probe[rows], 0, math.log(rows.sum()))
        best = by_probe[rows].max(axis=0)
        supporter_counts += best >= SUPPORT_EVIDENCE
        totals += np.maximum(best, 0)
        if TRAITS[trait].instance_count == 1:
            opposition += np.minimum(best, 0)
    is_vetoed = (supporter_counts < 2) & (opposition <= _DUPLICATE_VETO)
    for row, (spec, _evidence) in enumerate(scored):
        if TRAITS[spec.trait].instance_count == 1:
            is_weak = by_probe[row] < _OPPOSED_MATCH_FRACTION * load_calibration(spec.name).table.max()
            by_probe[row, is_vetoed & is_weak] = 0
    return MatchEvidence(ids, np.where(is_vetoed, 0, totals + opposition), by_probe)


def find_duplicate_ids(gallery: Gallery, evidence: MatchEvidence, person_id: str | None = None) -> list[str]:
    """Return the people other than `person_id` who match strongly, in sum or on any one trait. The best is first."""
    values = np.vstack([evidence.totals, evidence.by_probe])
    if person_id in evidence.ids:  # A twin who matches no better than `person_id` has been told apart before.
        values = np.where(values > values[:, [evidence.ids.index(person_id)]], values, 0)
    strongest = values.max(axis=0)
    indices = np.flatnonzero(strongest >= _compute_threshold(gallery, len(gallery)) + _DUPLICATE_MARGIN)
    return [evidence.ids[index] for index in sorted(indices.tolist(), key=lambda index: -strongest[index])]


def find_matching_record(
    gallery: Gallery, searcher: Searcher, samples: Sequence[Sample], candidate_ids: Collection[str]
) -> str | None:
    """Return the one of `candidate_ids` whom `samples` match best, if they pass the verification threshold."""
    evidence = compute_match_evidence(searcher, _select_from_samples(samples), candidate_ids)
    strongest = dict(zip(evidence.ids, evidence.get_strongest().tolist(), strict=True))
    best_id = max(candidate_ids, key=lambda person_id: strongest.get(person_id, 0))
    return best_id if strongest.get(best_id, 0) >= _compute_threshold(gallery, len(candidate_ids)) else None


def find_set_aside_aliases(gallery: Gallery, person_id: str) -> set[str]:
    """Return the earlier records of `person_id` that a restore removed, and that a replaced gallery still holds."""
    if not (set_aside_ids := gallery.replaced.list_set_aside_ids()):
        return set()
    samples = list(gallery.samples.get_person_samples(person_id).values())
    probes = _select_from_samples(samples)
    alias_ids, distinct_ids = set[str](), set[str]()
    for replaced in gallery.open_replaced():
        stored_ids = set_aside_ids & {person.id for person in replaced.people()}
        if replaced.get_person(person_id):  # Records that coexisted with this one are other people, such as twins.
            distinct_ids |= stored_ids
        elif stored_ids:
            alias_ids |= replaced.samples.find_file_owners(sample.digest for sample in samples)
            alias_ids.update(find_duplicate_ids(replaced, compute_match_evidence(Searcher(replaced), probes))[:1])
    return (alias_ids & set_aside_ids) - distinct_ids


def _select_from_samples(samples: Sequence[Sample]) -> list[list[Sample]]:
    return select_probes(map(SampleGroups, group_by_trait(samples).values()))


def _compute_threshold(gallery: Gallery, person_count: int) -> float:
    return DecisionPolicy(person_count, SINGLE_TRAIT_MARGINS, gallery.settings.target_fpir).threshold
