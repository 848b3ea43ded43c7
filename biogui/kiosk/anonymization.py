"""Anonymized results for a public screen. Widgets receive nothing else, so they cannot leak other visitors' data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from biogui.engine import Engine, Identification, TraitResult
from biogui.engine.search import group_by_trait
from biogui.formats.images import Image
from biogui.fusion.lists import RankList
from biogui.fusion.methods import fuse
from biogui.traits import TRAITS, Sample

VISITOR_ALIAS = "you"


@dataclass(frozen=True)
class PublicResult:
    """An anonymized identification, and the lookup of the names and images that it refers to."""

    identification: Identification
    samples: tuple[Sample, ...]
    names: Mapping[str, str]
    images: Mapping[str, Mapping[str, Image]]
    """By person and trait. Anonymized visitors have none."""

    def name(self, person: str) -> str | None:
        return self.names.get(person)

    def get_reference(self, person: str) -> str:
        """Return no reference, since a visitor's is their erasure code."""
        return ""

    def picture(self, person: str, trait: str | None) -> Image | None:
        images_by_trait = self.images.get(person, {})
        return images_by_trait.get(trait) if trait else next(iter(images_by_trait.values()), None)

    def get_sample(self, sample_id: int) -> None:
        return None

    def explain_comparison(self, matcher: str, probe: Sample, sample_id: int) -> dict[str, Image]:
        return {}


def build_synthetic_result(identification: Identification, samples: Sequence[Sample], engine: Engine) -> PublicResult:
    """Return `identification` with names and images. `engine` must hold only synthetic subjects."""
    people = {person for ranking in identification.lists for person in ranking.people}
    names = {person: name for person in people if (name := engine.name(person))}
    images = {
        person: {trait: image for trait in TRAITS if (image := engine.picture(person, trait)) is not None}
        for person in names
    }
    return PublicResult(identification, tuple(samples), names, images)


def anonymize_result(
    identification: Identification, distractor_result: PublicResult, nickname: str, anonymous_labels: Sequence[str]
) -> PublicResult:
    """Merge `identification`, which alone gives the verdict, with `distractor_result`.

    Other visitors' ids are replaced, and their names are `anonymous_labels`. No stored image of a visitor is used:
    the identified visitor is shown by the probe samples.
    """
    combined = merge_distractors(identification, distractor_result.identification)
    visitors = {person for result in identification.results for person in result.ranking.scores}
    order = [person for tier in combined.consensus.tiers for person in tier]
    others = [person for person in order if person in visitors and person != identification.verdict.person]
    aliases = {person: person for person in order if person not in visitors}
    aliases |= {person: f"figure {index}" for index, person in enumerate(others)}
    names = {
        **distractor_result.names,
        **{aliases[person]: label for person, label in zip(others, anonymous_labels, strict=False)},
    }
    images = dict(distractor_result.images)
    if identification.verdict.person:
        aliases[identification.verdict.person], names[VISITOR_ALIAS] = VISITOR_ALIAS, nickname
        images[VISITOR_ALIAS] = {
            trait: trait_samples[0].pixels for trait, trait_samples in group_by_trait(distractor_result.samples).items()
        }
    results = [_apply_aliases(result, aliases) for result in combined.results]
    verdict = replace(identification.verdict, person=identification.verdict.person and VISITOR_ALIAS)
    return PublicResult(
        _recompute_consensus(replace(identification, verdict=verdict), results),
        distractor_result.samples,
        names,
        images,
    )


def merge_distractors(identification: Identification, distractor_identification: Identification) -> Identification:
    """Merge both sets of lists, omitting any distractor who would displace the identified visitor as leader."""
    distractors = [person for tier in distractor_identification.consensus.tiers for person in tier]
    while True:
        distractor_results = [
            _apply_aliases(result, {person: person for person in distractors})
            for result in distractor_identification.results
        ]
        results_by_trait = {
            trait: [
                trait_result
                for trait_result in (*identification.results, *distractor_results)
                if trait_result.trait == trait
            ]
            for trait in TRAITS
        }
        visitors = {person for result in identification.results for person in result.ranking.scores}
        combined = _recompute_consensus(
            identification,
            [
                _merge_trait_results(partial_results, {*visitors, *distractors})
                for partial_results in results_by_trait.values()
                if partial_results
            ],
        )
        if (
            not distractors
            or identification.verdict.person is None
            or combined.consensus.leaders == (identification.verdict.person,)
        ):
            return combined
        distractors.remove(
            next((person for person in combined.consensus.leaders if person in distractors), distractors[0])
        )


def _merge_trait_results(partial_results: Sequence[TraitResult], all_people: set[str]) -> TraitResult:
    scores = {person: score for part in partial_results for person, score in part.ranking.scores.items()}
    evidence = {person: value for part in partial_results for person, value in (part.ranking.evidence or {}).items()}
    return _replace_ranking(partial_results[0], scores, evidence, all_people - scores.keys())


def _apply_aliases(result: TraitResult, aliases: Mapping[str, str]) -> TraitResult:
    """Return `result` with ids replaced by `aliases`. People without an alias are omitted."""

    def rename_keys(values: Mapping[str, float]) -> dict[str, float]:
        return {aliases[person]: value for person, value in values.items() if person in aliases}

    scores = rename_keys(result.ranking.scores)
    return _replace_ranking(
        result, scores, rename_keys(result.ranking.evidence or {}), set(aliases.values()) - scores.keys()
    )


def _replace_ranking(
    result: TraitResult, scores: dict[str, float], evidence: dict[str, float], unenrolled: set[str]
) -> TraitResult:
    ranking = RankList.from_scores(result.ranking.matcher, scores)
    ranking = replace(ranking, evidence=evidence, quality=result.ranking.quality, unenrolled=frozenset(unenrolled))
    return replace(result, ranking=ranking, best_pairs={})


def _recompute_consensus(original: Identification, results: Sequence[TraitResult]) -> Identification:
    voting = tuple(result for result in results if result.ranking.tiers)
    consensus = fuse([result.ranking.truncate_to_depth(original.depth) for result in voting], original.consensus.method)
    return replace(original, results=voting, consensus=consensus)
