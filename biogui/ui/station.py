"""The station's enabled traits and their frame sources."""

from collections.abc import Mapping
from pathlib import Path

from biogui.capture import (
    FrameSource,
    cameras,
    create_source_from_key,
)
from biogui.engine.profiles import list_profile_names
from biogui.traits import TRAITS
from biogui.ui.preferences import Preferences, get_preferences_path

_DEFAULT_TRAITS = ("face", "ear", "iris")
"""Enabled by default. Other traits are disabled until they have a source or are enabled explicitly."""
_WEBCAM_TRAITS = ("face", "ear")


class StationPreferences(Preferences):
    """Preferences plus sources. `overrides` take precedence and are not persisted."""

    def __init__(self, file: Path | None = None, overrides: Mapping[str, FrameSource] | None = None) -> None:
        super().__init__(file)
        self._overrides = dict(overrides or {})
        self._sources = {
            trait: create_source_from_key(key) for trait in TRAITS if (key := self.get_text(f"source/{trait}"))
        } | self._overrides

    @classmethod
    def load_for_user(cls, overrides: Mapping[str, FrameSource]) -> StationPreferences:
        """Load the user's preferences. Face and ear default to the first camera, which is then persisted."""
        station = cls(get_preferences_path(), overrides)
        unset = [trait for trait in _WEBCAM_TRAITS if f"source/{trait}" not in station]
        if not overrides and unset and (attached := cameras.list_cameras()):
            for trait in unset:
                station.set_source(trait, attached[0])
        return station

    def get_source(self, trait: str) -> FrameSource | None:
        return self._sources.get(trait)

    def set_source(self, trait: str, source: FrameSource | None) -> None:
        self._sources.pop(trait, None)
        if source:
            self._sources[trait] = source
            self.set_value(f"on/{trait}", "True")
        self.set_choice(f"source/{trait}", source.key if source else "")

    def is_trait_enabled(self, trait: str) -> bool:
        default = trait in _DEFAULT_TRAITS or trait in self._sources
        return trait in self._overrides or self.get_choice(f"on/{trait}", (default, not default))

    def set_trait_enabled(self, trait: str, enabled: bool) -> None:
        self._overrides.pop(trait, None)
        self.set_choice(f"on/{trait}", enabled)

    @property
    def sources(self) -> dict[str, FrameSource | None]:
        """The source, or None, of each enabled trait. Never empty."""
        return {
            trait: self.get_source(trait) for trait in list(filter(self.is_trait_enabled, TRAITS)) or _DEFAULT_TRAITS
        }

    @property
    def profile(self) -> str:
        return self.get_choice("profile", tuple(list_profile_names()))

    @property
    def plays_sound(self) -> bool:
        return self.get_choice("sound", (True, False))

    @property
    def samples_per_trait(self) -> int:
        return self.get_choice("shots", (3, 1, 2, 4, 5))
