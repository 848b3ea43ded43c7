"""The interface through which a use case runs slow work off the calling thread."""

from collections.abc import Callable, Hashable
from typing import Protocol


class CancellationToken(Protocol):
    def raise_if_cancelled(self) -> None: ...


class JobRunner(Protocol):
    """Runs tasks on another thread, and their callbacks on the thread that submitted them."""

    def submit_job[Result](
        self,
        task: Callable[[CancellationToken], Result],
        on_success: Callable[[Result], object] = ...,
        on_error: Callable[[str], object] | None = None,
        cancellation_key: Hashable = None,
    ) -> object:
        """Queue `task`, cancelling older jobs with the same `cancellation_key`. A job without a key always runs."""

    def cancel_jobs(self, cancellation_key: Hashable) -> None: ...
