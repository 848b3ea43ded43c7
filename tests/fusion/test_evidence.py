import numpy as np
import pytest

from biogui.fusion.evidence import load_calibration
from biogui.fusion.verdict import MISMATCH_EVIDENCE
from biogui.matchers import MATCHERS

SCORES = np.linspace(-1, 1, 4001)


@pytest.fixture(params=[name for name, spec in MATCHERS.items() if not spec.evidence_from])
def calibration(request):
    return load_calibration(request.param)


@pytest.mark.parametrize("quality", [0.2, 0.35, 0.8, 1.0])
def test_evidence_rises_with_the_score(calibration, quality):
    evidence = calibration.compute_evidence(SCORES, np.full_like(SCORES, quality))
    assert np.all(np.diff(evidence) > -1e-9)
    assert evidence[0] < 0 < evidence[-1]


def test_iris_of_no_quality_gives_no_evidence():
    assert not load_calibration("iris.gabor").compute_evidence(SCORES, np.zeros_like(SCORES)).any()


def test_only_a_good_sample_can_veto(calibration):
    poor, good = calibration.compute_evidence(np.array([-1.0, -1.0]), np.array([0.45, 0.9]))
    assert good < MISMATCH_EVIDENCE < poor


def test_score_at_the_cohort_level_gives_no_evidence(calibration):
    assert calibration.compute_evidence(np.array([0.8]), np.ones(1), cohort_scores=np.full(200, 0.8))[0] <= 0


def test_cohort_level_is_clamped_to_calibrated_minimum(calibration):
    def compute_at_cohort_level(level):
        return calibration.compute_evidence(SCORES, np.ones_like(SCORES), np.full(10_000, level))

    assert compute_at_cohort_level(-1.0) == pytest.approx(
        compute_at_cohort_level(calibration.min_cohort_level), abs=0.05
    )


def test_evidence_is_divided_among_comparisons(calibration):
    score = SCORES[np.searchsorted(calibration.compute_evidence(SCORES, np.ones_like(SCORES)), 8)]

    def compute_evidence(probes, samples):
        shape = (probes, samples)
        return calibration.compute_subject_evidence(np.full(shape, score), np.ones(shape), np.ones(samples, np.intp), 2)

    assert compute_evidence(1, 1)[1] - compute_evidence(2, 3)[1] == pytest.approx(np.log(6))
    assert compute_evidence(1, 1)[0] == 0
