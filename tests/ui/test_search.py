"""Search, completion and badge scans."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from biogui.ui.table_model import FilterableTableModel, TableRow

PEOPLE = (("Zoë Müller", "1001"), ("Søren Kjær", "10012"), ("Søren Kjær", "A-7"))


def type_keys(driver, text, *keys):
    """Send each key to the popup, if there is one, as the window system does."""
    for key in (*text, *keys):
        driver.qtbot.keyClick(QApplication.activePopupWidget() or driver.window.focusWidget(), key)


@pytest.fixture
def driver(workstation, synthetic_subjects):
    driver = workstation()
    for person, (name, reference) in enumerate(PEOPLE):
        synthetic_subjects.enroll_subject(driver.engine, person, ["face"], name, reference=reference)
    return driver


@pytest.mark.parametrize(
    ("query", "expected"),
    [("soren", ["Søren"]), ("SØREN", ["Søren"]), ("lukasz", ["Łukasz"]), ("李", ["李雷"]), ("zoe", ["Zoë"])],
)
def test_filter_matches_ascii_spelling(query, expected):
    model = FilterableTableModel("")
    model.set_rows([TableRow.from_cells("", name) for name in ("Søren", "Łukasz", "李雷", "Lina", "Zoë")])
    model.set_filter(query)
    assert [row.cells[0] for row in model.visible_rows] == expected


def test_verify_selects_by_badge_or_unique_name_without_click(driver):
    claim = driver.open_page("Verify").claim
    for text, expected in (("1001", "1001"), ("a-7", "A-7"), ("0012", None), ("zoe", "1001"), ("soren", None)):
        type_keys(driver, text, Qt.Key.Key_Return)
        assert (claim.person and claim.person.reference) == expected, text
    type_keys(driver, "", Qt.Key.Key_Down, Qt.Key.Key_Return)
    assert claim.person.name == "Søren Kjær"
    driver.wait_for_idle()


def test_badge_after_result_discards_previous_samples(driver, synthetic_subjects, tmp_path):
    page = driver.open_page("Verify")
    page.open_paths([synthetic_subjects.write_images(tmp_path, 0, 5, ["face"])])
    driver.wait_for_idle()
    page.board.refresh_panels()
    type_keys(driver, "1001", Qt.Key.Key_Return, Qt.Key.Key_Return)
    driver.wait_for_idle()
    assert page.verification
    type_keys(driver, "10012", Qt.Key.Key_Return)
    driver.wait_for_idle()
    assert (page.claim.person.reference, page.verification, page.board.capture_session.samples) == ("10012", None, ())


def test_name_completes_from_roster_only_on_request(workstation, tmp_path):
    (tmp_path / "roster.csv").write_text("name,id\nAnna Søe,7\nBen Ott,8\n", "utf-8")
    driver = workstation()
    wizard = driver.open_page("Enroll")
    details = wizard.details
    details.roster.load_file(tmp_path / "roster.csv")
    driver.wait_for_idle()
    type_keys(driver, " ", Qt.Key.Key_Return)
    for text, keys, expected in (
        ("Ann", (), ("Ann", "")),
        ("soe", (Qt.Key.Key_Down,), ("Anna Søe", "7")),
        ("ben ott", (), ("Ben Ott", "8")),
    ):
        details.reset_form()
        type_keys(driver, text, *keys, Qt.Key.Key_Return)
        assert (details.name.text(), details.reference.text()) == expected
    driver.wait_for_idle()
