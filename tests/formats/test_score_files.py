import numpy as np
import pytest

from biogui.errors import BioguiError
from biogui.formats import comparisons
from biogui.formats.format_detection import FormatOverrides
from biogui.formats.score_files import read_score_files

IDS = ["Ada", "Ben", "Cy", "Dee", "Eli", "Fay"]
SCORES = (np.random.default_rng(0).uniform(0.1, 0.4, (6, 6)) + 0.5 * np.eye(6)).round(4)  # Probes x gallery.
PAIRS = [(probe, person, SCORES[i, j]) for i, probe in enumerate(IDS) for j, person in enumerate(IDS)]


def format_matrix(values, corner="", rows=IDS, columns=IDS):
    body = ([name, *map(str, row)] for name, row in zip(rows, values, strict=True))
    return "\n".join(",".join(cells) for cells in ([corner, *columns], *body))


def format_lines(pattern, header=""):
    return header + "\n".join(pattern.format(p=p, g=g, s=s, d=-s, same=int(p == g)) for p, g, s in PAIRS)


@pytest.fixture
def read_files(tmp_path):
    def read_files(overrides=None, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return read_score_files([tmp_path / f"{name}.csv" for name in files], overrides)

    return read_files


@pytest.mark.parametrize(
    "text",
    [
        format_matrix(SCORES.T),
        format_matrix(SCORES, "probe\\gallery"),
        format_matrix(-SCORES.T[::-1], rows=IDS[::-1]),
        format_matrix(SCORES.T)[1:],
        "Face scores\n\n" + format_matrix(SCORES.T).replace(",", ";").replace(".", ","),
        format_matrix(SCORES.T, columns=[name.upper() for name in IDS]),
        "\n".join(",".join(line.split(",")[::-1]) for line in format_matrix(SCORES.T).splitlines()),
        format_lines("{p} {g} {s}"),
        format_lines("{s},{g},{p}", "score,gallery,probe\n").replace("Ben,Ben", "Ben,BEN."),
        format_lines("{p}_2\t{g}_1\t{s}"),
        format_lines("{g} {p} {p}-file {s}"),
        format_lines("{g},{d},{p}", "Reference ID,Distance,Query ID\n"),
        format_lines("q{p},{g},{same},{s}"),
        format_lines("q{p},{g},{s},{same}", "probe,gallery,score,label\n"),
    ],
)
def test_every_layout_gives_the_same_comparisons(read_files, text):
    result = read_files(face=text)
    assert result.scores[..., 0] == pytest.approx(SCORES)
    assert result.mate_indices.tolist() == list(range(6))


def test_files_are_joined_by_id_and_not_by_position(read_files):
    result = read_files(face=format_matrix(SCORES.T), ear=format_matrix(SCORES[:0:-1], "probe", rows=IDS[:0:-1]))
    assert np.isnan(result.scores[0, :, 1]).all()
    assert result.scores[1:, :, 1] == pytest.approx(result.scores[1:, :, 0])
    assert ("ear", "has only 5 of the 6 probes") in result.notes


@pytest.mark.parametrize("code", ["-1", "9999", "NA", "fail", ""])
def test_failed_probe_is_marked_and_determines_probe_axis(read_files, code):
    cells = SCORES.astype(str)
    cells[2] = code
    result = read_files(face=format_matrix(cells))
    assert (result.scores[2] == comparisons.FAILED).all()
    assert result.scores[3, :, 0] == pytest.approx(SCORES[3])


def test_case_distinct_ids_are_not_merged(read_files):
    ids = ["aa", "aA", "Aa", "AA", "b", "B"]
    assert read_files(face=format_matrix(SCORES.T, rows=ids, columns=ids)).scores[..., 0].shape == (6, 6)


def test_minus_one_among_cosines_is_a_score(read_files):
    cosines = SCORES - 0.3
    cosines[0, 1] = -1
    assert read_files(face=format_matrix(cosines.T)).scores[0, 1, 0] == -1


def test_overrides_take_precedence_and_are_noted(read_files):
    result = read_files(
        FormatOverrides({"face": True}, "rows", failure_codes=(SCORES[0, 1],)), face=format_matrix(SCORES)
    )
    assert result.scores[1, 0, 0] == -SCORES[1, 0]
    assert result.scores[0, 1, 0] == comparisons.FAILED
    assert ("face", "distances, as you chose") in result.notes


def test_pair_file_merges_references_and_marks_non_mated_probes(read_files):
    result = read_files(face=format_lines("q{p} t{g} {s}"), pairs="qAda tAda\nqAda tBen\nqCy tCy\nqDee tDee")
    assert result.people == ("tAda", "tCy", "tDee", "tEli", "tFay")
    assert result.mate_indices.tolist() == [0, -1, 1, 2, -1, -1]
    assert result.scores[1, 0, 0] == SCORES[1, :2].max()


def test_anonymous_score_files_are_paired_by_name(read_files):
    result = read_files(
        a_genuine="0,95\n0,85\n0,75", a_impostor="0.1\n0.2\n0.3\n0.2", b="label,distance\n1,1\n1,2\n0,8\n0,9"
    )
    assert result.pooled["a"].genuine.tolist() == [0.95, 0.85, 0.75]
    assert result.pooled["b"].impostor.tolist() == [-8, -9]


def test_impostor_histogram_is_expanded(read_files):
    counts = np.round(500 * np.exp(-((np.arange(40) - 8) ** 2) / 30)).astype(int)
    result = read_files(a_true="30\n25\n38\n12", a_false="\n".join(map(str, counts)))
    assert np.bincount(result.pooled["a"].impostor.astype(int), minlength=40).tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": format_matrix(SCORES[:4], rows=IDS[:4])}, "rows or in the columns"),
        ({"a": format_matrix(np.add.outer(range(6), range(6)))}, "distances from similarities"),
        ({"a": format_lines("{p},{g},{s}", "probe,gallery,distance\n")}, "disagree"),
        ({"a": format_lines("q{p} t{g} {s}")}, "Which pairs are genuine"),
        ({"a": format_matrix(np.where(np.eye(6), 2, SCORES + SCORES.T))}, "both as probes and in the gallery"),
        ({"a": format_lines("{p} {g} {s}") + "\nAda Ben 0.2"}, "line 2: Ada is compared with Ben again"),
        ({"a": format_matrix(SCORES), "b": format_lines("x{p} x{g} {s}")}, "cannot be joined"),
        ({"a": format_matrix(SCORES).replace(str(SCORES[2, 3]), "high")}, "line 4: 'high' is not a number"),
        ({"a": format_matrix(SCORES).replace(str(SCORES[2, 3]), "1_0")}, "line 4: '1_0' is not a number"),
        ({"a": format_matrix(SCORES).replace(str(SCORES[2, 3]), "1e200")}, "line 4: 1e200 is too large"),
        ({"a": "\n".join(",".join(map(str, row)) for row in SCORES[:5])}, "needs ids"),
        ({"a_true": "1\n2"}, "lacks its file of impostor"),
        ({"a": "1\n2"}, "without ids"),
    ],
)
def test_ambiguous_input_error_names_cause(read_files, files, cause):
    with pytest.raises(BioguiError, match=cause):
        read_files(**files)


def test_score_count_limit(read_files, monkeypatch):
    monkeypatch.setattr(comparisons, "MAX_SCORES", 50)
    with pytest.raises(BioguiError, match="limit of 50 scores"):
        read_files(a=format_matrix(SCORES), b=format_matrix(SCORES))
