"""Score and rank files in the layouts of other tools. All ids and values in cases/ are invented."""

import gzip
import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from biogui.cli import app
from biogui.errors import BioguiError
from biogui.formats.comparisons import FAILED, NON_MATED
from biogui.formats.containers import read_contents
from biogui.formats.format_detection import FormatOverrides
from biogui.formats.rank_files import read_rank_queries
from biogui.formats.score_files import read_score_files
from tests.support.workbooks import write_workbook

CASES = Path(__file__).parent / "cases"
REFERENCE = np.loadtxt(CASES / "matrix-no-ids.csv", delimiter=",")
IDS = [f"u{number}" for number in range(1, 7)]


def run_json(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


def format_lines(pattern, header="", depth=6):
    """Return one line for each of the `depth` best candidates of each probe of `REFERENCE`."""
    lines = [
        pattern.format(
            p=probe, g=IDS[column], s=row[column], d=round(1 - row[column], 3), r=rank, m=int(probe == IDS[column])
        )
        for probe, row in zip(IDS, REFERENCE, strict=True)
        for rank, column in enumerate(np.argsort(-row)[:depth], 1)
    ]
    return "\n".join([header, *lines])


@pytest.fixture
def write_text(tmp_path):
    def write_file(text, name="face.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write_file


@pytest.mark.parametrize(
    ("name", "rank1", "eer"),
    [
        *((name, 83.3, 16.7) for name in ("ok-matrix.csv", "bob-scores.csv", "bob-4col.txt.gz", "matrix-no-ids.csv")),
        *((f"matrix.{suffix}", 83.3, 16.7) for suffix in ("npy", "mat", "xlsx")),
        *((name, None, 16.7) for name in ("bob-4col-same-label.txt", "pairs.csv", "label-score.csv")),
        ("candidates-top3.csv", 83.3, None),
        ("ranks-only.csv", 83.3, None),
        ("saturated.csv", 100, 0),
    ],
)
def test_evaluate_case(name, rank1, eer):
    figures = run_json("evaluate", "--scores", CASES / name)[0]["matchers"][name.partition(".")[0]]
    for key, expected in (("rank1", rank1), ("eer", eer)):
        assert expected is None or figures[key] == pytest.approx(expected, abs=0.05)


def test_wide_file_has_one_matcher_per_column():
    comparisons = read_score_files([CASES / "wide.csv"])
    assert comparisons.matchers == ("face", "finger")
    assert comparisons.scores[..., 0] == pytest.approx(REFERENCE)


@pytest.mark.parametrize(
    ("name", "leaders"),
    [
        ("distance-first.csv", ["Ola"]),
        ("two-queries.csv", ["Ola", "Rex"]),
        ("trec-one.run", ["Ola"]),
        ("spaces.txt", ["Pim"]),
        ("flagr.csv", ["Ola"]),
        ("cp1252.csv", ["Zoë"]),
    ],
)
def test_fuse_case(name, leaders):
    results = run_json("fuse", CASES / name)
    assert [[entry["person"] for entry in result["consensus"] if entry["rank"] == 1] for result in results] == [
        [leader] for leader in leaders
    ]


def test_pandas_index_is_no_matcher():
    (query,) = read_rank_queries(CASES / "pandas-index-person.csv")
    assert {ranking.matcher: ranking.people[0] for ranking in query.lists} == {"face": "Ola", "ear": "Pim"}


LIST_LAYOUTS = [
    ("{p}_1 Q0 {g} {r} {s} face", ""),
    ("{p}_1,face,{g},{r},{s},demo", ""),
    ("{p}_1,face,{g},{s},demo", ""),
    ("{p}_1,{g},{r},{d}", "Query ID,Candidate,Rank,Distance"),
    ("{p}_1,face,{g},{s}", "query,voter,item,score"),
    ("0,{p}_1,{g},{m},{s}", ",probe_id,gallery_id,label,face"),
    ("{p}_1;{g};{s};{r}", "probe;reference;MatchScore;rank"),
]


@pytest.mark.parametrize(("pattern", "header"), LIST_LAYOUTS)
def test_fuse_and_evaluate_read_the_same_lists(write_text, pattern, header):
    path = write_text(format_lines(pattern, header))
    comparisons, queries = read_score_files([path]), read_rank_queries(path)
    assert comparisons.mate_indices.tolist() == list(range(6))
    assert np.array_equal(comparisons.scores[..., 0].argsort(), REFERENCE.argsort())
    assert [(query.name, query.lists[0].people) for query in queries] == [
        (f"{probe}_1", tuple(IDS[column] for column in np.argsort(-row)))
        for probe, row in zip(IDS, REFERENCE, strict=True)
    ]


@pytest.mark.parametrize(
    ("pattern", "header"),
    [
        ("{g} model-{g} {p} file-{p} {s}", ""),
        ("{m} q{p} t{g} {s}", ""),
        ("q{p},{g},{p},{s}", "probe,candidate,true_id,score"),
        ("q{p},{g},{s},{m},17", "query,gallery,similarity,is_match,milliseconds"),
    ],
)
def test_labelled_layouts(write_text, pattern, header):
    comparisons = read_score_files([write_text(format_lines(pattern, header))])
    assert comparisons.scores[..., 0] == pytest.approx(REFERENCE)
    assert comparisons.mate_indices.tolist() == list(range(6))


@pytest.mark.parametrize("key", ["q{p} 0 t{g} {m}", "{m} q{p} t{g}", "q{p} t{g} {m}"])
def test_labels_from_a_separate_file(write_text, key):
    paths = [write_text(format_lines("q{p} Q0 t{g} {r} {s} run")), write_text(format_lines(key), "key.txt")]
    assert read_score_files(paths).mate_indices.tolist() == list(range(6))


def test_sparse_trials_keep_every_score(write_text):
    trials = [
        (f"a{n} b{n}{k} {0.6 + n / 99:.3f} target", f"a{n} c{n}{k} 0.{n}1 nontarget") for n in range(6) for k in "xy"
    ]
    pooled = read_score_files([write_text("\n".join(line for pair in trials for line in pair))]).pooled["face"]
    assert (len(pooled.genuine), len(pooled.impostor)) == (12, 12)


@pytest.mark.parametrize(
    "text",
    [
        "query,face,ear\nA_1,A,B\nA_1,B,A\nB_1,B,B\nB_1,A,A\n",
        "query,rank,face,ear\nA_1,2,B,A\nA_1,1,A,B\nB_1,1,B,B\nB_1,2,A,A\n",
        "probe,matcher,1,2\nA_1,face,A,B\nA_1,ear,B,A\nB_1,face,B,A\nB_1,ear,B,A\n",
        "probe,person,face rank,ear rank\nA_1,A,1,2\nA_1,B,2,1\nB_1,A,2,2\nB_1,B,1,1\n",
    ],
)
def test_evaluate_accepts_rank_lists(write_text, text):
    comparisons = read_score_files([write_text(text)])
    assert comparisons.rank_only == {"face", "ear"}
    assert comparisons.scores.tolist() == [[[-1, -2], [-2, -1]], [[-2, -2], [-1, -1]]]


def test_mate_that_no_list_holds_needs_an_option(write_text):
    path = write_text(format_lines("q{p},t{g},{r},{s},{m}", "probe,candidate,rank,score,mated", depth=3))
    with pytest.raises(BioguiError, match="--missing-mate miss"):
        read_score_files([path])
    assert NON_MATED not in read_score_files([path], FormatOverrides(missing_mate="miss")).mate_indices
    assert read_score_files([path], FormatOverrides(missing_mate="stranger")).mate_indices[-1] == NON_MATED


def test_high_code_among_impostors_is_still_a_failure(write_text):
    text = (
        (CASES / "saturated.csv").read_text().replace("1000", "400").replace("c,5,17,420,26", "c,9999,9999,9999,9999")
    )
    assert (read_score_files([write_text(text)]).scores[2] == FAILED).all()


@pytest.mark.parametrize("heading", ["distance_face", "face dist", "FaceDistance", "face (cosine distance)"])
def test_distance_anywhere_in_a_heading(write_text, heading):
    (query,) = read_rank_queries(write_text(f"person,{heading}\nOla,0.2\nPim,0.6\n"))
    assert query.lists[0].people == ("Ola", "Pim")


@pytest.mark.parametrize("heading", ["hamming", "iris_hd", "cosine"])
def test_uncertain_direction_names_the_option(write_text, heading):
    path = write_text(f"person,{heading}\nOla,0.2\nPim,0.6\n")
    with pytest.raises(BioguiError, match=f"--distances {heading}"):
        read_rank_queries(path)
    for option, leader in (("--distances", "Ola"), ("--similarities", "Pim")):
        assert run_json("fuse", path, option, heading)[0]["consensus"][0]["person"] == leader


def test_spaces_inside_names_are_not_separators(write_text):
    assert read_rank_queries(write_text("face\nAda Quill\nBen Reed\n"))[0].lists[0].people == ("Ada Quill", "Ben Reed")
    for text in ("best matches\nAda Quill\nBen Reed\n", "face ear\nAda Quill Ben\nBen Ada\nAda Ben\n"):
        with pytest.raises(BioguiError, match="spaces could separate"):
            read_rank_queries(write_text(text))


def test_sheets_and_variables_are_matchers(tmp_path):
    sheet = [["probe", *IDS], *([name, *row] for name, row in zip(IDS, REFERENCE, strict=True))]
    write_workbook(tmp_path / "a.xlsx", {"face": sheet, "ear": sheet, "blank": []})
    variables = {
        "face": REFERENCE[:4].T,
        "ear": -REFERENCE[:4].T,
        "probe_ids": np.array(IDS[:4], object),
        "gallery_ids": IDS,
    }
    scipy.io.savemat(tmp_path / "a.mat", variables, do_compression=True)
    for name in ("a.xlsx", "a.mat"):
        comparisons = read_score_files([tmp_path / name])
        assert comparisons.matchers == ("face", "ear")
        assert comparisons.scores[:4, :, 1] == pytest.approx(REFERENCE[:4])


def test_vectors_of_genuine_and_impostor_scores(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"face_genuine": [0.9, 0.8], "face_impostor": [0.1, 0.2, 0.3]})
    assert read_score_files([tmp_path / "a.mat"]).pooled["face"].genuine.tolist() == [0.9, 0.8]


def test_decompressed_sizes_are_limited(tmp_path):
    zeros, header = bytes(2_000_000), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    compressed = zlib.compress(zeros)
    mat = b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(compressed)) + compressed
    workbook = write_workbook(tmp_path / "a.xlsx", {"a": [["x" * 5_000_000]]}).read_bytes()
    for data in (gzip.compress(zeros), header.getvalue(), mat, workbook):
        (tmp_path / "a").write_bytes(data)
        with pytest.raises(BioguiError, match="holds more than"):
            read_contents(tmp_path / "a", 1_000_000)


def test_distant_cell_is_refused_before_allocation(tmp_path):
    with pytest.raises(BioguiError, match="spans more than"):
        read_contents(write_workbook(tmp_path / "a.xlsx", {"a": {"A1": 1, "XFD1048576": 2}}))


def test_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(BioguiError, match="allow_pickle"):
        read_score_files([tmp_path / "a.npy"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(st.sampled_from(sorted(CASES.glob("[!.]*"))), st.data())
def test_mutated_file_is_read_or_refused(tmp_path, case, data):
    content = bytearray(case.read_bytes())
    for _index in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, min(len(content), 200)))
        content[start : start + data.draw(st.integers(0, 12))] = data.draw(
            st.sampled_from([b"", b",", b"\n", b" ", b"1", b"x"])
        )
    (path := tmp_path / case.name).write_bytes(content)
    for read_file in (lambda: read_score_files([path]).notes, lambda: read_rank_queries(path)):
        try:
            outcome = read_file()
        except BioguiError as error:
            outcome = str(error)
        assert outcome


def test_bad_cell_does_not_drop_its_matcher(write_text):
    with pytest.raises(BioguiError, match="line 3: '#DIV/0!' is not a number"):
        read_score_files([write_text((CASES / "wide.csv").read_text().replace("0.195", "#DIV/0!"))])


def test_utf_8_is_never_read_as_windows_1252(write_text):
    path = write_text(",person,face,ear\n0,畴境胯辈,0.91,0.2\n1,Pim,0.52,0.8\n2,Rex,0.11,0.3\n")
    assert read_rank_queries(path)[0].lists[0].people[0] == "畴境胯辈"


def test_invalid_mat_element_type_is_refused(tmp_path):
    data = (CASES / "matrix.mat").read_bytes()
    (tmp_path / "a.mat").write_bytes(data.replace(struct.pack("<II", 9, 288), struct.pack("<II", 77, 288)))
    with pytest.raises(BioguiError, match="invalid elements"):
        read_score_files([tmp_path / "a.mat"])
