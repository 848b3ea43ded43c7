import cv2
import numpy as np
import pytest

from biogui.evaluation.metrics import compute_eer
from biogui.formats.images import read_image
from biogui.matchers import MATCHERS, ReferenceSet, minutiae
from biogui.traits import TRAITS
from tools.corpus import read_index

SUBJECT_COUNT = 6
extract_sample, matcher = TRAITS["finger"].extract_sample, MATCHERS["finger.minutiae"].load_matcher()


def build_references(samples):
    return ReferenceSet(np.array([matcher.create_template(sample) for sample in samples]), np.arange(len(samples)))


@pytest.fixture(scope="module")
def references(synthetic_subjects):
    return build_references([synthetic_subjects.get_sample(person, "finger") for person in range(SUBJECT_COUNT)])


def rotate_image(image, degrees):
    matrix = cv2.getRotationMatrix2D((160, 200), degrees, 1)
    matrix[:, 2] += 90, 50
    return cv2.warpAffine(image, matrix, (500, 500), borderValue=(238, 238, 238))


def apply_skin_distortion(image):
    """Displace `image` by up to three ridge periods, except at its center."""
    y, x = np.indices(image.shape[:2], np.float32)
    displacement = 28 * (1 - np.exp(-((x - 160) ** 2 + (y - 200) ** 2) / 140**2))
    return cv2.remap(image, x, y + displacement, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


TRANSFORMS = {
    "rotated": lambda image: rotate_image(image, 55),
    "upside down": lambda image: rotate_image(image, 180),
    "300 dpi": lambda image: cv2.resize(image, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    "2000 dpi": lambda image: cv2.resize(image, None, fx=4, fy=4),
    "negative": lambda image: 255 - image,
    "low contrast": lambda image: image // 10 + 100,
    "half": lambda image: image[:220],
    "stretched": lambda image: cv2.resize(image, None, fx=1.12, fy=0.96),
    "distorted": apply_skin_distortion,
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transformed_probe_matches_only_mated_reference(synthetic_subjects, references, transform):
    mated_score, *non_mated_scores = matcher.compare_probe(
        extract_sample(TRANSFORMS[transform](synthetic_subjects.get_image(0, "finger", 5))), references
    )
    assert mated_score > 0.4
    assert max(non_mated_scores) < 0.27


def test_a_mirrored_print_is_another_finger(synthetic_subjects, references):
    assert (
        matcher.compare_probe(
            extract_sample(cv2.flip(synthetic_subjects.get_image(0, "finger", 5), 1)), references
        ).max()
        < 0.3
    )


def test_shortlist_keeps_mated_score_and_floors_other_scores(synthetic_subjects, references, monkeypatch):
    probes = [synthetic_subjects.get_sample(person, "finger", 5) for person in range(SUBJECT_COUNT)]
    exact = np.array([matcher.compare_probe(probe, references) for probe in probes])
    monkeypatch.setattr(minutiae, "SHORTLIST_SIZE", 1)
    assert np.array_equal([matcher.compare_probe(probe, references) for probe in probes], np.diag(np.diag(exact)))


def test_real_fingerprint_eer_is_below_limit(real_data):
    entries = [entry for entry in read_index(real_data, "finger", "b") if entry.set == "fvc2004-db1"]
    samples = [extract_sample(read_image(entry.path)) for entry in entries]
    gallery, subject_indices = build_references(samples), np.array([entry.subject_id for entry in entries])
    scores, same = (
        np.array([matcher.compare_probe(sample, gallery) for sample in samples]),
        subject_indices == subject_indices[:, None],
    )
    assert compute_eer(scores[same & ~np.eye(len(same), dtype=bool)], np.sort(scores[~same])).nearest < 0.04
