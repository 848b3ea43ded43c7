"""Sample quality scores and capture hints."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from biogui.traits.codes import Hint

GOOD_QUALITY = 0.6
FAIR_QUALITY = 0.3


@dataclass(frozen=True)
class Quality:
    score: float
    """From 0 (useless) to 1."""
    hint_code: Hint | None = None
    """The hint for the lowest of `measures`. None for a good sample."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """The factors of `score` (size, focus, exposure, pose, occlusion), each from 0 to 1."""

    @classmethod
    def from_measures(cls, measures: Mapping[str, float], hints: Mapping[str, Hint]) -> Quality:
        """Return the product of `measures`, with the entry of `hints` for the lowest one if the product is not good."""
        score = math.prod(measures.values())
        worst = min(measures, key=measures.__getitem__)
        return cls(score, None if score >= GOOD_QUALITY else hints[worst], dict(measures))

    @property
    def hint(self) -> str:
        """The text of `hint_code`, or "" if there is none."""
        return self.hint_code.text if self.hint_code else ""

    @property
    def grade(self) -> Literal["good", "fair", "poor"]:
        return "good" if self.score >= GOOD_QUALITY else "fair" if self.score >= FAIR_QUALITY else "poor"


def scale_linearly(value: float, worst: float, best: float, floor: float = 0.0) -> float:
    """Map `value` linearly from `floor` at `worst` to 1 at `best`, clamped to that range."""
    return floor + (1 - floor) * min(1.0, max(0.0, float((value - worst) / (best - worst))))
