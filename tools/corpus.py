"""Reads the index of the real images used for training and calibration.

A data directory has an `index.csv` with the columns trait, set, person, role (enroll, probe or spare), group and path.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

TRAINING_SETS = ("london", "orl")
"""The sets whose terms allow distributing weights trained on them."""
_DUPLICATE_SUBJECTS = {("iris", "iitd", "042"): "008"}
"""Label errors. The scores between these two left eyes are as high as their mated scores."""


@dataclass(frozen=True)
class CorpusEntry:
    trait: str
    set: str
    person: str
    role: str
    group: str
    path: Path

    @property
    def subject_id(self) -> str:
        return f"{self.set}/{_DUPLICATE_SUBJECTS.get((self.trait, self.set, self.person), self.person)}"

    @property
    def half(self) -> str:
        """The partition: "a" (even-numbered subjects) for fitting, or "b" (odd-numbered subjects) for reporting."""
        return "ab"[int(self.person[-1]) % 2]


def read_index(data_directory: Path, trait: str, half: str | None = "a") -> list[CorpusEntry]:
    with (data_directory / "index.csv").open(newline="") as table:
        entries = [CorpusEntry(**{**row, "path": data_directory / row["path"]}) for row in csv.DictReader(table)]
    return [entry for entry in entries if entry.trait == trait and half in (None, entry.half)]
