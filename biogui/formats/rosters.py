"""Parses a roster: a table of the people who are expected to enroll."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from biogui.errors import BioguiError
from biogui.formats.tables import Row, Table, fold_text, normalize_heading
from biogui.messages import _

MAX_ENTRIES = 100_000


class ColumnRole(StrEnum):
    NAME = "name"
    GIVEN_NAME = "given"
    FAMILY_NAME = "family"
    REFERENCE = "reference"
    FIELD = "field"
    IGNORED = "ignored"


_HEADINGS = {
    ColumnRole.NAME: "fullname displayname employeename studentname participantname vollstandigername nomcomplet "
    "nombrecompleto nomecompleto volledigenaam",
    ColumnRole.GIVEN_NAME: "firstname firstnames givenname givennames forename first vorname vornamen prenom voornaam "
    "fornamn fornavn imie",
    ColumnRole.FAMILY_NAME: "lastname familyname surname last nachname familienname zuname nomdefamille apellido "
    "apellidos cognome sobrenome apelido achternaam efternamn etternavn efternavn nazwisko",
    ColumnRole.REFERENCE: "reference referencenumber referenceno ref refno employeeid employeenumber employeeno "
    "studentid studentnumber studentno staffid staffnumber staffno personnelnumber personalnummer personalnr "
    "matrikelnummer matrikelnr mitarbeiternummer referenz matricule matricula matricola personeelsnummer "
    "badge badgenumber badgeid memberid id idnumber number",
}
"""Normalized headings without diacritics, in order of preference."""
_BARE_NAME_HEADINGS = ("name", "person", "participant", "employee", "student", "nom", "nombre", "nome", "naam", "namn")
"""These hold the full name, unless another column holds one part of it."""
_FIELD_HEADINGS = frozenset(
    "department dept team group class course role title jobtitle position company organization "  # noqa: SIM905
    "organisation email emailaddress mail phone telephone location site office room notes note comment comments "
    "remark remarks status date abteilung klasse gruppe firma standort bemerkung service departement "
    "departamento".split()
)
_MAX_HEADER_ROWS = 20
_TOTAL_LABELS = ("total", "totals", "grandtotal", "sum", "count", "summe", "gesamt")


@dataclass(frozen=True)
class ColumnMapping:
    roles: tuple[ColumnRole, ...]
    """One for each column."""
    header_index: int | None
    """The index of the header in `Table.rows`, or None if the first row is data."""

    def find_column(self, role: ColumnRole) -> int | None:
        return self.roles.index(role) if role in self.roles else None


@dataclass(frozen=True)
class RosterEntry:
    name: str
    reference: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    """The other columns, by heading."""


@dataclass(frozen=True)
class Roster:
    entries: Sequence[RosterEntry]
    field_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """One message for each row that was left out."""


def infer_mapping(table: Table) -> tuple[ColumnMapping, bool]:
    """Return the likeliest mapping of `table`, and whether it is certain enough to use without confirmation."""
    for index, row in enumerate(table.rows[:_MAX_HEADER_ROWS]):
        headings = [normalize_heading(fold_text(cell)) for cell in row.cells]
        roles = _assign_roles(headings)
        if {ColumnRole.NAME, ColumnRole.GIVEN_NAME, ColumnRole.FAMILY_NAME} & set(roles):
            mapping = ColumnMapping(tuple(roles), index)
            return mapping, _is_certain(mapping, headings, table.rows[index + 1 :])
    first_row = table.rows[0].cells
    roles = [ColumnRole.FIELD] * len(first_row)
    roles[next((column for column, cell in enumerate(first_row) if _is_text(cell)), 0)] = ColumnRole.NAME
    return ColumnMapping(tuple(roles), None), False


def parse_roster(table: Table, mapping: ColumnMapping, normalize: Callable[[str], str]) -> Roster:
    """Return the entries of `table`. `normalize` validates a name or reference, and may raise `BioguiError`."""
    _validate_mapping(mapping, len(table.rows[0].cells))
    header = None if mapping.header_index is None else table.rows[mapping.header_index]
    rows = table.rows if mapping.header_index is None else table.rows[mapping.header_index + 1 :]
    if len(rows) > MAX_ENTRIES:
        raise BioguiError(_("{file} lists more than {limit:,} people.").format(file=table.name, limit=MAX_ENTRIES))
    field_columns = _name_field_columns(mapping, header)
    role_columns = {role: [i for i, other in enumerate(mapping.roles) if other is role] for role in ColumnRole}
    entries, warnings, entries_by_reference = list[RosterEntry](), list[str](), dict[str, RosterEntry]()
    for row in rows:
        first_cell = next(filter(None, row.cells), "")
        if (header and row.cells == header.cells) or normalize_heading(first_cell) in _TOTAL_LABELS:
            continue
        if first_cell.startswith("# "):
            continue
        if header and not header.cells[-1] and row.cells[-1] and mapping.roles[-1] is ColumnRole.IGNORED:
            raise table.make_error(row, _("there are more cells than headings. Quote a name that holds a comma."))
        try:
            entry = _parse_entry(row, role_columns, field_columns, normalize)
        except BioguiError as error:
            warnings.append(str(table.make_error(row, str(error))))
            continue
        first_entry = entries_by_reference.setdefault(entry.reference, entry) if entry.reference else entry
        if first_entry is entry:
            entries.append(entry)
        elif fold_text(first_entry.name) != fold_text(entry.name):
            message = _("the reference {reference} is already that of {name}.")
            raise table.make_error(row, message.format(reference=entry.reference, name=first_entry.name))
    if not entries:
        raise BioguiError(_("{file} lists nobody.").format(file=table.name))
    return Roster(entries, tuple(field_columns), tuple(warnings))


def _assign_roles(headings: list[str]) -> list[ColumnRole]:
    roles = [ColumnRole.FIELD if heading else ColumnRole.IGNORED for heading in headings]

    def assign_role(role: ColumnRole, aliases: Sequence[str]) -> None:
        if alias := next((alias for alias in aliases if alias in headings), None):
            roles[headings.index(alias)] = role

    for role, aliases in _HEADINGS.items():
        assign_role(role, aliases.split())
    if ColumnRole.NAME not in roles:
        missing_parts = [role for role in (ColumnRole.GIVEN_NAME, ColumnRole.FAMILY_NAME) if role not in roles]
        assign_role(missing_parts[0] if len(missing_parts) == 1 else ColumnRole.NAME, _BARE_NAME_HEADINGS)
    return roles


def _is_certain(mapping: ColumnMapping, headings: list[str], rows: Sequence[Row]) -> bool:
    """Return False if a column with an unknown heading could hold a part of the name or the reference."""
    roles = mapping.roles
    if any(headings.count(heading) > 1 for heading in headings if heading):
        return False
    name_column = mapping.find_column(ColumnRole.NAME)
    if name_column is None and not {ColumnRole.GIVEN_NAME, ColumnRole.FAMILY_NAME} <= set(roles):
        return False
    has_single_words = name_column is not None and 2 * sum(" " in row.cells[name_column] for row in rows) < len(rows)
    for column, heading in enumerate(headings):
        if roles[column] is ColumnRole.FIELD and heading not in _FIELD_HEADINGS:
            cells = [row.cells[column] for row in rows if row.cells[column]]
            is_text = all(map(_is_text, cells))
            could_be_reference = ColumnRole.REFERENCE not in roles and not is_text and len(set(cells)) == len(cells)
            if cells and ((has_single_words and is_text) or could_be_reference):
                return False
    return True


def _is_text(cell: str) -> bool:
    return bool(cell) and not any(character.isdigit() for character in cell)


def _validate_mapping(mapping: ColumnMapping, column_count: int) -> None:
    counts = [mapping.roles.count(role) for role in (ColumnRole.NAME, ColumnRole.GIVEN_NAME, ColumnRole.FAMILY_NAME)]
    if len(mapping.roles) != column_count:
        raise BioguiError(_("The column mapping does not fit this table."))
    if not any(counts):
        raise BioguiError(_("Choose the column that holds the names."))
    if counts[0] > 1 or mapping.roles.count(ColumnRole.REFERENCE) > 1:
        raise BioguiError(_("Only one column can hold the full name, and only one the reference."))


def _name_field_columns(mapping: ColumnMapping, header: Row | None) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, role in enumerate(mapping.roles):
        if role is ColumnRole.FIELD:
            name = header.cells[column] if header else ""
            columns[name if name and name not in columns else _("Column {number}").format(number=column + 1)] = column
    return columns


def _parse_entry(
    row: Row,
    role_columns: Mapping[ColumnRole, list[int]],
    field_columns: Mapping[str, int],
    normalize: Callable[[str], str],
) -> RosterEntry:
    def join_cells(columns: list[int]) -> str:
        return normalize(" ".join([row.cells[column] for column in columns])) if columns else ""

    name_part_columns = role_columns[ColumnRole.GIVEN_NAME] + role_columns[ColumnRole.FAMILY_NAME]
    if not (name := join_cells(role_columns[ColumnRole.NAME]) or join_cells(name_part_columns)):
        raise BioguiError(_("the name is empty."))
    fields = {field_name: row.cells[column] for field_name, column in field_columns.items()}
    return RosterEntry(name, join_cells(role_columns[ColumnRole.REFERENCE]), fields)
