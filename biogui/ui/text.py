"""Formatting of the names, counts and times that several views display."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from biogui.messages import LANGUAGES, N_, SOURCE_LANGUAGE, _, ngettext

if TYPE_CHECKING:
    from biogui.engine import Person

_MAX_LISTED_NAMES = 10
_REGISTRY_NAMES = (
    N_("face"),
    N_("ear"),
    N_("iris"),
    N_("finger"),
    N_("fingerprint"),
    N_("people"),
    N_("good"),
    N_("fair"),
    N_("poor"),
)
"""Marks the trait names and quality grades for extraction. Views pass those values to `_`."""


def format_translated_language(language: str) -> str:
    """Return the name of `language`, labelled as model-translated unless it is the source language."""
    name = LANGUAGES[language]
    return name if language == SOURCE_LANGUAGE else _("{language} (model-translated)").format(language=name)


def lowercase_first(text: str) -> str:
    """Return `text` for use inside a sentence. Its other capitals stay, since German nouns need them."""
    return text[:1].lower() + text[1:]


def format_trait_title(trait: str) -> str:
    return capitalize_first(_(trait))


def format_person_label(person: Person) -> str:
    return " · ".join(filter(None, (person.name, person.reference)))


def format_names(names: Sequence[str]) -> str:
    """Return the first of `names`, and the number of the others."""
    omitted_count = len(names) - _MAX_LISTED_NAMES
    overflow = [_("and {count:,} more").format(count=omitted_count)] if omitted_count > 0 else []
    return ", ".join([*names[:_MAX_LISTED_NAMES], *overflow])


def format_person_count(count: int) -> str:
    return ngettext("{count:,} person", "{count:,} people", count).format(count=count)


def format_sample_count(count: int) -> str:
    return ngettext("{count:,} sample", "{count:,} samples", count).format(count=count)


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_timestamp(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
