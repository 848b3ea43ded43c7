import os
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from biogui import models
from biogui.inference import Network
from biogui.traits import yunet

TELEMETRY_SCRIPT = """
import numpy as np
from biogui.inference import load_network
from biogui.traits.iris.network import WEIGHTS_PATH

load_network(WEIGHTS_PATH)(np.zeros((1, 2, 32, 32)))
"""


@pytest.mark.parametrize(
    ("attributes", "scale_shape"), [({}, ()), ({"axis": 0}, (4,)), ({"axis": 1, "block_size": 8}, (4, 4))]
)
@pytest.mark.parametrize("max_slope", [1, 1.5])
def test_optimized_model_agrees_with_the_reference_evaluator(attributes, scale_shape, max_slope):
    rng = np.random.default_rng(0)
    constants = {
        "levels": rng.integers(-100, 100, (4, 27), np.int8),
        "scale": np.asarray(rng.random(scale_shape), np.float32),
        "zero": np.asarray(rng.integers(-9, 9, scale_shape), np.int8),
        "shape": np.array([4, 3, 3, 3]),
        "slopes": np.linspace(-1, max_slope, 4, dtype=np.float32).reshape(4, 1, 1),
    }
    nodes = [
        helper.make_node("DequantizeLinear", ["levels", "scale", "zero"], ["flat"], **attributes),
        helper.make_node("Reshape", ["flat", "shape"], ["kernel"]),
        helper.make_node("Conv", ["input", "kernel"], ["filtered"]),
        helper.make_node("PRelu", ["filtered", "slopes"], ["output"]),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)] for name in ("input", "output")
    )
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])
    batch = rng.normal(size=(1, 3, 9, 7)).astype(np.float32)
    (expected,) = ReferenceEvaluator(model).run(None, {"input": batch})
    assert Network(model)(batch) == pytest.approx(expected[0], abs=1e-3)


@pytest.mark.usefixtures("with_models")
def test_yunet_is_decoded_as_opencv_decodes_it(synthetic_subjects):
    path = models.require_model(models.YUNET)
    image = cv2.resize(np.hstack([synthetic_subjects.get_image(person, "face") for person in (0, 1)]), (300, 150))
    rows = cv2.FaceDetectorYN.create(str(path), "", (300, 150), 0.6).detect(image)[1]
    landmarks = [points for points, _ in yunet._run_detector(image, path)]
    assert len(rows) == 2
    assert np.array(landmarks) == pytest.approx(rows[:, 4:14:2] + 1j * rows[:, 5:14:2], abs=0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="it sets HOME")
def test_telemetry_is_off_whatever_the_environment_says(tmp_path):
    """With telemetry on, ONNX Runtime writes a device id and its queue of events below the home directory."""
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", TELEMETRY_SCRIPT], env=environment, check=True)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
