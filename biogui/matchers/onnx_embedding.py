"""A matcher for any ONNX model that maps one image to an embedding, configured by a TOML description."""

import hashlib
import tomllib
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError, model_validator

from biogui.formats.images import Image, to_color, to_gray
from biogui.inference import load_network
from biogui.matchers.base import ReferenceSet
from biogui.matchers.external import MatcherPlugin
from biogui.matchers.vectors import VectorMatcher, Vectors
from biogui.messages import _
from biogui.traits import Sample
from biogui.traits.alignment import resample_crop

_ALIGNED_TRAITS = ("face", "ear")
"""Traits whose stored crop has a fixed center and scale. The samples of other traits are resized whole."""

type _Side = Annotated[int, Field(ge=8, le=1024)]


class OnnxDescription(BaseModel):
    """The network's input is (pixel - `mean`) / `std`, for pixels from 0 to 255."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    model: Path
    """Relative to the description."""
    width: _Side
    height: _Side
    channels: Literal["rgb", "bgr", "gray"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    mean: float | list[float] = 0.0
    std: PositiveFloat | list[PositiveFloat] = 1.0
    zoom: Annotated[float, Field(ge=0.25, le=4)] = 1.0
    """For faces and ears. At 1, a face is framed as in the usual 112 x 112 ArcFace crop."""

    @model_validator(mode="after")
    def _validate_channel_counts(self) -> Self:
        if not {np.size(self.mean), np.size(self.std)} <= {1, 1 if self.channels == "gray" else 3}:
            raise ValueError("mean and std take one number, or one for each channel")
        return self


class OnnxMatcher(VectorMatcher):
    """Compares embeddings by cosine. `version` is a hash of the weights and the preprocessing."""

    def __init__(self, description: OnnxDescription) -> None:
        super().__init__()
        self._description, self._network = description, load_network(description.model)
        with description.model.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(description.model_dump_json(exclude={"name", "model"}).encode())
        self.version = digest.hexdigest()[:16]

    def compute_vectors(self, sample: Sample) -> Vectors:
        description, image = self._description, self._prepare_image(sample)
        pixels = image[..., ::-1] if description.channels == "rgb" else np.atleast_3d(image)
        blob = (pixels - np.array(description.mean, np.float32)) / np.array(description.std, np.float32)
        blob = blob.transpose(2, 0, 1) if description.layout == "nchw" else blob
        embedding = self._network(np.ascontiguousarray(blob[None])).reshape(1, -1)
        if not np.isfinite(embedding).all():
            raise ValueError(_("the model's output is not finite"))
        return embedding

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        return {_("Probe, aligned"): self._prepare_image(probe), _("Enrolled, aligned"): self._prepare_image(reference)}

    def _prepare_image(self, sample: Sample) -> Image:
        description = self._description
        if sample.trait in _ALIGNED_TRAITS:
            shape = description.height, description.width
            image = resample_crop(sample.pixels, shape, description.zoom * description.height)[0]
        else:
            image = cv2.resize(sample.pixels, (description.width, description.height), interpolation=cv2.INTER_AREA)
        return to_gray(image) if description.channels == "gray" else to_color(image)


def read_onnx_matcher(path: Path) -> MatcherPlugin:
    """Return the plugin that the TOML file `path` describes. The model is loaded when the matcher is first used."""
    try:
        description = OnnxDescription.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise ValueError("; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())) from None
    description.model = path.parent / description.model.expanduser()
    description.model.stat()  # Reports a missing model now, and not in the middle of a search.
    return MatcherPlugin(description.name, partial(OnnxMatcher, description))
