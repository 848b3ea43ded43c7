"""The owner's settings: sources, timeouts, texts and sound."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ValidationError, model_validator

from biogui.assets import RESOURCES
from biogui.errors import BioguiError
from biogui.kiosk import private_files
from biogui.messages import LANGUAGES, N_, SOURCE_LANGUAGE, _, get_language, get_translated_path
from biogui.traits import TRAITS


class TimeoutSpec(NamedTuple):
    title: str
    default: int
    minimum: int
    maximum: int


TIMEOUTS = {
    "idle": TimeoutSpec(N_("Any step, without a touch"), 30, 10, 300),
    "away": TimeoutSpec(N_("Waiting for the visitor to come back"), 60, 10, 600),
    "story": TimeoutSpec(N_("Each part of the story"), 5, 2, 30),
    "result": TimeoutSpec(N_("The result"), 25, 10, 300),
    "notice": TimeoutSpec(N_("A message"), 10, 3, 60),
    "owner": TimeoutSpec(N_("This panel"), 120, 30, 900),
}
MAX_TEXT_LENGTH = 400


@cache
def load_default_texts(language: str = SOURCE_LANGUAGE) -> dict[str, str]:
    sections = tomllib.loads(get_translated_path(RESOURCES / "kiosk" / "text.toml", language).read_text("utf-8"))
    return {f"{section}.{key}": text for section, texts in sections.items() for key, text in texts.items()}


def get_stored_key(key: str, language: str) -> str:
    """Return the key in `settings.json` of the owner's wording for the text `key`, such as "de:frame.title"."""
    return key if language == SOURCE_LANGUAGE else f"{language}:{key}"


class _StoredSettings(BaseModel, extra="forbid", strict=True):
    """The schema of `settings.json`."""

    sources: dict[str, str] = {}
    timeouts: dict[str, int] = {}
    texts: dict[str, str] = {}
    sound: bool = True

    @model_validator(mode="after")
    def check_values(self) -> Self:
        text_keys = {get_stored_key(key, language) for key in load_default_texts() for language in LANGUAGES}
        for section, known_keys in (("sources", TRAITS), ("timeouts", TIMEOUTS), ("texts", text_keys)):
            if unknown := [key for key in getattr(self, section) if key not in known_keys]:
                raise BioguiError(_("There is no “{key}” among the {section}.").format(key=unknown[0], section=section))
        for name, seconds in self.timeouts.items():
            _check_timeout(name, seconds)
        for key, text in self.texts.items():
            _check_text(key, text)
        return self


def _check_timeout(name: str, seconds: int) -> None:
    spec = TIMEOUTS[name]
    if not spec.minimum <= seconds <= spec.maximum:
        raise BioguiError(
            _("“{name}” is {minimum} to {maximum} seconds.").format(
                name=name, minimum=spec.minimum, maximum=spec.maximum
            )
        )


def _check_text(key: str, text: str) -> None:
    if not text.strip() or len(text) > MAX_TEXT_LENGTH:
        raise BioguiError(
            _("“{key}” needs 1 to {max_text_length} characters.").format(key=key, max_text_length=MAX_TEXT_LENGTH)
        )
    placeholders = Template(load_default_texts()[key.rpartition(":")[2]]).get_identifiers()
    if unknown := [placeholder for placeholder in Template(text).get_identifiers() if placeholder not in placeholders]:
        placeholder = unknown[0]
        raise BioguiError(
            _("“{key}” has no ${placeholder} to fill in. Write $$ for a dollar sign.").format(
                key=key, placeholder=placeholder
            )
        )


def _parse_settings(values: dict[str, Any]) -> _StoredSettings:
    try:
        return _StoredSettings.model_validate(values)
    except ValidationError as error:
        details = error.errors()[0]
        raise BioguiError(f"“{'.'.join(map(str, details['loc']))}”: {details['msg']}.") from None


class KioskSettings:
    """Settings stored at `path`. If `path` is None, changes are not persisted."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.language = get_language()
        """The language of the texts. The visitor chooses it, and it is not persisted."""
        values = private_files.read_json(path) if path else {}
        try:
            self._stored = _parse_settings(values)
        except BioguiError as error:
            raise BioguiError(f"{path}: {error}") from None

    @classmethod
    def for_current_user(cls) -> KioskSettings:
        return cls(private_files.get_directory() / "settings.json")

    def set_value(self, section: str, key: str, value: object) -> None:
        """Validate and save `value`. None restores the default."""
        values = self._stored.model_dump()
        values[section] = {name: entry for name, entry in (values[section] | {key: value}).items() if entry is not None}
        self._save_values(values)

    def set_template(self, key: str, template: str | None) -> None:
        """Save the owner's wording of the text `key` in `language`. None restores the default."""
        self.set_value("texts", get_stored_key(key, self.language), template)

    def _save_values(self, values: dict[str, Any]) -> None:
        stored = _parse_settings(values)
        if self._path:
            private_files.write_json(self._path, stored.model_dump(exclude_defaults=True))
        self._stored = stored

    @property
    def sources(self) -> dict[str, str]:
        """The source key of each configured trait, or "" for a disabled trait."""
        return self._stored.sources

    @property
    def plays_sound(self) -> bool:
        return self._stored.sound

    def set_sound(self, enabled: bool) -> None:
        self._save_values(self._stored.model_dump() | {"sound": enabled})

    def get_timeout(self, name: str) -> int:
        return self._stored.timeouts.get(name, TIMEOUTS[name].default)

    def get_template(self, key: str) -> str:
        """Return the text `key` with its placeholders, such as $name, unsubstituted.

        The owner's English wording precedes the shipped translation, which translates a text that they replaced.
        """
        texts = self._stored.texts
        return texts.get(get_stored_key(key, self.language)) or texts.get(key) or load_default_texts(self.language)[key]

    def get_text(self, key: str, /, **placeholders: object) -> str:
        return Template(self.get_template(key)).safe_substitute(placeholders)

    def get_text_options(self, key: str) -> list[str]:
        return [word.strip() for word in self.get_text(key).split(",") if word.strip()] or [self.get_text(key)]

    def format_traits(self, traits: Sequence[str]) -> str:
        """Return `traits` as a phrase, such as "face, ear and iris"."""
        *others, last = (self.get_text(f"trait.{trait}") for trait in traits)
        return self.get_text("words.and", first=", ".join(others), last=last) if others else last

    def format_period(self, seconds: float) -> str:
        units = (("day", 86_400), ("hour", 3600))
        unit, length = next(((unit, length) for unit, length in units if seconds % length == 0), ("minute", 60))
        return self.get_text(f"words.{unit}" if seconds == length else f"words.{unit}s", count=f"{seconds / length:g}")
