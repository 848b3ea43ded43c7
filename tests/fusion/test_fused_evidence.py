"""The evidence of `face.sface`, which is calibrated on a measured non-mated tail."""

import numpy as np
import pytest

from biogui.fusion.evidence import load_calibration
from biogui.traits import TRAITS

CALIBRATION = load_calibration("face.sface")
NON_MATED_MEAN, NON_MATED_SD = 0.097, 0.088  # Of SFace between different people in press photographs.


def is_accepted(score, cohort, quality=1.0, reference_cohort=None, target_fpir=0.001):
    scores = np.append(score, cohort)
    reference_cohort = cohort if reference_cohort is None else reference_cohort
    evidence = CALIBRATION.compute_fused_evidence(scores, np.full(len(scores), quality), lambda _: reference_cohort)
    return evidence[0] >= np.log(len(scores) / target_fpir) + TRAITS["face"].single_trait_margin


def sample_cohort(count, mean=NON_MATED_MEAN):
    return np.random.default_rng(0).normal(mean, NON_MATED_SD, count)


@pytest.mark.parametrize("count", [0, 2, 20, 1000, 20_000])
def test_match_from_another_day_is_accepted_in_any_gallery(count):
    assert is_accepted(0.63, sample_cohort(count))


@pytest.mark.parametrize("count", [0, 2, 20])
def test_similar_person_in_a_small_gallery_is_not_accepted(count):
    assert not is_accepted(0.53, sample_cohort(count))


def test_gallery_of_similar_people_needs_a_higher_score():
    assert is_accepted(0.58, sample_cohort(500))
    assert not is_accepted(0.58, sample_cohort(500, mean=0.25))


def test_reference_that_resembles_everyone_needs_a_higher_score():
    assert not is_accepted(0.58, sample_cohort(500), reference_cohort=sample_cohort(500, mean=0.35))


@pytest.mark.parametrize("mean", [NON_MATED_MEAN, 0.25])
def test_simulated_fpir_is_close_to_the_target(mean):
    attempts = np.sort(np.random.default_rng(1).normal(mean, NON_MATED_SD, (1000, 400)))[:, ::-1]
    assert 0.002 <= np.mean([is_accepted(scores[0], scores[1:], 0.5, target_fpir=0.02) for scores in attempts]) <= 0.03


def test_subject_without_a_reference_has_no_evidence():
    scores = np.array([-np.inf, 0.9, 0.1])
    evidence = CALIBRATION.compute_fused_evidence(scores, np.ones(3), lambda _: np.array([0.1]))
    assert evidence[0] == 0
    assert evidence[1] > 10 > 0 > evidence[2]
