import io

import pytest
from rich.console import Console

from biogui.cli import output

HEADINGS, ROWS = ["Name", "Score"], [["李明", "0.5"], ["[bold]Ada Quill", ""]]


@pytest.fixture
def console(monkeypatch):
    console = Console(file=io.StringIO(), width=40, markup=False, highlight=False, legacy_windows=False)
    monkeypatch.setattr(output, "_get_console", lambda: console)
    return console


def test_table_that_fits_has_the_layout_of_a_wrapped_one(console):
    output.print_table(HEADINGS, ROWS)
    output._print_wrapped_table(HEADINGS, ROWS)
    lines = console.file.getvalue().splitlines()
    assert lines[:4] == lines[4:]


def test_wide_table_is_wrapped(console):
    output.print_table(HEADINGS, [["x" * 90, "0.5"]])
    text = console.file.getvalue()
    assert (max(map(len, text.splitlines())), text.count("x")) == (40, 90)
