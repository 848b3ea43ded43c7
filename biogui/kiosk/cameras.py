"""The assignment of sources to traits, and their status."""

from collections.abc import Mapping
from itertools import cycle

from biogui.capture import Feed, FrameSource, SourceManager, cameras, create_source_from_key
from biogui.demo.camera_simulator import CameraSimulator
from biogui.kiosk.distractors import SIMULATED_VISITORS
from biogui.kiosk.settings import KioskSettings
from biogui.traits import TRAITS


class KioskCameras:
    """Keeps the sources open between visits, which avoids opening delays and detects faults early."""

    def __init__(
        self, source_manager: SourceManager, settings: KioskSettings, overrides: Mapping[str, FrameSource]
    ) -> None:
        self._source_manager, self._settings = source_manager, settings
        self.overrides = dict(overrides)
        """Sources from the command line, which take precedence over `KioskSettings.sources`."""
        self.sources: dict[str, FrameSource] = {}
        self.feeds: dict[str, Feed] = {}
        self._simulator = CameraSimulator()
        self._simulated_visitors = cycle(SIMULATED_VISITORS)
        self._simulated_visitor = SIMULATED_VISITORS[-1]
        self.select_sources()

    def select_sources(self) -> None:
        """Assign the sources. By default one webcam serves face and ear; without a camera, use the simulator."""
        selected = {
            trait: create_source_from_key(key) if key else None for trait, key in self._settings.sources.items()
        } | self.overrides
        if face := selected.get("face") or self._find_unused_camera(selected) or selected.get("ear"):
            selected.setdefault("face", face)
            if not face.yields_stills:
                selected.setdefault("ear", face)
        sources = {trait: source for trait in TRAITS if (source := selected.get(trait))}
        if all(TRAITS[trait].single_trait_margin is None for trait in sources):
            sources = self._simulator.sources
        if sources != self.sources:
            previous_feeds, self.sources = self.feeds, sources
            self.feeds = {
                trait: self._source_manager.open_feed(source)
                for trait, source in sources.items()
                if not source.yields_stills
            }
            for feed in previous_feeds.values():
                feed.release_source()

    @property
    def is_simulated(self) -> bool:
        return self.sources is self._simulator.sources

    @property
    def primary_trait(self) -> str:
        """The trait that every visit requires: the face, if it is in use."""
        return next(trait for trait in self.sources if TRAITS[trait].single_trait_margin is not None)

    @property
    def is_faulty(self) -> bool:
        return self.primary_trait in self.feeds and self.feeds[self.primary_trait].status.faulty

    def show_simulated_visitor(self, *, new: bool) -> None:
        if new:
            self._simulated_visitor = next(self._simulated_visitors)
        self._simulator.visitor = self._simulated_visitor

    def hide_simulated_visitor(self) -> None:
        self._simulator.visitor = None

    @staticmethod
    def _find_unused_camera(selected: Mapping[str, FrameSource | None]) -> FrameSource | None:
        used_keys = {source.key for trait, source in selected.items() if source and trait != "ear"}
        return next((camera for camera in cameras.list_cameras() if camera.key not in used_keys), None)
