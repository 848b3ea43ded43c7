import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.evaluation import metrics

scores = st.lists(st.integers(0, 9).map(float), min_size=1, max_size=30).map(np.array)


@given(scores, scores)
def test_eer_minimizes_error_rate_difference(genuine, impostor):
    eer = metrics.compute_eer(genuine, np.sort(impostor))
    errors = {t: ((impostor > t).mean(), (genuine <= t).mean()) for t in [*genuine, *impostor, -np.inf, eer.threshold]}
    fmr, fnmr = errors[eer.threshold]
    assert abs(fmr - fnmr) == pytest.approx(min(abs(a - r) for a, r in errors.values()))
    assert eer.fvc2000 <= eer.nearest == pytest.approx((fmr + fnmr) / 2)


@given(scores, st.floats(0.01, 1))
def test_threshold_is_lowest_within_target_rate(impostor, rate):
    (threshold,) = metrics.find_thresholds(np.sort(impostor), np.array([rate]))
    if np.isnan(threshold):
        assert rate * len(impostor) < 1
    else:
        assert (impostor > threshold).mean() <= rate + 1e-6
        assert threshold == -np.inf or (impostor >= threshold).mean() > rate


@pytest.mark.parametrize(("ties", "expected"), [("share", [0, 0.5, 1]), ("worst", [0, 0, 1]), ("best", [0, 1, 1])])
def test_tie_rules(ties, expected):
    positions = metrics.locate_mates(np.array([[5.0, 9, 5, 1]]), np.array([0]))
    assert metrics.compute_rank_credits(positions, ties)[0, :3].tolist() == expected


def test_failed_attempt_has_no_rank():
    positions = metrics.locate_mates(np.full((1, 3), -np.inf), np.array([0]))
    assert not metrics.compute_rank_credits(positions, "best").any()


def test_zero_rate_gives_highest_impostor_score():
    assert metrics.find_thresholds(np.array([1.0, 2, 7]), [0]).tolist() == [7]
