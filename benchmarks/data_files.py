"""Seeded score files, rank files and rosters of any size. Each writer takes a path and a size, and returns the path."""

import csv
import gzip
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import scipy.io

from biogui.demo.people import make_people
from tests.support.workbooks import write_workbook

MATCHERS = ("face", "ear", "iris")


def generate_scores(subject_count: int, seed: int = 0) -> np.ndarray:
    """Return probes x references, with the mated scores on the diagonal."""
    noise = np.random.default_rng(seed).normal(size=(subject_count, subject_count))
    return (noise + 4 * np.eye(subject_count)).round(4)


def write_rows(path: Path, rows: Iterable[Sequence[object]], delimiter: str = ",") -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return path


def tabulate_matrix(cells: np.ndarray) -> list[list[object]]:
    ids = [f"s{index}" for index in range(len(cells))]
    return [["probe", *ids], *([probe, *row] for probe, row in zip(ids, cells.tolist(), strict=True))]


def write_matrix(path: Path, subject_count: int, seed: int = 0) -> Path:
    return write_rows(path, tabulate_matrix(generate_scores(subject_count, seed)))


def write_compressed_matrix(path: Path, subject_count: int) -> Path:
    path.write_bytes(gzip.compress(write_matrix(path, subject_count).read_bytes(), 1))
    return path


def write_localized_matrix(path: Path, subject_count: int) -> Path:
    """With semicolons, decimal commas, and one cell in a hundred empty."""
    cells = np.strings.replace(generate_scores(subject_count).astype(str), ".", ",")
    cells[np.random.default_rng(1).random(cells.shape) < 0.01] = ""
    return write_rows(path, tabulate_matrix(cells), ";")


def write_npy_matrix(path: Path, subject_count: int) -> Path:
    np.save(path, generate_scores(subject_count))
    return path


def write_mat_matrix(path: Path, subject_count: int) -> Path:
    scipy.io.savemat(path, {"scores": generate_scores(subject_count)}, do_compression=True)
    return path


def list_comparisons(subject_count: int) -> Iterable[tuple[int, int, float]]:
    for probe, row in enumerate(generate_scores(subject_count).tolist()):
        yield from ((probe, reference, score) for reference, score in enumerate(row))


def write_plain_list(path: Path, subject_count: int) -> Path:
    """Lines of "probe reference score", as pyeer reads them."""
    rows = ((f"s{probe}_1", f"s{reference}", score) for probe, reference, score in list_comparisons(subject_count))
    return write_rows(path, rows, " ")


def write_labeled_list(path: Path, subject_count: int) -> Path:
    """With a header and labels, in random order."""
    rows = [
        (f"q{probe}", f"t{reference}", score, int(probe == reference))
        for probe, reference, score in list_comparisons(subject_count)
    ]
    order = np.random.default_rng(1).permutation(len(rows))
    return write_rows(path, [("probe", "gallery", "score", "label"), *(rows[index] for index in order)])


def write_bob_list(path: Path, subject_count: int) -> Path:
    """Bob's four columns: reference subject, probe subject, probe and score."""
    comparisons = list_comparisons(subject_count)
    return write_rows(path, ((f"s{r}", f"s{p}", f"s{p}/1", score) for p, r, score in comparisons), " ")


def write_trec_run(path: Path, query_count: int, depth: int = 10) -> Path:
    rng = np.random.default_rng(0)
    rows = (
        (f"q{query}", "Q0", f"s{person}", rank, round(1 / rank, 4), matcher)
        for query in range(query_count)
        for matcher in MATCHERS
        for rank, person in enumerate(rng.permutation(2 * depth)[:depth], 1)
    )
    return write_rows(path, rows, " ")


def generate_person_scores(person_count: int) -> np.ndarray:
    return np.random.default_rng(0).random((person_count, len(MATCHERS))).round(6)


def write_person_scores(path: Path, person_count: int) -> Path:
    """One query, with a row for each person and a column for each matcher."""
    rows = ((f"s{index}", *row) for index, row in enumerate(generate_person_scores(person_count).tolist()))
    return write_rows(path, [("person", *MATCHERS), *rows])


def write_rank_json(path: Path, person_count: int) -> Path:
    columns = zip(MATCHERS, generate_person_scores(person_count).T.tolist(), strict=True)
    path.write_text(json.dumps({name: {f"s{i}": score for i, score in enumerate(row)} for name, row in columns}))
    return path


def tabulate_roster(person_count: int) -> list[list[object]]:
    given_names = [person.name.split()[0] for person in make_people(40)] + ["Zoë", "Søren", "José"]
    rows: list[list[object]] = [["First name", "Last name", "Employee ID", "Department"]]
    return rows + [
        [given_names[index % len(given_names)], f"Quill {index}", 100_000 + index, f"Team {index % 17}"]
        for index in range(person_count)
    ]


def write_roster(path: Path, person_count: int) -> Path:
    return write_rows(path, tabulate_roster(person_count))


def write_roster_workbook(path: Path, person_count: int) -> Path:
    return write_workbook(path, {"Staff": tabulate_roster(person_count)})
