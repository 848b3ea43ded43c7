"""`biogui fuse`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.cli.output import print_json_line, print_line, print_message, print_table
from biogui.errors import BioguiError
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.fusion.inspection import Inspection


def fuse_lists(
    lists: Annotated[Path, typer.Argument(help=_("Each matcher's ranks or scores: a table, a TREC run or JSON."))],
    method: Annotated[
        str | None,
        typer.Option(help=_("markov (MC4, the default), mc1, copeland, borda, or any that `biogui plugins` lists.")),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help=_("Print JSON in place of a table."))] = False,
    depth: Annotated[
        int | None, typer.Option(min=1, help=_("Fuse only the top of each list."), show_default=_("all"))
    ] = None,
    teleport: Annotated[
        float | None, typer.Option(help=_("A chain's probability of a jump to anyone."), show_default="0.15")
    ] = None,
    graph: Annotated[
        Path | None, typer.Option(metavar="FILE", help=_("Save the chain's graph as .svg or .pdf."))
    ] = None,
    matrix: Annotated[
        Path | None, typer.Option(metavar="FILE", help=_("Save the transition matrix as .svg or .pdf."))
    ] = None,
    distances: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=_("A matcher whose lower scores are better."))
    ] = None,
    similarities: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=_("A matcher whose higher scores are better."))
    ] = None,
) -> None:
    """Fuse rank or score lists into one consensus for each query.

    Example: biogui fuse resources/examples/ranks.csv --method borda
    """
    from biogui.evaluation.chain_export import ChainFigure, save_chain_figure
    from biogui.formats.format_detection import combine_directions
    from biogui.formats.rank_files import read_rank_queries
    from biogui.fusion.chain import validate_teleport
    from biogui.fusion.inspection import Inspection
    from biogui.fusion.methods import METHODS

    METHODS.load_plugins()  # Reports broken plugins, whichever method is used.
    queries = read_rank_queries(lists, combine_directions(distances, similarities))
    if (graph or matrix) and len(queries) > 1:
        raise BioguiError(_("--graph and --matrix need a file with one query, not {count}.").format(count=len(queries)))
    inspections = {}
    for query, rankings, saved in queries:
        settings = replace(saved, method=method or saved.method, depth=depth or saved.depth)
        settings = settings if teleport is None else replace(settings, teleport=teleport)
        validate_teleport(settings.teleport)
        inspection = inspections[query] = Inspection(rankings, settings)
        if inspection.error_message:
            raise BioguiError(f"{query}: {inspection.error_message}" if query else inspection.error_message)
    if (graph or matrix) and not inspection.method.is_chain:
        message = _("{method} is no Markov chain, so it has no graph or matrix.")
        raise BioguiError(message.format(method=settings.method))
    for figure, path in ((ChainFigure.GRAPH, graph), (ChainFigure.MATRIX, matrix)):
        if path:
            save_chain_figure(inspection, str, figure, path)
    for query, inspection in inspections.items():
        _print_consensus(query, inspection, as_json)


def _print_consensus(query: str, inspection: Inspection, as_json: bool) -> None:
    from biogui.fusion.lists import enumerate_ranks
    from biogui.fusion.report import serialize_condorcet, serialize_consensus

    consensus = inspection.consensus
    if as_json:
        result = {"consensus": serialize_consensus(consensus), **serialize_condorcet(inspection)}
        print_json_line({"query": query, **result} if query else result)
        return
    if query:
        print_line(query, "bold")
    rows = ((rank, person, f"{consensus.values[person]:.4g}") for rank, person in enumerate_ranks(consensus.tiers))
    print_table((_("Rank"), _("Person"), _(inspection.method.value_label).capitalize()), rows)
    print_message(f"{inspection.explain_leader(str)} {inspection.describe_condorcet_loser(str)}".strip())
