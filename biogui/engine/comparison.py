"""Comparison of probes with the gallery: exhaustive while it is small, and with a shortlist once it is large.

All traits are compared with the same shortlist, the union of each trait's best candidates. So a person who is found
by one trait has exact evidence from every other, whether it supports or contradicts them.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biogui.engine.code_index import CodeIndex, CodeSnapshot
from biogui.engine.identification import SHORTLIST_DEPTH
from biogui.engine.index import SampleIndex, SubjectIndex, TemplateIndex
from biogui.engine.scoring import SubjectScores, score_people, select_candidates
from biogui.engine.templates import load_shortlisting_matcher
from biogui.engine.workers import map_in_parallel
from biogui.fusion.evidence import Values
from biogui.gallery import Gallery
from biogui.matchers import MatcherSpec, ReferenceSet, ShortlistingMatcher
from biogui.matchers.external import ALL_MATCHERS
from biogui.traits import Sample

MAX_EXHAUSTIVE_ROWS = 512
"""With more samples of a trait, a matcher that has codes compares only a shortlist."""
_MIN_CANDIDATES, _MIN_SHORTLIST_LENGTH = 8, 24
"""Of one query, and of all together. Longer lists found few more of the even-numbered subjects, and reading the
templates is most of a search's time."""
_MIN_CANDIDATES_WITH_LEADER = 5


class Query(NamedTuple):
    spec: MatcherSpec
    probes: Sequence[Sample]


@dataclass(frozen=True)
class _CodeSearch:
    snapshot: CodeSnapshot
    score: NDArray[np.float32]
    """The best value of the codes of each subject index, or -inf."""


def select_shortlist(scores: Values, query_count: int) -> list[int]:
    """Return the subject indices that one of `query_count` queries contributes, given its `scores` for everyone.

    A list is shortened if its best score is further above its last than that is above the median: the probe then has
    a clear leader, and a similar person would be among the next few.
    """
    length = max(_MIN_SHORTLIST_LENGTH, math.isqrt(len(scores)) // 4) // query_count
    candidates = sorted(select_candidates(scores, max(_MIN_CANDIDATES, length)), key=lambda index: -scores[index])
    if not candidates:
        return []
    best, last, median = scores[candidates[0]], scores[candidates[-1]], np.median(scores[scores > -np.inf])
    if best - last > last - median:
        return candidates[: max(_MIN_CANDIDATES_WITH_LEADER, SHORTLIST_DEPTH // query_count)]
    return candidates


class Comparator:
    def __init__(self, gallery: Gallery, subject_index: SubjectIndex, *, is_exhaustive: bool = False) -> None:
        """With `is_exhaustive`, every person gets a score however large `gallery` is."""
        self._gallery, self._subject_index, self._is_exhaustive = gallery, subject_index, is_exhaustive
        self._template_indexes = {spec: TemplateIndex(gallery, spec, subject_index) for spec in ALL_MATCHERS.values()}
        self._code_indexes = {spec: CodeIndex(gallery, spec, subject_index) for spec in ALL_MATCHERS.values()}

    def get_index(self, spec: MatcherSpec) -> SampleIndex[Any]:
        """Return the index that a search with `spec` reads at the gallery's current size."""
        uses_codes = (
            not self._is_exhaustive
            and isinstance(spec.load_matcher(), ShortlistingMatcher)
            and self._gallery.samples.has_more_samples(spec.trait, MAX_EXHAUSTIVE_ROWS)
        )
        return self._code_indexes[spec] if uses_codes else self._template_indexes[spec]

    def get_references(self, spec: MatcherSpec) -> ReferenceSet | None:
        """Return the templates of `spec` that every search compares: all of them, or the cohort's."""
        snapshot = self.get_index(spec).get_snapshot()
        if isinstance(snapshot, CodeSnapshot):
            snapshot = snapshot.load_shortlist(snapshot.cohort)
        return snapshot.references if snapshot else None

    def drop_removed(self) -> None:
        for index in (*self._template_indexes.values(), *self._code_indexes.values()):
            index.drop_removed()

    def score_queries(
        self, queries: Sequence[Query], required_ids: Collection[str] = (), excluded_ids: Collection[str] = ()
    ) -> list[SubjectScores | None]:
        """Return the scores for each of `queries`, or None if the gallery has no sample of its trait.

        If there is a shortlist, only its people have scores. It includes `required_ids`, and not `excluded_ids`.
        """
        while True:
            revision = self._gallery.samples.get_revision()
            results = self._score_once(queries, required_ids, excluded_ids)
            # In a gallery that was replaced meanwhile, a shortlisted sample id may be another person's.
            if self._gallery.samples.get_revision().is_successor_of(revision):
                return results

    def _score_once(
        self, queries: Sequence[Query], required_ids: Collection[str], excluded_ids: Collection[str]
    ) -> list[SubjectScores | None]:
        searches = list(map_in_parallel(self._search_index, queries))
        if not any(isinstance(search, _CodeSearch) for search in searches):
            return [search if isinstance(search, SubjectScores) else None for search in searches]
        candidates = self._subject_index.get_indices(list(required_ids))
        excluded_indices = self._subject_index.get_indices(list(excluded_ids))
        for search in filter(None, searches):
            is_excluded = np.isin(np.arange(len(search.score)), excluded_indices)
            candidates += select_shortlist(np.where(is_excluded, -np.inf, search.score), len(queries))
        shortlist = np.unique(np.array(candidates, np.intp))

        def score_shortlist(item: tuple[Query, SubjectScores | _CodeSearch | None]) -> SubjectScores | None:
            query, search = item
            scores = (
                _compare_shortlist(query, search.snapshot, shortlist) if isinstance(search, _CodeSearch) else search
            )
            return scores and scores.select_subjects(shortlist)

        return list(map_in_parallel(score_shortlist, zip(queries, searches, strict=True)))

    def _search_index(self, query: Query) -> SubjectScores | _CodeSearch | None:
        snapshot = self.get_index(query.spec).get_snapshot()
        if not isinstance(snapshot, CodeSnapshot):
            return snapshot and score_people(query.spec, query.probes, snapshot)
        matcher = load_shortlisting_matcher(query.spec)
        score = np.full(len(snapshot.has_reference), -np.inf, np.float32)
        for probe in query.probes:
            np.maximum.at(score, snapshot.owners, matcher.search_codes(probe, snapshot.codes))
        return _CodeSearch(snapshot, score)


def _compare_shortlist(query: Query, snapshot: CodeSnapshot, shortlist: NDArray[np.intp]) -> SubjectScores | None:
    if (references := snapshot.load_shortlist(shortlist)) is None:
        return None
    scores = score_people(query.spec, query.probes, references, snapshot.cohort)
    return replace(scores, has_reference=snapshot.has_reference)
