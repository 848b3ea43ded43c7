"""The result of one diagnostic check, in `biogui doctor` and the kiosk's self-check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    state: Literal["ok", "note", "problem"]
    """A note is informational; a problem needs a correction."""
    text: str
