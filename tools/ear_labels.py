"""Ear poses for the London set, propagated from fifteen model-labelled seeds."""

import numpy as np

from biogui.formats.images import read_image, to_gray
from biogui.traits.detector import FloatArray, compute_fine_features
from biogui.traits.pose import Pose, Pyramid
from tools.corpus import CorpusEntry

SEED_LABELS = {  # The top of the helix and the tip of the lobe in each person's right-profile.jpg, 900 pixels square.
    "002": (400 + 407j, 443 + 532j),
    "004": (430 + 355j, 463 + 493j),
    "006": (383 + 423j, 440 + 548j),
    "008": (387 + 377j, 433 + 518j),
    "010": (410 + 391j, 457 + 502j),
    "012": (415 + 331j, 442 + 469j),
    "014": (442 + 362j, 476 + 486j),
    "016": (416 + 400j, 464 + 520j),
    "018": (427 + 390j, 460 + 499j),
    "020": (390 + 380j, 454 + 517j),
    "022": (381 + 376j, 437 + 500j),
    "024": (426 + 339j, 445 + 465j),
    "026": (392 + 376j, 423 + 520j),
    "030": (400 + 402j, 427 + 527j),
    "032": (410 + 404j, 448 + 525j),
}
EAR_ENDPOINTS = np.array([-0.5j, 0.5j])
_THREE_QUARTER_SHIFT = -1.05 - 0.3j
_ROUNDS = 3
_KEPT_FRACTION = 0.92
"""The rest, farthest from the mean features, are discarded. A contact sheet shows that they are the wrong labels."""


def label_ears(entries: list[CorpusEntry]) -> dict[CorpusEntry, Pose]:
    """Match the mean seed features against each of `entries`, then iteratively align all poses to their mean."""
    pyramids = [Pyramid(to_gray(read_image(entry.path))) for entry in entries]
    seeds = {
        index: Pose.from_points(EAR_ENDPOINTS, np.array(SEED_LABELS[entry.person]))
        for index, entry in enumerate(entries)
        if entry.person in SEED_LABELS and entry.path.stem == "right-profile"
    }
    mean_pose = Pose(np.mean([pose.center for pose in seeds.values()]), np.mean([pose.axis for pose in seeds.values()]))
    mirrored_pose = Pose(899 - mean_pose.center.conjugate(), mean_pose.axis.conjugate(), mirrored=True)
    grid = [complex(x, y) for x in np.arange(-0.8, 0.81, 0.08) for y in np.arange(-0.64, 0.65, 0.08)]
    background = np.mean(
        [
            compute_fine_features(pyramids[seed_index], [mean_pose.apply_step(offset) for offset in grid]).mean(0)
            for seed_index in seeds
        ],
        axis=0,
    )

    template = _average_features(pyramids, seeds) - background
    poses = {}
    for index, entry in enumerate(entries):
        start = mean_pose if entry.path.stem.startswith("right") else mirrored_pose
        if "34" in entry.path.stem:
            start = start.apply_step(_THREE_QUARTER_SHIFT)
        poses[index] = _select_best_pose(
            pyramids[index],
            [start.apply_step(offset, log_scale) for offset in grid for log_scale in (0, 0.12)],
            template,
        )
    for _ in range(_ROUNDS):
        poses = {index: _optimize_pose(pyramids[index], pose, template) for index, pose in poses.items()}
        template = _average_features(pyramids, poses) - background
    mean = template + background
    distances = [
        np.linalg.norm(compute_fine_features(pyramids[index], [pose])[0] - mean) for index, pose in poses.items()
    ]
    return {entries[index]: poses[index] for index in np.argsort(distances)[: round(_KEPT_FRACTION * len(poses))]}


def _average_features(pyramids: list[Pyramid], poses: dict[int, Pose]) -> FloatArray:
    return np.mean([compute_fine_features(pyramids[index], [pose])[0] for index, pose in poses.items()], axis=0)


def _select_best_pose(pyramid: Pyramid, poses: list[Pose], template: FloatArray) -> Pose:
    return poses[int(np.argmax(compute_fine_features(pyramid, poses) @ template))]


def _optimize_pose(pyramid: Pyramid, pose: Pose, template: FloatArray) -> Pose:
    for step in (0.04, 0.04, 0.02, 0.02, 0.01, 0.01, 0.005):
        directions = (0, 1, -1, 1j, -1j)
        pose = _select_best_pose(pyramid, [pose.apply_step(direction * step) for direction in directions], template)
        pose = _select_best_pose(
            pyramid, [pose.apply_step(0j, 2 * direction * step) for direction in directions], template
        )
    return pose
