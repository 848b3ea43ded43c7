import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.errors import BioguiError
from biogui.formats.containers import read_table
from biogui.formats.tables import format_csv, parse_table, write_csv


def read_contents(table):
    return [(row.cells[0], table.parse_number(row, 1)) for row in table.rows[1:]]


@pytest.mark.parametrize(
    "text",
    [
        'name,score\n"Quill, Ada",0.5\nBen,-2\n',
        "name;score\r\nQuill, Ada;0,5\r\nBen;−2\r\n",
        "Scores of Monday, early\n\nname\tscore\t\n\nQuill, Ada \t5e-1\t\n\t\t\nBen\t-2\t\n",
        'Scores,,\n,name,score\n,"Quill, Ada","0,5"\n,Ben,-2\n',
        "sep=|\rname|score\rQuill, Ada|.5\rBen|-2",
    ],
)
def test_common_dialects_parse_identically(text):
    assert read_contents(parse_table(text, "t")) == [("Quill, Ada", 0.5), ("Ben", -2)]


def test_spaces_separate_only_on_request():
    assert parse_table("a b  0.5\nc d 1\n", "t", spaces=True).rows[0].cells == ("a", "b", "0.5")
    assert parse_table("Ada Quill\nBen Reed\n", "t").rows[0].cells == ("Ada Quill",)


@pytest.mark.parametrize(("cell", "cause"), [("1,234", "thousands or decimals"), ("high", "not a number")])
def test_ambiguous_number_error_names_line(cell, cause):
    with pytest.raises(BioguiError, match=f"t, line 3: .*{cause}"):
        read_contents(parse_table(f"name;score\n\nAda;{cell}\n", "t"))


def test_unambiguous_number_sets_decimal_mark():
    assert read_contents(parse_table("n;s\na;1,234\nb;0,5\nc;NA\n", "t")) == [("a", 1.234), ("b", 0.5), ("c", None)]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (bytes(range(129, 160)), "UTF-8"), (b"a" * 200, "more than")]
)
def test_unusable_files(tmp_path, data, cause):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(BioguiError, match=cause):
        read_table(tmp_path / "t.csv", max_bytes=100)


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    write_csv(tmp_path / "t.csv", [["name", "score"], ["=1+1", -0.5], ["Zoë", 2]])
    assert '"\'=1+1",-0.5' in (tmp_path / "t.csv").read_text("utf-8")
    assert read_contents(read_table(tmp_path / "t.csv")) == [("=1+1", -0.5), ("Zoë", 2)]


@given(st.lists(st.tuples(st.text('ab=+@,;"|é', min_size=1), st.floats(-1e9, 1e9)), min_size=1))
def test_csv_round_trip(rows):
    assert read_contents(parse_table(format_csv([("name", "score"), *rows]), "t")) == rows


@pytest.mark.parametrize(("cell", "expected"), [("Zoe\u0308", "Zoë"), ("'=1", "=1"), ("Ada\0", "Ada"), ("'A", "'A")])
def test_cells_are_normalized(cell, expected):
    assert parse_table(f"name,score\n {cell} ,1\n", "t").rows[1].cells == (expected, "1")
