"""The index of a large gallery: codes in memory, and templates that are read from the database when shortlisted."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from biogui.engine.index import IndexSnapshot, Rows, SampleIndex, stack_values
from biogui.engine.templates import build_templates, create_code, get_code_version, get_matcher_version
from biogui.gallery import Gallery
from biogui.gallery.samples import MatcherVersion
from biogui.matchers import MatcherSpec, ReferenceSet
from biogui.matchers.binary_codes import BinaryCodes

COHORT_SIZE = 48
"""The samples whose subjects represent the gallery in the cohort level. Its standard error is then a fifth of the
non-mated scores' standard deviation."""
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_CACHED_TEMPLATES = 4096


class TemplateCache:
    """Reads one matcher's templates by sample id, and keeps the most recently used ones. Thread-safe."""

    def __init__(self, gallery: Gallery, spec: MatcherSpec) -> None:
        self._gallery, self._spec = gallery, spec
        self._recent: dict[int, bytes] = {}
        self._unsaved: dict[int, bytes] = {}
        """Those that a read-only gallery lacks. They are never evicted, since building one decodes an image."""
        self._lock = threading.Lock()

    def get_templates(self, sample_ids: list[int]) -> dict[int, bytes]:
        """Return the templates of those of `sample_ids` that still exist."""
        with self._lock:
            templates = {
                sample_id: template
                for sample_id in sample_ids
                if (template := self._recent.pop(sample_id, None) or self._unsaved.get(sample_id))
            }
            if missing_ids := [sample_id for sample_id in sample_ids if sample_id not in templates]:
                templates |= self._gallery.samples.get_templates(get_matcher_version(self._spec), missing_ids)
                built = build_templates(self._gallery, self._spec, sorted(set(missing_ids) - templates.keys()))
                templates |= built
                if self._gallery.read_only:
                    self._unsaved |= built
            self._recent |= templates
            for sample_id in list(self._recent)[:-_MAX_CACHED_TEMPLATES]:
                del self._recent[sample_id]
            return templates

    def remove_templates(self, sample_ids: Collection[int]) -> None:
        with self._lock:
            for sample_id in sample_ids:
                self._recent.pop(sample_id, None)
                self._unsaved.pop(sample_id, None)


@dataclass(frozen=True)
class CodeSnapshot:
    """An immutable view of one matcher's codes."""

    codes: BinaryCodes
    rows: Rows
    cache: TemplateCache

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        return np.ascontiguousarray(self.rows["owner"])

    @cached_property
    def has_reference(self) -> NDArray[np.bool_]:
        """By subject index."""
        return np.bincount(self.owners) > 0

    @cached_property
    def cohort(self) -> NDArray[np.intp]:
        """A pseudorandom sample of subject indices. It is the same at each station, and seldom changes."""
        hashes, count = self.rows["sample"].astype(np.uint64) * _HASH_MULTIPLIER, min(COHORT_SIZE, len(self.rows))
        return self.owners[np.argpartition(hashes, count - 1)[:count]]

    def load_shortlist(self, subject_indices: NDArray[np.intp]) -> IndexSnapshot | None:
        """Return the templates of `subject_indices` and of the cohort, or None if all of them have been removed."""
        rows = self.rows[np.isin(self.owners, np.concatenate([subject_indices, self.cohort]), kind="table")]
        if not (templates := self.cache.get_templates(sample_ids := rows["sample"].tolist())):
            return None
        rows = rows[[sample_id in templates for sample_id in sample_ids]]
        values = stack_values([templates[sample_id] for sample_id in rows["sample"].tolist()])
        return IndexSnapshot(ReferenceSet(values, rows["owner"].copy(), len(self.rows) - len(rows)), rows)


class CodeIndex(SampleIndex[CodeSnapshot]):
    """All of one matcher's codes. A missing one is made from its template."""

    _codes: BinaryCodes | None

    def _get_stored_version(self) -> MatcherVersion:
        return get_code_version(self._spec)

    def _build_values(self, sample_ids: list[int]) -> dict[int, bytes]:
        templates = self._cache.get_templates(sample_ids)
        codes = {sample_id: create_code(self._spec, template) for sample_id, template in templates.items()}
        if codes and not self._gallery.read_only:
            self._store.save_templates(self._get_stored_version(), codes)
        return codes

    def _append_values(self, values: NDArray[np.uint8]) -> None:
        self._codes = (self._codes or BinaryCodes.create_empty(values.shape[1], len(self._rows))).append_codes(values)

    def _retain_values(self, indices: NDArray[np.intp]) -> None:
        self._codes = self._codes and self._codes.retain_codes(indices)
        self._cache.remove_templates(np.delete(self._rows["sample"][: self._row_count], indices).tolist())

    def _create_snapshot(self, rows: Rows) -> CodeSnapshot:
        assert self._codes is not None
        return CodeSnapshot(self._codes, rows, self._cache)

    def _clear_rows(self) -> None:
        super()._clear_rows()
        self._codes = None
        self._cache = TemplateCache(self._gallery, self._spec)
