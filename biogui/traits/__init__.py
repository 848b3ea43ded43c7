"""The trait registry. Each trait is a module whose `extract_sample` converts an image to a `Sample`."""

from dataclasses import dataclass
from importlib import import_module

from biogui.formats.images import Image
from biogui.messages import N_, _
from biogui.traits.codes import FailureCode, Hint
from biogui.traits.quality import Quality
from biogui.traits.sample import AcquisitionFailure, Geometry, Sample

__all__ = [
    "TRAITS",
    "AcquisitionFailure",
    "FailureCode",
    "Hint",
    "Quality",
    "Sample",
    "Trait",
    "decode_geometry",
    "encode_geometry",
]


@dataclass(frozen=True)
class Trait:
    """A trait's metadata. The module `biogui.traits.<name>` is imported on first use, to keep startup fast."""

    name: str
    instruction_template: str
    """The guidance shown to the subject during capture, untranslated."""
    icon: str
    """A Material Design icon's name."""
    single_trait_margin: float | None
    """The evidence above the threshold required to identify by this trait alone, or None if that is never allowed."""
    instance_count: int = 1
    """The number of mutually non-matching instances per subject and side: 2 for the iris, 1 for the face."""

    @property
    def instruction(self) -> str:
        """`instruction_template` in the current language."""
        return _(self.instruction_template)

    def extract_sample(self, image: Image) -> Sample | AcquisitionFailure:
        """Detect and align the trait in `image` and assess its quality. Thread-safe."""
        return import_module(f"{__name__}.{self.name}").extract_sample(image)


TRAITS = {
    trait.name: trait
    for trait in (
        Trait("face", N_("Look straight at the camera"), "face-recognition", single_trait_margin=0.7),
        Trait("ear", N_("Turn your head to show an ear"), "ear-hearing", single_trait_margin=None),
        Trait(
            "iris", N_("Bring one eye close and open it wide"), "eye-outline", single_trait_margin=0.0, instance_count=2
        ),
        Trait(
            "finger",
            N_("Press a finger flat on the scanner"),
            "fingerprint",
            single_trait_margin=0.0,
            instance_count=10,
        ),
    )
}


def encode_geometry(sample: Sample) -> bytes:
    """Serialize `sample.geometry` for storage. The result is empty if the sample has none."""
    return sample.geometry.to_bytes() if sample.geometry else b""


def decode_geometry(trait: str, data: bytes) -> Geometry | None:
    """Invert `encode_geometry` for a sample of `trait`."""
    return import_module(f"{__name__}.{trait}").decode_geometry(data) if data else None
