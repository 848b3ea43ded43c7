"""The matcher interface: template creation and one-to-many comparison."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.traits import Sample

if TYPE_CHECKING:
    from biogui.matchers.binary_codes import BinaryCodes

Template = NDArray[np.uint8]
"""A flat byte array of at most 8 KB, whose length is fixed for each matcher."""


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    """One matcher's templates, of a whole gallery or of a shortlist. Immutable: a change creates a new instance."""

    templates: NDArray[np.uint8]
    """One contiguous row per sample. Never empty."""
    subject_indices: NDArray[np.intp]
    """The index of each row's subject."""
    omitted_count: int = 0
    """The gallery's rows that a shortlist left out, because their codes match the probe less well."""


class Matcher(ABC):
    """Implementations must be thread-safe."""

    version: str
    """The template cache key. It changes whenever earlier templates become incompatible."""

    @abstractmethod
    def create_template(self, sample: Sample) -> Template: ...

    @abstractmethod
    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.floating[Any]]:
        """Return a finite similarity score between `probe` and each row of `references`. Higher is more similar."""

    def prepare_probe(self, probe: Sample) -> None:  # noqa: B027 - it is optional.
        """Do and cache the work on `probe` that needs no references, so that a batch can do it ahead of the search."""

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        """Return visualizations of the comparison of `probe` with `reference`, keyed by caption."""
        return {}


class ShortlistingMatcher(Matcher):
    """A matcher with short binary codes, by which a search of a large gallery selects the templates to compare."""

    code_version: str
    """It changes whenever a template's code does."""

    @abstractmethod
    def create_code(self, template: Template) -> NDArray[np.uint8]:
        """Return packed bits that depend only on `template`."""

    @abstractmethod
    def search_codes(self, probe: Sample, codes: BinaryCodes) -> NDArray[np.float32]:
        """Return a value for each of `codes` that ranks them about as `compare_probe` would rank their templates."""
