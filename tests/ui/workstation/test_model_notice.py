import pytest


def announce_matchers(driver):
    session = driver.window.session
    session.matchers_changed.emit(list(session.engine.matchers().values()))
    return driver.window.model_notice


def test_missing_face_models_are_announced_until_dismissed(workstation):
    driver = workstation()
    notice = announce_matchers(driver)
    assert notice.isVisible()
    assert "biogui models --fetch" in notice.label.text()
    notice.dismiss_button.click()
    assert not announce_matchers(driver).isVisible()


@pytest.mark.usefixtures("with_models")
def test_there_is_no_notice_with_the_face_models(workstation):
    assert not announce_matchers(workstation()).isVisible()
