"""The results view: the verdict, each matcher's list beside the consensus, and the fusion inspector."""

from biogui.ui.results.board import RankBoard
from biogui.ui.results.chain_graph import ChainGraph
from biogui.ui.results.view import ResultsView
from biogui.ui.results.view_model import Directory, ResultsViewModel

__all__ = ["ChainGraph", "Directory", "RankBoard", "ResultsView", "ResultsViewModel"]
