"""No worker thread is the first to import a heavy module."""

import json
import os
import subprocess
import sys

import pytest

RECORDING_SCRIPT = """
import atexit, json, sys, threading

class ImportRecorder:
    def find_spec(self, name, path=None, target=None):
        if threading.current_thread() is not threading.main_thread():
            modules.append(name)

modules = []
sys.meta_path.insert(0, ImportRecorder())
atexit.register(lambda: print(json.dumps(modules)))
from biogui.cli import main
main()
"""
FIRST_ENROLLMENT_SCRIPT = """
import sys
from PySide6.QtWidgets import QApplication
from biogui.cli import main
from biogui.ui.workstation.demo import EnrollmentProgress

numba_loaded_at_paint = []
EnrollmentProgress.paintEvent = lambda *_: numba_loaded_at_paint.append("numba" in sys.modules)
EnrollmentProgress.add_portrait = lambda *_: (print(numba_loaded_at_paint[0]), QApplication.exit(0))
main()
"""
HEAVY_PACKAGES = {"cv2", "huggingface_hub", "llvmlite", "numba", "numpy", "onnx", "PySide6", "scipy", "sklearn"}


def list_worker_imports(directory, *arguments):
    environment = os.environ | {
        "BIOGUI_PASSPHRASE": "secret",
        "BIOGUI_MODELS": os.environ.get("BIOGUI_TEST_MODELS", ""),
    }
    command = [sys.executable, "-c", RECORDING_SCRIPT, *arguments]
    output = subprocess.check_output(command, cwd=directory, env=environment, text=True)
    return [name for name in json.loads(output.splitlines()[-1]) if name.partition(".")[0] in HEAVY_PACKAGES]


def test_enroll_and_identify_import_on_the_main_thread(tmp_path, synthetic_subjects):
    synthetic_subjects.write_images(tmp_path / "people" / "first", 0, traits=["finger"])
    synthetic_subjects.write_images(tmp_path / "people" / "second", 1, traits=["ear", "face", "iris"])
    assert list_worker_imports(tmp_path, "enroll", "--gallery", "g.db", "--consent-on-file", "people") == []
    for profile in ("default", "paper"):
        arguments = ["--gallery", "g.db", "--profile", profile, "people/first", "people/second"]
        assert list_worker_imports(tmp_path, "identify", *arguments) == []


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Qt's offscreen platform")
def test_the_demo_imports_on_the_main_thread(tmp_path):
    assert list_worker_imports(tmp_path, "demo", "--screenshot", "demo.png") == []


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Qt's offscreen platform")
def test_the_main_window_is_painted_before_numba_is_imported_and_its_jobs_run_afterwards():
    command = [sys.executable, "-c", FIRST_ENROLLMENT_SCRIPT, "demo"]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output(command, env=environment, text=True, timeout=300)
    assert output.startswith("False")


def test_the_engine_and_main_window_import_no_compiler_model_runtime_or_server_driver():
    script = "import sys, biogui.ui.workstation.demo, biogui.ui.workstation.lifecycle; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "biogui.engine" in modules
    assert not modules & {"huggingface_hub", "matplotlib", "numba", "onnx", "psycopg", "scipy", "sklearn"}
