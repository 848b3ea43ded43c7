import numpy as np
import pytest

from biogui.formats import score_tables
from biogui.formats.id_normalization import IdNormalizer
from biogui.formats.plain_scores import parse_plain_column, parse_plain_list, parse_plain_matrix
from biogui.formats.score_files import read_score_files

VALUES = np.random.default_rng(0).normal(size=(12, 12)).round(3)
HEADER = "probe\\gallery," + ",".join(f"s{index}" for index in range(12))
MATRIX = "\n".join([HEADER, *(f"s{index}," + ",".join(map(str, row)) for index, row in enumerate(VALUES))]) + "\n"


@pytest.mark.parametrize("text", [MATRIX, MATRIX.replace(",", "\t"), MATRIX.replace("\n", "\r\n"), "1\n-2e3\n\n.5\n"])
def test_fast_path_agrees_with_general_parser(tmp_path, monkeypatch, text):
    assert parse_plain_matrix(text) or parse_plain_column(text) is not None
    path = tmp_path / "scores.csv"
    path.write_bytes(text.encode())
    fast = score_tables.read_score_file(path, IdNormalizer())[""]
    for name in ("parse_plain_matrix", "parse_plain_column"):
        monkeypatch.setattr(score_tables, name, lambda text: None)
    np.testing.assert_equal(vars(fast), vars(score_tables.read_score_file(path, IdNormalizer())[""]))


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.replace("\ns11,", "\nTotal,"),
        MATRIX.replace(",s11\n", ",Notes\n"),
        MATRIX.replace(str(VALUES[3, 3]), "nan"),
        MATRIX.replace(str(VALUES[3, 3]), ""),
        MATRIX + "s12,1\n",
        MATRIX + "s12\n",
        HEADER,
        "0,5\n0,7\n",
        "1\ninf\n",
        "",
    ],
)
def test_irregular_text_is_left_to_general_parser(text):
    assert parse_plain_matrix(text) is None
    assert parse_plain_column(text) is None


LINES = "".join(f"s{row}_1 s{column} {value}\n" for (row, column), value in np.ndenumerate(VALUES + 5 * np.eye(12)))


@pytest.mark.parametrize("text", [LINES, LINES.rstrip(), LINES.replace("\n", "\r\n"), LINES.replace(" ", "\t")])
def test_list_fast_path_agrees_with_general_parser(tmp_path, monkeypatch, text):
    assert parse_plain_list(text)
    (path := tmp_path / "scores.txt").write_bytes(text.encode())
    fast = read_score_files([path])
    monkeypatch.setattr(score_tables, "parse_plain_list", lambda text: None)
    np.testing.assert_equal(vars(fast), vars(read_score_files([path])))


@pytest.mark.parametrize(
    "text",
    [
        LINES.rsplit("s11_1", 1)[0],
        LINES.replace("s3_1 s4", "s3_1 s5"),
        LINES.replace("s3_1", "s2_1"),
        LINES.replace("\ns3_1 s4", " s3_1 s4"),
        LINES.replace("\ns3_1 s4", " s4"),
        LINES.replace("s3_1 s4", "s4_1 s4"),
        LINES.replace("s3_1 s11", "s3_1 s1100"),
        LINES.replace("s3_1 s4", "s3_1 李"),
        LINES + "s12_1 s0",
        LINES + "s12_1",
        "probe gallery score\n" + LINES,
        "".join(f"s{row} s{column} {float(row == column)}\n" for row, column in np.ndindex(12, 12)),
    ],
)
def test_irregular_list_is_left_to_general_parser(text):
    assert parse_plain_list(text) is None
