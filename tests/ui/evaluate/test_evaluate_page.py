import pytest
from PySide6.QtCore import Qt

from biogui.demo import evaluation as made_up
from biogui.evaluation.charts import ChartKind
from biogui.ui.evaluate.input_forms import EXAMPLE_DIRECTORY


@pytest.fixture
def driver(workstation):
    return workstation()


@pytest.fixture
def page(driver):
    return driver.open_page("Evaluate")


def wait_for_worker(driver, page):
    driver.qtbot.waitUntil(lambda: not page.worker.is_busy(), timeout=60_000)


def test_score_files_evaluate_inspect_and_export(driver, page, tmp_path):
    page.open_paths(sorted(EXAMPLE_DIRECTORY.iterdir()))
    driver.press_key()
    wait_for_worker(driver, page)
    tabs = {page.tabs.tabText(index): page.tabs.widget(index) for index in range(page.tabs.count())}
    for kind in ("ROC", "DET", "Open set", "Scores", "CMC"):
        page.tabs.setCurrentWidget(tabs[kind])
        assert tabs[kind].plot.listDataItems()
    tabs["CMC"].curve_list.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert len(tabs["CMC"].plot.listDataItems()) == 7

    page.tabs.setCurrentWidget(page.changes_tab)
    page.changes_tab.method.setCurrentIndex(page.changes_tab.method.findData("svm"))
    table, (attempt, corrected) = page.changes_tab.table, page.changes_tab.changes[-1]
    position = table.visualItemRect(table.item(table.rowCount() - 1, 1)).center()
    driver.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=position)
    consensus = page.inspector.view_model.inspection.consensus
    assert corrected
    assert page.inspector.isVisible()
    assert (consensus.method, consensus.leaders) == ("svm", (page.evaluation.comparisons.attempts[attempt],))

    page.save_report(tmp_path / "report.html")
    wait_for_worker(driver, page)
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")


def test_exported_plot_is_the_visible_one_with_the_ticked_curves(driver, page, tmp_path):
    page.open_paths(sorted(EXAMPLE_DIRECTORY.iterdir()))
    form = page.setup.protocol_form
    form.target_fmrs.setText("0, 1")
    form.sweep_depths.setText("1 3")
    page.run_button.click()
    wait_for_worker(driver, page)
    assert page.evaluation.protocol.target_fmrs == (0, 0.01)
    assert page.tabs.widget(0).selector.findText("Sweep") > 0
    tab = page.plots[ChartKind.CMC]
    page.tabs.setCurrentWidget(tab)
    for title, state in (("Borda count", Qt.CheckState.Unchecked), ("MC2", Qt.CheckState.Checked)):
        tab.curve_list.findItems(title, Qt.MatchFlag.MatchExactly)[0].setCheckState(state)
    page.save_report(tmp_path / "cmc.svg")
    page.tabs.setCurrentWidget(page.plots[ChartKind.DET])
    page.save_report(tmp_path / "det.svg")
    wait_for_worker(driver, page)
    cmc = (tmp_path / "cmc.svg").read_text("utf-8")
    assert "MC2" in cmc
    assert "Borda count" not in cmc
    assert "False reject rate" in (tmp_path / "det.svg").read_text("utf-8")


def test_overview_gives_fnmr_and_hidden_tabs_are_not_built(driver, page):
    page.open_paths(sorted(EXAMPLE_DIRECTORY.iterdir()))
    page.run_button.click()
    wait_for_worker(driver, page)
    table = page.tabs.widget(0).table
    headings = [" ".join(table.horizontalHeaderItem(column).text().split()) for column in range(table.columnCount())]
    assert headings[headings.index("EER") + 1] == "FNMR at FMR 1"
    assert not [heading for heading in headings if "GAR" in heading]
    assert {tab.plot for tab in page.plots.values()} == {None}
    assert not page.changes_tab.changes


def test_invalid_protocol_field_is_reported_before_running(page):
    page.setup.protocol_form.thresholds.setText("high")
    page.run_button.click()
    assert "VALUE or NAME=VALUE" in page.error_label.text()
    assert not page.worker.is_busy()


def test_synthetic_evaluation_does_not_modify_gallery(driver, page, monkeypatch):
    monkeypatch.setattr(made_up, "SUBJECT_COUNT", 3)
    monkeypatch.setattr(made_up, "ATTEMPT_COUNT", 1)
    page.run_button.click()
    wait_for_worker(driver, page)
    page.inspect_attempt(0, "borda")
    wait_for_worker(driver, page)
    view_model = page.inspector.view_model
    assert view_model.is_what_if
    assert view_model.get_name(view_model.selected) == "Ada Quill"
    assert len(driver.engine.gallery) == 0


def test_cancel_reenables_form(driver, page):
    page.run_button.click()
    assert not page.setup.isEnabled()
    page.cancel_button.click()
    assert page.setup.isEnabled()
    assert page.run_button.isVisible()
    assert not page.worker.is_busy()


def test_input_error_is_shown_with_form(driver, page, tmp_path):
    (tmp_path / "a.csv").write_text("q1 t1 0.5\nq1 t2 0.1")
    page.open_paths([tmp_path / "a.csv"])
    page.run_button.click()
    wait_for_worker(driver, page)
    assert page.error_label.isVisible()
    assert "Which pairs are genuine" in page.error_label.text()
    assert page.setup.isEnabled()


def test_matcher_plugin_is_offered_in_settings_and_evaluation(plugins, workstation):
    plugins.install_example()
    driver = workstation()
    assert driver.open_page("Evaluate").setup.source.profile.findData("face.lbp") > 0
    settings = driver.open_page("Settings")
    driver.qtbot.waitUntil(lambda: settings.profile.findText("face.lbp") > 0)
    settings.profile.setCurrentIndex(index := settings.profile.findText("face.lbp"))
    settings.profile.activated.emit(index)
    assert settings.session.station.profile == "face.lbp"
