"""The names that a third party's fusion method or matcher imports. See docs/plugins.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from biogui.fusion.custom import FusionMethod
from biogui.fusion.lists import Consensus, RankList

if TYPE_CHECKING:
    from biogui.matchers.base import Matcher, ReferenceSet, Template
    from biogui.matchers.external import MatcherPlugin
    from biogui.matchers.onnx_embedding import read_onnx_matcher
    from biogui.matchers.vectors import VectorMatcher
    from biogui.traits import Sample

__all__ = [
    "Consensus", "FusionMethod", "Matcher", "MatcherPlugin", "RankList", "ReferenceSet", "Sample", "Template",
    "VectorMatcher", "read_onnx_matcher",
]  # fmt: skip

_LAZY_MODULES = {
    "Matcher": "matchers.base",
    "MatcherPlugin": "matchers.external",
    "ReferenceSet": "matchers.base",
    "Sample": "traits",
    "Template": "matchers.base",
    "VectorMatcher": "matchers.vectors",
    "read_onnx_matcher": "matchers.onnx_embedding",
}
"""Imported on first access, so that a fusion plugin does not load OpenCV and numba."""


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"biogui.{_LAZY_MODULES[name]}"), name)
