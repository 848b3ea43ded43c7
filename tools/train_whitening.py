"""Fit the whitening transforms of the `gradient` and `deep` matchers.

    python -m tools.train_whitening DATA face|ear

Requires the YuNet and ResNet-18 models. Takes about a minute. Run `tools.calibrate` afterward.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd

from biogui.assets import RESOURCES
from biogui.formats.images import Image
from biogui.matchers.deep import compute_deep_features
from biogui.matchers.gradient import compute_gradient_features, extract_windows
from biogui.matchers.whitening import Whitening, build_elliptical_window
from biogui.traits.alignment import CROP_TRAIT_HEIGHT
from biogui.traits.pose import Pyramid
from tools.augmentation import add_hard_lighting, degrade_image, vary_lighting, warp_shape
from tools.examples import Example, generate_synthetic_examples, load_real_examples

FEATURES = {"gradient": (compute_gradient_features, 16), "deep": (compute_deep_features, 24)}
"""By name: the feature function, and the channels kept per cell so that a template fits in 8 KB."""
NUISANCE_DIRECTIONS = 300
STYLE_WEIGHT = 300
"""The weight of a style's mean vector, in captures."""
CAPTURES_PER_GROUP = 8
VARIANTS_PER_VIEW = 4
"""The number of additional virtual subjects created by warping each real view."""


def generate_capture_groups(trait: str, examples: list[Example], rng: Generator) -> Iterator[tuple[str, list[Image]]]:
    """Yield groups of mated windows, each with a style key that encodes its source set, view and lighting."""
    views = defaultdict(list)
    for example in examples:
        if example.pose:
            views[example.subject_id, example.view].append(
                Pyramid(example.gray).crop_upright(example.pose, (192, 192), CROP_TRAIT_HEIGHT)
            )
    for (subject_id, view), crops in views.items():
        for variant in range(VARIANTS_PER_VIEW + 1):
            seed = rng.integers(2**32)
            warped_crops = [
                warp_shape(crop, np.random.default_rng(seed), CROP_TRAIT_HEIGHT, 1.6 * bool(variant)) for crop in crops
            ]
            if variant % 2:
                warped_crops = [
                    add_hard_lighting(crop, np.random.default_rng(seed), CROP_TRAIT_HEIGHT) for crop in warped_crops
                ]
            if flipped := trait == "face" and rng.random() < 0.5:
                warped_crops = [crop[:, ::-1].copy() for crop in warped_crops]
            style = f"{subject_id.partition('/')[0]} {view} {variant % 2} {flipped}"
            yield (
                style,
                [
                    _simulate_capture(trait, warped_crops[index % len(warped_crops)], rng)
                    for index in rng.permutation(10)[:CAPTURES_PER_GROUP]
                ],
            )


def _simulate_capture(trait: str, crop: Image, rng: Generator) -> Image:
    crop = vary_lighting(warp_shape(crop, rng, CROP_TRAIT_HEIGHT, 0.5), rng, 0.7)
    if rng.random() < 0.25:
        crop = add_hard_lighting(crop, rng, CROP_TRAIT_HEIGHT)
    crop = degrade_image(
        crop, rng, rng.integers(3), CROP_TRAIT_HEIGHT * rng.uniform(1.2, 2.4 if trait == "face" else 1.9)
    )
    shift, log_transform = rng.normal(size=(2, 2)) @ (1, 1j) * (0.018, 0.03)
    return extract_windows(trait, crop, ((complex(shift), complex(log_transform)),))[0]


def fit_whitening(groups: np.ndarray, styles: np.ndarray, channels: int) -> Whitening:
    """Fit a whitening to `groups`, which is subjects x captures x rows x columns x channels."""
    maps = groups.reshape(-1, *groups.shape[2:])
    mean = maps.mean(axis=0)
    cells = ((maps[::7] - mean) * build_elliptical_window(*mean.shape[:2])).reshape(-1, mean.shape[2])
    variances, axes = np.linalg.eigh(cells.T @ cells)
    variances, axes = variances[::-1][:channels], axes[:, ::-1][:, :channels]
    whitening = Whitening(mean, axes / np.sqrt(variances / variances[channels // 2] + 0.5), np.empty(0))

    vectors = whitening.whiten_cells(maps).reshape(*groups.shape[:2], -1)
    within = (vectors - vectors.mean(axis=1, keepdims=True)).reshape(len(maps), -1)
    # A style's mean vector is common to all subjects, so it is a nuisance direction.
    shared = [vectors[styles == style].mean(axis=(0, 1)) * np.sqrt(STYLE_WEIGHT) for style in sorted(set(styles))]
    varying = np.vstack([within, shared])
    _, singular_values, directions = randomized_svd(varying, NUISANCE_DIRECTIONS, n_iter=3, random_state=0)
    return replace(whitening, nuisance=directions * np.sqrt(1 - singular_values[-1] / singular_values)[:, None])


def train_whitenings(trait: str, examples: list[Example]) -> dict[str, Whitening]:
    styles, groups = zip(*generate_capture_groups(trait, examples, np.random.default_rng(1)), strict=True)
    return {
        name: fit_whitening(
            np.array([[compute_features(window) for window in group] for group in groups]), np.array(styles), channels
        )
        for name, (compute_features, channels) in FEATURES.items()
    }


def save_whitening(whitening: Whitening, path: Path) -> None:
    scale = (np.abs(whitening.nuisance).max(axis=1, keepdims=True) / 127 + 1e-12).astype(np.float32)
    path.parent.mkdir(exist_ok=True)
    nuisance = np.ascontiguousarray(np.rint(whitening.nuisance / scale), np.int8)
    np.savez_compressed(path, mean=whitening.mean, mixing=whitening.projection, nuisance=nuisance, nuisance_scale=scale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("trait", choices=("face", "ear"))
    options = parser.parse_args()
    examples = load_real_examples(options.data, options.trait) + generate_synthetic_examples(options.trait)
    for name, whitening in train_whitenings(options.trait, examples).items():
        save_whitening(whitening, RESOURCES / "whitening" / f"{options.trait}-{name}.npz")


if __name__ == "__main__":
    main()
