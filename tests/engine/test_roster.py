from datetime import UTC, datetime
from pathlib import Path

import pytest

from biogui.engine import BioguiError, Person
from biogui.engine.roster import UncertainColumnsError, build_roster, find_unenrolled_entries, read_roster
from biogui.formats.rosters import ColumnMapping, ColumnRole, RosterEntry
from tests.support.workbooks import write_workbook


def read_roster_text(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "roster.csv").write_text(text, encoding)
    return read_roster(path)


def list_identities(roster):
    return [(entry.name, entry.reference) for entry in roster.entries]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Reference\nAda Quill,007\n李 雷,\n",
        "\ufeffSpring intake\n\nREF. NO;Team;Full name\r\n007;x; Ada  Quill \r\n\r\n;y;李 雷\r\nTotal;;2\r\n",
        "Surname\tFirst name\tStaff ID\nQuill\tAda\t007\n雷\t李\t\nQuill\tAda\t007\n",
        "Name,Surname,ID\nAda,Quill,007\nName,Surname,ID\n李,雷,\n",
        "Name;Vorname;Personalnummer\nQuill;Ada;007\n雷;李;\n",
        "Vorname;Nachname;Matrikelnummer\nAda;Quill;007\n李;雷;\nÁda;Quill;007\n",
        "Nom;Prénom;Matricule\nQuill;Ada;007\n雷;李;\n",
    ],
)
def test_dialects_and_headings_give_the_same_entries(tmp_path, text):
    assert list_identities(read_roster_text(tmp_path, text)) == [("Ada Quill", "007"), ("李 雷", "")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_excel_encodings(tmp_path, encoding):
    roster = read_roster_text(tmp_path, "Name\tReference\nZoë Brandt\t1001\nJosé García\t1002\n", encoding)
    assert list_identities(roster) == [("Zoë Brandt", "1001"), ("José García", "1002")]


def test_windows_1252_case():
    path = Path(__file__).parents[1] / "formats" / "cases" / "roster-cp1252.csv"
    assert list_identities(read_roster(path)) == [("Zoë Brandt", "1001")]


def test_workbook_keeps_fields_and_reports_blank_names(tmp_path):
    rows = [["Name", "ID", "Department"], ["Ada Quill", 1001, "Sales"], ["", 1002, "Lab"], ["Ben Reed", 1003, ""]]
    roster = read_roster(write_workbook(tmp_path / "roster.xlsx", {"Staff": rows}))
    assert roster.entries == [
        RosterEntry("Ada Quill", "1001", {"Department": "Sales"}),
        RosterEntry("Ben Reed", "1003", {"Department": ""}),
    ]
    assert roster.warnings == ("roster.xlsx, line 3: the name is empty.",)


@pytest.mark.parametrize(
    "text",
    [
        "Ada,1\nBen,2\n",
        "Name,Name\nAda,Quill\n",
        "Name;Etunimi\nQuill;Ada\nReed;Ben\n",
        "Name;Tunnus\nAda Quill;1\nBen Reed;2\n",
        "Surname,ID\nQuill,1\n",
    ],
)
def test_uncertain_columns_need_a_mapping(tmp_path, text):
    with pytest.raises(UncertainColumnsError):
        read_roster_text(tmp_path, text)


def test_confirmed_mapping_reads_a_table_without_header(tmp_path):
    with pytest.raises(UncertainColumnsError) as raised:
        read_roster_text(tmp_path, "7,Quill,Ada\n8,Reed,Ben\n")
    mapping = ColumnMapping((ColumnRole.REFERENCE, ColumnRole.FAMILY_NAME, ColumnRole.GIVEN_NAME), None)
    assert list_identities(build_roster(raised.value.table, mapping)) == [("Ada Quill", "7"), ("Ben Reed", "8")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name,ID\n", "lists nobody"),
        ("Name,ID\nAda,1\nBen,1\n", "already that of Ada"),
        ("Name,ID\nBen,2\nQuill, Ada,1\n", "more cells than headings"),
    ],
)
def test_invalid_roster_is_refused_with_cause(tmp_path, text, cause):
    with pytest.raises(BioguiError, match=cause):
        read_roster_text(tmp_path, text)


def test_each_person_matches_one_entry_by_reference_first():
    listed = [("Ada", "1"), ("Ada", "2"), ("Ben", ""), ("Ben", ""), ("Zoë", "3"), ("Dee", "4"), ("José García", "6")]
    enrolled = [("ada", "2"), ("Ben", "9"), ("Zoe", ""), ("Dee", "5"), ("J. Garcia", "6")]
    people = [Person(name, name, reference, datetime.now(UTC), {}) for name, reference in enrolled]
    unenrolled = find_unenrolled_entries([RosterEntry(*entry) for entry in listed], people)
    assert unenrolled == [RosterEntry("Ada", "1"), RosterEntry("Ben"), RosterEntry("Dee", "4")]
