"""The workstation with operators, and on a server."""

import csv

import pytest
from PySide6.QtCore import Qt

from biogui.engine import Action, Engine, Operator, Role
from biogui.gallery.backends import postgresql
from biogui.ui import dialogs
from biogui.ui.operators import AccountDialog, open_operators_dialog
from biogui.ui.workstation.server_dialog import ServerDialog
from biogui.ui.workstation.unlock import UnlockDialog
from tests.support.postgresql import PASSWORD, QUOTED_PASSWORD, Proxy


@pytest.fixture
def engine(gallery_address):
    return Engine.open(gallery_address, "old", create=True)


def sign_in(driver, name, password):
    lock = driver.window.lock
    lock.lock_screen()
    lock.operator.setCurrentText(name)
    lock.passphrase.setText(password)
    driver.press_key()
    driver.wait_for_idle()
    return not lock.locked


def test_operators_sign_in_and_see_only_their_pages(workstation, engine):
    engine.access.add_operator("Olga", "check-in", "her password")
    driver = workstation(engine=engine)
    window = driver.window
    assert window.lock.locked
    assert not sign_in(driver, "Olga", "old")
    assert not sign_in(driver, "Administrator", "her password")
    assert sign_in(driver, "Administrator", "old")
    log = driver.open_page("Audit log")
    assert {"Sign-in failed", "Unlock failed"} <= {row.cells[1] for row in log.model.all_rows}
    assert sign_in(driver, "Olga", "her password")
    assert window.sidebar.operator.text() == "Olga (check-in)"
    assert [page_id for page_id, button in window.sidebar.buttons.items() if not button.isEnabled()] == [
        "Enroll",
        "Audit log",
    ]
    assert not driver.open_page("Audit log").isVisible()
    assert window.stack.currentWidget() is window.pages["Identify"]
    with Engine.open(engine.address, "old") as other:
        other.access.remove_operator("Olga")
    driver.session.run_maintenance()
    driver.wait_until(lambda: window.lock.locked)


def test_administrator_manages_operators_and_exports_the_filtered_log(workstation, engine, tmp_path, monkeypatch):
    driver = workstation(engine=engine)
    open_operators_dialog(driver.window, driver.session)
    accounts = driver.wait_for_dialog()
    accounts.add_button.click()
    form = accounts.findChild(AccountDialog)
    form.name.setText("Olga")
    form.role.setCurrentIndex(1)
    for password in ("short", "her password"):
        assert form.isVisible()
        for field in (form.password, form.repeated):
            field.setText(password)
        form.accept_button.click()
        driver.wait_for_idle()
    assert driver.session.status.operators == [Operator("Olga", Role.ENROLLER)]
    assert [row.cells for row in accounts.model.all_rows] == [("Olga", "Enroller")]
    accounts.accept()
    engine.update_settings(target_fpir=0.01)
    log = driver.open_page("Audit log")
    log.search.setText("olga")
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_arguments: tmp_path / "audit.csv")
    log.export_log()
    driver.wait_for_idle()
    rows = csv.DictReader((tmp_path / "audit.csv").read_text("utf-8-sig").splitlines())
    assert [row["action"] for row in rows] == [Action.OPERATOR_CHANGED]


def test_first_run_dialog_creates_a_gallery_on_a_server(qtbot, server_url, tmp_path):
    qtbot.addWidget(unlock := UnlockDialog(tmp_path / "g.db"))
    unlock.server_button.click()
    form = unlock.findChild(ServerDialog)
    form.url.setText(public_url := server_url.replace(f":{QUOTED_PASSWORD}", ""))
    form.password.setText(PASSWORD)
    form.accept_button.click()
    qtbot.waitUntil(unlock.accept_button.isEnabled, timeout=60_000)
    assert (unlock.is_new, str(unlock.address), unlock.error_label.text()) == (True, public_url, "")
    for field in (unlock.passphrase, unlock.repeated):
        field.setText("four unrelated words here")
    unlock.accept_button.click()
    qtbot.waitUntil(lambda: unlock.engine is not None, timeout=60_000)
    unlock.engine.close()
    Engine.open(server_url, "four unrelated words here").close()


@pytest.mark.parametrize("moment", ["before", "after"])
def test_lost_connection_keeps_the_draft_and_saves_it_once(
    workstation, postgres_server, server_url, synthetic_subjects, tmp_path, monkeypatch, moment
):
    monkeypatch.setattr(postgresql, "RECONNECT_INTERVAL_SECONDS", 0)
    with Proxy(postgres_server, server_url) as proxy:
        driver = workstation(engine=Engine.open(proxy.url, "old", create=True))
        wizard = driver.begin_enrollment("Ada")
        wizard.open_paths([synthetic_subjects.write_images(tmp_path / "ada", 0)])
        driver.wait_for_idle()
        driver.wait_until(lambda: wizard.workflow.find_blocker() is None)
        wizard.workflow.advance_step()
        driver.wait_for_idle()
        proxy.is_refusing, proxy.cut_at_commit = True, moment
        wizard.workflow.advance_step()
        driver.qtbot.keyClick(driver.wait_for_dialog(), Qt.Key.Key_Escape)
        driver.wait_until(driver.window.connection_notice.isVisible)
        proxy.is_refusing = False
        driver.session.run_maintenance()
        driver.wait_until(lambda: wizard.workflow.review and not driver.window.connection_notice.isVisible())
        driver.wait_for_idle()
        if moment == "after":
            wizard.workflow.add_to_duplicate()
        else:
            wizard.workflow.advance_step()
        driver.wait_for_idle()
        assert [(person.id, sum(person.samples.values())) for person in driver.engine.list_people()] == [
            (wizard.saved.id, 3)
        ]
