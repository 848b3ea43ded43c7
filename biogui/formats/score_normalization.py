"""Converts a matcher's scores to similarities, with `FAILED` in place of its failure codes."""

import numpy as np
from numpy.typing import NDArray

from biogui.formats.comparisons import FAILED, Note
from biogui.formats.format_detection import FormatOverrides, detect_distances, detect_failure_codes, is_saturated_score
from biogui.fusion.votes import Floats
from biogui.messages import _


class ScoreNormalizer:
    """Shared by the matchers of one evaluation. Each decision is appended to `notes`."""

    def __init__(self, overrides: FormatOverrides, notes: list[Note]) -> None:
        self._override_codes, self._notes = overrides.failure_codes, notes
        self._failure_codes: dict[str, tuple[float, ...]] = {}
        self.direction_overrides = dict(overrides.distances)
        """True for distances and False for similarities, by matcher name or file stem."""
        self.distance_matchers: set[str] = set()
        """The matchers whose scores `convert_to_similarities` has negated."""

    def inherit_direction(self, matcher: str, source_name: str) -> None:
        """Apply the direction that was given for `source_name` to `matcher`, unless it has its own."""
        if source_name in self.direction_overrides:
            self.direction_overrides.setdefault(matcher, self.direction_overrides[source_name])

    def get_failure_codes(self, matcher: str, scores: Floats) -> tuple[float, ...]:
        """Return the codes that `scores` seem to hold, before it is known which comparisons are genuine."""
        if matcher not in self._failure_codes:
            self._failure_codes[matcher] = detect_failure_codes(scores, self._override_codes)
        return self._failure_codes[matcher]

    def mark_failures(self, matcher: str, scores: Floats, is_genuine: NDArray[np.bool_]) -> None:
        """Replace the failure codes in `scores` with `FAILED`, in place."""
        for code in self.get_failure_codes(matcher, scores):
            is_code = scores == code
            if not self._override_codes and is_saturated_score(code, scores[is_genuine], scores[~is_genuine]):
                text = _("{code:g} is a perfect score, and no failure code")
                self._notes.append(Note(matcher, text.format(code=code)))
            elif count := int(is_code.sum()):
                text = _("{code:g} is a failure code, in {count:,} comparisons")
                self._notes.append(Note(matcher, text.format(code=code, count=count)))
                scores[is_code] = FAILED

    def convert_to_similarities(
        self, matcher: str, scores: Floats, is_genuine: NDArray[np.bool_], is_declared_distance: bool | None
    ) -> None:
        """Negate `scores` in place if they are distances. `is_declared_distance` is None unless the header says."""
        override = self.direction_overrides.get(matcher)
        is_distance, reason = detect_distances(
            matcher, scores[is_genuine], scores[~is_genuine], is_declared_distance, override
        )
        text = _("distances, {reason}") if is_distance else _("similarities, {reason}")
        self._notes.append(Note(matcher, text.format(reason=reason)))
        if is_distance:
            np.negative(scores, out=scores, where=np.isfinite(scores))
            self.distance_matchers.add(matcher)
