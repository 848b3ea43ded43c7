"""Detection of a subject change in front of one camera, between the captures of two traits."""

from collections.abc import Sequence

from biogui.engine.pairwise import References
from biogui.traits import TRAITS, Sample
from biogui.traits.quality import GOOD_QUALITY


def detect_subject_change(samples: Sequence[Sample], continuity_samples: Sequence[Sample]) -> bool:
    """Return whether any of `continuity_samples` shows another person than `samples`.

    `continuity_samples` are good samples from the same camera, seconds later. Mated scores are high over such an
    interval, so evidence of at most zero indicates another person.
    """
    return any(
        _lacks_support(continuity_sample, [sample for sample in samples if sample.trait == continuity_sample.trait])
        for continuity_sample in continuity_samples
    )


def _lacks_support(continuity_sample: Sample, captured: list[Sample]) -> bool:
    trait = TRAITS[continuity_sample.trait]
    # A mismatch of an eye, ear or finger may be the same person's other one.
    if not captured or trait.instance_count > 1 or trait.single_trait_margin is None:
        return False
    if max(sample.quality.score for sample in captured) < GOOD_QUALITY:  # A poor sample may fail to match its owner.
        return False
    return bool(References.from_samples(captured).compute_evidence(continuity_sample).max() <= 0)
