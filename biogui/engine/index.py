"""In-memory indexes of the gallery's templates, synchronized with the database on each read."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biogui.engine.templates import build_templates, get_matcher_version
from biogui.engine.workers import ProgressCallback, ignore_progress
from biogui.gallery import Gallery
from biogui.gallery.samples import MatcherVersion, Revision, TemplateRow
from biogui.matchers import MatcherSpec, ReferenceSet

_READ_BATCH_SIZE = 1024
"""Rows per query. It bounds the time for which the database lock is held."""
_WRITE_BATCH_SIZE = 32
_ROW_DTYPE = np.dtype([("sample", np.int64), ("owner", np.intp), ("quality", np.float32), ("side", "U5")])

Rows = NDArray[Any]
"""For each template: its sample id, subject index ("owner"), quality and side."""


@dataclass(frozen=True)
class IndexSnapshot:
    """An immutable view of one matcher's templates."""

    references: ReferenceSet
    rows: Rows


class SubjectIndex:
    """Maps person ids to array indices that all matchers share."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._indices: dict[str, int] = {}
        self._lock = threading.Lock()

    def get_index(self, person_id: str) -> int:
        return self.get_indices([person_id])[0]

    def get_indices(self, person_ids: Sequence[str]) -> list[int]:
        with self._lock:
            new_ids = [person_id for person_id in dict.fromkeys(person_ids) if person_id not in self._indices]
            self._indices.update(zip(new_ids, count(len(self.ids))))
            self.ids += new_ids
            return list(map(self._indices.__getitem__, person_ids))


def stack_values(values: Sequence[bytes]) -> NDArray[np.uint8]:
    """Return `values`, which are of one length, as the rows of an array."""
    return np.frombuffer(bytearray().join(values), np.uint8).reshape(len(values), -1)


class SampleIndex[Snapshot](ABC):
    """One stored value for each sample of a trait. Rows are appended, so an enrollment takes amortized constant time.

    A search may be reading an earlier snapshot, so no change moves a value within its array.
    """

    _snapshot: Snapshot | None

    def __init__(self, gallery: Gallery, spec: MatcherSpec, subject_index: SubjectIndex) -> None:
        self._gallery, self._store, self._spec, self._subject_index = gallery, gallery.samples, spec, subject_index
        self._lock = threading.RLock()
        self._revision = Revision(0, 0, 0)
        self._clear_rows()

    def find_missing_templates(self) -> list[int]:
        return self._store.find_missing_templates(
            self._spec.trait, get_matcher_version(self._spec), self._last_sample_id
        )

    def build_missing_templates(self, progress: ProgressCallback = ignore_progress) -> None:
        """Build the missing templates in batches. Each batch is committed, so an interrupted run resumes."""
        missing_ids = [] if self._gallery.read_only else self.find_missing_templates()
        for start in range(0, len(missing_ids), _WRITE_BATCH_SIZE):
            progress(start, len(missing_ids))
            build_templates(self._gallery, self._spec, missing_ids[start : start + _WRITE_BATCH_SIZE])

    def get_snapshot(self) -> Snapshot | None:
        """Return the gallery's current values, or None if it has no sample of the trait."""
        with self._lock:
            revision = self._store.get_revision()
            if revision != self._revision:
                self._apply_removals(revision)
                while self._read_batch() == _READ_BATCH_SIZE:
                    pass
                self._revision = revision
            if self._snapshot is None and self._row_count:
                self._snapshot = self._create_snapshot(self._rows[: self._row_count])
            return self._snapshot

    def drop_removed(self) -> None:
        with self._lock:
            if self._row_count:
                revision = self._store.get_revision()
                self._apply_removals(revision)
                self._revision = revision._replace(newest_sample_id=-1)  # The additions are still to be read.

    @abstractmethod
    def _get_stored_version(self) -> MatcherVersion: ...

    @abstractmethod
    def _build_values(self, sample_ids: list[int]) -> dict[int, bytes]:
        """Create the values that the gallery lacks for `sample_ids`. A sample that has been removed gets none."""

    @abstractmethod
    def _append_values(self, values: NDArray[np.uint8]) -> None:
        """Store `values` after the first `_row_count`, with space for as many as `_rows` has."""

    @abstractmethod
    def _retain_values(self, indices: NDArray[np.intp]) -> None:
        """Remove from memory all values but those at `indices`. `_rows` does not reflect that yet."""

    @abstractmethod
    def _create_snapshot(self, rows: Rows) -> Snapshot: ...

    def _clear_rows(self) -> None:
        self._last_sample_id = self._row_count = 0
        self._rows = np.empty(0, _ROW_DTYPE)
        self._snapshot = None

    def _apply_removals(self, revision: Revision) -> None:
        """Follow the gallery's log of removals up to `revision`. If it has a gap, drop every row."""
        if revision.is_successor_of(self._revision) and revision.removal_count == self._revision.removal_count:
            return
        if not self._row_count or (removed_ids := self._store.list_removed_ids(self._revision, revision)) is None:
            self._clear_rows()
            return
        retained = np.flatnonzero(~np.isin(self._rows["sample"][: self._row_count], removed_ids))
        if len(retained) < self._row_count:
            self._retain_values(retained)
            self._rows = _copy_rows(self._rows, retained, len(self._rows))
            self._row_count, self._snapshot = len(retained), None

    def _read_batch(self) -> int:
        """Append the next samples, and return how many the gallery gave."""
        rows = self._store.list_templates(
            self._spec.trait, self._get_stored_version(), self._last_sample_id, _READ_BATCH_SIZE
        )
        if rows:
            missing_ids = [row.sample_id for row in rows if row.data is None]
            built_values = self._build_values(missing_ids) if missing_ids else {}
            values = [row.data or built_values.get(row.sample_id, b"") for row in rows]
            if any(values):
                self._append_rows(list(compress(rows, values)), stack_values(list(filter(None, values))))
            self._last_sample_id = rows[-1].sample_id
        return len(rows)

    def _append_rows(self, rows: list[TemplateRow], values: NDArray[np.uint8]) -> None:
        start, end = self._row_count, self._row_count + len(rows)
        if end > len(self._rows):
            capacity = 2 * max(end, self._store.count_samples(self._spec.trait))
            self._rows = _copy_rows(self._rows, np.arange(start), capacity)
        self._append_values(values)
        sample_ids, person_ids, qualities, sides, _values = zip(*rows, strict=True)
        columns = sample_ids, self._subject_index.get_indices(person_ids), qualities, sides
        for name, column in zip(_ROW_DTYPE.names or (), columns, strict=True):
            self._rows[name][start:end] = column
        self._row_count, self._snapshot = end, None


class TemplateIndex(SampleIndex[IndexSnapshot]):
    """All of one matcher's templates, for an exhaustive search."""

    _templates: NDArray[np.uint8]

    def _get_stored_version(self) -> MatcherVersion:
        return get_matcher_version(self._spec)

    def _build_values(self, sample_ids: list[int]) -> dict[int, bytes]:
        return build_templates(self._gallery, self._spec, sample_ids)

    def _append_values(self, values: NDArray[np.uint8]) -> None:
        if len(self._templates) < len(self._rows):
            templates = self._templates if self._row_count else values
            self._templates = _copy_rows(templates, np.arange(self._row_count), len(self._rows))
        self._templates[self._row_count : self._row_count + len(values)] = values

    def _retain_values(self, indices: NDArray[np.intp]) -> None:
        self._templates = _copy_rows(self._templates, indices, len(self._rows))

    def _create_snapshot(self, rows: Rows) -> IndexSnapshot:
        return IndexSnapshot(ReferenceSet(self._templates[: len(rows)], np.ascontiguousarray(rows["owner"])), rows)

    def _clear_rows(self) -> None:
        super()._clear_rows()
        self._templates = np.empty((0, 0), np.uint8)


def _copy_rows(array: NDArray[Any], indices: NDArray[np.intp], capacity: int) -> NDArray[Any]:
    """Return a new array of `capacity` rows that starts with those of `array` at `indices`. Spare rows use no RAM."""
    copy = np.empty((capacity, *array.shape[1:]), array.dtype)
    array.take(indices, axis=0, out=copy[: len(indices)], mode="clip")  # Other modes copy twice.
    return copy
