from biogui.engine import Engine
from tests.support.fake_cameras import FakeCamera


def test_shared_webcam_is_previewed_once_and_released(workstation):
    webcam = FakeCamera("webcam")
    driver = workstation({"face": webcam, "ear": webcam})
    driver.open_page("Settings").preview_button.click()
    dialog = driver.wait_for_dialog()
    (preview,) = dialog.previews.values()
    driver.wait_until(lambda: preview.frame)
    dialog.hide()
    assert preview.frame is None
    dialog.reject()


def test_last_backup_is_shown(workstation, tmp_path, cheap_key_derivation):
    driver = workstation(engine=Engine.open(tmp_path / "gallery.db", "secret", create=True))
    page = driver.open_page("Settings")
    assert (page.last_backup.text(), page.preview_button.isEnabled()) == ("There is no backup yet.", False)
    driver.engine.write_backup(tmp_path / "backup.db")
    driver.session.run_maintenance()
    driver.wait_for_idle()
    assert f"{driver.engine.get_last_backup_time().astimezone():%Y-%m-%d %H:%M}" in page.last_backup.text()
