"""State shared by the figures of one result: lists, fusion settings, selection, names and colors."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPixmap

from biogui.fusion.fitted import Fit
from biogui.fusion.inspection import FusionSettings, Inspection
from biogui.fusion.lists import RankList, enumerate_ranks
from biogui.messages import N_, _
from biogui.ui import theme
from biogui.ui.widgets import to_pixmap

if TYPE_CHECKING:
    from biogui.engine.identification import Identification, TraitResult
    from biogui.formats.images import Image
    from biogui.traits import Sample

ERASED_NAME = N_("Erased person")


class Directory(Protocol):
    """Supplies names and images by id. Each method returns None for an erased person or sample.

    `get_sample` and `explain_comparison` run on a worker. The others must not query the gallery.
    """

    def name(self, person_id: str, /) -> str | None: ...

    def get_reference(self, person_id: str, /) -> str:
        """Return the person's external identifier, or "" if they have none."""

    def picture(self, person_id: str, trait: str | None, /) -> Image | None:
        """Return the best sample of `trait`, or with None, of the first enrolled trait."""

    def get_sample(self, sample_id: int, /) -> Sample | None: ...

    def explain_comparison(self, matcher: str, probe: Sample, sample_id: int, /) -> dict[str, Image]:
        """Return the matcher's intermediate images by caption."""


class ResultsViewModel(QObject):
    """Figures that share a view model display the same result and selection."""

    loaded = Signal()
    """Emitted when the result or the names change."""
    changed = Signal()
    """Emitted after `loaded`, and when the fusion settings change."""
    selection_changed = Signal()

    inspection: Inspection
    recorded: Inspection
    """The inspection with the original fusion settings."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.shows_images = True
        self.fit: Fit | None = None
        """Replaces the shipped fit for subsequent results."""
        self.clear_result()

    def show_identification(
        self, identification: Identification, samples: Sequence[Sample], directory: Directory
    ) -> None:
        self.identification: Identification | None = identification
        self.directory: Directory | None = directory
        self.samples, self.source = tuple(samples), ""
        rankings = [result.ranking for result in identification.results]
        settings = FusionSettings(identification.consensus.method, identification.depth)
        self._load_inspection(Inspection(rankings, settings, self.fit))

    def show_lists(self, rankings: Sequence[RankList], settings: FusionSettings, source: str) -> None:
        """Display `rankings` whose entries are names, without portraits or a verdict."""
        self.show_inspection(Inspection(rankings, settings, self.fit), source)

    def show_inspection(self, inspection: Inspection, source: str) -> None:
        """Like `show_lists`, for lists that are already fused."""
        self.identification, self.directory, self.samples, self.source = None, None, (), source
        self._load_inspection(inspection)

    def clear_result(self) -> None:
        self.show_lists((), FusionSettings(), "")

    def set_directory(self, directory: Directory) -> None:
        """Replace the names and portraits of the current identification, after an erasure or a rename."""
        self.directory = directory
        self._reload_people()

    def _reload_people(self) -> None:
        self._pixmaps: dict[tuple[str | None, str | None], QPixmap | None] = {}
        self._scaled_pixmaps: dict[tuple[str, str | None, int], QPixmap] = {}
        self._names = self._disambiguate_names()
        self._first_words = Counter(name.partition(" ")[0] for name in self._names.values())
        self.loaded.emit()
        self.changed.emit()

    def apply_settings(self, settings: FusionSettings) -> None:
        if settings != self.inspection.settings:
            self.inspection = Inspection(self.inspection.rankings, settings, self.recorded.fit)
            self.changed.emit()

    @property
    def is_what_if(self) -> bool:
        return self.inspection.settings != self.recorded.settings

    def select_person(self, person: str | None) -> None:
        if person != self.selected:
            self.selected: str | None = person
            self.selection_changed.emit()

    @property
    def focus(self) -> str | None:
        """The id of the selected person, or else of the identified one. No other leader is highlighted."""
        return self.selected or self.identified_person

    @property
    def identified_person(self) -> str | None:
        return self.identification.verdict.person if self.identification else None

    def get_name(self, person: str) -> str:
        return self._names.get(person, _(ERASED_NAME))

    def get_short_name(self, person: str) -> str:
        """Return the first word of the name if it is unique in this result, or else the full name."""
        name = self.get_name(person)
        word = name.partition(" ")[0]
        return (
            word
            if self._first_words[word] == 1 and len(word) > 1 and word.isalpha() and person not in self._erased
            else name
        )

    def get_color(self, person: str) -> QColor:
        return theme.get_series_color(self._order.get(person, 0))

    def get_pixmap(self, person: str, trait: str | None = None, side: int | None = None) -> QPixmap | None:
        """Return the portrait of `person`. With `side`, return a cached copy scaled to about that many pixels."""
        if not self.shows_images or self.directory is None or person in self._erased:
            return None
        if (person, trait) not in self._pixmaps:
            image = self.directory.picture(person, trait)
            self._pixmaps[person, trait] = None if image is None else to_pixmap(image)
        full_size = self._pixmaps[person, trait]
        if full_size is None or side is None:
            return full_size
        key = person, trait, 1 << side.bit_length()
        if key not in self._scaled_pixmaps:
            covering, smooth = Qt.AspectRatioMode.KeepAspectRatioByExpanding, Qt.TransformationMode.SmoothTransformation
            self._scaled_pixmaps[key] = full_size.scaled(key[2], key[2], covering, smooth)
        return self._scaled_pixmaps[key]

    def is_erased(self, person: str) -> bool:
        return person in self._erased

    def get_trait_result(self, matcher: str) -> TraitResult | None:
        results = self.identification.results if self.identification else ()
        return next((result for result in results if result.ranking.matcher == matcher), None)

    def get_probes(self, trait: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.trait == trait]

    def get_probe_pixmap(self, trait: str) -> QPixmap | None:
        if not self.shows_images:
            return None
        if (None, trait) not in self._pixmaps:
            best = max(self.get_probes(trait), key=lambda sample: sample.quality.score, default=None)
            self._pixmaps[None, trait] = None if best is None else to_pixmap(best.pixels)
        return self._pixmaps[None, trait]

    def _load_inspection(self, inspection: Inspection) -> None:
        self.inspection = self.recorded = inspection
        self.selected = None
        # Colors follow the recorded order, so they stay stable when the settings change.
        people = [person for _rank, person in enumerate_ranks(self.recorded.consensus.tiers)]
        people += [person for ranking in inspection.rankings for person in (*ranking.people, *ranking.scores)]
        self._order = {person: position for position, person in enumerate(dict.fromkeys(people))}
        self._reload_people()

    def _disambiguate_names(self) -> dict[str, str]:
        """Return display names by id. Namesakes get their reference, or else their id; erased people a number."""
        directory = self.directory
        found = {person: directory.name(person) if directory else person for person in self._order}
        self._erased = {person: None for person, name in found.items() if name is None}
        counts = Counter(found.values())
        names = {
            person: f"{name} ({directory.get_reference(person) or person})" if directory and counts[name] > 1 else name
            for person, name in found.items()
            if name
        }
        for number, person in enumerate(self._erased, 1):
            names[person] = _(ERASED_NAME) if len(self._erased) == 1 else f"{_(ERASED_NAME)} {number}"
        return names
