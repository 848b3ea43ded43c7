"""From users' files to samples, identified against synthetic subjects."""

import cv2
import numpy as np
import PIL.Image
import pytest

from biogui.engine import Attempt, Engine, extraction
from biogui.engine.importing import import_people
from biogui.engine.layouts import list_people
from biogui.formats.images import to_gray
from tests.support import records

TRAITS = ("face", "ear", "iris", "finger")


@pytest.fixture(scope="module")
def engine(synthetic_subjects):
    with Engine.in_memory() as engine:
        for index in range(3):
            synthetic_subjects.enroll_subject(engine, index, TRAITS, name=f"p{index}")
        yield engine


@pytest.fixture
def get_probe(synthetic_subjects):
    return lambda trait, index=1: synthetic_subjects.get_image(index, trait, 5)


def write_file(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def identify_name(engine, attempt):
    person_id = engine.identify(attempt).verdict.person
    return person_id and engine.name(person_id)


@pytest.mark.parametrize("trait", TRAITS)
def test_trait_of_a_single_file_is_detected_and_reported(tmp_path, get_probe, trait):
    path = write_file(tmp_path / "1.png", records.encode_image(get_probe(trait), "PNG"))
    attempt = Attempt.from_folder(path)
    assert [sample.trait for sample in attempt.samples] == [trait]
    assert attempt.inferred == ((str(path), trait),)


@pytest.mark.parametrize(("yaw", "trait"), [(0, "face"), (80, "ear"), (90, "ear")])
def test_head_gives_its_better_trait(synthetic_subjects, yaw, trait):
    samples = extraction.extract_image(synthetic_subjects.people[1].render_head(yaw), TRAITS, "1.png")
    assert [sample.trait for sample in samples] == [trait]


def test_image_of_two_traits_is_refused_as_ambiguous(get_probe, monkeypatch, synthetic_subjects):
    monkeypatch.setattr(
        extraction, "extract_instances", lambda trait, _image: [synthetic_subjects.get_sample(0, trait)]
    )
    assert "ambiguous (ear, finger)" in extraction.extract_image(get_probe("ear"), ["ear", "finger"], "1.png").reason


@pytest.mark.parametrize(("trait", "image_format"), [("iris", "JPEG2000"), ("finger", "AVIF"), ("finger", "GIF")])
def test_new_formats_identify(tmp_path, engine, get_probe, trait, image_format):
    write_file(tmp_path / trait / "1.bin", records.encode_image(get_probe(trait), image_format))
    assert identify_name(engine, Attempt.from_folder(tmp_path)) == "p1"


@pytest.mark.parametrize("kind", ["iso", "nist", "tiff"])
def test_second_image_of_a_file_identifies(tmp_path, engine, get_probe, kind):
    fingers = [to_gray(get_probe("finger", index)) for index in (9, 1)]
    data = {
        "iso": lambda: records.build_finger_2011(fingers, "JPEG2000"),
        "nist": lambda: records.build_transaction(list(map(records.build_type_4, fingers))),
        "tiff": lambda: records.encode_image(fingers[0], "TIFF", append_images=[PIL.Image.fromarray(fingers[1])]),
    }[kind]()
    attempt = Attempt.from_folder(write_file(tmp_path / "finger" / "1.bin", data))
    assert (len(attempt.samples), identify_name(engine, attempt)) == (2, "p1")


@pytest.mark.parametrize("gap", [0, 60])
def test_slap_is_split_into_fingers(engine, get_probe, gap):
    fingers = [to_gray(get_probe("finger", index)) for index in (1, 8, 9, 10)]
    height, width = fingers[0].shape
    slap = np.full((height + 200, 4 * (width + gap)), fingers[0][0, 0], np.uint8)
    for index, (finger, top) in enumerate(zip(fingers, (150, 0, 40, 200), strict=True)):
        slap[top : top + height, index * (width + gap) :][:, :width] = finger
    attempt = Attempt.from_images({"finger": slap})
    assert [int(sample.outline[0][:, 0].mean() // (width + gap)) for sample in attempt.samples] == [0, 1, 2, 3]
    assert identify_name(engine, attempt) == "p1"


@pytest.mark.parametrize("gap", [1, 300])
def test_both_irises_of_one_image_are_samples(engine, get_probe, gap):
    other, own = get_probe("iris", 9), get_probe("iris")
    bridge = cv2.resize(other[:, -1:], (gap, len(other)))
    attempt = Attempt.from_images({"iris": np.hstack([other, bridge, own])})
    assert (len(attempt.samples), identify_name(engine, attempt)) == (2, "p1")


@pytest.mark.parametrize("shape", [(1, 20_000), (20_000, 1), (17, 4000), (4000, 17)])
def test_extreme_shapes_are_refused(tmp_path, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    attempt = Attempt.from_folder(write_file(tmp_path / "1.png", records.encode_image(noise, "PNG")))
    assert (attempt.samples, len(attempt.refused)) == ((), 1)


def test_unexpected_extractor_error_refuses_only_that_image(get_probe, monkeypatch):
    extract_instances = extraction.extract_instances
    monkeypatch.setattr(
        extraction,
        "extract_instances",
        lambda trait, image: 1 / 0 if trait == "ear" else extract_instances(trait, image),
    )
    attempt = Attempt.from_images({trait: get_probe(trait) for trait in ("ear", "iris")})
    assert [sample.trait for sample in attempt.samples] == ["iris"]
    assert "ZeroDivisionError" in attempt.refused[0].reason


def test_mixed_layouts_enroll_once(tmp_path, get_probe):
    write_file(tmp_path / "Ada.png", records.encode_image(get_probe("face", 0), "PNG"))
    write_file(tmp_path / "Ben/1.png", records.encode_image(get_probe("iris", 1), "PNG"))
    write_file(tmp_path / "fingerprints/Cy/1.png", records.encode_image(get_probe("finger", 2), "PNG"))
    write_file(tmp_path / "Dee/faces/1.iso", records.build_iris_2011([to_gray(get_probe("iris", 3))]))
    with Engine.in_memory() as engine:
        for expected_count in (1, 0):
            results = list(import_people(engine, list_people(tmp_path).people))
            assert [(result.added_count, result.refused) for result in results] == [(expected_count, ())] * 4
        traits = {person.name: list(person.samples) for person in engine.list_people()}
    assert traits == {"Ada": ["face"], "Ben": ["iris"], "Cy": ["finger"], "Dee": ["iris"]}
