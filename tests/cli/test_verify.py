import pytest

TRAITS = ("face", "finger")


@pytest.fixture
def verify(biogui, synthetic_subjects, tmp_path):
    for person, name in enumerate(("Ada", "Ben")):
        synthetic_subjects.write_images(tmp_path / "people" / name, person, 0, TRAITS)
        synthetic_subjects.write_images(tmp_path / name, person, 5, TRAITS)
    gallery = tmp_path / "gallery.db"
    assert biogui("enroll", "--gallery", gallery, "--consent-on-file", tmp_path / "people").status == 0
    return lambda *arguments: biogui("verify", "--gallery", gallery, *arguments)


def test_one_line_an_attempt(verify, tmp_path):
    (tmp_path / "bad" / "finger").mkdir(parents=True)
    (tmp_path / "bad" / "finger" / "1.png").write_text("not a picture")
    result = verify("--person", "Ada", "--json", tmp_path / "Ada", tmp_path / "Ben", tmp_path / "bad")
    assert result.status == 1
    assert [(line["person"], line["verdict"]) for line in result.lines] == [
        ("Ada", "match"),
        ("Ada", "no_match"),
        ("Ada", "no_sample"),
    ]
    mated, _, bad = result.lines
    assert mated["score"] == pytest.approx(sum(values["normalised"] for values in mated["matchers"].values()))
    assert bad["refused"][0]["file"].endswith("1.png")


def test_paper_profile_prints_table(verify, tmp_path):
    result = verify("--person", "Ada", "--profile", "paper", tmp_path / "Ada")
    assert result.status == 0
    assert all(text in result.out for text in ("as Ada: match", "face.fisher", "finger.minutiae", "sum-minmax"))


def test_unknown_person_or_rule_exits_with_2(verify, tmp_path):
    nobody, no_rule = verify("--person", "Cy", tmp_path / "Ada"), verify("--person", "Ada", "--rule", "x", tmp_path)
    assert (nobody.status, no_rule.status) == (2, 2)
    assert "Cy" in nobody.err
    assert "sum-zscore" in no_rule.err
