from PySide6.QtCore import Qt

from biogui.demo.camera_simulator import CameraSimulator


def test_one_webcam_is_previewed_once_and_iris_is_not_preselected(workstation):
    webcam = CameraSimulator().sources["face"]
    driver = workstation({"face": webcam, "ear": webcam})
    board = driver.open_page("Identify").board
    board.refresh_panels()
    assert [trait for trait, panel in board.panels.items() if panel.preview.isVisible()] == ["face"]
    driver.wait_until(lambda: board.panels["face"].width() > 2 * board.panels["iris"].width())
    board.start_capture("face")
    board.panels["face"].skip_button.menu().actions()[0].trigger()
    board.refresh_panels()
    assert [trait for trait, panel in board.panels.items() if panel.preview.isVisible()] == ["ear"]
    assert driver.begin_enrollment("Ada").consent.consent.traits == ("face", "ear")


def test_enroll_shortcut_leaves_saved_screen(workstation, synthetic_subjects, tmp_path):
    driver = workstation()
    wizard = driver.begin_enrollment("Ada")
    wizard.open_paths([synthetic_subjects.write_images(tmp_path, 0, traits=["face"])])
    driver.wait_for_idle()
    assert driver.finish_enrollment(wizard)
    driver.open_page("People")
    driver.press_key(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    assert (wizard.consent.isVisible(), wizard.saved) == (True, None)
    driver.wait_for_idle()
