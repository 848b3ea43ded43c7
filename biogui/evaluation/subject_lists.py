"""Readers for the files that assign subjects to groups or to the development set."""

from pathlib import Path

from biogui.formats.containers import read_table
from biogui.formats.tables import Table, normalize_heading
from biogui.messages import _

_ID_HEADINGS = {"id", "name", "person", "subject", "subjectid", "personid"}


def read_groups(path: Path) -> dict[str, str]:
    """Return group names by subject id, from two columns with an optional header. A blank group is omitted."""
    table, groups = read_table(path, spaces=True), dict[str, str]()
    if len(table.rows[0].cells) != 2:
        raise table.make_error(table.rows[0], _("expected two columns: the subject's id and the group."))
    for row in table.rows[_has_header(table) :]:
        subject, group = row.cells
        if group and groups.setdefault(subject, group) != group:
            raise table.make_error(row, _("{subject} is in two groups.").format(subject=subject))
    if not groups:
        raise table.make_error(table.rows[0], _("no subject has a group."))
    return groups


def read_subject_ids(path: Path) -> frozenset[str]:
    """Return the ids in a file of one column with an optional header."""
    table = read_table(path)
    if len(table.rows[0].cells) != 1 or len(table.rows) == _has_header(table):
        raise table.make_error(table.rows[0], _("expected one subject id on each line."))
    return frozenset(row.cells[0] for row in table.rows[_has_header(table) :])


def _has_header(table: Table) -> bool:
    return normalize_heading(table.rows[0].cells[0]) in _ID_HEADINGS
