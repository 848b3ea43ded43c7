"""Selection of the subject among the heads in an image, by size and centrality."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from biogui.traits.detector import AMBIGUOUS_SIZE_RATIO, Detection

_CENTRALITY_DECAY = 3.0
"""A head halfway from the center to a corner has 0.47 of the prominence that it would have at the center."""
_MIN_SIZE_RATIO = 0.7
"""Centrality never makes a head the subject if it is smaller than this fraction of another."""
_MAX_SAME_HEAD_DISTANCE = 1.3
"""In face heights, between the centers of a face and of an ear on the same head."""


@dataclass(frozen=True)
class Head:
    detection: Detection
    size: float
    """The height of the head's face in pixels, whichever trait `detection` is of."""
    usable: bool = True
    """False if `detection` shows that a person is there, but cannot give a sample, as with a face in profile."""

    def compute_prominence(self, image_center: complex) -> float:
        """Return `size`, reduced by the distance from `image_center`."""
        eccentricity = abs(self.detection.pose.center - image_center) / max(1.0, abs(image_center))
        return self.size * math.exp(-_CENTRALITY_DECAY * eccentricity**2)

    def has_similar_size(self, other: Head) -> bool:
        return min(self.size, other.size) >= AMBIGUOUS_SIZE_RATIO * max(self.size, other.size)

    def is_same_head(self, other: Head) -> bool:
        """Return whether `other`, a detection of another trait, is close enough to lie on this head."""
        distance = abs(self.detection.pose.center - other.detection.pose.center)
        return distance < _MAX_SAME_HEAD_DISTANCE * min(self.size, other.size)


def select_subject(heads: Sequence[Head], image_center: complex) -> Head | None:
    """Return the clearly dominant one of `heads`, usable or not, or None if no head dominates."""
    subject, *others = sorted(heads, key=lambda head: -head.compute_prominence(image_center))
    max_prominence = AMBIGUOUS_SIZE_RATIO * subject.compute_prominence(image_center)
    is_dominant = all(
        other.compute_prominence(image_center) < max_prominence and subject.size >= _MIN_SIZE_RATIO * other.size
        for other in others
    )
    return subject if is_dominant else None
