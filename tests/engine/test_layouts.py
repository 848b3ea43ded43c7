"""Which person and trait the directory names imply."""

import pytest

from biogui.engine.layouts import list_attempt_files, list_people, parse_trait_name
from biogui.errors import BioguiError


def create_files(directory, names):
    for name in names.split():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    return directory


@pytest.mark.parametrize(
    ("trait", "names"),
    [
        ("face", "face,Faces,FACE ,face_images,portraits,face2"),
        ("ear", "ears,left ear,RightEar,ear-L"),
        ("iris", "left_iris,irises,IrisLeft,eyes"),
        ("finger", "fingerprint,Fingerprints,right_index_finger,left thumb,slaps"),
        (None, "Iris Chang,left,photos,face_and_ear,Earl,007"),
    ],
)
def test_trait_names(trait, names):
    assert {parse_trait_name(name) for name in names.split(",")} == {trait}


@pytest.mark.parametrize(
    ("names", "expected", "layouts"),
    [
        ("Ada/faces/1.jpg Ada/iris/left/1.png", {"Ada": ["face", "iris"]}, []),
        ("Ada.jpg Iris.PNG Ben/face/1.jpg", {"Ada": [None], "Ben": ["face"], "Iris": [None]}, ["<name>.jpg"]),
        ("Ada/1.jpg Ada/photos/2.jpg Iris/1.jpg", {"Ada": [None, None], "Iris": [None]}, ["<name>/<images>"]),
        ("Iris/face/1.jpg Iris/iris/1.jpg", {"Iris": ["face", "iris"]}, []),
        ("face/Iris/1.jpg", {"Iris": ["face"]}, ["<trait>/<name>/<images>"]),
        (
            "faces/Ada/1.jpg faces/007/1.jpg Iris/Ada/left/1.jpg",
            {"Ada": ["face", "iris"], "007": ["face"]},
            ["<trait>/<name>/<images>"],
        ),
    ],
)
def test_people_layouts(tmp_path, names, expected, layouts):
    listing = list_people(create_files(tmp_path, names))
    assert {person.name: [file.trait for file in person.listing.files] for person in listing.people} == expected
    assert (listing.layouts, listing.refused) == (layouts, [])


def test_every_file_is_listed_refused_or_reported(tmp_path):
    names = "Ada/face/1.jpg Ada/Ben/1.jpg Ada/face/a/b/c/d/1.jpg "
    names += "IMG_0042.jpg roster.csv ears/1.jpg eyes/Cy/1.jpg eyes/2.jpg"
    listing = list_people(create_files(tmp_path, names))
    refused = [*listing.refused, *(item for person in listing.people for item in person.listing.refused)]
    assert {item.source for item in refused} == {
        str(tmp_path / name) for name in ("Ada/Ben", "Ada/face/a/b/c/d", "IMG_0042.jpg", "ears", "eyes/2.jpg")
    }
    assert [len(person.listing.files) for person in listing.people] == [1, 1]
    assert "Ignored roster.csv" in listing.describe_inferences()[-1]


@pytest.mark.parametrize("names", ["face/1.jpg iris/left/1.jpg", "face.jpg IMG_1.jpg", "notes.txt"])
def test_one_persons_directory_is_not_people(tmp_path, names):
    with pytest.raises(BioguiError, match="holds no people"):
        list_people(create_files(tmp_path, names))


@pytest.mark.parametrize("name", ["people", "faces"])
def test_several_people_are_not_one_attempt(tmp_path, name):
    listing = list_attempt_files(create_files(tmp_path / name, "Ada/1.jpg Ben/1.jpg"))
    assert (listing.files, len(listing.refused)) == ([], 2)


def test_single_file_takes_its_directorys_trait(tmp_path):
    create_files(tmp_path, "left_iris/1.png Iris/1.png")
    traits = [list_attempt_files(tmp_path / name / "1.png").files[0].trait for name in ("left_iris", "Iris")]
    assert traits == ["iris", None]
