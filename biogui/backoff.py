"""Exponential backoff for failed PIN, code and passphrase attempts."""

from dataclasses import dataclass

_ATTEMPTS_BEFORE_DELAY = 3


@dataclass
class RetryBackoff:
    """After three failures, delays by `initial_delay` seconds, doubling with each further failure up to `max_delay`."""

    initial_delay: float
    max_delay: float
    failure_count: int = 0
    last_failure_time: float = 0.0

    def get_remaining_delay(self, now: float) -> float:
        # A clock that is set back must not extend the delay.
        self.last_failure_time = min(self.last_failure_time, now)
        if self.failure_count < _ATTEMPTS_BEFORE_DELAY:
            return 0
        delay = min(self.max_delay, self.initial_delay * 2 ** min(self.failure_count - _ATTEMPTS_BEFORE_DELAY, 20))
        return max(0, self.last_failure_time + delay - now)

    def record_failure(self, now: float) -> None:
        self.failure_count, self.last_failure_time = self.failure_count + 1, now
