"""The messages with which a visit can end."""

from enum import StrEnum, auto


class Notice(StrEnum):
    """Each value names the texts `notice.<value>` and `notice.<value>_words`."""

    ERASED = auto()
    NOT_ERASED = auto()
    DUPLICATE = auto()
    SUBJECT_CHANGED = "mixed"
    NO_SAMPLE = "unseen"
    TURN_FAILED = "turn"
    EMPTY_GALLERY = "nobody"
    CAMERA_FAULT = "camera"
    JOB_FAILED = "failed"
    NO_PIN = auto()
