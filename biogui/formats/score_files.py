"""Reads one score file per matcher, and any files of mated pairs, into `Comparisons`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from biogui.errors import BioguiError
from biogui.formats.comparisons import Comparisons, Note, ProgressCallback, check_score_count, ignore_progress
from biogui.formats.format_detection import FormatOverrides
from biogui.formats.id_normalization import IdNormalizer
from biogui.formats.matrix_join import MatrixJoiner
from biogui.formats.pooled_scores import PooledScoreCollector
from biogui.formats.rank_files import MAX_MATCHERS
from biogui.formats.score_lists import convert_score_list
from biogui.formats.score_normalization import ScoreNormalizer
from biogui.formats.score_tables import read_score_file
from biogui.formats.score_values import AnonymousScores, MatedPairs, ScoreList, ScoreMatrix
from biogui.fusion.inspection import join_words
from biogui.messages import _

_MAX_FILE_COUNT = 2 * MAX_MATCHERS


def read_score_files(
    paths: Sequence[Path], overrides: FormatOverrides | None = None, report_progress: ProgressCallback = ignore_progress
) -> Comparisons:
    """Return the comparisons in `paths`. Whatever `overrides` leaves open is detected, and recorded in the notes."""
    if not 0 < len(paths) <= _MAX_FILE_COUNT:
        raise BioguiError(_("Give from 1 to {limit} score files.").format(limit=_MAX_FILE_COUNT))
    reader = _ScoreFileReader(overrides or FormatOverrides())
    for index, path in enumerate(paths):
        report_progress(_("Reading scores"), index, len(paths))
        reader.add_file(path)
    return reader.build_comparisons()


def get_matcher_name(path: Path) -> str:
    """Return the stem of `path`, ignoring a .gz suffix."""
    return Path(path.name.removesuffix(".gz")).stem


class _ScoreFileReader:
    def __init__(self, overrides: FormatOverrides) -> None:
        self._overrides = overrides
        self._notes: list[Note] = []
        self._id_normalizer = IdNormalizer()
        self._normalizer = ScoreNormalizer(overrides, self._notes)
        self._pooled = PooledScoreCollector(self._normalizer, overrides.histogram, self._notes)
        self._stems: set[str] = set()
        self._scores_with_ids: dict[str, ScoreMatrix | ScoreList] = {}
        self._pair_files: dict[str, MatedPairs] = {}

    def add_file(self, path: Path) -> None:
        contents, stem = read_score_file(path, self._id_normalizer), get_matcher_name(path)
        self._stems.add(stem)
        for content_name, content in contents.items():
            matcher = content_name if content_name and len(contents) > 1 else stem
            self._normalizer.inherit_direction(matcher, stem)
            if isinstance(content, frozenset):
                self._pair_files[path.name] = content
            elif isinstance(content, AnonymousScores):
                self._pooled.add_scores(matcher, content)
            else:
                self._add_scores_with_ids(matcher, content)
        pairs_path = path.with_stem(re.sub("scores$", "tp", path.stem))  # pyeer's name for the genuine pairs.
        needs_pairs = stem in self._scores_with_ids and not self._overrides.genuine
        if needs_pairs and pairs_path != path and pairs_path.is_file():
            self.add_file(pairs_path)

    def build_comparisons(self) -> Comparisons:
        matrices = self._convert_to_matrices()
        self._validate_matchers([*matrices, *self._pooled.matchers])
        if replacements := self._id_normalizer.replacements:
            texts = [_("{name} read as {first}").format(name=name, first=first) for name, first in replacements.items()]
            self._notes.append(Note(_("Ids"), join_words(texts)))
        joiner = MatrixJoiner(self._overrides, self._normalizer, self._notes)
        joined = joiner.join_matrices(matrices, self._pair_files) if matrices else Comparisons()
        pooled = {matcher: self._pooled.build_pooled_scores(matcher) for matcher in self._pooled.matchers}
        return replace(
            joined, pooled=pooled, notes=self._notes, distances=frozenset(self._normalizer.distance_matchers)
        )

    def _add_scores_with_ids(self, matcher: str, scores: ScoreMatrix | ScoreList) -> None:
        if matcher in self._scores_with_ids:
            raise _make_duplicate_error(matcher)
        self._scores_with_ids[matcher] = scores
        if len(self._scores_with_ids) > MAX_MATCHERS:
            raise BioguiError(_("There are more than {limit} matchers.").format(limit=MAX_MATCHERS))
        if isinstance(scores, ScoreMatrix):
            check_score_count(len(scores.rows), len(scores.columns), len(self._scores_with_ids))

    def _convert_to_matrices(self) -> dict[str, ScoreMatrix]:
        """Return the matrix of each matcher. Lists of verification trials, which form none, are pooled instead."""
        listed_pairs, matrices = frozenset().union(*self._pair_files.values()), {}
        for matcher, scores in self._scores_with_ids.items():
            converted = convert_score_list(scores, listed_pairs) if isinstance(scores, ScoreList) else scores
            if isinstance(converted, AnonymousScores):
                self._notes.append(Note(matcher, _("read as verification trials, which give no ranks and no fusion")))
                self._pooled.add_scores(matcher, converted)
            else:
                matrices[matcher] = converted
                check_score_count(len(converted.rows), len(converted.columns), len(matrices))
        return matrices

    def _validate_matchers(self, matchers: list[str]) -> None:
        if not matchers or (self._pair_files and not self._scores_with_ids):
            message = _("{names} holds pairs of ids, and no file has scores for them.")
            raise BioguiError(message.format(names=", ".join(self._pair_files)))
        if repeated := [matcher for matcher in matchers if matchers.count(matcher) > 1]:
            raise _make_duplicate_error(repeated[0])
        if unknown := self._normalizer.direction_overrides.keys() - {*matchers, *self._stems}:
            message = _("There is no matcher named {name}. They are: {names}.")
            raise BioguiError(message.format(name=min(unknown), names=", ".join(matchers)))


def _make_duplicate_error(matcher: str) -> BioguiError:
    return BioguiError(_("Two matchers are named {name}. Rename the file of one.").format(name=matcher))
