"""The capture panels on the real camera source, with a fake OpenCV backend that injects faults."""

import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from biogui.capture import DirectorySource, Frame, cameras, list_cameras
from biogui.formats.images import encode_jpeg
from biogui.traits import TRAITS, Quality, Sample, Trait
from biogui.ui.capture import Preview
from biogui.ui.station import StationPreferences

pytestmark = pytest.mark.usefixtures("long_frame_gap")


class FakeDevice:
    def __init__(self, name, image):
        self.name, self.image, self.mode, self.read_count, self.handle_count = name, image, "working", 0, 0
        self.responsive = threading.Event()
        self.responsive.set()

    def read_image(self):
        self.read_count += self.mode != "frozen"
        image = self.image * np.uint8(self.mode != "black")
        image[1, 1] = self.read_count % 20
        return image


@pytest.fixture
def attached_devices(monkeypatch, tmp_path, synthetic_subjects):
    """An iris camera that sees Ada, and another that sees Ben."""
    ports = [
        FakeDevice("Iris cam", synthetic_subjects.get_image(0, "iris", 5)),
        FakeDevice("Other cam", synthetic_subjects.get_image(1, "iris", 5)),
    ]

    class FakeVideoCapture:
        def __init__(self, index, backend):
            self.device = ports[index]
            self.device.handle_count += 1
            self.device.responsive.wait(30)

        def read(self):
            time.sleep(0.05)
            return (True, self.device.read_image()) if self.device in ports else (False, None)

        def release(self):
            self.device.handle_count -= 1

        isOpened = set = lambda *_: True

    def enumerate_devices(backend):
        return [
            SimpleNamespace(index=index, name=device.name, path=device.name, vid=1, pid=2)
            for index, device in enumerate(ports)
        ]

    monkeypatch.setattr(cameras, "enumerate_cameras", enumerate_devices)
    monkeypatch.setattr(cameras, "_LINUX_DEVICES", tmp_path)
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(cv2, "VideoCapture", FakeVideoCapture)
    return ports


@pytest.mark.parametrize(
    ("fault", "message"),
    [("blocked", "in use"), ("black", "covered"), ("frozen", "frozen"), ("vanished", "not connected")],
)
def test_faulty_camera_is_reported_keeps_samples_and_recovers(
    attached_devices, workstation, synthetic_subjects, fault, message
):
    camera, device = list_cameras()[0], attached_devices[0]
    device.mode = fault
    if fault == "blocked":
        device.responsive.clear()
    elif fault == "vanished":
        attached_devices.remove(device)  # The other camera takes its index.
    driver = workstation()
    driver.session.station.set_choice("shots", 1)
    driver.session.station.set_source("iris", camera)
    driver.open_page("Enroll").consent.traits["face"].setChecked(True)
    wizard = driver.begin_enrollment("Ada")
    wizard.board.set_attempt(synthetic_subjects.make_attempt(face=0))
    driver.wait_until(lambda: message in wizard.board.panels["iris"].preview.message)
    assert [sample.trait for sample in wizard.board.capture_session.samples] == ["face"]
    assert not wizard.next_button.isEnabled()

    device.mode = "working"
    device.responsive.set()
    if fault == "vanished":
        attached_devices.append(device)  # The two devices have swapped indices.
    person = driver.finish_enrollment(wizard)
    assert person.samples == {"face": 1, "iris": 1}
    assert driver.engine.identify(synthetic_subjects.make_attempt(iris=0, shot=0)).verdict.person == person.id
    assert [other.read_count for other in attached_devices if other is not device] == [0]


def test_a_camera_is_remembered_by_identity_and_runs_only_while_shown(
    attached_devices, workstation, synthetic_subjects, tmp_path
):
    StationPreferences(tmp_path / "station.ini").set_source("iris", list_cameras()[0])
    attached_devices.reverse()
    driver = workstation(station=StationPreferences(tmp_path / "station.ini"))
    ada = synthetic_subjects.enroll_subject(driver.engine, 0)
    assert driver.identify_live().person == ada.id
    driver.press_key()
    driver.wait_until(lambda: driver.window.pages["Identify"].board.panels["iris"].preview.frame)
    driver.open_page("People")
    driver.wait_until(lambda: not attached_devices[1].handle_count)


def test_manual_capture_and_retake_take_only_newer_frames(attached_devices, workstation, synthetic_subjects):
    driver = workstation({"iris": list_cameras()[0]})
    ben, page = synthetic_subjects.enroll_subject(driver.engine, 1), driver.open_page("Identify")
    panel, capture_session = page.board.panels["iris"], page.board.capture_session
    capture_session.sample_count = 1000  # So that only the button can end the capture.
    for image in (attached_devices[0].image, attached_devices[1].image):
        attached_devices[0].image = image
        panel.capture_button.click()
        driver.wait_until(lambda: capture_session.get_current_sample("iris"))
        panel.capture_button.click()
        driver.wait_until(lambda: panel.capture_button.accessibleName() == "Retake the iris")
    page.submit_attempt()
    driver.wait_for_idle()
    assert page.identification.verdict.person == ben.id


def test_too_small_iris_is_skipped_with_its_reason(attached_devices, workstation):
    attached_devices[0].image = cv2.resize(
        attached_devices[0].image, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA
    )
    driver = workstation({"iris": list_cameras()[0]})
    board = driver.open_page("Identify").board
    board.capture_session.try_timeout = 0.1
    board.start_capture()
    driver.wait_until(lambda: not board.capture_session.capturing)
    assert board.panels["iris"].hint.text() == "Skipped: the iris is too small"
    assert not board.capture_session.samples


def test_directory_source_yields_only_files_saved_during_capture(workstation, synthetic_subjects, tmp_path):
    driver = workstation({"iris": DirectorySource(tmp_path)})
    ben, page = synthetic_subjects.enroll_subject(driver.engine, 1), driver.open_page("Identify")
    for late, person in ((None, 2), (0, 1)):
        page.reset_attempt()
        if late is not None:
            driver.wait_until(lambda: not any(thread.name.startswith("reader") for thread in threading.enumerate()))
            (tmp_path / "late.jpg").write_bytes(encode_jpeg(synthetic_subjects.get_image(late, "iris", 5)))
        driver.press_key()
        driver.wait_until(lambda: "Waiting for a new image" in page.board.panels["iris"].preview.message)
        (tmp_path / f"{person}.jpg").write_bytes(encode_jpeg(synthetic_subjects.get_image(person, "iris", 5)))
        driver.wait_until(lambda: page.board.capture_session.samples)
    driver.press_key()
    driver.wait_for_idle()
    assert page.identification.verdict.person == ben.id


def test_registered_trait_appears_once_enabled(workstation, monkeypatch):
    monkeypatch.setitem(TRAITS, "palm", Trait("palm", "Show your palm", "hand-back-right-outline", None))
    driver = workstation()
    panel = driver.open_page("Identify").board.panels["palm"]
    assert not panel.isVisible()
    driver.open_page("Settings").trait_checkboxes["palm"].click()
    driver.open_page("Identify")
    assert panel.isVisible()
    assert driver.open_page("Enroll").consent.traits["palm"].isVisible()


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_preview_mirrors_only_its_paint_and_follows_the_trait(qtbot, mirrored):
    image, preview = np.zeros((200, 800, 3), np.uint8), Preview("face")
    image[:, :100] = (0, 0, 255)
    corner = np.float32([(10, 10), (20, 10), (20, 20)])
    sample = Sample("face", image, Quality(1), outline=(corner,))
    qtbot.addWidget(preview)
    preview.resize(200, 200)
    preview.show_frame(Frame(image, 1, 0), sample, mirrored=mirrored, guided=True)
    painted = preview.grab().toImage()
    assert [painted.pixelColor(x, 100).red() for x in (40, 160)] == ([0, 255] if mirrored else [255, 0])
