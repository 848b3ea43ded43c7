import json

import pytest

from biogui.assets import RESOURCES
from biogui.cli.fuse import fuse_lists
from biogui.errors import BioguiError
from biogui.formats.rank_files import read_rank_queries


def read_tiers(directory, text):
    (directory / "lists").write_text(text)
    return {ranking.matcher: ranking.tiers for ranking in read_rank_queries(directory / "lists")[0].lists}


@pytest.mark.parametrize(
    "text",
    [
        "face,ear\nA,B\nB,\n",
        "Rank;face;ear\n2;B;\n1;A;B\n",
        "person,face,ear,Notes\nA,0.9,,late\nB,0.2,0.5,\nTotal,1.1,0.5,\n",
        "```csv\nface,ear\nA,B\nB,\n```\n",
        "matcher,1,2\nface,A,B\near,B\n",
        "matcher,person,rank\nface,B,2\nface,A,1\near,B,1\n",
        "Name,Matcher,Distance\nB,face,9\nA,face,3\nB,ear,1\n",
        "person,face,ear\nA,1,\nB,2,1\n",
        ",face,ear\nA,0.9,NA\nB,0.2,0.5\n",
        '{"face": ["A", "B"], "ear": {"B": 3}}',
    ],
)
def test_layouts(tmp_path, text):
    assert read_tiers(tmp_path, text) == {"face": (("A",), ("B",)), "ear": (("B",),)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A,B\nB,A\n", "must name the matchers"),
        ("person,face\nA,7\nB,3\n", "ranks or scores"),
        ("face,ear\nAda,ada\n", "one person"),
        ('{"face": ["A", "A"]}', "2 times"),
        ('{"face": {"A": NaN}}', "face.scores.A: Input should be a finite number"),
    ],
)
def test_ambiguous_files(tmp_path, text, cause):
    with pytest.raises(BioguiError, match=cause):
        read_tiers(tmp_path, text)


def test_fuse_command_on_example_file(capsys):
    fuse_lists(RESOURCES / "examples" / "ranks.csv", as_json=True)
    first = json.loads(capsys.readouterr().out)["consensus"][0]
    assert first == {"person": "Ada", "rank": 1, "share": pytest.approx(1 / (1 + 9 * 0.15))}
