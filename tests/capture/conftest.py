import threading
import time

import pytest

from biogui.capture import SourceManager, Timeouts


@pytest.fixture
def source_manager():
    """A manager with short timeouts, which must leave no thread running."""
    manager = SourceManager(
        Timeouts(open_timeout=0.3, frame_timeout=0.2, initial_retry_delay=0.02, max_retry_delay=0.16, close_delay=0.1)
    )
    yield manager
    assert manager.shut_down(timeout=60)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("reader of")]


@pytest.fixture
def wait_until():
    def poll_condition(condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline, "timeout: the condition stayed false"
            time.sleep(0.003)
        return value

    return poll_condition
