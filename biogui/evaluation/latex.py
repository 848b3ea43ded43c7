"""Report tables as LaTeX floats, for a document that loads booktabs."""

from collections.abc import Iterable

from biogui.evaluation import summary
from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.summary import Cell, ReportTable
from biogui.messages import _

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "\n": " ", "\r": " "}
    | {"[": "{[}", "*": "{*}"}  # At the start of a row, these would be read as arguments of the preceding \\.
)
_MAX_FLOAT_ROWS = 40
"""A float cannot break across pages, so a longer table continues in another."""


def render_latex(tables: Iterable[ReportTable]) -> str:
    floats = [
        _render_table(table._replace(rows=table.rows[start : start + _MAX_FLOAT_ROWS]))
        for table in tables
        for start in range(0, len(table.rows), _MAX_FLOAT_ROWS)
    ]
    return "\n".join(["% Requires \\usepackage{booktabs}.\n", *floats])


def _render_table(table: ReportTable) -> str:
    has_rates = any(isinstance(cell, Rate) for row in table.rows for cell in row)
    caption = " ".join(
        filter(None, (f"{table.title}.", table.description, (has_rates and _(summary.INTERVAL_DESCRIPTION)) or ""))
    )
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption.translate(_ESCAPES)}}}\smallskip",
        rf"\begin{{tabular}}{{{'l' * table.label_count}{'r' * (len(table.headings) - table.label_count)}}}",
        r"\toprule",
        _render_row(table.headings),
        r"\midrule",
        *map(_render_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _render_row(cells: Iterable[Cell]) -> str:
    return " & ".join(map(_render_cell, cells)) + r" \\"


def _render_cell(cell: Cell) -> str:
    text = summary.format_cell(cell, with_interval=False).translate(_ESCAPES)
    if isinstance(cell, Rate):
        text += rf" {{\scriptsize ({summary.format_interval(cell).translate(_ESCAPES)})}}"
    return text
