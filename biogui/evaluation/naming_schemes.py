"""Assignment of one trait's image files to subjects, by a database's naming scheme or by subdirectory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biogui.errors import BioguiError
from biogui.messages import N_, _


@dataclass(frozen=True)
class NamingScheme:
    title: str
    pattern: str
    """A regular expression for the file stem, with the group `person` and optionally `side` and `pose`."""
    poses: tuple[str, ...] = ()
    """The poses to use, in enrollment order. Empty to use all."""

    def group_by_subject(self, files: Sequence[Path]) -> dict[str, list[Path]]:
        """Return `files` by subject, or an empty mapping if any stem does not match `pattern`."""
        matches: dict[str, list[tuple[dict[str, str], Path]]] = {}
        for file in files:
            if not (match := re.fullmatch(self.pattern, file.stem, re.IGNORECASE)):
                return {}
            parts = {key: value.lower() for key, value in match.groupdict().items()}
            if not self.poses or parts["pose"] in self.poses:
                matches.setdefault(match["person"], []).append((parts, file))
        people = {}
        for person, entries in matches.items():
            side = Counter(parts.get("side") for parts, _file in entries).most_common(1)[0][0]
            entries.sort(key=lambda item: self.poses.index(item[0]["pose"]) if self.poses else 0)
            people[person] = [file for parts, file in entries if parts.get("side") == side]
        return people


_FRONTAL_POSES = ("fa", "fb", "ba", "bj", "bk")
DATABASE_SCHEMES = (
    NamingScheme(N_("CASIA v3 and v4 names, one eye a person"), r"S(?P<person>\d{4})(?P<side>[LR])\d\d"),
    NamingScheme(
        N_("colour FERET names, frontal views"), r"(?P<person>\d{5})_\d{6}_(?P<pose>[a-z]{2})(_[a-z])?", _FRONTAL_POSES
    ),
    NamingScheme(
        N_("grey FERET names, frontal views"), r"(?P<person>\d{5})(?P<pose>[a-z]{2})\d{3}\w*_\d{6}", _FRONTAL_POSES
    ),
)
NUMBERED_SCHEME = NamingScheme(
    N_("names that start with the person, as in CASIA v1 and USTB"), r"(?P<person>.*?\d+|.+?)[-_ .]+\(?\d.*"
)


def group_files_by_subject(directory: Path, files: Sequence[Path]) -> tuple[dict[str, list[Path]], str]:
    """Return `files` by subject, and a description of the scheme that was applied."""
    for scheme in DATABASE_SCHEMES:
        if people := scheme.group_by_subject(files):
            return people, _(scheme.title)
    by_name = NUMBERED_SCHEME.group_by_subject(files)
    by_directory: dict[str, list[Path]] = {}
    for file in files:
        by_directory.setdefault(file.relative_to(directory).parts[0], []).append(file)
    nested = [file.parent != directory for file in files]
    if not all(nested) or len(by_directory) == 1:
        if len(by_name) > 1:
            return by_name, _(NUMBERED_SCHEME.title)
        example = files[nested.index(False) if False in nested else 0]
        raise BioguiError(
            _("Whose image is {example}? Give each person a folder in {directory}, or name files like 007_1.").format(
                example=example, directory=directory
            )
        )
    if len(by_name) > len(by_directory) and all(len(entries) > 1 for entries in by_name.values()):
        raise BioguiError(
            _(
                "The folders in {directory} and the names of their files tell different people. Give one of them."
            ).format(directory=directory)
        )
    return by_directory, _("a folder a person")
