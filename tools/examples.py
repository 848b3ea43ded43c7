"""Labeled face and ear training examples: the even-numbered London and ORL subjects, and synthetic subjects."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from biogui import models
from biogui.demo.people import make_people
from biogui.formats.images import Image, read_image, to_gray
from biogui.traits.pose import Pose, Pyramid
from biogui.traits.yunet import LANDMARKS, detect_faces, estimate_yaw
from tests.support.ground_truth import GroundTruth, get_head_ground_truth, get_photograph_ground_truth
from tools.corpus import TRAINING_SETS, CorpusEntry, read_index
from tools.ear_labels import EAR_ENDPOINTS, label_ears

THREE_QUARTER_EAR_YAW = 0.5
_SYNTHETIC_COUNT, _SYNTHETIC_SEED = 24, 7001


@dataclass(frozen=True, eq=False)
class Example:
    subject_id: str
    view: str
    """Equal for a subject's images that show the trait from the same side."""
    gray: Image
    pose: Pose | None
    """None if the image has no usable instance of the trait."""
    yaw: float = 0.0


def load_real_examples(data_directory: Path, trait: str) -> list[Example]:
    fronts, profiles = (
        [entry for entry in read_index(data_directory, indexed_trait) if entry.set in TRAINING_SETS]
        for indexed_trait in ("face", "ear")
    )
    if trait == "face":
        examples = [
            Example(entry.subject_id, _get_view_name(entry), to_gray(read_image(entry.path)), None)
            for entry in profiles
        ]
        for entry in fronts:
            image = read_image(entry.path)
            detection = detect_faces(Pyramid(image), models.require_model(models.YUNET))[0]
            examples.append(
                Example(entry.subject_id, _get_view_name(entry), to_gray(image), detection.pose, detection.yaw)
            )
        return examples
    three_quarter_views = [entry for entry in fronts if "34" in entry.path.stem]
    poses = label_ears(profiles + three_quarter_views)
    return [
        Example(
            entry.subject_id,
            _get_view_name(entry),
            to_gray(read_image(entry.path)),
            poses.get(entry),
            THREE_QUARTER_EAR_YAW * (entry in three_quarter_views),
        )
        for entry in profiles + fronts
        if entry in poses or entry not in profiles + three_quarter_views
    ]


def generate_synthetic_examples(trait: str) -> list[Example]:
    """Generate examples of `trait` from subjects other than the demo's. Their iris images are negatives."""
    examples = []
    for index, person in enumerate(make_people(_SYNTHETIC_COUNT, _SYNTHETIC_SEED)):
        yaws = (0, (-1) ** index * 30, (-1) ** index * 88) if trait == "face" else (0, (-1) ** index * 88)
        images = [(person.render_head(yaw), get_head_ground_truth(person, yaw)) for yaw in yaws]
        images += [
            (person.photograph(shown_trait), get_photograph_ground_truth(person, shown_trait))
            for shown_trait in ("ear", "iris")
        ]
        examples += [
            Example(f"made-up/{index}", str(view), to_gray(image), *_derive_label(trait, truth))
            for view, (image, truth) in enumerate(images)
        ]
    return examples


def _derive_label(trait: str, truth: GroundTruth) -> tuple[Pose | None, float]:
    if trait == "face" and truth.face is not None:
        points = truth.face @ np.array([1, 1j])
        return Pose.from_points(LANDMARKS, points), abs(estimate_yaw(points))
    if trait == "ear" and truth.ear is not None:
        return replace(
            Pose.from_points(EAR_ENDPOINTS, truth.ear @ np.array([1, 1j])), mirrored=truth.ear_side == "left"
        ), 0.0
    return None, 0.0


def _get_view_name(entry: CorpusEntry) -> str:
    return entry.path.stem.removesuffix("-smiling") if entry.set == "london" else "front"
