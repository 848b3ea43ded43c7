import pytest

from biogui.capture import parse_source
from biogui.engine import Engine
from biogui.engine.verification import Answer
from biogui.ui import theme

TRAITS = ("face", "finger")


@pytest.fixture
def verify_setup(workstation, synthetic_subjects, tmp_path):
    """The driver, the Verify page with the first person's samples loaded, and both person ids."""
    engine = Engine.in_memory()
    ids = [synthetic_subjects.enroll_subject(engine, person, TRAITS, name="<b>Sam</b>").id for person in range(2)]
    driver = workstation(engine=engine)
    page = driver.open_page("Verify")
    page.open_paths([synthetic_subjects.write_images(tmp_path, 0, 5, TRAITS)])
    driver.wait_for_idle()
    page.board.refresh_panels()
    return driver, page, ids


def verify_claim(driver, page, person):
    page.claim.select_person(person)
    assert page.verification is None
    page.setFocus()
    driver.press_key()
    driver.wait_for_idle()
    return page.verification.answer


def find_marker_column(chart, color_token):
    """Return the x coordinate at which `chart` paints the score marker in `color_token`."""
    image, color = chart.grab().toImage(), theme.get_color(color_token)
    return next(x for x in range(image.width()) if image.pixelColor(x, image.height() // 2) == color)


def test_claims_distinguish_people_with_same_name(verify_setup):
    driver, page, (own, other) = verify_setup
    assert not page.submit_button.isEnabled()
    assert verify_claim(driver, page, own) is Answer.MATCH
    assert page.view.title.text() == "Match: this is <b>Sam</b>"
    match_column = find_marker_column(page.view.chart, "good")
    assert verify_claim(driver, page, other) is Answer.NO_MATCH
    assert find_marker_column(page.view.chart, "bad") < match_column
    driver.press_key()
    assert (page.view, page.claim.person, page.board.capture_session.samples) == (None, None, ())


def test_partial_name_selects_no_claim(verify_setup):
    _, page, (own, _) = verify_setup
    page.claim.select_person(own)
    page.claim.name.setText("<b>Sam")
    assert page.claim.person is None
    assert not page.submit_button.isEnabled()


def test_rule_change_reverifies_and_erasure_clears_result(verify_setup):
    driver, page, (own, _) = verify_setup
    verify_claim(driver, page, own)
    page.claim.rules.setCurrentIndex(page.claim.rules.findData("sum-quality"))
    driver.wait_for_idle()
    assert page.verification.rule == "sum-quality"
    driver.session.submit_change(lambda: driver.engine.forget(own))
    driver.wait_until(lambda: page.view is None)
    assert (page.claim.name.text(), page.claim.portrait.pixmap) == ("", None)


@pytest.mark.parametrize("scanner", ["directory", "video"])
def test_finger_is_captured_from_scanner_source(
    workstation, synthetic_subjects, video_source, tmp_path, long_frame_gap, scanner
):
    engine = Engine.in_memory()
    person = synthetic_subjects.enroll_subject(engine, 0, ("finger",))
    if scanner == "video":
        source = video_source("scanner", [(synthetic_subjects.get_image(0, "finger", 5), 3)])
    else:
        source = parse_source(str(synthetic_subjects.write_images(tmp_path, 0, 5, ("finger",)) / "finger"))
    driver = workstation({"finger": source}, engine)
    page = driver.open_page("Verify")
    driver.press_key()
    driver.wait_until(lambda: page.board.capture_session.samples and not page.board.capture_session.capturing)
    assert verify_claim(driver, page, person.id) is Answer.MATCH
