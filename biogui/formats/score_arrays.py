"""Interprets numeric arrays, which have no header, as scores."""

from collections.abc import Mapping

import numpy as np
import scipy.io  # noqa: F401 - `arrays` imports it late, which a worker thread must not be the first to do.

from biogui.errors import BioguiError
from biogui.formats.comparison_lists import PROBE_HEADINGS, REFERENCE_HEADINGS
from biogui.formats.comparisons import check_score_count
from biogui.formats.score_values import AnonymousScores, ScoreMatrix, Scores
from biogui.formats.tables import normalize_heading
from biogui.fusion.votes import Floats
from biogui.messages import _


def parse_score_arrays(arrays: Mapping[str, np.ndarray], file_name: str) -> dict[str, Scores]:
    """Return the scores by variable name. Vectors of probe ids, gallery ids or labels describe the other variables."""
    vectors = {name: array.ravel() for name, array in arrays.items() if array.size > 1 and array.size in array.shape}
    matrices = {name: array for name, array in arrays.items() if array.size > 1 and name not in vectors}
    if matrices:
        probes, references = (_find_ids(vectors, headings) for headings in (PROBE_HEADINGS, REFERENCE_HEADINGS))
        return {
            name: _parse_matrix(_to_floats(array, file_name), probes, references, file_name)
            for name, array in matrices.items()
        }
    numbers = {name: _to_floats(array, file_name) for name, array in vectors.items() if array.dtype.kind in "biuf"}
    labels = next((numbers.pop(name) > 0 for name in list(numbers) if _are_labels(numbers[name])), None)
    if not numbers or (labels is not None and any(len(values) != len(labels) for values in numbers.values())):
        raise BioguiError(_("{name} holds no scores, or not one for each label.").format(name=file_name))
    return {name: AnonymousScores(values, labels) for name, values in numbers.items()}


def build_numbered_matrix(values: Floats) -> ScoreMatrix:
    """Return the square `values` with rows and columns numbered alike, so that the diagonal is genuine."""
    check_score_count(len(values), len(values), 1)
    ids = [str(number) for number in range(1, len(values) + 1)]
    return ScoreMatrix(ids, ids, values, "rows", has_ids=False)


def _parse_matrix(values: Floats, probes: list[str], references: list[str], file_name: str) -> Scores:
    if values.ndim == 2:
        for oriented in (values, values.T):
            if oriented.shape == (len(probes), len(references)):
                return ScoreMatrix(probes, references, oriented, "rows")
        if len(values) == values.shape[1]:
            return build_numbered_matrix(values)
        for label in range(2) if values.shape[1] == 2 else ():
            if _are_labels(values[:, label]):
                return AnonymousScores(values[:, 1 - label], values[:, label] > 0)
    message = _("{name} has an array of shape {shape}, and no ids. Without ids, a matrix must be square.")
    raise BioguiError(message.format(name=file_name, shape=values.shape))


def _find_ids(vectors: Mapping[str, np.ndarray], headings: tuple[str, ...]) -> list[str]:
    ids: list[object] = next(
        (vector.tolist() for name, vector in vectors.items() if normalize_heading(name).startswith(headings)), []
    )
    return [str(value).strip().removesuffix(".0") for value in ids]


def _are_labels(values: Floats) -> bool:
    return np.unique(values).tolist() in ([0, 1], [-1, 1])


def _to_floats(array: np.ndarray, file_name: str) -> Floats:
    if array.dtype.kind not in "biuf":
        raise BioguiError(_("{name} holds {dtype}, and not real numbers.").format(name=file_name, dtype=array.dtype))
    check_score_count(array.size, 1, 1)
    with np.errstate(invalid="ignore", over="ignore"):
        values = array.astype(float)
    return np.where(abs(values) < 1e100, values, np.nan)
