"""Division of labelled images into references and probes, for real or virtual subjects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biogui.engine.layouts import list_attempt_files
from biogui.errors import BioguiError
from biogui.evaluation.naming_schemes import group_files_by_subject
from biogui.formats.comparisons import Note
from biogui.formats.images import SUFFIXES, Image, list_visible_entries
from biogui.messages import _
from biogui.traits import TRAITS

_MAX_DIRECTORY_DEPTH = 6

FilesByTrait = Mapping[str, Sequence[Path]]
"""The image files of one subject."""


class TraitImage(NamedTuple):
    trait: str
    source: Path | Callable[[], Image]


@dataclass(frozen=True)
class Subject:
    name: str
    enrolled: Sequence[TraitImage]
    attempts: Sequence[Sequence[TraitImage]]
    """Each attempt has at most one image per trait."""


@dataclass(frozen=True)
class ImageSet:
    subjects: Sequence[Subject]
    notes: Sequence[Note] = ()
    refused: Sequence[Note] = ()


@dataclass(frozen=True)
class ImageSelection:
    shots: int = 1
    """The number of images to enroll per subject and trait."""
    attempts: int | None = None
    """The maximum number of attempts per subject."""
    shuffle: bool = False
    seed: int = 0
    enroll: Sequence[str] = ()
    """Glob patterns of files to enroll in preference to others."""
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.shots < 1 or self.seed < 0 or (self.attempts is not None and self.attempts < 1):
            raise BioguiError(_("Choose at least one shot and one attempt a person, and a seed of 0 or more."))

    def filter_files(self, files: Sequence[Path]) -> list[Path]:
        return [file for file in files if not _matches_any_pattern(file, self.exclude)]

    def build_subjects(self, people: Mapping[str, FilesByTrait]) -> list[Subject]:
        """Attempt k takes the k-th remaining image of each trait, up to the length of the shortest trait."""
        rng, subjects = np.random.default_rng(self.seed), []
        for name, traits in people.items():
            enrolled, probes = [], []
            for trait, files in traits.items():
                order = [files[index] for index in rng.permutation(len(files))] if self.shuffle else files
                images = [
                    TraitImage(trait, file)
                    for file in sorted(order, key=lambda f: not _matches_any_pattern(f, self.enroll))
                ]
                enrolled += images[: self.shots]
                probes.append(images[self.shots :])
            subjects.append(Subject(name, enrolled, list(zip(*filter(None, probes), strict=False))[: self.attempts]))
        return subjects

    def describe_selection(self) -> Note:
        order = _("at random (seed {seed})").format(seed=self.seed) if self.shuffle else _("by name")
        description = _("the first {shots} {order} of each person and trait enrolled, and the next ones probes").format(
            shots=self.shots, order=order
        )
        description += _("; enrolled first: {names}").format(names=", ".join(self.enroll)) if self.enroll else ""
        return Note(
            _("Images"),
            description + (_("; left out: {names}").format(names=", ".join(self.exclude)) if self.exclude else ""),
        )


def read_subject_directory(directory: Path, selection: ImageSelection, only_trait: str | None = None) -> ImageSet:
    """Read the layout `directory`/<name>/<trait>/<images>, for `only_trait` or for all traits."""
    people: dict[str, dict[str, list[Path]]] = {}
    refused = []
    for entry in filter(Path.is_dir, list_visible_entries(directory)):
        listing = list_attempt_files(entry)
        refused += [Note(item.source, item.reason) for item in listing.refused]
        for trait, file in listing.files:
            if trait is None:
                refused.append(Note(str(file), _("not in a trait directory")))
            elif only_trait in (None, trait) and selection.filter_files([file]):
                people.setdefault(entry.name, {}).setdefault(trait, []).append(file)
    if not people:
        raise BioguiError(
            _(
                "{directory} has no folders like <name>/<trait>/. If it holds one trait, give it as that trait's."
            ).format(directory=directory)
        )
    return ImageSet(selection.build_subjects(people), [selection.describe_selection()], refused)


def read_single_trait(directory: Path, trait: str) -> ImageSet:
    """Read the images of `trait` from the layout <name>/<trait>/<images>, or from a directory of that trait alone."""
    selection = ImageSelection()
    if not any((entry / name).is_dir() for entry in list_visible_entries(directory) for name in TRAITS):
        return build_virtual_subjects([(trait, directory)], selection)
    return read_subject_directory(directory, selection, trait)


def build_virtual_subjects(directories: Sequence[tuple[str, Path]], selection: ImageSelection) -> ImageSet:
    """Combine one real subject per trait into each virtual subject. A trait may have several `directories`."""
    pools: dict[str, list[tuple[str, list[Path]]]] = {}
    notes = []
    if len({directory.resolve() for _trait, directory in directories}) < len(directories):
        raise BioguiError(_("A folder is given twice. Give each one once."))
    for trait, directory in directories:
        if trait not in TRAITS:
            raise BioguiError(
                _("There is no trait named “{trait}”. Choose from: {names}.").format(
                    trait=trait, names=", ".join(TRAITS)
                )
            )
        if not (files := selection.filter_files(list(_find_images(directory, _MAX_DIRECTORY_DEPTH)))):
            raise BioguiError(
                _("{directory} has no images to use. If they are compressed, unpack them first.").format(
                    directory=directory
                )
            )
        people, naming_description = group_files_by_subject(directory, files)
        usable = [
            (f"{directory.name}/{name}", images) for name, images in people.items() if len(images) > selection.shots
        ]
        pools.setdefault(trait, []).extend(usable)
        excluded_text = (
            _(", and {count} with too few images").format(count=len(people) - len(usable))
            if len(usable) < len(people)
            else ""
        )
        notes.append(
            Note(
                trait.capitalize(),
                _("{count} people in {name} ({naming_description}){excluded_text}").format(
                    count=len(usable),
                    name=directory.name,
                    naming_description=naming_description,
                    excluded_text=excluded_text,
                ),
            )
        )
    count, rng = min(map(len, pools.values())), np.random.default_rng(selection.seed)
    sampled = {trait: [pool[index] for index in rng.permutation(len(pool))[:count]] for trait, pool in pools.items()}
    virtual = {}
    for number, row in enumerate(zip(*sampled.values(), strict=True), 1):
        name = _("Person {number}").format(number=number) if len(pools) > 1 else f"{row[0][0]} #{number}"
        virtual[name] = {trait: images for trait, (_name, images) in zip(sampled, row, strict=True)}
    if len(pools) > 1:
        notes.append(
            Note(
                _("People"),
                _("{count} virtual ones, paired at random (seed {seed})").format(count=count, seed=selection.seed),
            )
        )
    return ImageSet(selection.build_subjects(virtual), [*notes, selection.describe_selection()])


def _matches_any_pattern(file: Path, patterns: Sequence[str]) -> bool:
    return any(file.absolute().match(pattern) for pattern in patterns if pattern.strip("./"))


def _find_images(directory: Path, depth: int) -> Iterator[Path]:
    for entry in list_visible_entries(directory):
        if entry.is_dir() and depth:
            yield from _find_images(entry, depth - 1)
        elif entry.suffix.lower() in SUFFIXES:
            yield entry
