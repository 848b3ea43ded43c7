"""The iris segmentation network, which `tools.train_iris_segmenter` trains on generated eyes."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from biogui.assets import RESOURCES
from biogui.inference import load_network
from biogui.traits.iris.geometry import FloatArray
from biogui.traits.pose import Pose, Pyramid

WEIGHTS_PATH = RESOURCES / "segmenters" / "iris.onnx"
INPUT_SIDE = 128
"""The side of the training images, in pixels. The network accepts any multiple of 16."""
_load_network = cache(load_network)


@dataclass(frozen=True, eq=False)
class Regions:
    """Per-pixel probabilities over a square window of the image."""

    pupil: FloatArray
    limbus: FloatArray
    """The whole disc inside the limbus, including the pupil and whatever the eyelids cover."""
    visible: FloatArray
    """The iris texture that no eyelid, eyelash, reflection or other object covers."""
    origin: complex
    """The image position, x + yj, of the center of the window's first pixel."""
    scale: float
    """Image pixels per window pixel."""


def standardize_images(images: Any) -> Any:
    """Convert gray NumPy or JAX `images` to the network's input: a linear and a log channel, each standardized."""
    xp = images.__array_namespace__()
    linear = xp.astype(images, xp.float32)
    channels = xp.stack([linear, 40 * xp.log(linear + 4)], axis=1)
    return (channels - channels.mean(axis=(2, 3), keepdims=True)) / (channels.std(axis=(2, 3), keepdims=True) + 1)


def predict_regions(pyramid: Pyramid, center: complex, extent: float, side: int = INPUT_SIDE) -> Regions:
    """Segment the square of `extent` image pixels around `center`, resampled to `side` pixels."""
    window = pyramid.crop_upright(Pose(center, extent), (side, side), side)
    pupil, limbus, visible = _load_network(WEIGHTS_PATH)(standardize_images(window[None]))
    scale = extent / side
    return Regions(pupil, limbus, visible, center - (1 + 1j) * scale * (side - 1) / 2, scale)
