"""Checks that a set of samples can come from one person."""

from collections.abc import Sequence
from itertools import combinations

from biogui.engine.pairwise import SampleGroups
from biogui.engine.search import group_by_trait
from biogui.fusion.reasons import ReasonCode, TraitNames
from biogui.fusion.verdict import MISMATCH_EVIDENCE
from biogui.gallery import Gallery
from biogui.messages import Message, _
from biogui.traits import Sample

_SAME_SESSION_MISMATCH = -4.0
"""Samples that arrive together are presumed to be of one person, so separating them takes more evidence."""
_WEAK_TRAIT_PAIRS = 3
"""One ear in fifty fails to match its owner's others, so this many mismatching pairs are required."""
_PROBE_MISMATCH = -1.0
"""Separates two face probes. It is weaker than at enrollment, since an error only leaves one attempt undecided."""


def find_contradiction(groups: SampleGroups) -> str:
    """Return why the new samples of `groups` cannot be saved with each other and the stored ones, or ""."""
    trait, outlier = groups.trait, None
    if trait.instance_count == 1:
        mismatches = (pair for pair in combinations(groups.groups, 2) if _is_mismatch(groups, *pair))
        outlier = next((second for _first, second in mismatches if second not in groups.stored_groups), None)
    if outlier is not None:
        template = (
            _("The {trait} in {source} does not match those already enrolled under this name.")
            if groups.stored_groups
            else _("The {trait} in {source} does not match the others.")
        )
    elif (outlier := _find_excess_group(groups)) is not None:
        template = _("The {trait} in {source} does not match the others, and one person has at most {limit}.")
    else:
        return ""
    source = groups.best_new_samples[outlier].source or _("one of the new samples")
    return template.format(trait=_(trait.name), source=source, limit=groups.instance_limit)


def find_probe_conflict(
    gallery: Gallery, probes: Sequence[Sample], person_id: str | None
) -> Message[ReasonCode] | None:
    """Return a reason if `probes` show more than one person.

    The samples of `person_id`, the accepted person if any, link probes that do not match each other directly.
    """
    for trait, samples in group_by_trait(probes).items():
        if len(samples) > 1 and len(SampleGroups(samples).groups) > 1:
            stored = gallery.samples.get_person_samples(person_id).values() if person_id else ()
            groups = SampleGroups(samples, [sample for sample in stored if sample.trait == trait])
            # Opposite poses of one face may mismatch each other, so each is compared only with the best-linked group.
            main_group, *other_groups = [group for group in groups.groups if group in groups.best_new_samples]
            has_mismatch = groups.trait.instance_count == 1 and any(
                _is_probe_mismatch(groups, main_group, group) for group in other_groups
            )
            if has_mismatch or _find_excess_group(groups) is not None:
                return Message(ReasonCode.MULTIPLE_PEOPLE, {"traits": TraitNames([trait])})
    return None


def _find_excess_group(groups: SampleGroups) -> int | None:
    """Return a new group that makes more distinct instances than one person has, or None."""
    if groups.instance_limit == 1:  # One pair is too little to count by, and `_is_mismatch` judges it.
        return None
    distinct_groups = groups.find_distinct_groups()
    new_groups = [group for group in distinct_groups if group not in groups.stored_groups]
    return new_groups[-1] if new_groups and len(distinct_groups) > groups.instance_limit else None


def _is_mismatch(groups: SampleGroups, first: int, second: int) -> bool:
    if (first in groups.stored_groups) == (second in groups.stored_groups):
        return _is_same_session_mismatch(groups, first, second)
    evidence = groups.get_evidence_between(first, second)
    return bool(evidence.min() <= MISMATCH_EVIDENCE and evidence.max() <= 0)


def _is_same_session_mismatch(groups: SampleGroups, first: int, second: int) -> bool:
    evidence = groups.get_evidence_between(first, second)
    required_pairs = _WEAK_TRAIT_PAIRS if groups.trait.single_trait_margin is None else 1
    return bool((evidence <= _SAME_SESSION_MISMATCH).sum() >= required_pairs and evidence.max() <= 0)


def _is_probe_mismatch(groups: SampleGroups, first: int, second: int) -> bool:
    if {first, second} <= groups.stored_groups:  # Each matches a reference of the same person, such as another pose.
        return False
    if groups.trait.single_trait_margin is None:
        return _is_same_session_mismatch(groups, first, second)
    evidence = groups.get_evidence_between(first, second)
    return bool(evidence.min() <= _PROBE_MISMATCH and evidence.max() <= 0)
