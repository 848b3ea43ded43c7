"""The seeded parameters that all images of one synthetic subject share."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biogui.demo.paint import Array, interpolate_linear, parse_color

_SKIN_COLORS = ("f6d5c0", "efc3a4", "e2ae88", "cd9468", "b17850", "925e3e", "744a33")
_DARK_HAIR = ("2a2223", "35271f", "4a3226")
_LIGHT_HAIR = ("5e3f2a", "80552f", "9a5430", "b88f55", "c9a872", "6a3a2a")
_GRAY_HAIR = ("9f9d9f", "bfbcb9", "86837f")
_DARK_EYES = ("7c4e30", "87603a", "744c36")
_LIGHT_EYES = ("6c93b3", "74905e", "96804a", "8497a3", "8c5a30")
_CLOTHES_AND_BACKDROPS = (
    ("2f5d7c", "f1dfc4"), ("b5523f", "cfe2e0"), ("3e6b57", "f2dad2"), ("d9a441", "c9d9ea"), ("5b4b8a", "e6e6cd"),
    ("30384a", "d3e4d0"), ("c9707d", "dbe3f0"), ("2c8486", "f3e4cf"), ("ece6da", "b9cfd6"), ("7d3345", "e0d9ec"),
)  # fmt: skip


@dataclass(frozen=True)
class Appearance:
    seed: int
    feminine: bool

    def create_rng(self, part: str, shot: int = 0) -> np.random.Generator:
        """Return an independent generator for `part` and `shot`, so that changing one part affects no other."""
        return np.random.default_rng([self.seed, zlib.crc32(f"{part} {shot}".encode())])

    def sample_range(self, part: str, low: float, high: float) -> float:
        """Return the value of `part` in [`low`, `high`]. The arcsine distribution separates subjects further."""
        fraction = (1 - np.cos(np.pi * self._hash_to_fraction(part))) / 2
        return float(low + (high - low) * fraction)

    def has_feature(self, part: str, probability: float) -> bool:
        return self._hash_to_fraction(part) < probability

    def choose_option[Option](self, part: str, options: tuple[Option, ...]) -> Option:
        return options[int(self._hash_to_fraction(part) * len(options))]

    def _hash_to_fraction(self, part: str) -> float:
        return int.from_bytes(hashlib.blake2s(f"{self.seed} {part}".encode(), digest_size=4).digest()) / 2**32

    @cached_property
    def age(self) -> float:
        """From 0 (a young adult) to 1 (old)."""
        return self._hash_to_fraction("age") ** 1.6

    @cached_property
    def skin(self) -> Array:
        index, fraction = divmod(self._hash_to_fraction("skin") * (len(_SKIN_COLORS) - 1), 1)
        return interpolate_linear(
            parse_color(_SKIN_COLORS[int(index)]), parse_color(_SKIN_COLORS[int(index) + 1]), fraction
        )

    @property
    def skin_shadow(self) -> Array:
        return self.skin * (0.5, 0.52, 0.64)

    @property
    def has_light_skin(self) -> bool:
        return self.has_feature("skin", 0.45)

    @cached_property
    def hair(self) -> Array:
        return parse_color(
            self.choose_option(
                "hair", _GRAY_HAIR if self.age > 0.78 else _LIGHT_HAIR if self.has_light_skin else _DARK_HAIR
            )
        )

    @cached_property
    def eyes(self) -> Array:
        return parse_color(self.choose_option("eyes", _LIGHT_EYES if self.has_light_skin else _DARK_EYES))

    @property
    def clothes(self) -> Array:
        return parse_color(self.choose_option("palette", _CLOTHES_AND_BACKDROPS)[0])

    @property
    def backdrop(self) -> Array:
        return parse_color(self.choose_option("palette", _CLOTHES_AND_BACKDROPS)[1])


@dataclass(frozen=True)
class Proportions:
    """Millimeters from the midpoint of the eyes, spanning approximately the adult range."""

    eye_x: float
    cheek: float
    jaw: float
    chin_y: float
    nose_y: float
    nose_half_width: float
    mouth_y: float
    mouth_half_width: float

    @classmethod
    def from_appearance(cls, appearance: Appearance) -> Proportions:
        cheek = appearance.sample_range("cheek", 65, 75) + (0 if appearance.feminine else 2)
        nose_y = appearance.sample_range("nose length", 30, 45)
        mouth_y = nose_y + appearance.sample_range("upper lip", 23, 31)
        return cls(
            eye_x=cheek * appearance.sample_range("eye spacing", 0.425, 0.5),
            cheek=cheek,
            jaw=cheek * (appearance.sample_range("jaw", 0.7, 0.82) + (0 if appearance.feminine else 0.05)),
            chin_y=mouth_y + appearance.sample_range("chin", 36, 45) + (0 if appearance.feminine else 4),
            nose_y=nose_y,
            nose_half_width=appearance.sample_range("nose width", 13.5, 19) + (0 if appearance.has_light_skin else 2),
            mouth_y=mouth_y,
            mouth_half_width=appearance.sample_range("mouth width", 22, 30),
        )
