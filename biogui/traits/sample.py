"""The results of trait extraction: a `Sample` or an `AcquisitionFailure`."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.messages import Message
from biogui.traits.codes import FailureCode, Hint
from biogui.traits.provenance import Provenance
from biogui.traits.quality import Quality


class Geometry(Protocol):
    """Trait-specific features of a crop. The trait's module defines the class, and `decode_geometry` to read it."""

    def to_bytes(self) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Sample:
    """One trait of one subject, cropped from an image. It is the only input to template creation."""

    trait: str
    pixels: Image
    """A crop of bounded size with a margin around the trait. The gallery stores it as a JPEG."""
    quality: Quality
    geometry: Geometry | None = None
    """The iris boundaries, fingerprint features or the extent of a face's image, in the coordinates of `pixels`."""
    outline: tuple[NDArray[np.float32], ...] = ()
    """Closed polygons of (x, y) in the source image, for drawing over it. Not stored."""
    side: Literal["", "left", "right"] = ""
    """The side of the body, or "" if the image does not show it."""
    source: str = ""
    """The source file's path, for messages. Not stored."""
    digest: bytes = b""
    """The source file's SHA-256, which detects a repeated import."""
    has_similar_bystander: bool = False
    """True if the image shows another head of similar size, for which live capture pauses. Not stored."""
    provenance: Provenance = field(default_factory=Provenance)
    """The origin and the liveness result. Not stored."""

    def get_geometry[T: Geometry](self, geometry_type: type[T]) -> T:
        """Return `geometry`, or raise `TypeError` if it is not a `geometry_type`."""
        if not isinstance(self.geometry, geometry_type):
            raise TypeError(f"the geometry of this {self.trait} sample is not a {geometry_type.__name__}")
        return self.geometry


@dataclass(frozen=True)
class AcquisitionFailure:
    """A failure to acquire a sample from an image. It is an ordinary result, so it is returned and not raised."""

    message: Message[FailureCode]
    hint_code: Hint | None = None

    @property
    def code(self) -> FailureCode:
        return self.message.code

    @property
    def reason(self) -> str:
        """The text of `message`, such as "no iris found"."""
        return str(self.message)

    @property
    def hint(self) -> str:
        """The text of `hint_code`, or "" if there is none."""
        return self.hint_code.text if self.hint_code else ""
