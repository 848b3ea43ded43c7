"""The one source of wall-clock time for everything that a gallery stores."""

from datetime import UTC, datetime


def get_current_time() -> datetime:
    return datetime.now(UTC)


def get_timestamp() -> float:
    return get_current_time().timestamp()
