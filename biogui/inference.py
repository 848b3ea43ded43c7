"""Runs ONNX networks with ONNX Runtime, on the calling thread and with telemetry off."""

import os
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library is loaded. Without it, events are uploaded.
import onnxruntime

onnxruntime.disable_telemetry_events()  # Windows' own trace logging ignores the variable.

_FATAL_LOG_LEVEL = 4

type _Constants = dict[str, NDArray[Any]]


class Network:
    """A network with one four-dimensional float input, whose size may vary. Thread-safe."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The engine's workers already use every core.
        options.log_severity_level = _FATAL_LOG_LEVEL
        self._session = onnxruntime.InferenceSession(
            _optimize_model(model).SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        self._input_name = self._session.get_inputs()[0].name

    def __call__(self, batch: NDArray[Any]) -> NDArray[Any]:
        """Return the first output for `batch`, which holds one item."""
        return self.compute_outputs(batch)[0][0]

    def compute_outputs(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        return self._session.run(None, {self._input_name: np.ascontiguousarray(batch, np.float32)})


def load_network(path: os.PathLike[str]) -> Network:
    return Network(onnx.load(path))


def _optimize_model(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return an equivalent of `model` with float weights, no per-channel PRelu and no fixed input size."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        is_constant = all(name in constants for name in node.input)
        if node.op_type == "DequantizeLinear" and is_constant:
            constants[node.output[0]] = _dequantize_weights(node, *(constants[name] for name in node.input))
        elif node.op_type == "Reshape" and is_constant and constants[node.input[1]].all():
            constants[node.output[0]] = constants[node.input[0]].reshape(constants[node.input[1]])
        elif node.op_type == "PRelu" and _is_per_channel(constants.get(node.input[1])):
            nodes += _expand_prelu(node, constants)
        else:
            nodes.append(node)
    input_name = next(value.name for value in model.graph.input if value.name not in constants)
    used_names = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        model.graph.name,
        [helper.make_tensor_value_info(input_name, onnx.TensorProto.FLOAT, [1, None, None, None])],
        [helper.make_empty_tensor_value_info(value.name) for value in model.graph.output],
        [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used_names],
    )
    ir_version = helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=max(4, ir_version))


def _dequantize_weights(
    node: onnx.NodeProto, levels: NDArray[Any], scale: NDArray[Any], zero_point: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Evaluate the DequantizeLinear `node`. ONNX Runtime would repeat that on every run."""
    attributes = {attribute.name: attribute.i for attribute in node.attribute}
    axis = attributes.get("axis", 1)

    def broadcast_parameter(parameter: NDArray[Any]) -> NDArray[Any]:
        if parameter.size == 1:
            return parameter.reshape(())
        if block_size := attributes.get("block_size"):
            return np.split(parameter.repeat(block_size, axis), [levels.shape[axis]], axis)[0]
        return np.expand_dims(parameter, tuple(other for other in range(levels.ndim) if other != axis % levels.ndim))

    weights = levels.astype(scale.dtype)
    if zero_point is not None:
        weights -= broadcast_parameter(zero_point)
    weights *= broadcast_parameter(scale)
    return weights


def _is_per_channel(slopes: NDArray[Any] | None) -> bool:
    return slopes is not None and slopes.size > 1 and slopes.shape[-3:] == (slopes.size, 1, 1)


def _expand_prelu(node: onnx.NodeProto, constants: _Constants) -> list[onnx.NodeProto]:
    """Return nodes for slopes * x + (1 - slopes) * Relu(x), and add their weights to `constants`.

    As depthwise convolutions these stay in ONNX Runtime's blocked memory layout, which PRelu leaves: SFace runs twice
    as fast.
    """
    source, output, slopes = node.input[0], node.output[0], constants[node.input[1]].reshape(-1, 1, 1, 1)
    inner, rectified, linear = (f"{output}.{name}" for name in ("inner", "rectified", "linear"))

    def scale_channels(value: str, result: str, factors: NDArray[Any]) -> onnx.NodeProto:
        constants[f"{result}.weight"] = factors
        return helper.make_node("Conv", [value, f"{result}.weight"], [result], group=len(slopes), kernel_shape=[1, 1])

    if (slopes <= 1).all():  # Relu then commutes with the scaling, and is fused into a convolution that it follows.
        nodes = [scale_channels(source, inner, 1 - slopes), helper.make_node("Relu", [inner], [rectified])]
    else:
        nodes = [helper.make_node("Relu", [source], [inner]), scale_channels(inner, rectified, 1 - slopes)]
    return [*nodes, scale_channels(source, linear, slopes), helper.make_node("Add", [linear, rectified], [output])]
