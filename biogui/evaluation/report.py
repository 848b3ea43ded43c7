"""Export of an evaluation to files. None of them contains an image of a person."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

from biogui.assets import RESOURCES
from biogui.errors import BioguiError
from biogui.evaluation import charts, summary
from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.charts import CHARTS, Chart, ChartKind
from biogui.evaluation.latex import render_latex
from biogui.evaluation.results import Evaluation, SystemResult
from biogui.evaluation.serialization import serialize_evaluation, tabulate_evaluation
from biogui.evaluation.summary import Layout, ReportTable
from biogui.formats.tables import format_csv
from biogui.messages import N_, _
from biogui.output_files import FIGURE_SUFFIXES, create_directory, validate_output_path, write_file

FORMATS = {
    ".html": N_("HTML report"),
    ".csv": N_("CSV table"),
    ".json": N_("JSON"),
    ".tex": N_("LaTeX tables"),
    ".svg": N_("Plot as SVG"),
    ".pdf": N_("Plot as PDF"),
}
_MAX_ROW_COUNT = 200

type CurveSelection = Mapping[ChartKind, Collection[str]]
"""The systems to draw in each kind of chart. A missing kind gets its default curves."""


def save_report(
    evaluation: Evaluation, path: Path, kind: ChartKind = ChartKind.CMC, curves: CurveSelection | None = None
) -> None:
    """Write the format in `FORMATS` that the suffix of `path` selects. SVG and PDF hold the chart `kind`."""
    validate_output_path(path, FORMATS)
    curves = curves or {}
    match suffix := path.suffix.lower():
        case ".html":
            text = render_html(evaluation, curves)
        case ".csv":
            text = "\N{BYTE ORDER MARK}" + format_csv(tabulate_evaluation(evaluation))
        case ".json":
            text = json.dumps(serialize_evaluation(evaluation), indent=1, allow_nan=False)
        case ".tex":
            text = render_latex(summary.build_tables(evaluation, Layout.NARROW))
        case _:
            if not (chart := charts.build_chart(evaluation, kind, curves.get(kind))):
                message = _("The selected matchers and methods have no {chart} plot. Scores without ids have no ranks.")
                raise BioguiError(message.format(chart=_(CHARTS[kind].title)))
            return write_file(path, _render_chart(chart, suffix))
    return write_file(path, text.encode(errors="replace"))


def save_figures(evaluation: Evaluation, directory: Path, curves: CurveSelection | None = None) -> None:
    """Write every chart to `directory` as SVG and as PDF, and the tables as tables.tex."""
    create_directory(directory)
    for kind in ChartKind:
        for stem, chart in _build_charts(evaluation, kind, curves or {}):
            for suffix in FIGURE_SUFFIXES:
                write_file(directory / f"{stem}{suffix}", _render_chart(chart, suffix))
    save_report(evaluation, directory / "tables.tex")


def render_html(evaluation: Evaluation, curves: CurveSelection) -> str:
    """Return a self-contained page."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "theme"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.tests |= {
        "rate": lambda cell: isinstance(cell, Rate),
        "system": lambda cell: isinstance(cell, SystemResult),
    }
    overview, *tables = summary.build_tables(evaluation, Layout.WIDE)
    notes = ReportTable(_("How this was measured"), "", (), summary.collect_notes(evaluation), 2)
    plots = []
    for kind, spec in CHARTS.items():
        documents = [_render_chart(chart, ".svg").decode() for _stem, chart in _build_charts(evaluation, kind, curves)]
        if documents:
            plots.append((_(spec.title), _(spec.description), [svg[svg.index("<svg") :] for svg in documents]))
    appendices = [ReportTable(_("Refused"), "", (_("File"), _("Cause")), evaluation.comparisons.refused, 2)]
    if evaluation.methods:
        method, attempt_count = evaluation.methods[0].name, len(evaluation.comparisons.attempts)
        appendices.insert(0, summary.build_change_table(evaluation, method, evaluation.best_matcher, attempt_count))
    return environment.get_template("report.html").render(
        _=_,
        summary=summary,
        size=summary.describe_size(evaluation),
        version=version("biogui"),
        leading_tables=[overview, notes],
        plots=plots,
        trailing_tables=[table for table in (*tables, *appendices) if table.rows],
        max_row_count=_MAX_ROW_COUNT,
    )


def _build_charts(evaluation: Evaluation, kind: ChartKind, curves: CurveSelection) -> Iterator[tuple[str, Chart]]:
    """Yield each chart of `kind` with a unique file stem. Score histograms are one chart per system."""
    selections = {kind.value: curves.get(kind)}
    if kind is ChartKind.SCORES:
        names = dict.fromkeys([*(result.name for result in evaluation.matchers), *curves.get(kind, ())])
        selections = {
            f"{kind}-{number}-{re.sub(r'[^\w-]+', '-', name)[:60]}": [name] for number, name in enumerate(names, 1)
        }
    for stem, selection in selections.items():
        if chart := charts.build_chart(evaluation, kind, selection):
            yield stem, chart


def _render_chart(chart: Chart, suffix: str) -> bytes:
    from biogui.evaluation.figures import render_chart  # matplotlib takes half a second to import.

    return render_chart(chart, suffix)
