"""The 1:N search: rank lists, their consensus and the verdict."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from biogui.engine.comparison import Comparator, Query
from biogui.engine.identification import SHORTLIST_DEPTH, Identification, TraitResult
from biogui.engine.index import SubjectIndex
from biogui.engine.inputs import Attempt
from biogui.engine.profiles import Profile
from biogui.engine.scoring import SubjectScores, select_candidates
from biogui.engine.workers import ProgressCallback, prefetch_in_parallel
from biogui.fusion.lists import RankList
from biogui.fusion.methods import fuse
from biogui.fusion.reasons import ReasonCode
from biogui.fusion.verdict import DecisionPolicy, Outcome, Verdict, decide_verdict
from biogui.gallery import Gallery
from biogui.matchers import MatcherSpec
from biogui.matchers.external import ALL_MATCHERS
from biogui.messages import Message
from biogui.traits import TRAITS, Sample
from biogui.traits.quality import GOOD_QUALITY

_MAX_ON_DEMAND_TEMPLATES = 16
"""A search builds up to this many missing templates. With more missing, the next matcher of the trait is used."""


class _MarginsByMatcher(dict[str, float | None]):
    """Looks a margin up on demand, since plugins are not loaded when this module is imported."""

    def __missing__(self, matcher: str) -> float | None:
        return TRAITS[ALL_MATCHERS[matcher].trait].single_trait_margin


SINGLE_TRAIT_MARGINS = _MarginsByMatcher()


def group_by_trait(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    """Group `samples` by trait, in the order of `TRAITS`."""
    return {
        trait: trait_samples
        for trait in TRAITS
        if (trait_samples := [sample for sample in samples if sample.trait == trait])
    }


class Searcher:
    def __init__(self, gallery: Gallery, *, is_exhaustive: bool = False) -> None:
        """With `is_exhaustive`, every person gets a score however large `gallery` is."""
        self._gallery = gallery
        self.subject_index = SubjectIndex()
        self.withheld_ids: frozenset[str] = frozenset()
        """The expired people who are still stored. They are excluded from identification and verification."""
        self.comparator = Comparator(gallery, self.subject_index, is_exhaustive=is_exhaustive)

    def select_matcher(self, trait: str, profile: Profile) -> MatcherSpec:
        """Return the most accurate matcher of `profile` for `trait` whose templates exist."""
        *preferred_specs, fallback_spec = profile.list_matchers(trait)
        return next(
            (
                spec
                for spec in preferred_specs
                if len(self.comparator.get_index(spec).find_missing_templates()) <= _MAX_ON_DEMAND_TEMPLATES
            ),
            fallback_spec,
        )

    def prepare_indexes(self, profile: Profile, progress: ProgressCallback) -> None:
        """Build the missing templates of the best matchers of `profile`, and load their indexes."""
        specs = [profile.list_matchers(trait)[0] for trait in TRAITS if self._gallery.samples.has_trait(trait)]
        specs += [ALL_MATCHERS[spec.evidence_from] for spec in specs if spec.evidence_from]
        indexes = list(prefetch_in_parallel(self.comparator.get_index, specs))  # This loads the models.
        for index in indexes:
            index.build_missing_templates(progress)
        for _snapshot in prefetch_in_parallel(lambda index: index.get_snapshot(), indexes):
            pass

    def drop_removed(self) -> None:
        self.comparator.drop_removed()

    def score_samples(
        self, samples: Sequence[Sample], profile: Profile, required_ids: Collection[str] = ()
    ) -> dict[MatcherSpec, SubjectScores]:
        """Return the scores for each trait that occurs in both `samples` and the gallery.

        In a large gallery, only a shortlist has scores. It includes `required_ids`.
        """
        probes = group_by_trait(samples)
        specs = [self.select_matcher(trait, profile) for trait in probes]
        evidence_specs = {spec: ALL_MATCHERS[spec.evidence_from] for spec in specs if spec.evidence_from}
        queries = [Query(spec, probes[spec.trait]) for spec in (*specs, *evidence_specs.values())]
        results = zip(queries, self.comparator.score_queries(queries, required_ids, self.withheld_ids), strict=True)
        scored = {query.spec: scores for query, scores in results if scores}
        return {
            spec: scored[spec].replace_evidence(scored[evidence_specs[spec]]) if spec.evidence_from else scored[spec]
            for spec in specs
            if spec in scored and evidence_specs.get(spec, spec) in scored
        }

    def identify_attempt(self, attempt: Attempt, profile: Profile) -> Identification:
        scored = self.exclude_withheld(self.score_samples(attempt.samples, profile))
        enrolled_count = len(self._gallery)
        if withheld_ids := self.withheld_ids:
            enrolled_count -= len(withheld_ids - self._gallery.replaced.list_set_aside_ids())
        totals = self.sum_evidence(scored)
        shortlist = {
            index for values in (totals, *(s.score for s in scored.values())) for index in select_candidates(values)
        }
        results = self.build_trait_results(scored, attempt.samples, shortlist)
        lists = [result.ranking.truncate_to_depth(profile.depth) for result in results]
        consensus = fuse(lists, profile.method)
        if attempt.samples:
            unsearched_count = max(0, enrolled_count - self._count_searched(scored))
            target_fpir = self._gallery.settings.target_fpir
            policy = DecisionPolicy(enrolled_count, SINGLE_TRAIT_MARGINS, target_fpir, unsearched_count)
            verdict = decide_verdict(lists, consensus, policy)
            if verdict.person is None:  # The query may scan the gallery, and cannot change an identification.
                policy = replace(policy, partly_enrolled=self.find_partly_enrolled(attempt.samples))
                verdict = decide_verdict(lists, consensus, policy)
        else:
            verdict = Verdict(Outcome.NO_SAMPLE, Message(ReasonCode.NO_SAMPLE))
        if verdict.outcome is Outcome.UNDECIDED:
            is_ambiguous = verdict.message.code is ReasonCode.AMBIGUOUS_CANDIDATES
            trait = self._suggest_trait(attempt.samples, results, consensus.leaders, is_ambiguous=is_ambiguous)
            verdict = replace(verdict, helpful_trait=trait)
        return Identification(verdict, consensus, results, profile.name, profile.depth, enrolled_count, attempt.refused)

    def exclude_withheld(self, scored: dict[MatcherSpec, SubjectScores]) -> dict[MatcherSpec, SubjectScores]:
        """Return `scored` as if the people in `withheld_ids` had no references."""
        if not (indices := self.subject_index.get_indices(list(self.withheld_ids))):
            return scored
        remaining = {}
        for spec, scores in scored.items():
            has_reference = scores.has_reference & ~np.isin(np.arange(len(scores.has_reference)), indices)
            if has_reference.any():
                selected = scores.select_subjects(np.flatnonzero(has_reference))
                remaining[spec] = replace(selected, has_reference=has_reference)
        return remaining

    def find_partly_enrolled(self, samples: Sequence[Sample], person_id: str | None = None) -> frozenset[str]:
        """Return the traits of `samples` of which `person_id`, or anyone, may have enrolled only another instance."""
        traits = set()
        for trait, probes in group_by_trait(samples).items():
            sides, is_single = {probe.side for probe in probes if probe.side}, TRAITS[trait].instance_count == 1
            if (sides or not is_single) and self._gallery.samples.is_partly_enrolled(
                trait, sides if is_single else (), person_id
            ):
                traits.add(trait)
        return frozenset(traits)

    def sum_evidence(self, scored: dict[MatcherSpec, SubjectScores]) -> np.ndarray:
        """Return the summed evidence by subject index, with -inf for subjects that no matcher compared."""
        totals, known = np.zeros(len(self.subject_index.ids) + 1), np.zeros(len(self.subject_index.ids) + 1, bool)
        for scores in scored.values():
            totals[: len(scores.evidence)] += scores.evidence
            known[: len(scores.score)] |= scores.score > -np.inf
        return np.where(known, totals, -np.inf)

    def build_trait_results(
        self, scored: dict[MatcherSpec, SubjectScores], samples: Sequence[Sample], shortlist: set[int]
    ) -> tuple[TraitResult, ...]:
        people = {self.subject_index.ids[index]: index for index in sorted(shortlist)}
        results = []
        for spec, scores in scored.items():
            known = {person: index for person, index in people.items() if scores.has_subject(index)}
            quality = max((sample.quality for sample in samples if sample.trait == spec.trait), key=lambda q: q.score)
            ranking = replace(
                RankList.from_scores(spec.name, {person: float(scores.score[n]) for person, n in known.items()}),
                evidence={person: float(scores.evidence[n]) for person, n in known.items()},
                quality=quality.score,
                unenrolled=frozenset(people.keys() - known.keys()),
                good_quality_people=frozenset(
                    person for person, n in known.items() if scores.quality[n] >= GOOD_QUALITY
                ),
            )
            best_pairs = {person: (int(scores.probe[n]), int(scores.sample[n])) for person, n in known.items()}
            results.append(TraitResult(spec.trait, quality, ranking.truncate_to_depth(SHORTLIST_DEPTH), best_pairs))
        return tuple(results)

    def _count_searched(self, scored: dict[MatcherSpec, SubjectScores]) -> int:
        """Return the number of people who have a reference of at least one of the traits in `scored`."""
        is_searched = np.zeros(len(self.subject_index.ids), bool)
        for scores in scored.values():
            is_searched[: len(scores.has_reference)] |= scores.has_reference
        return int(np.count_nonzero(is_searched))

    def _suggest_trait(
        self, samples: Sequence[Sample], results: Sequence[TraitResult], leaders: Sequence[str], *, is_ambiguous: bool
    ) -> str | None:
        """Return the trait to capture next: a missing one, else a low-quality one, else the least supportive.

        With `is_ambiguous`, two people match, such as twins, and repeating a good sample would match both again.
        """
        probes = group_by_trait(samples)
        leader = self._gallery.get_person(leaders[0]) if leaders else None
        missing_traits = [trait for trait in TRAITS if trait not in probes and self._gallery.samples.has_trait(trait)]
        has_support = leader and any((result.ranking.evidence or {}).get(leader.id, 0) > 0 for result in results)
        if leader and has_support:
            missing_traits = [trait for trait in missing_traits if trait in leader.samples]
        if missing_traits:
            return min(
                missing_traits,
                key=lambda trait: (TRAITS[trait].single_trait_margin is None, TRAITS[trait].single_trait_margin or 0),
            )
        if not results or leader is None:
            return None
        lowest_quality_result = min(results, key=lambda result: result.quality.score)
        if lowest_quality_result.quality.score < GOOD_QUALITY:
            return lowest_quality_result.trait
        if is_ambiguous:
            return None
        return min(results, key=lambda result: (result.ranking.evidence or {}).get(leader.id, np.inf)).trait
