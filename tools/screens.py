"""Drives the workstation and the kiosk, with synthetic subjects, through their screens."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from biogui.assets import RESOURCES
from biogui.demo.camera_simulator import CameraSimulator
from biogui.demo.people import SyntheticSubject
from biogui.demo.scenarios import ENROLLED, MISSING, OUTVOTED, PHOTOGRAPH, STRANGER, STRANGERS
from biogui.engine import Attempt, Engine
from biogui.kiosk.controller import Step
from biogui.kiosk.distractors import SIMULATED_VISITORS, DistractorGallery
from biogui.kiosk.pin import PinStore
from biogui.ui import maintenance
from biogui.ui.camera_preview import CameraPreviewDialog
from biogui.ui.consent import ConsentEditor
from biogui.ui.operators import AccountDialog, OperatorsDialog
from biogui.ui.people.consent_dialogs import ConsentHistoryDialog, RenewalDialog
from biogui.ui.people.import_dialog import ImportDialog
from biogui.ui.people.merge_dialog import MergeDialog
from biogui.ui.workstation.demo import DemoWindow
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.server_dialog import ServerDialog
from biogui.ui.workstation.unlock import UnlockDialog
from tests.support.kiosk_driver import KioskDriver

type Screens = Iterator[tuple[str, QWidget]]
"""The name and window of each screen. The screen stays on display until the next one is requested."""

_TIMEOUT_SECONDS = 600
_ROSTER = "Name;Called;Staff code;Team\nQuill;Ada;1001;Optics\nMoss;Søren;1002;Workshop\nLark;Zoë;1003;Library\n"


def process_events(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    process_events(50)
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The condition was still false after {_TIMEOUT_SECONDS} seconds.")
        process_events(50)


def wait_for_idle(window: DemoWindow) -> None:
    wait_until(lambda: not (window.session.worker.is_busy() or window.session.reader.is_busy()))


def render_attempt(subject: SyntheticSubject) -> Attempt:
    return Attempt.from_images({trait: subject.photograph(trait, 5) for trait in ("face", "ear", "iris")})


def visit_tabs(name: str, tabs: QTabWidget) -> Screens:
    for index in range(tabs.count()):
        tabs.setCurrentIndex(index)
        yield f"{name}-{index + 1}", tabs.window()


def visit_dialog(name: str, open_dialog: Callable[[], object]) -> Screens:
    open_dialog()
    wait_until(QApplication.activeModalWidget)
    dialog = QApplication.activeModalWidget()
    yield name, dialog
    dialog.close()


def visit_identification(window: DemoWindow, directory: Path) -> Screens:
    for name, scenario in (("stranger", STRANGER), ("missing", MISSING), ("photograph", PHOTOGRAPH)):
        window.run_scenario(scenario)
        wait_for_idle(window)
        yield f"identify-{name}", window
    window.run_scenario(OUTVOTED)
    wait_for_idle(window)
    page = window.open_page(PageId.IDENTIFY)
    inspector = page.results.inspector
    inspector.tabs.setCurrentWidget(inspector.chain.parentWidget())
    yield "identify", window
    inspector.tabs.setCurrentWidget(inspector.samples)
    wait_until(lambda: len(inspector.samples.strip.images) > 1)
    yield "samples", window
    inspector.what_if_button.click()
    page.results.what_if.list_depth.setValue(15)
    page.results.view_model.select_person(page.results.board.columns[-1].entries[9].person)
    yield from visit_tabs("identify-what-if", inspector.tabs)
    page.reset_attempt()
    yield "identify-capture", window


def visit_verification(window: DemoWindow, directory: Path) -> Screens:
    page, subject = window.open_page(PageId.VERIFY), ENROLLED[2]
    wait_for_idle(window)
    yield "verify-capture", window
    page.claim.select_person(
        next(person.id for person in window.session.engine.list_people() if person.name == subject.name)
    )
    page.board.set_attempt(render_attempt(subject))
    page.submit_attempt()
    wait_for_idle(window)
    yield "verify", window


def visit_enrollment(window: DemoWindow, directory: Path) -> Screens:
    window.visitors.setCurrentIndex(0)
    wizard = window.open_page(PageId.ENROLL)
    yield "enroll-consent", window
    wizard.consent.agreed.click()
    wizard.next_button.click()
    wizard.details.name.setText(STRANGERS[1].name)
    yield "enroll-details", window
    (roster := directory / "staff.csv").write_text(_ROSTER, "utf-8")
    yield from visit_dialog("roster", lambda: wizard.details.roster.load_file(roster))
    yield from visit_dialog("roster-error", lambda: wizard.details.roster.load_file(directory / "missing.csv"))
    wizard.next_button.click()
    wait_until(lambda: wizard.board.capture_session.finished)
    yield "enroll", window
    wizard.board.set_attempt(render_attempt(STRANGERS[1]))  # A busy computer renders too few frames for the turn.
    for name in ("enroll-review", "enroll-saved"):
        wait_until(wizard.next_button.isEnabled)
        wizard.next_button.click()
        wait_for_idle(window)
        yield name, window


def visit_pages(window: DemoWindow, directory: Path) -> Screens:
    for page_id in PageId:
        if page_id not in (PageId.IDENTIFY, PageId.VERIFY, PageId.ENROLL):
            window.open_page(page_id)
            wait_for_idle(window)
            yield page_id.name.lower(), window
    table = window.open_page(PageId.PEOPLE).table
    table.selectRow(0)
    wait_for_idle(window)
    yield "people-record", window
    table.selectAll()
    yield "people-selection", window
    page = window.open_page(PageId.CHECK_IN)
    page.toggle_desk()
    process_events(1500)
    yield "check_in-started", window
    page.toggle_desk()
    page = window.open_page(PageId.FUSION)
    page.open_paths([RESOURCES / "examples" / "scores.csv"])
    wait_until(lambda: page.results.view_model.source)
    yield "fusion-lists", window


def visit_evaluation(window: DemoWindow, directory: Path) -> Screens:
    page = window.open_page(PageId.EVALUATE)
    for name, form in (("people", page.setup.people), ("traits", page.setup.traits)):
        page.setup.select_source(form)
        yield f"evaluate-{name}", window
    page.open_paths(sorted((RESOURCES / "examples" / "evaluation").iterdir()))
    yield "evaluate-scores", window
    page.start_evaluation()
    wait_until(lambda: page.evaluation)
    yield from visit_tabs("evaluate", page.tabs)


def visit_dialogs(window: DemoWindow, directory: Path) -> Screens:
    session = window.session
    people = session.engine.list_people()[:2]
    consents = session.engine.list_consents(people[0].id)
    for name, open_dialog in {
        "shortcuts": window.menus["help"].actions()[0].trigger,
        "camera-preview": lambda: CameraPreviewDialog(window, session).open(),
        "consent-editor": lambda: ConsentEditor(window, session).open(),
        "merge": lambda: MergeDialog(window, session, people, lambda *_result: None).open(),
        "consent-history": lambda: ConsentHistoryDialog(window, people[0], consents).open(),
        "renewal": lambda: RenewalDialog(window, session, people[0]).open(),
        "operators": lambda: OperatorsDialog(window, session).open(),
        "account": lambda: AccountDialog(window, session, None).open(),
        "server": lambda: ServerDialog(window, directory / "gallery.db").open(),
        "import": lambda: ImportDialog(window, session, directory).open(),
        "backup": lambda: maintenance.BackupOffer(window, session, 3).open(),
        "passphrase": lambda: maintenance.PassphraseDialog(window, session).open(),
        "restore": lambda: maintenance.OpenGalleryRestoreDialog(window, session, directory / "backup.db").open(),
        "create-gallery": lambda: UnlockDialog(directory / "gallery.db", window).open(),
    }.items():
        yield from visit_dialog(name, open_dialog)
    window.lock.changed.emit(True)  # A gallery in memory has no passphrase, so it never locks itself.
    yield "lock", window
    session.submit_change(lambda: session.engine.access.add_operator("Olga", "enroller", "a long password"))
    wait_for_idle(window)
    yield "sign-in", window


def visit_workstation(directory: Path, size: tuple[int, int] | None = None) -> Screens:
    """Visit the demo window at `size`, or at its initial size. Input files are written to `directory`."""
    window = DemoWindow(prepare_matchers=False)
    if size:
        window.resize(*size)
    window.show()
    try:
        wait_for_idle(window)
        for visit in (
            visit_identification,
            visit_verification,
            visit_enrollment,
            visit_pages,
            visit_evaluation,
            visit_dialogs,
        ):
            yield from visit(window, directory)
    finally:
        window.shut_down()


def visit_kiosk(directory: Path, distractors: DistractorGallery, size: tuple[int, int] | None = None) -> Screens:
    """Visit the kiosk at `size`, or in full screen. The PIN is written to `directory`."""
    simulator, pin = CameraSimulator(), PinStore(directory / "pin.json")
    pin.set_pin("246810")
    engine = Engine.in_memory()
    engine.update_settings(checks_liveness=False)  # A busy computer renders too few frames for the head turn.
    driver = KioskDriver(simulator.sources, engine, pin=pin, distractors=distractors)
    window, controller = driver.window, driver.controller
    controller.settings.set_value("timeouts", "story", 30)
    if size:
        window.resize(*size)
    else:
        window.showFullScreen()
    try:
        window.attract_screen.replays.append(next(distractors.generate_replays()))
        yield "kiosk-attract", window
        simulator.visitor = SIMULATED_VISITORS[0]
        for key, name in (("attract.start", "consent"), ("consent.agree", "nickname"), ("frame.next", "capture")):
            driver.click_button(key)
            yield f"kiosk-{name}", window
        driver.wait_for_input()
        yield "kiosk-saved", window
        driver.click_button("frame.next")
        yield "kiosk-away", window
        driver.click_button("away.look")
        if driver.wait_for_input() is not Step.VOTES:
            raise RuntimeError(f"The recognition ended at {controller.step.name}.")
        for name in ("kiosk-votes", "kiosk-chain"):
            driver.advance_clock(2)
            yield name, window
            driver.click_button("frame.next")
        yield "kiosk", window
        driver.click_button("frame.forget")
        yield "kiosk-forget", window
        controller.report_failure()
        yield "kiosk-notice", window
        driver.click_button("frame.owner")
        yield "kiosk-pin", window
        driver.type_text("246810\r")
        driver.wait_until(lambda: controller.step is Step.OWNER)
        yield from visit_tabs("kiosk-owner", window.owner_screen.tabs)
    finally:
        window.shut_down()
