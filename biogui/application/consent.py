"""The consent text of an operator-assisted enrollment, in each language."""

from typing import Any

from biogui.assets import RESOURCES
from biogui.engine import DAY_SECONDS, GallerySettings
from biogui.messages import LANGUAGES, N_, SOURCE_LANGUAGE, get_language, get_translated_path, load_catalog

_RETENTION_TEXT = N_("Your data is erased {days:g} days after you enroll.")


def read_default_consent_text(language: str = SOURCE_LANGUAGE, is_on_server: bool = False) -> str:
    path = RESOURCES / ("consent-server.txt" if is_on_server else "consent.txt")
    return get_translated_path(path, language).read_text("utf-8").strip()


def get_consent_texts(settings: GallerySettings) -> dict[str, str]:
    """Return the text of each available language.

    The shipped translations are offered only with the shipped English text, since they translate no other.
    """
    if settings.consent_text:
        texts = {SOURCE_LANGUAGE: settings.consent_text}
    else:
        texts = {language: read_default_consent_text(language, settings.is_on_server) for language in LANGUAGES}
    texts |= settings.consent_translations
    return {language: texts[language] for language in LANGUAGES if language in texts}


def build_consent_settings(texts: dict[str, str], is_on_server: bool = False) -> dict[str, Any]:
    """Return the `GallerySettings` fields that store `texts`. An empty or shipped translation is not stored."""
    edited = {
        language: text
        for language, text in texts.items()
        if text not in ("", read_default_consent_text(language, is_on_server))
    }
    return {"consent_text": edited.pop(SOURCE_LANGUAGE, None), "consent_translations": edited}


def select_consent_language(settings: GallerySettings, language: str | None = None) -> str:
    """Return `language`, by default the current one, if it is available, or else English."""
    language = language or get_language()
    return language if language in get_consent_texts(settings) else SOURCE_LANGUAGE


def build_consent_text(settings: GallerySettings, language: str | None = None) -> str:
    """Return the text in `select_consent_language`, and then the retention period, which is part of the agreement."""
    language = select_consent_language(settings, language)
    text = get_consent_texts(settings)[language]
    if not settings.retention_seconds:
        return text
    retention = load_catalog(language).gettext(_RETENTION_TEXT)
    return f"{text}\n\n{retention.format(days=settings.retention_seconds / DAY_SECONDS)}"


def list_current_consent_texts(settings: GallerySettings) -> list[str]:
    return [build_consent_text(settings, language) for language in get_consent_texts(settings)]
