"""Train the built-in face or ear detector.

    python -m tools.train_detectors DATA face|ear

Requires the YuNet model, whose landmarks label the faces. Takes about five minutes on one core.
"""

import argparse
import warnings
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor

from biogui.assets import RESOURCES
from biogui.traits.detector import (
    SCAN_CELL_SIZE,
    SCAN_CELLS,
    Detector,
    FloatArray,
    Perceptron,
    compute_fine_features,
    compute_window_features,
    list_size_batches,
)
from biogui.traits.pose import Pose, Pyramid, get_center
from tools.augmentation import (
    add_hard_lighting,
    apply_capture_faults,
    degrade_or_occlude,
    generate_smooth_noise,
    to_bytes,
    vary_lighting,
    warp_shape,
)
from tools.clutter import generate_clutter
from tools.examples import Example, generate_synthetic_examples, load_real_examples

TRAIT_HEIGHT, PATCH_SIZE = 64, 144
MEAN_ROLL = {"face": 0.0, "ear": -0.2}
"""In radians. A right ear is inclined backward."""
TEMPLATE_ROLLS = np.radians([-36, -18, 0, 18, 36])
FRAME_HEIGHTS = {"face": (1.1, 2.6), "ear": (1.2, 1.9)}
"""The range of camera frame heights, in trait heights, which scales the degradations."""
COARSE_ERROR, FINE_ERROR, FINAL_ERROR = (0.09, 0.17), (0.035, 0.06), (0.018, 0.03)
"""The standard deviations of translation and of log scale and rotation at the start of each stage."""
CENTERED_POSE = Pose(complex(PATCH_SIZE - 1, PATCH_SIZE - 1) / 2, TRAIT_HEIGHT)


class DetectorTrainer:
    def __init__(self, trait: str, examples: list[Example], rng: Generator) -> None:
        self.trait, self.examples, self.rng = trait, examples, rng
        self.patches = [
            (Pyramid(example.gray).crop_upright(example.pose, (PATCH_SIZE, PATCH_SIZE), TRAIT_HEIGHT), example.yaw)
            for example in examples
            if example.pose
        ]
        self.backgrounds = [generate_clutter(rng, PATCH_SIZE) for _ in range(400)]

    def train_detector(self) -> Detector:
        detector = self._train_templates(None)
        detector = replace(
            detector, rough=self._train_aligner(COARSE_ERROR, 96), fine=self._train_aligner(FINE_ERROR, 96)
        )
        positives = self._collect_aligned_positives(detector, 14000)
        negatives = self._mine_negatives(detector, 500)
        detector = replace(detector, judge=self._train_classifier(positives, negatives, 6))
        detector = replace(
            self._train_templates(detector), rough=detector.rough, fine=detector.fine, judge=detector.judge
        )
        for _ in range(2):
            negatives = np.vstack([negatives, self._mine_negatives(detector, 1000)])
            detector = replace(detector, judge=self._train_classifier(positives, negatives, 10))
        return detector

    def _generate_positive(self) -> tuple[Pyramid, float]:
        """Return a randomly augmented example with the trait at `CENTERED_POSE`, and its yaw."""
        rng = self.rng
        patch, yaw = self.patches[rng.integers(len(self.patches))]
        if self.trait == "face" and rng.random() < 0.5:
            patch = patch[:, ::-1].copy()
        patch = vary_lighting(warp_shape(patch, rng, TRAIT_HEIGHT, 1.3 if self.trait == "ear" else 0.6), rng)
        if rng.random() < 0.4:
            patch = add_hard_lighting(patch, rng, TRAIT_HEIGHT)
        if rng.random() < 0.5:
            patch = self._replace_background(patch)
        if rng.random() < 0.35:  # A close-up, with the replicated border that cropping adds.
            half_width = 0.3 if self.trait == "ear" else 0.38
            margins = np.array([0.5, 0.5, half_width, half_width]) + rng.uniform(-0.04, 0.3, 4)
            top, bottom, left, right = (PATCH_SIZE / 2 - TRAIT_HEIGHT * margins).astype(int)
            patch = np.pad(patch[top:-bottom, left:-right], ((top, bottom), (left, right)), mode="edge")
        frame = TRAIT_HEIGHT * rng.uniform(*FRAME_HEIGHTS[self.trait])
        return Pyramid(degrade_or_occlude(patch, rng, rng.choice(3, p=(0.35, 0.35, 0.3)), frame)), yaw

    def _replace_background(self, patch: np.ndarray) -> np.ndarray:
        rng = self.rng
        y, x = (np.mgrid[:PATCH_SIZE, :PATCH_SIZE].astype(np.float32) - PATCH_SIZE / 2) / TRAIT_HEIGHT
        half_width, half_height = (0.33, 0.54) if self.trait == "ear" else (0.45, 0.55)
        distance = np.hypot(x / half_width, y / half_height) + 0.08 * generate_smooth_noise(rng, patch.shape, 8)
        outside = ((distance - rng.uniform(1, 1.3)) * 8).clip(0, 1)
        background = self.backgrounds[rng.integers(len(self.backgrounds))] if rng.random() < 0.5 else patch
        return to_bytes(patch * (1 - outside) + outside * background * rng.uniform(0.15, 1.1))

    def _perturb_pose(self, error: tuple[float, float], count: int, base_pose: Pose = CENTERED_POSE) -> list[Pose]:
        steps = self.rng.standard_normal((count, 2, 2)) @ (1, 1j) * error * self.rng.uniform(0.3, 1.4, (count, 1))
        return [base_pose.apply_step(complex(shift), complex(log_transform)) for shift, log_transform in steps]

    def _generate_scene(self) -> tuple[Pyramid, Pose | None]:
        """Return a random image and the trait's pose in it, or None if it has no trait."""
        rng, side = self.rng, int(self.rng.integers(100, 200))
        if rng.random() < 0.45:
            return Pyramid(apply_capture_faults(generate_clutter(rng, side), rng, rng.integers(2))), None
        example = self.examples[rng.integers(len(self.examples))]
        extent = len(example.gray) * np.exp(rng.uniform(-1.6, 0)) if len(example.gray) > 300 else len(example.gray)
        offset = complex(*rng.normal(0, 0.2, 2)) * (len(example.gray) - extent)
        view = Pose(get_center(example.gray) + offset, extent * np.exp(1j * rng.normal(0, 0.3)), rng.random() < 0.5)
        image = vary_lighting(Pyramid(example.gray).crop_upright(view, (side, side), side), rng)
        truth = None
        if example.pose:
            truth = Pose(
                get_center(image) + side * view.compute_step(example.pose)[0], side * example.pose.size / extent
            )
        return Pyramid(degrade_or_occlude(image, rng, rng.integers(3), side)), truth

    def _find_false_poses(self, detector: Detector | None, aligned: bool) -> tuple[Pyramid, list[Pose]]:
        pyramid, truth = self._generate_scene()
        side, rng = len(pyramid.image), self.rng
        if detector is None:
            axes = side * np.exp(rng.uniform(-1.5, 0.2, 25) + 1j * rng.normal(0, 0.4, 25))
            poses = [Pose(complex(*rng.uniform(0, side, 2)), complex(axis)) for axis in axes]
        else:
            poses = [
                pose for sizes in list_size_batches((side, side)) for pose in detector.propose_poses(pyramid, sizes)
            ]
            if aligned:
                poses = [detection.pose for detection in detector.align_poses(pyramid, poses, min_log_odds=-8)]
        return pyramid, [pose for pose in poses if truth is None or not _is_overlapping(pose, truth)]

    def _train_templates(self, previous_detector: Detector | None) -> Detector:
        """Train one linear template per roll angle, with hard negatives from `previous_detector` if it is given."""
        rng, template_rolls = self.rng, TEMPLATE_ROLLS + MEAN_ROLL[self.trait]
        negatives = []
        for miner in (None, previous_detector) if previous_detector else (None,):
            for _ in range(400):
                pyramid, poses = self._find_false_poses(miner, aligned=False)
                upright = [Pose(pose.center, pose.size, rng.random() < 0.5) for pose in poses]
                negatives.append(compute_window_features(pyramid, upright, SCAN_CELLS, SCAN_CELL_SIZE))
        captures = [self._generate_positive()[0] for _ in range(3000)]
        sides = (False, True) if self.trait == "ear" else (False,)
        templates, biases = [], []
        for roll in template_rolls:
            windows = [self._perturb_pose((0.04, 0.08), 1, CENTERED_POSE.apply_step(0j, -1j * roll)) for _ in captures]
            positives = [
                compute_window_features(*pair, SCAN_CELLS, SCAN_CELL_SIZE)
                for pair in zip(captures, windows, strict=True)
            ]
            features = np.vstack(positives + negatives)
            mean = features.mean(axis=0)
            model = LogisticRegression(C=0.02, max_iter=40).fit(
                features - mean, np.arange(len(features)) < len(captures)
            )
            template = model.coef_.reshape(*SCAN_CELLS, -1)
            templates += [_mirror_template(template) if side else template for side in sides]
            biases += [model.intercept_[0] - model.coef_[0] @ mean] * len(sides)
        mirrored = np.tile(sides, len(template_rolls)).astype(np.float32)
        rolls = np.repeat(template_rolls, len(sides)) * (1 - 2 * mirrored)
        arrays = (np.stack(templates, axis=-1), np.array(biases), rolls, mirrored)
        size = compute_fine_features(captures[0], []).shape[1]
        untrained = Perceptron(*(np.zeros(shape, np.float32) for shape in ((size, 1), 1, (1, 5), 5)))
        return Detector(*(array.astype(np.float32) for array in arrays), untrained, untrained, untrained)

    def _train_aligner(self, error: tuple[float, float], width: int) -> Perceptron:
        features, targets = [], []
        for _ in range(24000):
            pyramid, yaw = self._generate_positive()
            poses = self._perturb_pose(error, 3)
            features.append(compute_fine_features(pyramid, poses))
            targets += [(*np.array(pose.compute_step(CENTERED_POSE)).view(float), yaw) for pose in poses]
        scale = np.array([error[0], error[0], error[1], error[1], 0.5], np.float32)
        model = MLPRegressor(hidden_layer_sizes=(width,), alpha=0.05, batch_size=256, random_state=0)
        network = _fit_perceptron(model, np.vstack(features), np.array(targets, np.float32) / scale, 12)
        return replace(network, output=network.output * scale, output_bias=network.output_bias * scale)

    def _collect_aligned_positives(self, detector: Detector, count: int) -> FloatArray:
        """Return the features of `count` positives, both as aligned by `detector` and near the ground truth."""
        features = []
        for _ in range(count):
            pyramid, _ = self._generate_positive()
            aligned_poses = [
                detection.pose for detection in detector.align_poses(pyramid, self._perturb_pose(FINE_ERROR, 1))
            ]
            features.append(compute_fine_features(pyramid, aligned_poses + self._perturb_pose(FINAL_ERROR, 1)))
        return np.vstack(features)

    def _mine_negatives(self, detector: Detector, scenes: int) -> FloatArray:
        features = [compute_fine_features(*self._find_false_poses(detector, aligned=True)) for _ in range(scenes)]
        if self.trait == "ear":  # An ear aligned as the opposite side is a negative.
            for _ in range(scenes):
                pyramid, _ = self._generate_positive()
                flipped = self._perturb_pose(FINE_ERROR, 1, replace(CENTERED_POSE, mirrored=True))
                features.append(
                    compute_fine_features(
                        pyramid, [detection.pose for detection in detector.align_poses(pyramid, flipped, -8)]
                    )
                )
        return np.vstack(features)

    def _train_classifier(self, positives: FloatArray, negatives: FloatArray, epochs: int) -> Perceptron:
        features = np.vstack([positives, negatives])
        model = MLPClassifier(hidden_layer_sizes=(96,), alpha=0.05, batch_size=256, random_state=0)
        print(f"classifier: {len(positives)} windows with the trait, {len(negatives)} without", flush=True)
        return _fit_perceptron(model, features, np.arange(len(features)) < len(positives), epochs)


def _is_overlapping(pose: Pose, truth: Pose) -> bool:
    return abs(pose.center - truth.center) < 0.3 * truth.size and 0.6 < pose.size / truth.size < 1.6


def _mirror_template(template: FloatArray) -> FloatArray:
    """Return `template` for the mirrored image: its columns reversed and its orientation bins reflected."""
    directions = (template.shape[2] - 1) * 2 // 3
    signed = (directions // 2 - np.arange(directions)) % directions
    unsigned = directions + -np.arange(directions // 2) % (directions // 2)
    return template[:, ::-1][..., [*signed, *unsigned, -1]]


def _fit_perceptron(
    model: MLPRegressor | MLPClassifier, features: FloatArray, targets: np.ndarray, epochs: int
) -> Perceptron:
    """Train `model` on centered `features` with a decaying learning rate. The first layer absorbs the centering."""
    mean = features.mean(axis=0)
    features -= mean
    for rate, fraction in ((1e-3, 0.5), (3e-4, 0.3), (6e-5, 0.2)):
        model.set_params(learning_rate_init=rate, max_iter=max(1, round(fraction * epochs)), warm_start=True)
        model.fit(features, targets)
    hidden, output = model.coefs_
    return Perceptron(hidden, model.intercepts_[0] - mean @ hidden, output, model.intercepts_[1])


def save_detector(detector: Detector, path: Path) -> None:
    arrays = {}
    for name, value in asdict(detector).items():
        arrays |= (
            {f"{name}.{part}": array for part, array in value.items()} if isinstance(value, dict) else {name: value}
        )
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **{name: array.astype(np.float16) for name, array in arrays.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("trait", choices=MEAN_ROLL)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # The epoch count is limited deliberately.
    cv2.setNumThreads(1)
    examples = load_real_examples(options.data, options.trait) + generate_synthetic_examples(options.trait)
    trainer = DetectorTrainer(options.trait, examples, np.random.default_rng(1))
    save_detector(trainer.train_detector(), RESOURCES / "locators" / f"{options.trait}.npz")


if __name__ == "__main__":
    main()
