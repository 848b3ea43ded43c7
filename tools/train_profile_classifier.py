"""Train the liveness check's profile classifier.

    python -m tools.train_profile_classifier DATA

Positives are turned views of the even-numbered people of the London set, and of synthetic subjects other than the
demo's. Negatives are the frontal images of the same people and of ORL, as they are and on simulated sheets. YuNet
labels the faces. Takes about a minute on one core.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from biogui import models
from biogui.capture.liveness.profile_classifier import WEIGHTS_PATH, WINDOW_OFFSET, compute_profile_features
from biogui.demo.people import make_people
from biogui.demo.photograph import Photograph, SheetShape
from biogui.formats.images import read_image, shrink_image, to_color, to_gray
from biogui.traits.pose import Pose, Pyramid
from biogui.traits.yunet import LANDMARKS, estimate_yaw
from tools.augmentation import degrade_or_occlude, to_bytes, vary_lighting, warp_shape
from tools.clutter import generate_clutter
from tools.corpus import TRAINING_SETS, read_index

IMAGE_SIDE, PATCH_SIDE, FACE_SIZE = 320, 144, 64
PATCH_POSE = Pose(complex(PATCH_SIDE - 1, PATCH_SIDE - 1) / 2, FACE_SIZE)
EYES_AND_MOUTH = [0, 1, 3, 4]
MIDLINE = LANDMARKS[EYES_AND_MOUTH].mean()
SHEETS_PER_IMAGE = (SheetShape.SCREEN, SheetShape.BENT, *[SheetShape.WRAPPED] * 3, *[SheetShape.FOLDED] * 4) * 2
POSITIVE_COPIES, NEGATIVE_COPIES, REGULARIZATION = 12, 2, 10


def load_subjects(data_directory):
    """Return (frontal images, turned images) for each subject."""
    subjects = defaultdict(lambda: ([], []))
    for entry in (*read_index(data_directory, "face"), *read_index(data_directory, "ear")):
        frontal, turned = subjects[entry.set, entry.person]
        if entry.set in TRAINING_SETS and (entry.set == "london" or not frontal):
            is_turned = entry.set == "london" and not entry.path.stem.startswith("front")
            (turned if is_turned else frontal).append(read_image(entry.path))
    for person in make_people(30, seed=7001):
        views = [person.render_head(yaw, shot)[:, 80:560] for shot, yaw in enumerate((0, 45, -55, 65, -75, 88))]
        subjects["synthetic", person.name] = views[:1], views[1:]
    return [[list(map(fit_to_square, images)) for images in views] for views in subjects.values() if views[0]]


def fit_to_square(image):
    image = to_color(shrink_image(image, IMAGE_SIDE))
    top, left = (IMAGE_SIDE - np.array(image.shape[:2])) // 2
    return cv2.copyMakeBorder(image, top, top, left, left, cv2.BORDER_REPLICATE)


def detect_landmarks(detector, image):
    detector.setInputSize(image.shape[1::-1])
    faces = detector.detect(image)[1]
    return None if faces is None else (faces[0, 4:14:2] + 1j * faces[0, 5:14:2]).astype(complex)


def crop_patch(image, pose):
    return Pyramid(to_gray(image)).crop_upright(pose, (PATCH_SIDE, PATCH_SIDE), FACE_SIZE)


def collect_patches(subjects, rng):
    """Return the positive and the negative patches, centered on the face's midline and facing right."""
    detector = cv2.FaceDetectorYN.create(str(models.require_model(models.YUNET)), "", (IMAGE_SIDE, IMAGE_SIDE), 0.6)
    positives, negatives = [], []
    for frontal, turned in subjects:
        poses = [Pose.from_points(LANDMARKS, detect_landmarks(detector, image)) for image in frontal]
        for image in turned:
            if (points := detect_landmarks(detector, image)) is not None:
                midline = Pose(points[EYES_AND_MOUTH].mean(), poses[0].size, estimate_yaw(points) < 0)
                positives.append(crop_patch(image, midline))
        for image, pose in zip(frontal, poses, strict=True):
            negatives.append(crop_patch(image, pose.apply_step(MIDLINE)))
            for shape in SHEETS_PER_IMAGE:
                photograph, yaw = Photograph(image, pose, shape, rng), rng.uniform(15, 70) * rng.choice([-1, 1])
                midline = replace(photograph.locate_face(yaw).apply_step(MIDLINE), mirrored=yaw < 0)
                negatives.append(crop_patch(photograph.render_frame(yaw), midline))
    return positives, negatives


def replace_background(patch, background):
    """Replace the uniform region in front of the face, unless it leaks into the head."""
    mask = np.zeros((PATCH_SIDE + 2, PATCH_SIDE + 2), np.uint8)
    flags = 4 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE | 1 << 8
    cv2.floodFill(patch.copy(), mask, (PATCH_SIDE - 9, 60), 0, 10, 10, flags)
    alpha = cv2.GaussianBlur(mask[1:-1, 1:-1].astype(np.float32), (0, 0), 0.7)
    return patch if alpha[72, 55] > 0.1 else to_bytes(patch * (1 - alpha) + background * alpha)


def compute_augmented_features(patch, backgrounds, rng):
    if rng.random() < 0.6:
        patch = replace_background(patch, backgrounds[rng.integers(len(backgrounds))] * rng.uniform(0.2, 1.2))
    patch = vary_lighting(warp_shape(patch, rng, FACE_SIZE, 0.6), rng)
    patch = degrade_or_occlude(patch, rng, rng.choice(2), 2 * FACE_SIZE)
    shift, log_transform = complex(*rng.normal((WINDOW_OFFSET, 0), 0.05)), complex(*rng.normal(0, (0.08, 0.12)))
    return compute_profile_features(Pyramid(patch), [PATCH_POSE.apply_step(shift, log_transform)])[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    rng = np.random.default_rng(0)
    cv2.setNumThreads(1)
    positives, negatives = collect_patches(load_subjects(parser.parse_args().data_directory), rng)
    backgrounds = [generate_clutter(rng, PATCH_SIDE) for _ in range(100)]
    wrong_direction = [patch[:, ::-1].copy() for patch in positives]
    patches = positives * POSITIVE_COPIES + negatives * NEGATIVE_COPIES + wrong_direction + backgrounds * 3
    features = np.array([compute_augmented_features(patch, backgrounds, rng) for patch in patches])
    labels = np.arange(len(patches)) < len(positives) * POSITIVE_COPIES
    model = LogisticRegression(alpha=REGULARIZATION, max_iter=300).fit(features, labels)
    WEIGHTS_PATH.parent.mkdir(exist_ok=True)
    np.savez_compressed(WEIGHTS_PATH, weights=model.coef_[0].astype(np.float16), bias=model.intercept_[0])
    print(f"{len(positives)} turned views, {len(negatives)} negatives, accuracy {model.score(features, labels):.1%}")


if __name__ == "__main__":
    main()
