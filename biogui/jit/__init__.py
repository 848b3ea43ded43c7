"""The decorators for numba kernels. numba is imported on the first call, so that importing the engine does not.

The first run after an installation waits for the compiler. So a kernel holds only scalar loops: its caller allocates
the outputs and scratch space, and does the array operations. In a kernel, each of those adds 0.1 to 0.5 s.

A kernel's cache entry is invalidated when the kernel's own file changes, but not when a subroutine's file does.
"""

import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

_lock = threading.RLock()


class _LazyDispatcher:
    """A proxy for the numba dispatcher of `function`. numba reads its type from the forwarded `_numba_type_`."""

    def __init__(self, function: Callable[..., Any], *, factory_name: str, options: dict[str, Any]) -> None:
        self._function, self._factory_name, self._options = function, factory_name, options
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._get_dispatcher()(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._get_dispatcher(), name)

    def _get_dispatcher(self) -> Any:
        with _lock:
            if self._dispatcher is None:
                create_dispatcher = getattr(import_module("biogui.jit.compiler"), self._factory_name)
                self._dispatcher = create_dispatcher(self._function, **self._options)
            return self._dispatcher


def compile_kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a function lazily, releases the GIL in it and caches it where possible.

    `options` go to `numba.njit`. `fastmath` is excluded: it lets LLVM reorder floating-point operations, and the
    order then differs between freshly compiled and cached code, as would verdicts near a threshold.
    """
    return partial(_LazyDispatcher, factory_name="create_kernel_dispatcher", options=options)


def compile_subroutine(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator for a function that only compiled code can call. Its division by zero does not raise.

    `options` go to `numba.njit`. To inline the function, pass `forceinline=True`: `inline="always"` compiles slowly.
    """
    return partial(_LazyDispatcher, factory_name="create_subroutine_dispatcher", options=options)


def define_intrinsic(function: Callable[..., Any]) -> Any:
    """Decorate `function` as `numba.extending.intrinsic` does. It should import numba's modules in its body."""
    return _LazyDispatcher(function, factory_name="create_intrinsic", options={})
