"""Normalization of ids that differ only in case, whitespace, Unicode form or a trailing period."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain
from typing import cast

_ID_SUFFIX = re.compile(r"(?<=.)[_\-/\\ ][^_\-/\\ ]*$")


class IdNormalizer:
    """Maps each id to its first spelling, across all files of one evaluation."""

    def __init__(self) -> None:
        self._canonical_ids: dict[str, str] = {}
        self.replacements: dict[str, str] = {}

    def normalize_ids[Entry: tuple[str, ...]](self, entries: Sequence[Entry]) -> list[Entry]:
        """Return `entries` with canonical ids, or unchanged if normalization would merge two distinct entries."""
        names = dict.fromkeys(chain.from_iterable(entries))
        canonical_ids = {name: self._canonical_ids.setdefault(fold_id(name), name) for name in names}
        replacements = {name: canonical for name, canonical in canonical_ids.items() if name != canonical}
        if not replacements:
            return list(entries)
        normalized = [tuple([canonical_ids[name] for name in entry]) for entry in entries]
        if len(set(normalized)) < len(set(entries)):
            return list(entries)
        self.replacements |= replacements
        return cast(list[Entry], normalized)


def get_id_prefix(name: str) -> str:
    """Return `name` up to its last separator: the subject of a sample id such as 007_2."""
    return _ID_SUFFIX.sub("", name)


def fold_id(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
