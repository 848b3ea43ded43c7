from xml.etree import ElementTree

import pytest


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "lists.csv").write_text("face,ear,iris\nAda,Ada,$Ben$\n$Ben$,$Ben$,Ada\nCy,Cy,Cy\n")
    return tmp_path / "lists.csv"


def test_condorcet_loser_is_reported(biogui, lists):
    (document,) = biogui("fuse", lists, "--json").lines
    assert (document["condorcet_winner"], document["condorcet_loser"]) == ("Ada", "Cy")
    assert "Cy loses to everyone" in biogui("fuse", lists).err


def test_depth_and_teleport_options(biogui, lists):
    consensus = biogui("fuse", lists, "--depth", "1", "--teleport", "0.5", "--json").lines[0]["consensus"]
    assert [(entry["person"], entry["share"]) for entry in consensus] == [
        ("Ada", pytest.approx(2 / 3)),
        ("$Ben$", pytest.approx(1 / 3)),
    ]


def test_graph_and_matrix_keep_names_as_text(biogui, lists, tmp_path):
    assert biogui("fuse", lists, "--graph", tmp_path / "graph.svg", "--matrix", tmp_path / "matrix.svg").status == 0
    graph, matrix = (list(ElementTree.parse(tmp_path / f"{n}.svg").getroot().itertext()) for n in ("graph", "matrix"))
    assert {"$Ben$", "Condorcet loser", f"{1 / 1.3:.3f}"} <= set(graph)
    assert {"$Ben$", "0.900", "0.050"} <= set(matrix)
    assert biogui("fuse", lists, "--method", "MC2", "--graph", tmp_path / "graph.pdf").status == 0
    assert b"Type3" not in (tmp_path / "graph.pdf").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--teleport", "0", "--method", "borda"], "teleport"),
        (["--teleport", "nan"], "teleport"),
        (["--depth", "0"], "depth"),
        (["--graph", "graph.png"], ".svg, .pdf"),
        (["--graph", "graph.svg", "--method", "borda"], "no Markov chain"),
    ],
)
def test_invalid_options_exit_with_cause(biogui, lists, arguments, cause):
    run = biogui("fuse", lists, *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
