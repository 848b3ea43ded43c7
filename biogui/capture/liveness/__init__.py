"""Presentation attack detection from a head turn to each side. It needs no pretrained model.

`tracker` follows one head by optical flow and measures its geometry, `profile_classifier` scores a turned view,
`side_test` decides whether one side is proven, `track` enforces continuity, and `head_turn` runs the whole sequence.
"""

from collections.abc import Callable, Sequence

from biogui.traits import Sample

type SubjectChangeDetector = Callable[[Sequence[Sample], Sequence[Sample]], bool]
"""Returns True if the second samples show a different subject from the first."""
