"""Pairs each matcher's genuine and impostor scores that have no ids, from one labelled file or from two files."""

import re
from dataclasses import replace

import numpy as np

from biogui.errors import BioguiError
from biogui.formats.comparisons import FAILED, MAX_SCORES, Note, PooledScores
from biogui.formats.format_detection import is_histogram
from biogui.formats.score_normalization import ScoreNormalizer
from biogui.formats.score_values import AnonymousScores
from biogui.fusion.votes import Floats
from biogui.messages import _

_LABEL_IN_NAME = re.compile(
    r"[\W_]*(?<![a-z])(?:(?P<impostor>false|impost[eo]rs?|imp|non[\W_]?mated)|true|genuines?|gen|mated|clients?)"
    r"(?![a-z])",
    re.IGNORECASE,
)


class PooledScoreCollector:
    """`histogram_override` is `FormatOverrides.histogram`. Each decision is appended to `notes`."""

    def __init__(self, normalizer: ScoreNormalizer, histogram_override: bool | None, notes: list[Note]) -> None:
        self._normalizer, self._histogram_override, self._notes = normalizer, histogram_override, notes
        self._scores: dict[str, dict[bool, AnonymousScores]] = {}
        """By matcher, and then by whether they are genuine."""

    @property
    def matchers(self) -> list[str]:
        return list(self._scores)

    def add_scores(self, name: str, scores: AnonymousScores) -> None:
        """Add `scores`. If they have no labels, `name` gives theirs and the matcher, as in "face_genuine"."""
        if scores.genuine is not None:
            matcher = name
            by_label = {
                label: replace(scores, values=scores.values[scores.genuine == label]) for label in (True, False)
            }
        elif match := _LABEL_IN_NAME.search(name):
            matcher = name.replace(match[0], "", 1).strip(" _-.") or "scores"
            by_label = {not match["impostor"]: scores}
            self._normalizer.inherit_direction(matcher, name)
        else:
            message = _("{name} has scores without ids. Put “genuine” or “impostor” in the file's name.")
            raise BioguiError(message.format(name=name))
        if by_label.keys() & self._scores.setdefault(matcher, {}).keys():
            message = _("Two files hold the same kind of scores for {name}. Rename one pair of files.")
            raise BioguiError(message.format(name=matcher))
        self._scores[matcher] |= by_label

    def build_pooled_scores(self, matcher: str) -> PooledScores:
        by_label = self._scores[matcher]
        if False not in by_label:
            raise BioguiError(_("{name} lacks its file of impostor scores.").format(name=matcher))
        if True not in by_label:
            raise BioguiError(_("{name} lacks its file of genuine scores.").format(name=matcher))
        genuine, impostor = by_label[True].values, by_label[False].values
        if self._histogram_override or (self._histogram_override is None and is_histogram(genuine, impostor)):
            impostor = _expand_histogram(matcher, impostor)
            text = _("the impostor file is a histogram: its lines count the scores 0, 1, 2…")
            self._notes.append(Note(matcher, text))
        scores = np.concatenate([genuine, impostor])
        is_genuine = np.arange(len(scores)) < len(genuine)
        self._normalizer.mark_failures(matcher, scores, is_genuine)
        scores[np.isnan(scores)] = FAILED
        self._normalizer.convert_to_similarities(matcher, scores, is_genuine, by_label[True].distances)
        text = _("{genuine_count:,} genuine and {impostor_count:,} impostor scores, without ids")
        self._notes.append(Note(matcher, text.format(genuine_count=len(genuine), impostor_count=len(impostor))))
        return PooledScores(scores[: len(genuine)], scores[len(genuine) :])


def _expand_histogram(matcher: str, counts: Floats) -> Floats:
    """Return each score 0, 1, 2, ... repeated by its entry in `counts`."""
    if (counts != abs(counts.round())).any() or counts.sum() > MAX_SCORES:
        message = _("A histogram holds whole counts, {max_scores:,} at most. That of {name} does not.")
        raise BioguiError(message.format(max_scores=MAX_SCORES, name=matcher))
    return np.repeat(np.arange(len(counts), dtype=float), counts.astype(int))
