"""The inputs of the benchmarks, each written on first use, and the processes that are timed on them."""

import shutil
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import galleries
from benchmarks.timing import run_in_subprocess
from biogui.demo.people import make_people
from tools.corpus import read_index

SMALL, MEDIUM, LARGE = 100, 10_000, 100_000
"""The gallery sizes."""
_JPEG_SETS = {"face": ("london",), "ear": ("ami",), "iris": ("upol", "upol-right")}
_PROBES_PER_PERSON = 2


class BenchmarkContext:
    def __init__(
        self, work_directory: Path, peers: str | None, data_directory: Path | None, photograph_directory: Path | None
    ) -> None:
        self.work_directory, self._peers = work_directory, peers
        self.data_directory, self.photograph_directory = data_directory, photograph_directory

    def run_peer(self, *arguments: object) -> float | None:
        return run_in_subprocess("benchmarks/peers.py", *arguments, python=self._peers) if self._peers else None

    def run_command(self, *arguments: object) -> dict[str, float]:
        start = time.perf_counter()
        return {**run_in_subprocess("-m", "benchmarks.command", *arguments), "seconds": time.perf_counter() - start}

    def get_gallery(self, size: int) -> Path:
        if not (path := self.work_directory / f"{size}.db").exists():
            galleries.populate_gallery(path, size)
        return path

    def get_attempt_directories(self) -> list[Path]:
        """Return one attempt per synthetic subject. Half of them are mated."""
        directories = [self.work_directory / f"visit{index}" for index in range(len(galleries.get_subjects()))]
        for directory, person in zip(directories, galleries.get_subjects(), strict=True):
            if not directory.exists():
                galleries.write_subject_images(directory, person, range(5, 6))
        return directories

    def get_people_directory(self, size: int) -> Path:
        """Return an import directory of `size` synthetic subjects who are in no gallery."""
        if not (directory := self.work_directory / f"people{size}").exists():
            for person in make_people(size, 1):
                galleries.write_subject_images(directory / f"Newcomer {person.name}", person, range(2))
        return directory

    def get_real_inputs(self) -> tuple[Path, list[Path]]:
        """Return an import directory and attempts of virtual people, each made of three real people's JPEG files."""
        if not (directory := self.work_directory / "real").exists():
            for index, person in enumerate(zip(*map(self._list_real_subjects, _JPEG_SETS), strict=False)):
                for trait, paths in zip(_JPEG_SETS, person, strict=True):
                    targets = dict.fromkeys(paths["enroll"], directory / "people" / f"Person {index}")
                    for shot, path in enumerate(paths["probe"][:_PROBES_PER_PERSON]):
                        targets[path] = directory / "attempts" / f"{shot}-{index}"
                    for path, target in targets.items():
                        (target / trait).mkdir(parents=True, exist_ok=True)
                        shutil.copy(path, target / trait)
        return directory / "people", sorted((directory / "attempts").iterdir())

    def _list_real_subjects(self, trait: str) -> list[dict[str, list[Path]]]:
        """Return each subject's files by role."""
        assert self.data_directory is not None
        subjects: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for entry in read_index(self.data_directory, trait, None):
            if entry.set in _JPEG_SETS[trait]:
                subjects[entry.subject_id][entry.role].append(entry.path)
        return list(subjects.values())
