"""Update the gettext catalogs from the source, and compile them: python -m tools.translations"""

import inspect
import io
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

import biogui
from biogui.cli import COMMANDS
from biogui.engine import Action
from biogui.messages import CATALOG_DIRECTORY, TRANSLATED_LANGUAGES

PACKAGE_DIRECTORY = Path(biogui.__file__).parent
_HEADER = "# Translations of biogui. They are model-translated, and no native speaker has reviewed them."


def get_catalog_path(language: str, suffix: str) -> Path:
    return CATALOG_DIRECTORY / language / "LC_MESSAGES" / f"biogui{suffix}"


def extract_template() -> Catalog:
    """Return the texts that the source passes to `_`, `N_` and `ngettext`, audit actions and command help."""
    template = Catalog()
    for file_name, _line, text, _comments, _context in extract.extract_from_dir(
        PACKAGE_DIRECTORY, directory_filter=lambda _directory: True
    ):
        template.add(text, locations=[(file_name, None)])
    for action in Action:
        template.add(action.value, locations=[("ui/audit.py", None)])
    for command in COMMANDS.values():
        template.add(inspect.getdoc(command), locations=[("cli/__init__.py", None)])
    return template


def read_catalog(language: str) -> Catalog:
    with get_catalog_path(language, ".po").open("rb") as file:
        return pofile.read_po(file, locale=language, abort_invalid=True)


def compile_catalog(catalog: Catalog) -> bytes:
    mofile.write_mo(buffer := io.BytesIO(), catalog)
    return buffer.getvalue()


def write_catalog(language: str, catalog: Catalog) -> None:
    catalog.header_comment, catalog.fuzzy = _HEADER, False
    with get_catalog_path(language, ".po").open("wb") as file:
        pofile.write_po(file, catalog, width=None, ignore_obsolete=True, sort_by_file=True, include_lineno=False)
    get_catalog_path(language, ".mo").write_bytes(compile_catalog(read_catalog(language)))


def list_untranslated(template: Catalog, catalog: Catalog) -> list[str]:
    """Return the texts of `template` whose translation in `catalog` is missing, incomplete or fuzzy."""
    untranslated = []
    for message in filter(lambda message: message.id, template):
        entry = catalog.get(message.id)
        if entry is None or entry.fuzzy or not (all(entry.string) if entry.pluralizable else entry.string):
            untranslated.append(message.id)
    return untranslated


def main() -> None:
    template = extract_template()
    for language in TRANSLATED_LANGUAGES:
        catalog = read_catalog(language)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        write_catalog(language, catalog)
        print(f"{get_catalog_path(language, '.po')}: {len(list_untranslated(template, catalog))} untranslated")


if __name__ == "__main__":
    main()
