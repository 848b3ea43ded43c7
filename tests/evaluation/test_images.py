from contextlib import closing

import cv2
import numpy as np
import pytest

from biogui.errors import BioguiError
from biogui.evaluation.image_sets import ImageSelection, build_virtual_subjects, read_subject_directory
from biogui.evaluation.matching import ImageEvaluation
from biogui.formats.comparisons import FAILED
from biogui.formats.images import read_image


def create_files(directory, names):
    for name in names.split():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    return directory


def join_stems(subject):
    return " ".join(image.source.stem for group in (subject.enrolled, *subject.attempts) for image in group)


@pytest.mark.parametrize(
    ("files", "people"),
    [
        ("a/1.png a/10.png a/2.png b/x.png b/y.png b/notes.txt", {"1 2 10", "x y"}),
        (
            "001/1/001_1_1.bmp 001/2/001_2_1.bmp 002/1/002_1_1.bmp 002/1/002_1_2.bmp",
            {"001_1_1 001_2_1", "002_1_1 002_1_2"},
        ),
        ("001/L/S1001L01.jpg 001/R/S1001R01.jpg 001/R/S1001R02.jpg", {"S1001R01 S1001R02"}),
        ("d/00001_930831_fb.ppm d/00001_930831_pl.ppm d/00001_940128_fa_a.ppm", {"00001_940128_fa_a 00001_930831_fb"}),
        ("fa/00002fa010_930831.tif fb/00002fb010d_930831.tif", {"00002fa010_930831 00002fb010d_930831"}),
        ("1-1.bmp 1-2.bmp 11-1.bmp 11-2.bmp", {"1-1 1-2", "11-1 11-2"}),
    ],
)
def test_naming_schemes(tmp_path, files, people):
    images = build_virtual_subjects([("face", create_files(tmp_path, files))], ImageSelection())
    assert set(map(join_stems, images.subjects)) == people


@pytest.mark.parametrize(
    "files", ["ada.png ben.png", "s1/1_1.png s1/2_1.png s1/3_1.png s2/1_2.png s2/2_2.png s2/3_2.png"]
)
def test_ambiguous_subjects_raise(tmp_path, files):
    with pytest.raises(BioguiError, match=r"Whose image|different people"):
        build_virtual_subjects([("face", create_files(tmp_path, files))], ImageSelection())


def test_virtual_subjects_are_seeded_and_disjoint(tmp_path):
    names = " ".join(f"{person}_{shot}.png" for person in range(9) for shot in range(3))
    directories = [(trait, create_files(tmp_path / trait, names)) for trait in ("face", "ear")]

    def pair_subjects(seed):
        selection = ImageSelection(seed=seed, enroll=["*_2.png"], exclude=["ear/8_*"])
        return [join_stems(subject).split() for subject in build_virtual_subjects(directories, selection).subjects]

    assert pair_subjects(0) == pair_subjects(0) != pair_subjects(1)
    assert len({name for group in pair_subjects(0) for name in group[1::2]}) == 8 * 3
    assert all(name.endswith("_2") for group in pair_subjects(0) for name in group[:2])


def test_scores_match_engine_and_invalid_probes_are_refused(synthetic_subjects, tmp_path):
    for person in range(3):
        for shot in (0, 5):
            synthetic_subjects.write_images(tmp_path / f"p{person}", person, shot, traits=("face", "iris"))
    cv2.imwrite(str(tmp_path / "p1/face/1.png"), read_image(tmp_path / "p1/face/0.jpg"))
    cv2.imwrite(str(tmp_path / "p2/iris/5.jpg"), np.zeros((200, 200), np.uint8))
    with closing(ImageEvaluation(read_subject_directory(tmp_path, ImageSelection()), "paper")) as run:
        comparisons = run.compute_comparisons()
        identification, _ = run.identify_attempt(0)
    assert comparisons.matchers == ("face.fisher", "iris.gabor")
    for column, ranking in enumerate(identification.lists):
        assert comparisons.scores[0, :, column] == pytest.approx([ranking.scores[person] for person in run.ids])
        assert comparisons.evidence[0, :, column] == pytest.approx([ranking.evidence[person] for person in run.ids])
    assert np.isnan(comparisons.scores[1, :, 0]).all()
    assert (comparisons.scores[2, :, 1] == FAILED).all()
    assert [reason.split(",")[0] for _, reason in comparisons.refused] == [
        "the same image is in the gallery",
        "no iris found",
    ]
    assert sum(comparisons.verdicts.values()) == 3
