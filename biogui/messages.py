"""Translation of user-facing text, and messages that logic can inspect without reading their text."""

import gettext
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Self

from biogui.assets import RESOURCES

CATALOG_DIRECTORY = RESOURCES / "locale"
SOURCE_LANGUAGE = "en"
LANGUAGES = {SOURCE_LANGUAGE: "English", "de": "Deutsch", "es": "Español"}
"""Each language's name in that language, by ISO 639-1 code."""
TRANSLATED_LANGUAGES = tuple(language for language in LANGUAGES if language != SOURCE_LANGUAGE)


def select_language(locale_names: Iterable[str]) -> str:
    """Return the first supported language in `BIOGUI_LANGUAGE` and `locale_names`, such as "de-AT" or "es_MX.UTF-8"."""
    codes = (re.split(r"[-_.@]", name)[0].lower() for name in (os.environ.get("BIOGUI_LANGUAGE", ""), *locale_names))
    return next((code for code in codes if code in LANGUAGES), SOURCE_LANGUAGE)


def read_locale_names() -> list[str]:
    """Return the environment's locale names in GNU gettext's order, in which the C locale overrides `LANGUAGE`."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return [] if name in ("C", "POSIX") else [*os.environ.get("LANGUAGE", "").split(":"), name]


_language = select_language(read_locale_names())


def get_language() -> str:
    return _language


def set_language(language: str) -> None:
    """Make `language`, a key of `LANGUAGES`, the language of all threads. Existing widgets keep their text."""
    global _language
    _language = language


def get_translated_path(path: Path, language: str) -> Path:
    """Return the path of the resource `path` in `language`, such as `text.de.toml` for `text.toml`."""
    return path if language == SOURCE_LANGUAGE else path.with_suffix(f".{language}{path.suffix}")


@cache
def load_catalog(language: str) -> gettext.NullTranslations:
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    return gettext.translation("biogui", CATALOG_DIRECTORY, [language])


def _(text: str) -> str:
    """Return `text` in the current language."""
    return load_catalog(_language).gettext(text) if text else ""  # The entry of "" is the catalog's header.


def ngettext(singular: str, plural: str, count: int) -> str:
    """Return the form for `count` in the current language."""
    return load_catalog(_language).ngettext(singular, plural, count)


def N_(text: str) -> str:
    """Mark `text` for extraction, and return it unchanged. `_` translates it where it is shown."""
    return text


class MessageCode(StrEnum):
    """Base of the reason and hint enums. A member is declared as `NAME = "code", N_("A template with {fields}.")`."""

    template: str

    def __new__(cls, code: str, template: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.template = code, template
        return member


@dataclass(frozen=True)
class Message[Code: MessageCode]:
    """A code with the values of its template's fields. `str` translates the template and the field `trait`."""

    code: Code
    parameters: Mapping[str, object] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        parameters = {name: _(str(value)) if name == "trait" else value for name, value in self.parameters.items()}
        return _(self.code.template).format_map(parameters)
