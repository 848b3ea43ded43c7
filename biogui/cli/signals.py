"""Handling of Ctrl+C and SIGTERM during commands that copy or re-encrypt a gallery."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType


def exit_on_signals() -> AbstractContextManager[None]:
    """Turn the signals into `SystemExit`, so that temporary copies of the gallery are removed."""

    def raise_exit(number: int, _frame: FrameType | None) -> None:
        raise SystemExit(128 + number)

    return _handle_signals(raise_exit)


def ignore_signals() -> AbstractContextManager[None]:
    """Let a block finish and report its result. Its native call cannot be interrupted in any case."""
    return _handle_signals(lambda _number, _frame: None)


@contextmanager
def _handle_signals(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, previous_handler in previous.items():
            signal.signal(number, previous_handler)
