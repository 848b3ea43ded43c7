"""The settings of an evaluation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from biogui.errors import BioguiError
from biogui.evaluation.metrics import TieRule
from biogui.fusion.methods import METHODS, get_method
from biogui.messages import _

MAX_DEPTH = 50
MAX_SPLITS = 100
DEFAULT_TARGET_FMRS = (0.01, 0.001, 0.0001)
DEFAULT_TARGET_FPIRS = (0.1, 0.01)
ALL_SYSTEMS = ""


@dataclass(frozen=True)
class EvaluationProtocol:
    """Rates are fractions. A system is a matcher or a fusion method."""

    methods: tuple[str, ...] = field(default_factory=lambda: tuple(METHODS))
    depth: int = 5
    splits: int = 1
    seed: int = 0
    ties: str = TieRule.SHARE
    target_fmrs: tuple[float, ...] = DEFAULT_TARGET_FMRS
    target_fpirs: tuple[float, ...] = DEFAULT_TARGET_FPIRS
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """Fixed thresholds in the units of the input, by system name or under `ALL_SYSTEMS`."""
    development: float | frozenset[str] | None = None
    """The subjects on which fits and thresholds are set and nothing is tested: their ids, or a random fraction."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Group names by subject id."""
    compared_pairs: tuple[tuple[str, str], ...] = ()
    """Pairs of system names to test for a significant difference."""
    sweep_matchers: bool = False
    sweep_depths: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "methods", tuple(dict.fromkeys(get_method(name).name for name in self.methods)))
        if self.ties not in TieRule:
            message = _("There is no tie rule {rule!r}. Choose from {names}.")
            raise BioguiError(message.format(rule=self.ties, names=", ".join(TieRule)))
        are_depths_valid = all(1 <= depth <= MAX_DEPTH for depth in (self.depth, *self.sweep_depths))
        if not (are_depths_valid and 1 <= self.splits <= MAX_SPLITS and self.seed >= 0):
            message = _("Choose a depth of 1 to {max_depth}, 1 to {max_splits} splits and a seed of 0 or more.")
            raise BioguiError(message.format(max_depth=MAX_DEPTH, max_splits=MAX_SPLITS))
        if not all(0 <= rate < 1 for rate in (*self.target_fmrs, *self.target_fpirs)):
            raise BioguiError(_("A target FMR or FPIR must be at least 0% and below 100%."))
        if not all(map(math.isfinite, self.thresholds.values())):
            raise BioguiError(_("A threshold must be a finite number."))
        if isinstance(self.development, float) and not 0 < self.development < 1:
            raise BioguiError(_("The development subjects must be more than 0% and less than 100% of all."))
        if isinstance(self.development, frozenset) and self.splits > 1:
            raise BioguiError(_("A list of development subjects allows only one split."))

    def get_threshold(self, system: str) -> float | None:
        return self.thresholds.get(system, self.thresholds.get(ALL_SYSTEMS))


def parse_thresholds(tokens: Sequence[str]) -> dict[str, float]:
    """Parse each of `tokens` as VALUE, which applies to all systems, or as NAME=VALUE."""
    thresholds: dict[str, float] = {}
    for token in tokens:
        name, _separator, value = token.rpartition("=")
        if name in thresholds:
            raise BioguiError(_("{token!r} is a second threshold for the same system.").format(token=token))
        try:
            thresholds[name] = float(value)
        except ValueError:
            raise BioguiError(_("A threshold is VALUE or NAME=VALUE, not {token!r}.").format(token=token)) from None
    return thresholds


def parse_percentages(tokens: Sequence[str | float]) -> tuple[float, ...]:
    """Return the distinct `tokens` as fractions."""
    try:
        return tuple(dict.fromkeys(float(token) / 100 + 0.0 for token in tokens))
    except ValueError:
        message = _("Expected percentages such as 1 0.1, not {text!r}.")
        raise BioguiError(message.format(text=" ".join(map(str, tokens)))) from None
