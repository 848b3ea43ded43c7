import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.matchers import ReferenceSet
from biogui.matchers.sample_fusion import FusingMatcher, discount_poor_pairs
from biogui.matchers.vectors import normalize_vectors
from biogui.traits import Quality, Sample


class PixelMatcher(FusingMatcher):
    def compute_vectors(self, sample):
        return sample.pixels[None]


def make_samples(vectors, qualities):
    return [Sample("face", vector, Quality(quality)) for vector, quality in zip(vectors, qualities, strict=True)]


def fuse_references(matcher, samples, subject_indices):
    references = ReferenceSet(np.array([matcher.create_template(sample) for sample in samples]), subject_indices)
    return matcher.fuse_references(references, np.array([sample.quality.score for sample in samples]))


@given(st.integers(0, 1000), st.integers(1, 6))
def test_more_probes_never_score_above_the_best_one(seed, probe_count):
    rng, matcher = np.random.default_rng(seed), PixelMatcher()
    samples = make_samples(rng.normal(size=(4 + probe_count, 32)).astype(np.float32), rng.random(4 + probe_count))
    fused, probes = fuse_references(matcher, samples[:4], np.array([0, 2, 2, 0])), samples[4:]
    scores = fused.score_probes(matcher.fuse_probes(probes))
    best = np.max([fused.score_probes(matcher.fuse_probes([probe])) for probe in probes], axis=0)
    assert scores[1] == -np.inf
    assert (scores <= best + 1e-6).all()


def test_fused_references_match_better_than_any_single_one():
    rng, matcher = np.random.default_rng(0), PixelMatcher()
    vectors = normalize_vectors((rng.normal(size=128) + 0.6 * rng.normal(size=(4, 128))).astype(np.float32))
    probe, *references = make_samples(vectors, [1.0] * 4)
    (score,) = fuse_references(matcher, references, np.zeros(3, np.intp)).score_probes(matcher.fuse_probes([probe]))
    assert score > (vectors[1:] @ vectors[0]).max()


def test_poor_sample_has_little_weight():
    matcher = PixelMatcher()
    vector = matcher.fuse_probes(make_samples(np.eye(2, 8, dtype=np.float32), [0.9, 0.1]))
    assert vector[:2] == pytest.approx([0.9, 0.1], abs=1e-3)


def test_only_a_pair_of_poor_samples_is_discounted():
    assert discount_poor_pairs(np.full(3, 0.6), np.array([0.05, 0.3, 1.0])) == pytest.approx([0.4, 0.6, 0.6])
