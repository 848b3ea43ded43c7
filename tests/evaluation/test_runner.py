from dataclasses import replace

import numpy as np
import pytest
from pyeer import cmc_stats, eer_stats

from biogui.evaluation.folds import split_into_folds
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import EER, RANK_1, Metric, MetricKind
from biogui.evaluation.runner import run_evaluation
from biogui.formats.comparisons import FAILED, Comparisons
from biogui.formats.score_files import read_score_files
from biogui.fusion.methods import METHODS


def test_every_method_is_measured_or_reported_unavailable(evaluation):
    assert [result.name for result in evaluation.methods] == [name for name in METHODS if name != "sum-quality"]
    assert "quality" in evaluation.unavailable["sum-quality"]
    best = evaluation.results[evaluation.best_matcher]
    assert evaluation.results["markov"].rates[RANK_1].value > best.rates[RANK_1].value
    assert evaluation.results["sum-zscore"].rates[EER].value < best.rates[EER].value
    assert evaluation.results["face"].rates[Metric(MetricKind.FAILED_TO_ACQUIRE)].value == 1 / 40


def test_fit_is_independent_of_test_fold(examples):
    fold, other_fold = split_into_folds(examples, 0, 0)
    assert sorted([*fold.attempts, *other_fold.attempts]) == list(range(40))
    altered = examples.scores.copy()
    altered[fold.attempts] += 7
    altered[:, fold.people] -= 3
    refitted = next(split_into_folds(replace(examples, scores=altered), 0, 0))
    for name, array in fold.fit.arrays.items():
        assert refitted.fit.arrays[name] == pytest.approx(array)


def test_seed_determines_split(examples):
    first, same, other = (next(split_into_folds(examples, seed, 0)).people.tolist() for seed in (1, 1, 2))
    assert first == same != other


def test_small_data_set_uses_untrained_methods():
    good, bad, failed = [9, 1, 2], [1, 9, 2], [FAILED] * 3
    attempts = [(good, good, good), (good, good, bad), (bad, good, good), (good, bad, bad), (good, failed, failed)]
    scores = np.array(attempts, float).transpose(0, 2, 1)
    comparisons = Comparisons(("a", "b", "c"), tuple("vwxyz"), ("Ada", "Ben", "Cy"), scores, np.zeros(5, int))
    evaluation = run_evaluation(comparisons)
    assert evaluation.best_matcher == "a"
    assert evaluation.find_rank_changes("markov") == [(3, False), (2, True)]
    assert evaluation.results["b"].rates[RANK_1].value == 3 / 5
    assert evaluation.results["sum-minmax"].rates[RANK_1].value == 4 / 5
    assert {"svm", "logistic"} <= evaluation.unavailable.keys()


def test_exception_in_progress_callback_cancels(examples):
    def report_progress(stage, done, total):
        if stage == "Fusing" and done > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_evaluation(examples, EvaluationProtocol(("markov",)), report_progress)


def test_bssr1(real_data):
    comparisons = read_score_files(sorted((real_data / "scores" / "bssr1").iterdir()))
    measured = run_evaluation(
        comparisons, EvaluationProtocol(("markov", "borda", "markov-calibrated", "likelihood-ratio"))
    ).results
    eers = [100 * measured[name].rates[EER].value for name in comparisons.matchers]
    assert eers == pytest.approx([4.45, 5.80, 8.51, 5.04], abs=0.01)
    assert measured["likelihood-ratio"].rates[Metric(MetricKind.GAR, 0.0001)].value >= 0.986
    rates = [100 * measured[name].rates[RANK_1].value for name in ("markov", "borda", "markov-calibrated")]
    assert rates == pytest.approx([98.7, 99.5, 100], abs=0.05)
    pair = run_evaluation(comparisons.select_matchers(["face-G", "finger-left"]), EvaluationProtocol(("markov",)))
    assert 100 * pair.results["markov"].rates[RANK_1].value == pytest.approx(91.4, abs=0.05)


def test_agrees_with_pyeer(real_data):
    directory = real_data / "scores" / "pyeer"
    for genuine in directory.glob("*hist/*_true.txt"):
        files = [genuine, genuine.with_name(genuine.name.replace("true", "false"))]
        roc = eer_stats.calculate_roc_hist if genuine.parent.name == "hist" else eer_stats.calculate_roc
        _, fmr, fnmr = roc(*(np.loadtxt(file).tolist() for file in files))
        (result,) = run_evaluation(read_score_files(files)).matchers
        assert result.eer_fvc2000 == pytest.approx(eer_stats.get_eer_values(fmr, fnmr)[3], abs=1e-12)
    for name in ("exp1", "exp2"):
        files = [directory / "cmc" / f"{name}_{kind}.txt" for kind in ("scores", "tp")]
        (result,) = run_evaluation(read_score_files(files)).matchers
        assert result.cmc == pytest.approx(cmc_stats.get_cmc_curve(cmc_stats.load_scores_from_file(*files), 20))
