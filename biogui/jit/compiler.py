"""Configures numba: an on-disk cache whose failure only costs a compilation, and subroutines that compile fast."""

import gc
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# numba would import its implementations, and SciPy's BLAS, on the thread that first calls a kernel.
cpu_target.target_context.refresh()
for _module_name in ("numba.core.boxing", "numba.core.runtime.context"):
    import_module(_module_name)


class _RecoveringCache(FunctionCache):
    """Treats an unreadable entry as a miss, and ignores an entry that cannot be written."""

    def load_overload(self, signature: object, target_context: object) -> object:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # noqa: BLE001  Unpickling a damaged file can raise any exception.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, data: object) -> None:
        with suppress(Exception):  # Saving first unpickles the index, which may be damaged and read-only.
            super().save_overload(signature, data)


class _KernelCompiler(Compiler):
    """Pauses the garbage collector, which would traverse numba's growing intermediate representation repeatedly."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class _LinkOnlyLibrary(JITCodeLibrary):
    """LLVM IR that is optimized and turned into machine code only as a part of each kernel that links it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _SubroutineCompiler(Compiler):
    """numba would optimize and emit a function once for itself, and again for each caller up the call tree."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _LinkOnlyLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.targetctx = state.targetctx.subtarget(get_executable=_finalize_library)
        return super().define_pipelines()


def _finalize_library(library: _LinkOnlyLibrary, *_arguments: object) -> object:
    """Return a substitute for the entry point. numba needs a unique built-in function, which it uses only as a key."""
    library.finalize()
    return library.__sizeof__


def create_kernel_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = njit(pipeline_class=_KernelCompiler, nogil=True, fastmath=False, no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError):  # Raised if neither the package nor the user's cache directory is writable.
        dispatcher._cache = _RecoveringCache(function)
    return dispatcher


def create_subroutine_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(pipeline_class=_SubroutineCompiler, fastmath=False, error_model="numpy", **wrappers, **options)(
        function
    )


def create_intrinsic(function: Callable[..., Any]) -> Any:
    """Return the intrinsic with its type as an attribute. numba registers that by identity, which a proxy lacks."""
    definition = intrinsic(function)
    cpu_target.typing_context.refresh()
    definition._numba_type_ = cpu_target.typing_context.resolve_value_type(definition)
    return definition
