"""Finds untranslated texts. `python -m tools.translations` updates and compiles the catalogs."""

import ast
import re
from string import Formatter, Template

import pytest
from babel.messages import Catalog

from biogui.application.consent import read_default_consent_text
from biogui.kiosk.settings import MAX_TEXT_LENGTH, load_default_texts
from biogui.messages import TRANSLATED_LANGUAGES
from tools import translations

parametrize_language = pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)

TEXT_ARGUMENT_INDICES = {
    **dict.fromkeys(("Label", "ElidedLabel", "QCheckBox", "QRadioButton", "QPushButton", "BioguiError"), (0,)),
    **dict.fromkeys(("create_button", "create_action_button", "addAction", "addItem", "addMenu"), (0,)),
    **dict.fromkeys(("setText", "setToolTip", "setPlaceholderText", "setAccessibleName", "print_message"), (0,)),
    **dict.fromkeys(("addTab", "add_field", "set_button_text"), (1,)),
    **dict.fromkeys(("draw_text", "draw_note"), (2,)),
    **dict.fromkeys(("EmptyState", "show_message", "Dialog", "request_confirmation"), (1, 2, 3)),
}
"""The positions of the arguments that are shown to a user, by callable name."""


@pytest.fixture(scope="module")
def template():
    return translations.extract_template()


def list_fields(text):
    return {name for _literal, name, _spec, _conversion in Formatter().parse(text) if name is not None}


def list_literals(node):
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return [text for part in parts for text in list_literals(part)]
        case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, right=right):
            return list_literals(left) + list_literals(right)
    return []


def find_unmarked_texts(source):
    """Return the literals with words that `source` shows without `_`, and the f-strings that it passes to `_`."""
    texts = []
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", getattr(call.func, "attr", ""))
        arguments = [value for index, value in enumerate(call.args) if index in TEXT_ARGUMENT_INDICES.get(name, ())]
        arguments += [keyword.value for keyword in call.keywords if keyword.arg in ("help", "placeholderText")]
        arguments += [value for value in call.args if name in ("_", "N_") and isinstance(value, ast.JoinedStr)]
        texts += [text for argument in arguments for text in list_literals(argument)]
    words = (text for text in texts if re.search(r"[A-Za-z]{3}", text.replace("biogui", "")))
    return [text for text in words if text not in load_default_texts()]  # The kiosk's widgets take a text's key.


def test_checks_detect_untranslated_texts():
    source = 'Label("Name"); Label(_("Id"), "muted"); box.setText(f"{n} left" if n else ""); _(f"Hello {name}")'
    assert sorted(find_unmarked_texts(source)) == [" left", "Hello ", "Name"]
    template, catalog = Catalog(), Catalog()
    for text in ("Open", "Close", "Save"):
        template.add(text)
    catalog.add("Open", "Öffnen")
    catalog.add("Close", "")
    assert translations.list_untranslated(template, catalog) == ["Close", "Save"]


def test_displayed_literals_are_marked():
    paths = translations.PACKAGE_DIRECTORY.rglob("*.py")
    assert [(path.name, text) for path in paths for text in find_unmarked_texts(path.read_text("utf-8"))] == []


@parametrize_language
def test_catalog_is_complete_and_compiled(template, language):
    catalog = translations.read_catalog(language)
    assert translations.list_untranslated(template, catalog) == []
    assert translations.get_catalog_path(language, ".mo").read_bytes() == translations.compile_catalog(catalog)


@parametrize_language
def test_translations_keep_their_fields(language):
    for message in filter(lambda message: message.id, translations.read_catalog(language)):
        pairs = zip(message.id, message.string, strict=True) if message.pluralizable else [(message.id, message.string)]
        for text, translation in pairs:
            assert list_fields(translation) == list_fields(text), text


@parametrize_language
def test_kiosk_and_consent_texts_are_complete(language):
    def get_placeholders(texts):
        return {key: set(Template(text).get_identifiers()) for key, text in texts.items()}

    english, translated = load_default_texts(), load_default_texts(language)
    assert get_placeholders(translated) == get_placeholders(english)
    assert max(map(len, translated.values())) <= MAX_TEXT_LENGTH
    assert [key for key, text in english.items() if " " in text and translated[key] == text] == []
    assert read_default_consent_text(language).count("\n") == read_default_consent_text().count("\n")
