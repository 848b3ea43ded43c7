import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from biogui.engine import Outcome
from biogui.ui import dialogs


@pytest.fixture
def driver(workstation, synthetic_subjects):
    driver = workstation()
    for person in range(3):
        synthetic_subjects.enroll_subject(driver.engine, person)
    return driver


def drop_paths(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    no_keys = Qt.KeyboardModifier.NoModifier
    widget.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, no_keys))


def test_dropped_directory_is_identified_and_invalid_file_is_reported(driver, synthetic_subjects, tmp_path):
    page = driver.open_page("Identify")
    (synthetic_subjects.write_images(tmp_path, 1, 5) / "iris" / "notes.jpg").write_text("not a picture")
    drop_paths(page, tmp_path)
    driver.wait_for_idle()
    assert page.results.banner.title.text() == "Identified: Ben Alderby"
    assert "notes.jpg (not an image" in page.results.banner.refused.text()
    assert [page.results.view_model.get_name(ranking.people[0]) for ranking in page.identification.lists] == [
        "Ben Alderby"
    ] * 3
    driver.session.submit_change(lambda: driver.engine.forget(page.identification.verdict.person))
    driver.wait_for_idle()
    assert "Ben" not in page.results.banner.title.text()


def test_unlabeled_files_start_new_attempt_with_detected_traits(driver, synthetic_subjects, tmp_path, monkeypatch):
    page = driver.open_page("Identify")
    drop_paths(page, synthetic_subjects.write_images(tmp_path / "ben", 1, 5))
    driver.wait_for_idle()
    synthetic_subjects.write_images(tmp_path, 2, 5)
    files = [(tmp_path / trait / "5.jpg").rename(tmp_path / f"{n}.jpg") for n, trait in enumerate(("iris", "face"))]
    monkeypatch.setattr(dialogs, "choose_files", lambda *_: files)
    page.files_button.click()
    driver.wait_for_idle()
    assert [sample.trait for sample in page.board.capture_session.samples] == ["face", "iris"]
    assert page.identification is None
    driver.press_key()
    driver.wait_for_idle()
    assert page.results.banner.title.text() == "Identified: Cleo Brightwell"


def test_multiple_directories_are_refused(driver, synthetic_subjects, tmp_path):
    page = driver.open_page("Identify")
    drop_paths(
        page,
        synthetic_subjects.write_images(tmp_path / "a", 0, 5),
        synthetic_subjects.write_images(tmp_path / "b", 1, 5),
    )
    driver.wait_for_idle()
    assert "one at a time" in page.board.error_label.text()
    assert not page.board.capture_session.samples
    assert not page.identification


def test_undecided_verdict_suggests_trait(driver, synthetic_subjects):
    page = driver.open_page("Identify")
    page.board.set_attempt(synthetic_subjects.make_attempt(ear=0))
    driver.press_key()
    driver.wait_for_idle()
    assert page.identification.verdict.outcome is Outcome.UNDECIDED
    assert page.get_default_button().accessibleName() == "Capture the iris"
    driver.press_key()
    page.board.set_attempt(synthetic_subjects.make_attempt(iris=0))
    driver.press_key()
    driver.wait_for_idle()
    assert page.results.banner.title.text() == "Identified: Ada Quill"
    assert len(page.identification.results) == 2


@pytest.mark.parametrize("cancellation", ["next person", "other samples"])
def test_stale_result_is_discarded(driver, synthetic_subjects, monkeypatch, cancellation):
    page, started, release = driver.open_page("Identify"), threading.Event(), threading.Event()
    identify = driver.engine.identify
    monkeypatch.setattr(
        driver.engine, "identify", lambda *arguments: (started.set(), release.wait(), identify(*arguments))[2]
    )
    page.board.set_attempt(synthetic_subjects.make_attempt(0))
    driver.press_key()
    started.wait()
    if cancellation == "next person":
        page.next_button.click()
    else:
        page.board.set_attempt(synthetic_subjects.make_attempt(1))
    release.set()
    driver.session.run_maintenance()
    driver.wait_for_idle()
    assert page.identification is None
    assert page.board.isVisible()


def test_results_view_is_built_before_the_first_search(workstation):
    page = workstation().open_page("Identify")
    assert page.results is not None
    assert not page.results.isVisible()
