import threading

from biogui.ui.enroll.column_mapping import ColumnMappingDialog
from biogui.ui.station import StationPreferences


def list_rows(driver):
    driver.wait_for_idle()
    return [row.cells for row in driver.open_page("Enroll").details.roster.model.visible_rows]


def test_uncertain_columns_are_confirmed_once(workstation, tmp_path):
    (path := tmp_path / "roster.csv").write_text("Name;Etunimi;Osasto\nQuill;Ada;Lab\n;;Lab\nReed;Ben;Sales\n")
    driver = workstation(station=StationPreferences(tmp_path / "station.ini"))
    panel = driver.open_page("Enroll").details.roster
    panel.load_file(path)
    dialog = driver.wait_for_dialog()
    assert (list_rows(driver), dialog.example.text()) == ([], "The first person is read as: Quill")
    dialog.role_boxes[0].setCurrentText("Leave out")
    assert not dialog.accept_button.isEnabled()
    dialog.role_boxes[0].setCurrentText("Last name")
    dialog.role_boxes[1].setCurrentText("First name")
    dialog.accept_button.click()
    expected = [("Ada Quill", "", "Lab"), ("Ben Reed", "", "Sales")]
    assert list_rows(driver) == expected
    assert "line 3: the name is empty" in panel.warning_label.text()
    assert "Quill" not in (tmp_path / "station.ini").read_text()

    assert list_rows(workstation(station=StationPreferences(tmp_path / "station.ini"))) == expected
    path.write_text("Osasto;Name;Etunimi\nLab;Quill;Ada\n")
    driver = workstation(station=StationPreferences(tmp_path / "station.ini"))
    assert list_rows(driver) == []
    assert driver.window.findChild(ColumnMappingDialog).isVisible()


def test_completions_are_built_off_the_gui_thread(workstation, tmp_path, monkeypatch):
    threads = set()
    monkeypatch.setattr("biogui.ui.table_model.fold_text", lambda text: threads.add(threading.current_thread()) or text)
    (path := tmp_path / "roster.csv").write_text("Name,Reference\nAda Quill,1001\nBen Reed,\n")
    driver = workstation()
    details = driver.open_page("Enroll").details
    details.roster.load_file(path)
    driver.wait_for_idle()
    assert [row.cells[0] for row in details.completer.rows.all_rows] == ["Ada Quill · 1001", "Ben Reed"]
    assert threads
    assert threading.main_thread() not in threads
