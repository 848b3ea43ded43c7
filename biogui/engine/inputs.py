"""Builds attempts from files, directories and pixel arrays."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from biogui.engine.extraction import extract_image
from biogui.engine.identification import Refused
from biogui.engine.layouts import FileListing, InputFile, is_video_file, list_attempt_files
from biogui.engine.liveness import assess_liveness
from biogui.engine.profiles import get_profile
from biogui.engine.video_input import extract_video
from biogui.engine.workers import map_in_parallel, prefetch_in_parallel
from biogui.errors import BioguiError
from biogui.formats.images import MAX_FILE_BYTES, Image, SkippedImage, UnreadableImageError, read_images
from biogui.messages import _
from biogui.traits import TRAITS, Sample
from biogui.traits.provenance import Liveness

ImageInput = Image | Path | str


class InferredTrait(NamedTuple):
    """A trait that a detector or a biometric record determined, and no directory named."""

    source: str
    trait: str


@dataclass(frozen=True)
class Attempt:
    """The samples that one person presented on one occasion, and the inputs that were refused."""

    samples: tuple[Sample, ...] = ()
    refused: tuple[Refused, ...] = ()
    inferred: tuple[InferredTrait, ...] = ()

    @property
    def liveness(self) -> Liveness:
        """The result of the liveness check. Each sample's origin is in its `provenance`."""
        return assess_liveness(self.samples)

    @classmethod
    def from_results(cls, results: Iterable[Sample | Refused]) -> Attempt:
        collected = list(results)
        return cls(
            tuple(result for result in collected if isinstance(result, Sample)),
            tuple(result for result in collected if isinstance(result, Refused)),
        )

    @classmethod
    def from_parts(cls, parts: Iterable[Attempt], refused: Iterable[Refused] = ()) -> Attempt:
        """Concatenate `parts`, after the additional refusals `refused`."""
        collected = list(parts)
        return cls(
            tuple(sample for part in collected for sample in part.samples),
            (*refused, *(item for part in collected for item in part.refused)),
            tuple(item for part in collected for item in part.inferred),
        )

    @classmethod
    def from_images(cls, images: Mapping[str, ImageInput | list[ImageInput]]) -> Attempt:
        """Extract samples from `images`, which maps each trait to a path or BGR pixels, or to a list of those."""
        pairs = [
            (trait, image_input)
            for trait, image_inputs in images.items()
            for image_input in (image_inputs if isinstance(image_inputs, list) else [image_inputs])
        ]
        return cls.from_parts(map_in_parallel(lambda pair: _extract_input(*pair), pairs))

    @classmethod
    def from_folder(cls, folder: Path | str) -> Attempt:
        """Extract samples from `<folder>/<trait>/<files>` and `<folder>/<files>`, or from the one file `folder`."""
        listing = list_attempt_files(Path(folder))
        return cls.from_parts(map_in_parallel(extract_file, listing.files), listing.refused)


def read_attempts(paths: Iterable[Path], profile: str = "default") -> Iterator[Attempt]:
    """Yield `Attempt.from_folder` for each of `paths`. Later ones are read, and prepared for `profile`, meanwhile."""
    matching_profile = get_profile(profile)

    def read_attempt(path: Path) -> Attempt:
        attempt = extract_listing(list_attempt_files(path))
        for sample in attempt.samples:
            matching_profile.list_matchers(sample.trait)[0].load_matcher().prepare_probe(sample)
        return attempt

    return prefetch_in_parallel(read_attempt, paths)


def extract_listing(listing: FileListing) -> Attempt:
    """Extract every file of `listing` on the calling thread."""
    return Attempt.from_parts(map(extract_file, listing.files), listing.refused)


def extract_file(file: InputFile, candidate_traits: Sequence[str] = ()) -> Attempt:
    """Return the samples of every image in `file`, and a refusal for each image that has none.

    The trait is the one that a biometric record declares, else `file.trait`, else the one that is detected among
    `candidate_traits` (by default, all).
    """
    source, traits = str(file.path), [file.trait] if file.trait else list(candidate_traits or TRAITS)
    try:
        is_video = is_video_file(file.path)
        attempt = (
            Attempt.from_results(extract_video(file.path, traits)) if is_video else _extract_images(file.path, traits)
        )
    except UnreadableImageError as error:
        return Attempt(refused=(Refused(source, file.trait or "", str(error)),))
    digest = compute_file_digest(file.path) if attempt.samples else b""
    inferred_traits = dict.fromkeys(sample.trait for sample in attempt.samples if sample.trait != file.trait)
    return Attempt(
        tuple(replace(sample, digest=digest) for sample in attempt.samples),
        attempt.refused,
        tuple(InferredTrait(source, trait) for trait in inferred_traits),
    )


def extract_sample(trait: str, source: ImageInput) -> Sample | Refused:
    """Return the best sample of `trait` in `source`, or the reason why there is none."""
    attempt = _extract_input(trait, source)
    if samples := [sample for sample in attempt.samples if sample.trait == trait]:
        return max(samples, key=lambda sample: sample.quality.score)
    return next(iter(attempt.refused), Refused(str(source), trait, _("the record holds another trait")))


def compute_file_digest(path: Path) -> bytes:
    """Return the SHA-256 of `path`, or b"" if it is unreadable. `extract_file` reports the cause."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return b""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b""


def _extract_input(trait: str, source: ImageInput) -> Attempt:
    if trait not in TRAITS:
        message = _("There is no trait named “{trait}”. Choose from: {traits}.")
        raise BioguiError(message.format(trait=trait, traits=", ".join(TRAITS)))
    if isinstance(source, Path | str):
        return extract_file(InputFile(trait, Path(source)))
    if source.dtype != "uint8" or source.ndim < 2 or source.shape[2:] not in ((), (3,)) or not source.size:
        message = _("An image must be 8-bit grey or BGR pixels, not {dtype} of shape {shape}.")
        raise BioguiError(message.format(dtype=source.dtype, shape=source.shape))
    result = extract_image(source, [trait], f"{trait} image")
    return Attempt(refused=(result,)) if isinstance(result, Refused) else Attempt(tuple(result))


def _extract_images(path: Path, traits: Sequence[str]) -> Attempt:
    results: list[list[Sample] | Refused] = []
    for image in read_images(path):
        if isinstance(image, SkippedImage):
            results.append(Refused(str(path), "", image.reason))
        else:
            results.append(extract_image(image.pixels, [image.trait] if image.trait else traits, str(path)))
    samples, refused = list[Sample](), list[Refused]()
    for number, result in enumerate(results, 1):
        if isinstance(result, list):
            samples += result
        elif len(results) > 1:
            reason = _("image {number} of {count}: {reason}")
            refused.append(
                replace(result, message=reason.format(number=number, count=len(results), reason=result.reason))
            )
        else:
            refused.append(result)
    return Attempt(tuple(samples), tuple(refused))
