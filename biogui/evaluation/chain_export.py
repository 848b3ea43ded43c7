"""Export of one attempt's Markov chain as a figure for print."""

from enum import StrEnum
from pathlib import Path

from biogui.fusion.inspection import Inspection, NameLookup
from biogui.output_files import FIGURE_SUFFIXES, validate_output_path, write_file


class ChainFigure(StrEnum):
    GRAPH = "graph"
    MATRIX = "matrix"


def save_chain_figure(inspection: Inspection, get_name: NameLookup, figure: ChainFigure, path: Path) -> None:
    """Write `figure` of `inspection.chain_method` as SVG or PDF, by the suffix of `path`."""
    from biogui.evaluation import figures  # matplotlib takes half a second to import.

    validate_output_path(path, FIGURE_SUFFIXES)
    render = figures.render_chain_graph if figure is ChainFigure.GRAPH else figures.render_transition_matrix
    write_file(path, render(inspection, get_name, path.suffix.lower()))
