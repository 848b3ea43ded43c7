"""Extraction of one person's samples from the paths that an operator selects or drops on a window."""

from collections.abc import Sequence
from pathlib import Path

from biogui.engine.inputs import Attempt, extract_file
from biogui.engine.layouts import MAX_IMAGES_PER_TRAIT, FileListing, list_attempt_files, parse_trait_name
from biogui.engine.workers import ProgressCallback, ignore_progress, map_in_parallel
from biogui.errors import BioguiError
from biogui.messages import _


def read_selected_paths(
    paths: Sequence[Path], traits: Sequence[str], progress: ProgressCallback = ignore_progress
) -> Attempt:
    """Return one attempt from `paths`: files, trait directories, or one person's directory.

    A file whose trait no directory names is searched for each of `traits`.
    """
    if sum(path.is_dir() and parse_trait_name(path.name) is None for path in paths) > 1:
        raise BioguiError(_("These are several folders, which may be of several people. Give one at a time."))
    listing = FileListing()
    for path in paths:
        listing.add_listing(list_attempt_files(path))
    if len(listing.files) > MAX_IMAGES_PER_TRAIT * len(traits):
        message = _("These are {count} files, but one person can have at most {limit} of a trait.")
        raise BioguiError(message.format(count=len(listing.files), limit=MAX_IMAGES_PER_TRAIT))
    parts = []
    for part in map_in_parallel(lambda file: extract_file(file, traits), listing.files):
        parts.append(part)
        progress(len(parts), len(listing.files))
    return Attempt.from_parts(parts, listing.refused)
