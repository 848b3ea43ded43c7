"""Which thread imports what, in a fresh interpreter."""

import json
import os
import subprocess
import sys

import pytest

from tests.test_imports import HEAVY_PACKAGES

SCRIPT = """
import json, sys, threading

class ImportRecorder:
    def find_spec(self, name, path=None, target=None):
        if threading.current_thread() is not threading.main_thread():
            worker_imports.append(name)

worker_imports = []
sys.meta_path.insert(0, ImportRecorder())
from biogui.assets import RESOURCES
from biogui.engine import Engine
from biogui.evaluation import training_process
from biogui.ui import app
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.workstation.window import WorkstationWindow

training_process.IS_SUPPORTED = sys.argv[1] == "True"
application = app.create_application("light")
window = WorkstationWindow(WorkstationSession(Engine.in_memory(), StationPreferences()))
has_results_module = "biogui.ui.results" in sys.modules
fusion, evaluate = window.open_page("Fusion"), window.open_page("Evaluate")
fusion.open_paths([RESOURCES / "examples" / "scores.csv"])
evaluate.open_paths(sorted((RESOURCES / "examples" / "evaluation").iterdir()))
evaluate.start_evaluation()
while evaluate.worker.is_busy() or not fusion.results.view_model.source:
    application.processEvents()
    threading.Event().wait(0.01)
print(json.dumps([has_results_module, list(evaluate.evaluation.results), worker_imports, list(sys.modules)]))
window.shut_down()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Qt's offscreen platform")
@pytest.mark.parametrize("uses_child_process", [True, False])
def test_fusion_and_evaluation_import_nothing_heavy_on_workers(uses_child_process):
    command = [sys.executable, "-c", SCRIPT, str(uses_child_process)]
    output = subprocess.check_output(command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, timeout=300)
    has_results_module, systems, worker_imports, modules = json.loads(output)
    assert has_results_module
    assert "svm" in systems
    assert [name for name in worker_imports if name.partition(".")[0] in HEAVY_PACKAGES] == []
    assert ("sklearn" in modules, "pyqtgraph" in modules) == (not uses_child_process, False)
