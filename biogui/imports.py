"""Imports heavy modules before work is handed to other threads.

Two threads that import a package with circular imports, such as SciPy, can fail with `_DeadlockError`. Commands and
windows import these modules late, to start quickly; so code that starts a thread or submits a job that may use them
calls one of these functions first.
"""

import pkgutil
import threading
from functools import cache
from importlib import import_module

_lock = threading.RLock()


@cache
def import_recognition_modules() -> None:
    """Import the engine and every trait and matcher, and with them numba, SciPy, OpenCV and ONNX."""
    with _lock:
        for package_name in ("biogui.engine", "biogui.traits", "biogui.matchers"):
            for module in pkgutil.iter_modules(import_module(package_name).__path__):
                import_module(f"{package_name}.{module.name}")
        for name in ("biogui.jit.compiler", "scipy.sparse.csgraph"):
            import_module(name)


def import_training_modules() -> None:
    """Import what fits fusion rules, and with it scikit-learn."""
    with _lock:
        import_module("biogui.fusion.training")


def import_figure_modules() -> None:
    """Import what renders reports and figures, and with it matplotlib and Jinja2."""
    with _lock:
        for name in ("biogui.evaluation.figures", "jinja2"):
            import_module(name)


def import_server_modules() -> None:
    """Import the PostgreSQL backend, and with it psycopg."""
    with _lock:
        import_module("biogui.gallery.backends.postgresql")
