import numpy as np
import pytest

from biogui.fusion.fitted import Fit, load_default_fit
from biogui.fusion.lists import RankList
from biogui.fusion.methods import fuse
from biogui.fusion.scores import SCORE_RULES, fuse_scores
from biogui.fusion.training import fit_methods
from biogui.matchers import MATCHERS as BUILT_IN

MATCHERS, GENUINE = ["x", "y", "z"], np.eye(80, dtype=bool)


def generate_scores(seed):
    return (np.random.default_rng(seed).normal(size=(80, 80, 3)) + 2.3 * GENUINE[..., None]) * [1, 50, 0.1]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    path = tmp_path_factory.mktemp("fit") / "fit.npz"
    fit_methods(MATCHERS, generate_scores(0), GENUINE, groups=[["x", "z"]]).save_npz(path)
    return Fit.load_npz(path)


@pytest.mark.parametrize("rule", SCORE_RULES)
def test_rules_outperform_matchers_and_accept_missing_scores(fitted, rule):
    scores = generate_scores(1)
    fused = fuse_scores(scores, MATCHERS, rule, fitted, qualities=1)
    assert (fused.argmax(1) == range(80)).sum() > (range(80) == scores.argmax(1).T).sum(1).max() + 10
    partial_scores = fuse_scores([[0.3, np.nan], [0, np.nan], [np.nan, np.nan]], ["z", "x"], rule, fitted, qualities=1)
    assert partial_scores[0] > partial_scores[1]
    assert np.isnan(partial_scores[2])


@pytest.mark.parametrize("method", ["logistic", "bayes"])
def test_learned_rank_methods_follow_agreement(fitted, method):
    lists = [RankList(name, tuple(map(tuple, order))) for name, order in zip("xyz", ["abc", "acb", "dab"], strict=True)]
    assert fuse(lists, method, fit=fitted).leaders == ("a",)


def test_default_fit_covers_built_in_matchers():
    assert load_default_fit().covers_matchers(list(BUILT_IN))
    lists = [RankList.from_scores(name, {"Ada": 0.9, "Ben": 0.1}) for name in ("face.gradient", "iris.gabor")]
    for method in ("logistic", "bayes", "sum-rhe", "svm", "likelihood-ratio"):
        assert fuse(lists, method).leaders == ("Ada",)
