import json

import numpy as np
import pytest

from biogui.errors import BioguiError
from biogui.evaluation import charts, summary
from biogui.evaluation.protocol import EvaluationProtocol
from biogui.evaluation.runner import run_evaluation
from biogui.evaluation.serialization import serialize_evaluation, tabulate_evaluation
from biogui.formats.comparisons import FAILED, Comparisons


@pytest.mark.parametrize("seed", range(30))
def test_tiny_sparse_and_tied_scores_give_valid_rates(seed):
    rng = np.random.default_rng(seed)
    attempt_count, person_count = rng.integers(1, 9), rng.integers(2, 7)
    mates = np.r_[0, rng.integers(-1, person_count, attempt_count - 1)]
    scores = rng.integers(0, rng.integers(1, 5), (attempt_count, person_count, 2)).astype(float)
    scores[mates[:, None] == np.arange(person_count)] += rng.integers(0, 5)
    for value in (np.nan, FAILED):
        scores[rng.random(scores.shape) < rng.choice([0, 0.3])] = value
        scores[1:][rng.random(attempt_count - 1) < 0.2] = value
    scores[0, :2] = [[1, 1], [0, 0]]  # The readers require a mated and a non-mated score from each matcher.
    attempts, people = (tuple(f"id{index}" for index in range(count)) for count in scores.shape[:2])
    protocol = EvaluationProtocol(
        ("markov", "mc3", "sum-minmax"),
        target_fmrs=(0, 0.5),
        target_fpirs=(0, 0.5),
        thresholds={"": 0.5},
        development=0.5 if seed % 4 == 0 else None,
        groups={person: "ab"[index % 2] for index, person in enumerate(people)},
        compared_pairs=(("a", "sum-minmax"),),
        sweep_depths=(1,),
    )
    try:
        evaluation = run_evaluation(Comparisons(("a", "b"), attempts, people, scores, mates), protocol)
    except BioguiError:
        assert protocol.development
        return
    for result in evaluation.results.values():
        for rates in (result.rates, *result.groups.values()):
            assert all(0 <= rate.low <= rate.value <= rate.high <= 1 for rate in rates.values())
    assert json.dumps(serialize_evaluation(evaluation), allow_nan=False)
    assert len(set(map(len, tabulate_evaluation(evaluation)))) == 1
    for table in summary.build_tables(evaluation, summary.Layout.NARROW):
        assert {len(row) for row in table.rows} == {len(table.headings)}
    for chart in filter(None, (charts.build_chart(evaluation, kind) for kind in charts.ChartKind)):
        assert all(np.isfinite(curve.y).all() for curve in chart.curves)
