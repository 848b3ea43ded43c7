import pytest

from biogui.assets import RESOURCES
from biogui.evaluation.runner import run_evaluation
from biogui.formats.score_files import read_score_files


@pytest.fixture(scope="module")
def examples():
    """The comparisons in the shipped example files."""
    return read_score_files(sorted((RESOURCES / "examples" / "evaluation").iterdir()))


@pytest.fixture(scope="module")
def evaluation(examples):
    return run_evaluation(examples)
