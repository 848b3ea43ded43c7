"""Kernels run, and give the same result, whatever the state of their on-disk cache."""

import gc
import os
import subprocess
import sys

import pytest
from numba import TypingError

from biogui.jit import compile_kernel

KERNEL_SCRIPT = """
from biogui.jit import compile_kernel, compile_subroutine

@compile_subroutine()
def add(first, second):
    return first + second

@compile_kernel()
def add_one(value):
    return add(value, 1)

print(add_one(1), len(add_one.stats.cache_hits))
"""
HOG_SCRIPT = """
import hashlib
import numpy as np
from biogui.traits.hog import _fill_cells, compute_hog

image = np.random.default_rng(0).integers(0, 255, (96, 96), np.uint8)
print(hashlib.sha256(compute_hog(image, 6, 12).tobytes()).hexdigest(), len(_fill_cells.stats.cache_hits))
"""


def run_script(directory, script, **variables):
    path = directory / "script.py"
    if not path.exists():  # Rewriting it would invalidate the cache.
        path.write_text(script)
    return subprocess.check_output([sys.executable, path], env=os.environ | variables, text=True).split()


@pytest.mark.parametrize(("pattern", "content"), [("*.nb[ic]", b""), ("*.nbc", b"not a pickle")])
def test_a_damaged_cache_is_rebuilt(tmp_path, pattern, content):
    assert run_script(tmp_path, KERNEL_SCRIPT) == ["2", "0"]
    paths = list(tmp_path.rglob(pattern))
    assert paths
    for path in paths:
        path.write_bytes(content)
    assert run_script(tmp_path, KERNEL_SCRIPT) == ["2", "0"]
    assert run_script(tmp_path, KERNEL_SCRIPT) == ["2", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="it sets XDG_CACHE_HOME")
def test_a_kernel_runs_without_a_writable_cache_directory(tmp_path):
    obstacle = tmp_path / "__pycache__"
    obstacle.touch()  # A file in place of the directory also stops root, unlike a file mode.
    assert run_script(tmp_path, KERNEL_SCRIPT, XDG_CACHE_HOME=str(obstacle), HOME=str(obstacle)) == ["2", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_garbage_collection_resumes_after_a_failed_compilation():
    with pytest.raises(TypingError):
        compile_kernel()(lambda value: value.missing_attribute)(1)
    assert gc.isenabled()


def test_fresh_and_cached_code_give_identical_bits(tmp_path):
    fresh, cached = (run_script(tmp_path, HOG_SCRIPT, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2))
    assert (fresh[1], cached[1]) == ("0", "1")
    assert fresh[0] == cached[0]
