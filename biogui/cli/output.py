"""Terminal output: results on stdout, progress and messages on stderr. User text is never parsed as markup."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

_COLUMN_GAP = "   "
_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def _get_console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    width = None if stderr or os.isatty(1) else 400
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr, soft_wrap=stderr, width=width)


def escape_controls(text: str) -> str:
    """Return `text` with control and bidirectional override characters escaped."""
    return _CONTROL_CHARACTERS.sub(lambda control: ascii(control[0])[1:-1], text)


def print_message(text: str, style: str | None = None) -> None:
    _get_console(stderr=True).print(escape_controls(text), style=style)


def print_line(text: str, style: str | None = None) -> None:
    _get_console().print(escape_controls(text), style=style, soft_wrap=True)


def print_json_line(value: Any) -> None:
    sys.stdout.write(json.dumps(value, allow_nan=False) + "\n")
    sys.stdout.flush()


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print aligned columns. Cells are wrapped only if the table is wider than the terminal."""
    from rich.cells import cell_len

    console = _get_console()
    cells = [[escape_controls(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    table_width = sum(widths) + len(_COLUMN_GAP) * (len(widths) - 1)
    if table_width > console.width or any("\n" in cell for row in cells for cell in row):
        _print_wrapped_table(cells[0], cells[1:])
        return
    header, *lines = (
        _COLUMN_GAP.join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in cells
    )
    rule = ("-" if console.options.ascii_only else "─") * table_width
    console.out(header, style="bold")
    console.out("\n".join([rule, *lines]))


def _print_wrapped_table(headings: list[str], rows: list[list[str]]) -> None:
    """Use rich's layout, which is too slow for every table."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    _get_console().print(table)


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback of (done, total). The bar appears at its first call, and only on a terminal."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    results, messages = _get_console(), _get_console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # Results are passed above the bar only when they share its terminal; a pipe gets them untouched.
    bar = Progress(
        *columns,
        console=messages,
        transient=True,
        redirect_stdout=results.is_terminal,
        disable=not messages.is_terminal,
    )
    task = bar.add_task(description, visible=False)
    with bar:
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
