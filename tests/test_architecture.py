"""The layering rules that import-linter cannot check, because they concern attributes."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "biogui"
ENGINE_INTERNALS = {"gallery", "searcher"}


@pytest.mark.parametrize("layer", ["application", "cli", "kiosk", "ui"])
def test_layer_does_not_reach_past_the_engine(layer):
    paths = list((PACKAGE / layer).rglob("*.py"))
    violations = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ENGINE_INTERNALS
    ]
    assert paths
    assert violations == []
