"""Fits fusion methods in a child process, so that a window need not import scikit-learn, which takes over a second.

The parent writes each pickled request to the child's standard input and reads the pickled response from its standard
output. The child exits at the end of its input, so it does not outlive the parent.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.fusion.fitted import Fit
from biogui.fusion.votes import Floats
from biogui.messages import get_language, set_language

IS_SUPPORTED = not getattr(sys, "frozen", False)
"""False in a packaged application, whose `sys.executable` is not an interpreter."""


class TrainingProcess:
    """Starts the child on first use, and again after it has exited. Call `fit_methods` from one thread only."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def fit_methods(self, matchers: Sequence[str], scores: Floats, genuine: NDArray[np.bool_], seed: int) -> Fit:
        """Like `training.fit_methods`. Raise `ChildProcessError` if the child exits without a response."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = _start_child()
        process = self._process
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((get_language(), matchers, scores, genuine, seed), process.stdin)
            process.stdin.flush()
            response: Fit | BioguiError = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            process.kill()
            raise ChildProcessError(f"The training process exited with status {process.wait()}.") from error
        if isinstance(response, BioguiError):
            raise response
        return response

    def close(self) -> None:
        """Kill the child, which also interrupts a `fit_methods` call on another thread."""
        if process := self._process:
            process.kill()
            with suppress(OSError), process:  # Closes the pipes and waits. Flushing unsent input may fail.
                pass


def _start_child() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _serve_requests() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal also sends it to the parent, which then calls `close`.
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    from biogui.fusion import training

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        language, matchers, scores, genuine, seed = pickle.load(sys.stdin.buffer)
        set_language(language)
        try:
            pickle.dump(training.fit_methods(matchers, scores, genuine, seed=seed), output)
        except BioguiError as error:
            pickle.dump(error, output)
        output.flush()


if __name__ == "__main__":
    _serve_requests()
