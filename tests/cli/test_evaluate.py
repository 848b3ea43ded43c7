import shutil
from pathlib import Path

import pytest

from biogui.assets import RESOURCES
from biogui.formats.score_files import read_score_files

EXAMPLES = sorted((RESOURCES / "examples" / "evaluation").iterdir())
CASES = Path(__file__).parents[1] / "evaluation" / "cases"


def test_json_has_percentages_by_file_and_by_method(biogui):
    run = biogui("evaluate", "--scores", *EXAMPLES, "--json")
    (document,) = run.lines
    assert run.status == 0
    assert list(document["matchers"]) == ["ear", "face", "iris"]
    assert 50 < document["matchers"]["iris"]["rank1"] < document["fusion"]["markov"]["rank1"] <= 100
    assert document["fusion"]["sum-zscore"]["eer"] < document["matchers"]["iris"]["eer"]
    assert "iris: distances" in run.err


def test_subject_directory_with_invalid_image(biogui, synthetic_subjects, tmp_path):
    for person in range(3):
        for shot in (0, 5):
            synthetic_subjects.write_images(tmp_path / "people" / f"p{person}", person, shot, traits=("face",))
    (tmp_path / "people/p0/face/9.jpg").write_text("nothing")
    run = biogui("evaluate", tmp_path / "people", "-o", tmp_path / "report.html")
    assert run.status == 1
    assert "75.0" in run.out
    assert "9.jpg" in run.err
    assert "9.jpg" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give one directory"),
        (["--trait", "nose=."], "no trait named"),
        ([*EXAMPLES, "--method", "vote"], "no fusion method"),
        ([*EXAMPLES, "--distances", "nose"], "no matcher named"),
        ([*EXAMPLES, "-o", "report.doc"], "format"),
        ([*EXAMPLES, "--far", "100"], "below 100%"),
        ([*EXAMPLES, "--threshold", "nan"], "finite"),
        ([*EXAMPLES, "--threshold", "nose=1"], "named 'nose'"),
        ([*EXAMPLES, "--curve", "nose"], "named 'nose'"),
        ([*EXAMPLES, "--compare", "markov"], "two or more"),
        ([*EXAMPLES, "--development", "1"], "Each side needs"),
        ([*EXAMPLES, "--groups", EXAMPLES[0]], "two columns"),
        ([EXAMPLES[0], "--sweep-matchers"], "two matchers"),
    ],
)
def test_invalid_arguments_exit_with_cause(biogui, arguments, cause):
    run = biogui("evaluate", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_output_cannot_overwrite_input(biogui, tmp_path):
    scores = shutil.copy(EXAMPLES[0], tmp_path)
    assert biogui("evaluate", "--scores", scores, "-o", scores).status == 2
    assert (tmp_path / EXAMPLES[0].name).read_bytes() == EXAMPLES[0].read_bytes()


def test_rank_methods_do_not_break_ties(biogui):
    fusion = biogui("evaluate", "--scores", *(CASES / "draws").iterdir(), "--json").lines[0]["fusion"]
    assert [fusion[name]["rank1"] for name in ("markov", "copeland", "borda", "markov-calibrated")] == [50, 50, 50, 100]


def test_lower_bounds_rise_with_rank(biogui):
    intervals = biogui("evaluate", "--scores", CASES / "interval.csv", "--json").lines[0]["matchers"]["interval"][
        "intervals"
    ]
    assert intervals["rank1"][0] <= intervals["rank5"][0] < 75


def test_far_of_zero_gives_gar_and_threshold(biogui):
    run = biogui("evaluate", "--scores", *CASES.glob("k-*"), "--method", "sum-minmax", "--far", "0", "--json")
    result = run.lines[0]["fusion"]["sum-minmax"]
    assert result["gar_at_far_0"] == 80
    assert result["thresholds"]["gar_at_far_0"] == pytest.approx(5 / 34 + 2 / 81)


@pytest.mark.parametrize(("threshold", "far", "gar"), [(0.26, 0, 80), (0.041, 90, 100)])
def test_kulkarni_example(biogui, threshold, far, gar):
    """The paper's tables are lost. These are constructed to fit the score ranges and error counts in its text."""
    files = (RESOURCES / "examples" / "kulkarni").iterdir()
    run = biogui("evaluate", *files, "--method", "sum-minmax", "--threshold", f"sum-minmax={threshold}", "--json")
    result = run.lines[0]["fusion"]["sum-minmax"]
    assert (result["far_at_threshold"], result["gar_at_threshold"]) == (far, gar)
    assert run.lines[0]["folds"][0]["fit"]["high"] == {"left": 37, "right": 84}


def test_full_report_and_exports(biogui, tmp_path):
    people = read_score_files(EXAMPLES).people
    (tmp_path / "groups.csv").write_text(
        "id,site\n" + "".join(f"{p},{'north' if i % 2 else 'south'}\n" for i, p in enumerate(people))
    )
    (tmp_path / "development.txt").write_text("\n".join(people[:20]))
    run = biogui(
        "evaluate", *EXAMPLES, "--method", "markov", "--method", "sum-zscore", "--groups", tmp_path / "groups.csv",
        "--development", tmp_path / "development.txt", "--compare", "markov,sum-zscore,iris", "--sweep-matchers",
        "--figures", tmp_path / "figures", "--save-scores", tmp_path / "scores",
        "--curve", "sum-zscore", "--curve", "ear",
    )  # fmt: skip
    assert run.status == 0
    for title in ("Development thresholds", "Groups", "Paired tests", "Sweep"):
        assert title in run.out
        assert title in (tmp_path / "figures" / "tables.tex").read_text("utf-8")
    for stem in ("cmc", "roc", "det", "open-set", "scores-1-ear"):
        assert (tmp_path / "figures" / f"{stem}.pdf").read_bytes().startswith(b"%PDF")
        assert ">iris<" not in (tmp_path / "figures" / f"{stem}.svg").read_text("utf-8")
    assert sorted(path.name for path in (tmp_path / "scores").iterdir()) == ["fused-markov.csv", "fused-sum-zscore.csv"]
