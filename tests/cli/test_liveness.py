"""Videos as attempts, and --require-liveness."""

import numpy as np

from tests.support.presentations import create_photograph, render_turn, turn_photograph, write_video


def test_only_a_head_turn_is_accepted_when_liveness_is_required(biogui, synthetic_subjects, tmp_path):
    ada, gallery = synthetic_subjects.people[0], ("--gallery", tmp_path / "gallery.db")
    synthetic_subjects.write_images(tmp_path / "people" / "Ada", 0)
    assert biogui("enroll", *gallery, "--consent-on-file", tmp_path / "people").status == 0
    photograph = create_photograph(ada.render_head(0), "flat", np.random.default_rng(0))
    attempts = (
        write_video(tmp_path / "turn.avi", render_turn(ada, 10)),
        write_video(tmp_path / "still.avi", list(turn_photograph(photograph, 0))[:8]),
        synthetic_subjects.write_images(tmp_path / "files", 0, 5),
    )
    for command, accepted in ((["identify"], "identified"), (["verify", "--person", "Ada"], "match")):
        result = biogui(*command, *gallery, "--require-liveness", "--json", *attempts)
        assert result.status == 0
        assert [(line["liveness"], line["verdict"]) for line in result.lines] == [
            ("passed", accepted),
            ("failed", "undecided"),
            ("not_checked", "undecided"),
        ]
        assert [line["reason_code"] for line in result.lines[1:]] == ["liveness_failed", "liveness_not_checked"]
    output = biogui("identify", *gallery, attempts[2]).out
    assert "identified Ada" in output
    assert "Liveness was not checked" in output
    assert "off" in biogui("settings", *gallery, "--no-liveness").out
