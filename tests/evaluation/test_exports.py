import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.special import ndtr

from biogui.evaluation import charts, figures, report
from biogui.evaluation.charts import ChartKind
from biogui.evaluation.fused_scores import save_fused_scores
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.results import RANK_1
from biogui.evaluation.runner import run_evaluation
from biogui.evaluation.serialization import serialize_evaluation
from biogui.formats.comparisons import Comparisons, PooledScores
from biogui.formats.score_files import read_score_files


@pytest.mark.parametrize("kind", ChartKind)
def test_curves_lie_within_axes_and_have_distinct_styles(evaluation, kind):
    chart = charts.build_chart(evaluation, kind, list(evaluation.results))
    assert chart.curves
    for curve in chart.curves:
        assert ((chart.x.low <= curve.x) & (curve.x <= chart.x.high)).all()
        assert ((chart.y.low <= curve.y) & (curve.y <= chart.y.high)).all()
    styles = {(c.style_index % len(figures.COLORS), c.style_index % len(figures.MARKERS)) for c in chart.curves}
    assert len(styles) == len(chart.curves)


def test_det_omits_zero_error_points():
    impostor = np.linspace(0, 1, 1000)
    pooled = {"perfect": PooledScores(np.full(50, 2.0), impostor), "good": PooledScores(np.r_[0.9, [2] * 49], impostor)}
    perfect, good = charts.build_chart(run_evaluation(Comparisons(pooled=pooled)), ChartKind.DET).curves
    assert (len(perfect.y), perfect.title) == (0, "perfect (no false rejects)")
    assert ndtr(good.y) == pytest.approx(0.02)
    assert ndtr(good.x.max()) < 0.101


def test_saved_files_agree_and_keep_names_as_text(examples, tmp_path):
    names = ("<script>x</script>", "=1+1", "_$\\input{x}$ 5%")
    evaluation = run_evaluation(replace(examples, matchers=names), EvaluationProtocol(("markov", "svm"), seed=7))
    for suffix in report.FORMATS:
        report.save_report(evaluation, tmp_path / f"out{suffix}")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "<script" not in page
    assert "src=" not in page
    assert "seed 7" in page
    assert set(names) <= set(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert r"\_\$\textbackslash{}input\{x\}\$ 5\% &" in (tmp_path / "out.tex").read_text("utf-8")
    rows = {row["name"]: row for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())}
    document = json.loads((tmp_path / "out.json").read_text())
    assert float(rows["'=1+1"]["eer"]) == document["matchers"]["=1+1"]["eer"]
    assert int(rows["markov"]["rescued"]) == len(document["fusion"]["markov"]["rescued"]) > 0


def test_json_curve_points_and_weights_reproduce_the_rates(evaluation, examples):
    document = serialize_evaluation(evaluation)
    roc, distances = document["matchers"]["iris"]["roc"], -examples.scores[examples.genuine][:, 2]
    assert document["distances"] == ["iris"]
    assert roc["gar"][:-1] == pytest.approx(
        [100 * (distances < threshold).mean() for threshold in roc["threshold"][:-1]]
    )
    weights, bias = evaluation.folds[1].fit.get_linear_model("svm", ["face"])
    assert (document["folds"][1]["fit"]["svm"]["weights"]["face"], document["folds"][1]["fit"]["svm"]["bias"]) == (
        weights[0],
        bias,
    )


def test_saved_fused_scores_give_the_same_rank1(evaluation, tmp_path):
    save_fused_scores(evaluation, tmp_path)
    (reread,) = run_evaluation(read_score_files([tmp_path / "fused-sum-zscore.csv"])).matchers
    assert reread.rates[RANK_1] == evaluation.results["sum-zscore"].rates[RANK_1]
    rows = csv.DictReader((tmp_path / "fused-logistic.csv").read_text("utf-8-sig").splitlines())
    first_count = sum(row["rank"] == "1" and row["probe"] == row["gallery"] for row in rows)
    assert first_count >= np.sum(evaluation.results["logistic"].mate_ranks == 1) > 30
