"""Builds the first layers of ResNet-18 as an ONNX network, from its safetensors weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from biogui.inference import Network


def load_resnet18_layer2(path: Path) -> Network:
    """Load ResNet-18 from `path` up to `layer2`, for zero-mean gray input. Deeper layers are less accurate on ears."""
    weights = load_file(path)
    weights["conv1.weight"] = weights["conv1.weight"].sum(axis=1, keepdims=True)
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def add_node(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(operator, inputs, [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def add_convolution(source: str, name: str, norm: str, stride: int) -> str:
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        kernel = weights[f"{name}.weight"] * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        constants.extend([onnx.numpy_helper.from_array(kernel, name), onnx.numpy_helper.from_array(bias, norm)])
        side = kernel.shape[-1]
        return add_node("Conv", source, name, norm, kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4)

    value = add_node("Relu", add_convolution("image", "conv1", "bn1", 2))
    value = add_node("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer in (1, 2):
        for block in (f"layer{layer}.0", f"layer{layer}.1"):
            stride = 2 if f"{block}.downsample.0.weight" in weights else 1
            shortcut = (
                add_convolution(value, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else value
            )
            inner = add_node("Relu", add_convolution(value, f"{block}.conv1", f"{block}.bn1", stride))
            value = add_node(
                "Relu", add_node("Add", add_convolution(inner, f"{block}.conv2", f"{block}.bn2", 1), shortcut)
            )

    def describe_tensor(name: str, channels: int) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, channels, None, None])

    graph = onnx.helper.make_graph(
        nodes, "resnet18", [describe_tensor("image", 1)], [describe_tensor(value, 128)], constants
    )
    return Network(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]))
