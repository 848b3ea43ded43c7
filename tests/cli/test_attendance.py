from datetime import datetime

import pytest

pytestmark = pytest.mark.usefixtures("cheap_key_derivation")


def test_check_in_attendance_merge_and_mistake(biogui, synthetic_subjects, tmp_path):
    for name, person, trait in (("Ada", 0, "face"), ("A. Q.", 0, "iris"), ("Ben", 1, "iris")):
        synthetic_subjects.write_images(tmp_path / "people" / name, person, traits=[trait])
    gallery = ("--gallery", tmp_path / "gallery.db")
    assert biogui("enroll", *gallery, "--consent-on-file", tmp_path / "people").status == 0
    visit = synthetic_subjects.write_images(tmp_path / "visit", 0, 5, ["iris"])
    assert "check_in" not in biogui("identify", *gallery, "--json", visit).lines[0]
    assert not any(line["present"] for line in biogui("attendance", *gallery, "--json").lines)
    answers = biogui("identify", *gallery, "--check-in", "--json", visit, visit).lines
    assert [answer["check_in"] for answer in answers] == ["checked_in", "already_checked_in"]
    assert "Already checked in" in biogui("identify", *gallery, "--check-in", visit).out
    assert biogui("merge", *gallery, "Ada", "Nobody").status == 2
    assert biogui("merge", *gallery, "Ada", "A. Q.").status == 0
    time = answers[0]["checked_in_at"]
    lines = biogui("attendance", *gallery, "--json", "--date", datetime.fromisoformat(time).date()).lines
    assert [(line["name"], line["present"], line["checked_in_at"]) for line in lines] == [
        ("Ada", True, time),
        ("Ben", False, None),
    ]
    assert biogui("attendance", *gallery, "--date", "2027-02-30").status == 2
    assert biogui("forget", *gallery, "--mistake", "Ben").status == 0
    assert "0 present, 1 absent" in biogui("attendance", *gallery, "--date", "2001-01-01").err
