"""Reads a roster under the gallery's rules for names, and finds the entries that are not enrolled yet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from biogui.errors import BioguiError
from biogui.formats.containers import read_table
from biogui.formats.rosters import ColumnMapping, Roster, RosterEntry, infer_mapping, parse_roster
from biogui.formats.tables import Table, fold_text
from biogui.gallery import Person
from biogui.gallery.records import normalize_text
from biogui.messages import _


class UncertainColumnsError(BioguiError):
    """The headings do not settle which columns hold the name and the reference."""

    def __init__(self, table: Table, mapping: ColumnMapping) -> None:
        super().__init__(_("The columns of {name} have to be confirmed.").format(name=table.name))
        self.table, self.mapping = table, mapping


def read_roster(path: Path) -> Roster:
    """Return the roster in `path`. Raises `UncertainColumnsError`, with the likeliest mapping, unless it is certain."""
    table = read_table(path)
    mapping, is_certain = infer_mapping(table)
    if not is_certain:
        raise UncertainColumnsError(table, mapping)
    return build_roster(table, mapping)


def build_roster(table: Table, mapping: ColumnMapping) -> Roster:
    return parse_roster(table, mapping, normalize_text)


def find_unenrolled_entries(entries: Sequence[RosterEntry], people: Iterable[Person]) -> list[RosterEntry]:
    """Return the `entries` that match none of `people`.

    Each person matches at most one entry: by reference, or else by name without case and diacritics. An entry and a
    person with different references never match.
    """
    listed_references = {entry.reference for entry in entries if entry.reference}
    enrolled_references, unmatched = set[str](), Counter[tuple[str, bool]]()
    for person in people:
        if person.reference in listed_references:
            enrolled_references.add(person.reference)
        else:
            unmatched[fold_text(person.name), bool(person.reference)] += 1

    def consume_match(entry: RosterEntry) -> bool:
        for has_reference in (False,) if entry.reference else (True, False):
            if unmatched[key := (fold_text(entry.name), has_reference)]:
                unmatched[key] -= 1
                return True
        return False

    return [entry for entry in entries if entry.reference not in enrolled_references and not consume_match(entry)]
