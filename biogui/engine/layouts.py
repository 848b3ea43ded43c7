"""Infers from directory names which person and trait each input file belongs to. No file is opened here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from biogui.capture import video
from biogui.engine.identification import Refused
from biogui.errors import BioguiError
from biogui.formats.images import SUFFIXES, list_visible_entries
from biogui.messages import _
from biogui.traits import TRAITS

MAX_IMAGES_PER_TRAIT = 200
"""Of one person or one attempt."""

_MAX_DEPTH = 4
"""Directory levels below a person, such as `finger/left/index/2024`."""
_SYNONYMS = {
    "face": ("facial", "portrait", "headshot", "mugshot", "selfie"),
    "iris": ("irises", "irides", "eye"),
    "finger": ("fingerprint", "print", "thumb", "thumbprint", "slap", "fp"),
}
_QUALIFIERS = frozenset(
    "left right l r both index middle ring little pinky hand rolled plain flat front frontal profile "  # noqa: SIM905
    "image images photo photos picture pictures scan scans sample samples video videos".split()
)
"""Words that name neither a trait nor a person."""
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_CAMERA_FILE_STEM = re.compile(r"(img|dsc[nf]?|pxl|vid|image|photo|scan|screenshot|untitled)[\W_\d]*", re.IGNORECASE)
_GIVEN_NAME = "Iris"
"""The one trait name that is also a common name. Spelled like this, it is a person wherever a person can be."""


class InputFile(NamedTuple):
    trait: str | None
    """None if no directory names the trait, so that it has to be detected."""
    path: Path


@dataclass
class FileListing:
    files: list[InputFile] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)

    def add_listing(self, other: FileListing) -> None:
        self.files += other.files
        self.refused += other.refused


@dataclass(frozen=True)
class PersonInput:
    name: str
    path: Path
    """The person's first directory or file, for messages."""
    listing: FileListing


@dataclass
class PeopleListing:
    people: list[PersonInput] = field(default_factory=list)
    layouts: list[str] = field(default_factory=list)
    """The layouts that were inferred, other than `<name>/<trait>/<images>`."""
    ignored: list[Path] = field(default_factory=list)
    """Top-level files that are not images, such as a roster."""
    refused: list[Refused] = field(default_factory=list)
    """Top-level entries that cannot be attributed to a person."""

    def describe_inferences(self) -> list[str]:
        """Return one line for each inferred layout and each ignored file."""
        return [
            *(_("Read as {layout}").format(layout=layout) for layout in self.layouts),
            *(_("Ignored {name}: not an image, record or video").format(name=path.name) for path in self.ignored),
        ]


def parse_trait_name(name: str) -> str | None:
    """Return the trait of a directory name such as `faces`, `Fingerprint` or `left_iris`, or None."""
    traits_by_word = {
        word + plural: trait for trait in TRAITS for word in (trait, *_SYNONYMS.get(trait, ())) for plural in ("", "s")
    }
    traits = {traits_by_word.get(word) for word in _split_words(name) if word not in _QUALIFIERS}
    return traits.pop() if len(traits) == 1 else None


def is_video_file(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


def list_attempt_files(path: Path) -> FileListing:
    """List one person's files: `path` is a file, or a directory of files and trait directories."""
    if not path.is_dir():
        return FileListing([InputFile(_get_trait(path.parent), path)])
    return _list_directory(path, _get_trait(path), allows_any_subdirectory=False)


def list_people(directory: Path) -> PeopleListing:
    """List the people in `directory`. Raises `BioguiError` if it holds none.

    Each entry may be `<name>/<trait>/<images>`, `<name>/<images>`, `<name>.jpg` or `<trait>/<name>/<images>`.
    """
    layouts = "<name>/<trait>/<images>, <name>/<images>, <name>.jpg, <trait>/<name>/<images>"
    if not directory.is_dir():
        message = _("{path} is not a directory. Give one that is laid out as one of: {layouts}.")
        raise BioguiError(message.format(path=directory, layouts=layouts))
    result, people = PeopleListing(), dict[str, PersonInput]()
    for name, path, listing, layout in _iter_entries(directory, result):
        people.setdefault(name, PersonInput(name, path, FileListing())).listing.add_listing(listing)
        if layout and layout not in result.layouts:
            result.layouts.append(layout)
    if not people:
        message = _("{path} holds no people. It should be laid out as one of: {layouts}.")
        causes = (f"\n{Path(item.source).name}: {item.reason}" for item in result.refused[:3])
        raise BioguiError(message.format(path=directory, layouts=layouts) + "".join(causes))
    result.people = list(people.values())
    return result


def _iter_entries(directory: Path, result: PeopleListing) -> Iterator[tuple[str, Path, FileListing, str]]:
    """Yield the name, path, files and inferred layout of each entry, and add all other entries to `result`."""
    for entry in list_visible_entries(directory):
        try:
            if not entry.is_dir():
                yield from _iter_named_file(entry, result)
            elif (trait := parse_trait_name(entry.name)) is None or _is_person_directory(entry):
                listing = _list_directory(entry, None)
                has_untyped_files = any(file.trait is None for file in listing.files)
                yield entry.name, entry, listing, "<name>/<images>" if has_untyped_files else ""
            elif not any(map(_is_named_directory, children := list_visible_entries(entry))):
                reason = _("named like a trait, but holds no directories of people; use <name>/{trait}/<images>")
                result.refused.append(Refused(str(entry), trait, reason.format(trait=trait)))
            else:
                for child in children:
                    if _is_named_directory(child):
                        yield child.name, child, _list_directory(child, trait), "<trait>/<name>/<images>"
                    else:
                        result.refused.append(Refused(str(child), trait, _("not in a directory named after a person")))
        except BioguiError as error:
            result.refused.append(Refused(str(entry), "", str(error)))


def _iter_named_file(path: Path, result: PeopleListing) -> Iterator[tuple[str, Path, FileListing, str]]:
    if path.suffix.lower() not in SUFFIXES and not is_video_file(path):
        result.ignored.append(path)
    elif _CAMERA_FILE_STEM.fullmatch(path.stem) or (path.stem != _GIVEN_NAME and parse_trait_name(path.stem)):
        result.refused.append(Refused(str(path), "", _("the file name is not a person's; rename it to <name>.jpg")))
    else:
        yield path.stem, path, FileListing([InputFile(None, path)]), "<name>.jpg"


def _is_person_directory(directory: Path) -> bool:
    """Return whether `directory`, which is named like a trait, is nevertheless a person's."""
    names = [entry.name for entry in list_visible_entries(directory) if _is_named_directory(entry)]
    if not names:
        return directory.name == _GIVEN_NAME
    trait_names = [name for name in names if name != _GIVEN_NAME and parse_trait_name(name)]
    return 2 * len(trait_names) >= len(names)


def _is_named_directory(path: Path) -> bool:
    """Return whether `path` is a directory whose name has more than qualifiers such as `left` or `photos`."""
    words = _split_words(path.name)
    is_qualifier = bool(words) and _QUALIFIERS.issuperset(words) and not re.search(r"\d", path.name)
    return path.is_dir() and not is_qualifier


def _split_words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


def _get_trait(directory: Path) -> str | None:
    """Return the trait that `directory` names, where it could also be a person's directory."""
    return None if directory.name == _GIVEN_NAME else parse_trait_name(directory.name)


def _list_directory(directory: Path, trait: str | None, *, allows_any_subdirectory: bool = True) -> FileListing:
    """List one person's `directory`. Files outside its trait directories show `trait`."""
    listing = FileListing()
    try:
        if trait and not allows_any_subdirectory and any(map(_is_named_directory, list_visible_entries(directory))):
            trait = None  # It may be `<trait>/<name>/<images>`, which is several people.
        _collect_files(directory, trait, listing, _MAX_DEPTH)
    except BioguiError as error:
        return FileListing(refused=[Refused(str(directory), "", str(error))])
    for own_trait in dict.fromkeys(file.trait for file in listing.files):
        if sum(file.trait == own_trait for file in listing.files) > MAX_IMAGES_PER_TRAIT:
            listing.files = [file for file in listing.files if file.trait != own_trait]
            reason = _("more than {limit} images").format(limit=MAX_IMAGES_PER_TRAIT)
            listing.refused.append(Refused(str(directory / (own_trait or "")), own_trait or "", reason))
    if not listing.files and not listing.refused:
        listing.refused.append(Refused(str(directory), "", _("no images")))
    return listing


def _collect_files(directory: Path, trait: str | None, listing: FileListing, depth: int) -> None:
    for entry in list_visible_entries(directory):
        if not entry.is_dir():
            listing.files.append(InputFile(trait, entry))
        elif not depth:
            listing.refused.append(Refused(str(entry), trait or "", _("the directory is nested too deeply")))
        elif (entry_trait := parse_trait_name(entry.name) or trait) or not _is_named_directory(entry):
            _collect_files(entry, entry_trait, listing, depth - 1)
        else:  # It may hold another person.
            reason = _("not a trait directory; name it {traits}").format(traits=", ".join(TRAITS))
            listing.refused.append(Refused(str(entry), "", reason))
