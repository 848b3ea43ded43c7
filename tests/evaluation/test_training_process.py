from contextlib import closing

import numpy as np
import pytest

from biogui.errors import BioguiError
from biogui.evaluation.folds import fit_in_process
from biogui.evaluation.training_process import TrainingProcess

MATCHERS = ("a", "b")
GENUINE = np.eye(20, dtype=bool)
SCORES = np.random.default_rng(0).normal(size=(20, 20, 2)) + 3 * GENUINE[..., None]


@pytest.fixture
def process():
    with closing(TrainingProcess()) as process:
        yield process


def test_child_returns_the_same_fit_and_errors_and_restarts_after_close(process):
    with pytest.raises(BioguiError, match="Are they distances"):
        process.fit_methods(MATCHERS, -SCORES, GENUINE, 3)
    process.close()
    fit, expected = (function(MATCHERS, SCORES, GENUINE, 3) for function in (process.fit_methods, fit_in_process))
    assert fit.arrays.keys() == expected.arrays.keys()
    for key, array in expected.arrays.items():
        np.testing.assert_allclose(fit.arrays[key], array, rtol=1e-6, atol=1e-9)


def test_exit_of_the_child_is_not_reported_as_an_input_error(process):
    with pytest.raises(ChildProcessError):
        process.fit_methods(("a", "b", "c"), SCORES, GENUINE, 0)
