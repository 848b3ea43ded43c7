"""Train the iris segmenter, a small U-Net, on generated eyes and export it as ONNX.

    pip install -e ".[training]" && python -m tools.train_iris_segmenter

The defaults made the shipped weights, in about 25 minutes on one CPU core. Run `tools.calibrate_iris` afterward.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import onnx
import optax

from biogui.traits.iris.network import WEIGHTS_PATH, standardize_images
from tools.synthetic_eyes import LIMBUS_BIT, PUPIL_BIT, VISIBLE_BIT, generate_example

WIDTHS = 8, 16, 32, 48, 64
"""The channel count at each resolution, from full size to one sixteenth."""
LABEL_BITS = PUPIL_BIT, LIMBUS_BIT, VISIBLE_BIT
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.02

type Parameters = dict[str, tuple[Any, Any]]
"""Each convolution's weights, as an (inputs x kernel area) x outputs matrix for Muon, and its bias."""


def list_convolutions() -> dict[str, tuple[int, int, int]]:
    """Return each convolution's input channel count, output channel count and kernel side, by name."""
    layers = {"stem": (2, WIDTHS[0], 3), "head": (WIDTHS[0], len(LABEL_BITS), 1)}
    for level, (fine, coarse) in enumerate(pairwise(WIDTHS)):
        layers[f"down{level}"], layers[f"encode{level}"] = (fine, coarse, 3), (coarse, coarse, 3)
        layers[f"up{level}"], layers[f"decode{level}"] = (coarse, fine, 1), (fine, fine, 3)
    return layers | {f"context{index}": (WIDTHS[-1], WIDTHS[-1], 3) for index in range(2)}


def apply_unet(backend: JaxBackend | OnnxBackend, value: Any) -> Any:
    """Define the architecture once, for both training and export. Return the logits."""

    def add_residual(name: str, source: Any) -> Any:
        return backend.apply_relu(backend.add_tensors(source, backend.apply_convolution(name, source)))

    value, skips = backend.apply_relu(backend.apply_convolution("stem", value)), []
    for level in range(len(WIDTHS) - 1):
        skips.append(value)
        value = add_residual(f"encode{level}", backend.apply_relu(backend.apply_convolution(f"down{level}", value, 2)))
    value = add_residual("context1", add_residual("context0", value))
    for level, skip in reversed(list(enumerate(skips))):
        upsampled = backend.double_size(backend.apply_convolution(f"up{level}", value))
        value = add_residual(f"decode{level}", backend.add_tensors(skip, upsampled))
    return backend.apply_convolution("head", value)


def get_kernel(parameters: Parameters, name: str) -> Any:
    """Return the weights of convolution `name` as height x width x inputs x outputs."""
    input_count, output_count, side = list_convolutions()[name]
    return parameters[name][0].reshape(side, side, input_count, output_count)


class JaxBackend:
    """Evaluates the operations of `apply_unet` on channels-last arrays."""

    apply_relu = staticmethod(jax.nn.relu)
    add_tensors = staticmethod(jnp.add)

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def apply_convolution(self, name: str, value: Any, stride: int = 1) -> Any:
        kernel = get_kernel(self._parameters, name)
        padding, layout = [(len(kernel) // 2,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
        convolved = jax.lax.conv_general_dilated(value, kernel, (stride, stride), padding, dimension_numbers=layout)
        return convolved + self._parameters[name][1]

    def double_size(self, value: Any) -> Any:
        return value.repeat(2, axis=1).repeat(2, axis=2)


class OnnxBackend:
    """Records the operations of `apply_unet` as ONNX nodes. A value is a tensor's name."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(onnx.helper.make_node(operator, inputs, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def add_constant(self, values: Any) -> str:
        self.constants.append(onnx.numpy_helper.from_array(np.array(values, np.float32), f"w{len(self.constants)}"))
        return self.constants[-1].name

    def apply_convolution(self, name: str, value: str, stride: int = 1) -> str:
        kernel = get_kernel(self._parameters, name)
        weights = map(self.add_constant, (kernel.transpose(3, 2, 0, 1), self._parameters[name][1]))
        side = len(kernel)
        return self.add_node(
            "Conv", value, *weights, kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4
        )

    def apply_relu(self, value: str) -> str:
        return self.add_node("Relu", value)

    def add_tensors(self, first: str, second: str) -> str:
        return self.add_node("Add", first, second)

    def double_size(self, value: str) -> str:
        modes = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.add_node("Resize", value, "", self.add_constant([1, 1, 2, 2]), **modes)


def initialize_parameters(rng: np.random.Generator) -> Parameters:
    parameters = {}
    for name, (input_count, output_count, side) in list_convolutions().items():
        fan_in = input_count * side**2
        weights = rng.standard_normal((fan_in, output_count), np.float32) * (0.7 / fan_in) ** 0.5
        parameters[name] = jnp.array(weights), jnp.zeros(output_count)
    return parameters


def compute_loss(parameters: Parameters, images: Any, labels: Any) -> Any:
    """Return binary cross-entropy plus the per-image Dice loss, which gives small irises as much weight as large."""
    logits = apply_unet(JaxBackend(parameters), standardize_images(images).transpose(0, 2, 3, 1))
    targets = (labels[..., None] & jnp.array(LABEL_BITS, jnp.uint8) > 0).astype(jnp.float32)
    probabilities = jax.nn.sigmoid(logits)
    overlap, total = (2 * probabilities * targets).sum(axis=(1, 2)), (probabilities + targets).sum(axis=(1, 2))
    return 4 * optax.sigmoid_binary_cross_entropy(logits, targets).mean() + 1 - ((overlap + 10) / (total + 10)).mean()


def generate_data_set(seed: int, example_count: int) -> np.ndarray:
    """Return examples x (image, labels) x height x width. The result does not depend on the process count."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(mp_context=context, initializer=cv2.setNumThreads, initargs=(1,)) as executor:
        examples = executor.map(partial(generate_example, seed), range(example_count), chunksize=250)
        return np.fromiter(examples, (np.uint8, np.shape(generate_example(seed, 0))), example_count)


def train_network(examples: np.ndarray, seed: int, step_count: int, batch_size: int) -> Parameters:
    rng = np.random.default_rng(seed)
    schedule = optax.warmup_cosine_decay_schedule(0, LEARNING_RATE, step_count // 30, step_count)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.contrib.muon(schedule, weight_decay=WEIGHT_DECAY))

    @jax.jit
    def update_parameters(parameters: Parameters, state: Any, batch: Any) -> tuple[Parameters, Any, Any]:
        batch = jnp.concatenate([batch[::2], batch[1::2, ..., ::-1]])  # Mirror half of the batch.
        loss, gradients = jax.value_and_grad(compute_loss)(parameters, batch[:, 0], batch[:, 1])
        updates, state = optimizer.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, loss

    parameters = initialize_parameters(rng)
    state, losses = optimizer.init(parameters), []
    for step in range(1, step_count + 1):
        parameters, state, loss = update_parameters(
            parameters, state, examples[rng.integers(len(examples), size=batch_size)]
        )
        losses.append(loss)
        if step % max(1, step_count // 20) == 0:
            print(f"step {step}: mean loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
    return parameters


def export_network(parameters: Parameters, output_path: Path) -> None:
    backend = OnnxBackend(parameters)
    output_name = backend.add_node("Sigmoid", apply_unet(backend, "image"))
    source, result = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, channel_count, None, None])
        for name, channel_count in (("image", 2), (output_name, len(LABEL_BITS)))
    )
    graph = onnx.helper.make_graph(backend.nodes, "iris_segmenter", [source], [result], backend.constants)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]), output_path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=30_000)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    options = parser.parse_args()
    examples = generate_data_set(options.seed, options.examples)
    export_network(train_network(examples, options.seed, options.steps, options.batch_size), options.output)


if __name__ == "__main__":
    main()
