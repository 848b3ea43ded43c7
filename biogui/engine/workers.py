"""The shared thread pools for images and traits. OpenCV, numpy and the numba kernels release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from biogui.imports import import_recognition_modules

ProgressCallback = Callable[[int, int], None]
"""Called with the completed and total step counts. It cancels the operation by raising an exception."""

WORKER_COUNT = min(8, max(2, os.cpu_count() or 1))
_pool = ThreadPoolExecutor(WORKER_COUNT, thread_name_prefix="biogui")
_prefetch_pool = ThreadPoolExecutor(WORKER_COUNT, thread_name_prefix="biogui-prefetch")


def ignore_progress(done: int, total: int) -> None:
    pass


def map_in_parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Iterate over `function(item)` in order, with bounded prefetch. `function` must not use these pools."""
    return _map_on_pool(_pool, function, items)


def prefetch_in_parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map_in_parallel`, for a batch whose consumer searches. Its searches do not queue behind the later items."""
    return _map_on_pool(_prefetch_pool, function, items)


def _map_on_pool[Item, Result](
    pool: ThreadPoolExecutor, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    import_recognition_modules()
    context = copy_context()  # It carries `Gallery.pin_cache`.
    return pool.map(lambda item: context.copy().run(function, item), items, buffersize=2 * WORKER_COUNT)


def use_one_thread_a_job() -> None:
    """Limit OpenCV and BLAS to one thread each, process-wide, so that they do not compete with these pools."""
    import cv2
    import threadpoolctl

    cv2.setNumThreads(1)
    threadpoolctl.threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For SciPy's own copy of OpenBLAS, which may be loaded later.
