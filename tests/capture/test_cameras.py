"""The real camera source, reader and watchdog, on a fake driver that simulates the faults of real ones."""

import itertools
import sys
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from biogui.capture import SourceError, cameras, list_cameras, parse_source


class FakeDevice:
    def __init__(self, name, port, level):
        self.name, self.port, self.level = name, port, level
        self.mode = "working"
        self.responsive = threading.Event()
        self.responsive.set()
        self.open_times, self.handle_count, self.max_handle_count, self.read_count = [], 0, 0, 0
        self.settings, self.threads = [], set()

    def read_image(self):
        self.read_count += 1
        image = np.full((48, 64, 3), 0 if self.mode == "black" else self.level, np.uint8)
        if self.mode == "infrared":
            image = image[..., 0] // (1 if self.read_count % 2 else 4)
        if self.mode not in ("frozen", "black"):
            image[1, 0] = self.read_count % 256
        return image


@pytest.fixture
def attached_devices(monkeypatch, tmp_path, source_manager):
    """The attached devices, in the order of their indices."""
    ports = [FakeDevice("Desk cam", "usb-1", 100), FakeDevice("Iris cam", "usb-2", 200)]
    all_devices = list(ports)

    class FakeVideoCapture:
        def __init__(self, index, backend):
            self.device = device = ports[index]
            device.open_times.append(time.monotonic())
            device.threads.add(threading.current_thread())
            device.handle_count += 1
            device.max_handle_count = max(device.max_handle_count, device.handle_count)
            device.responsive.wait()

        def isOpened(self):
            return self.device.mode != "busy"

        def set(self, setting, value):
            self.device.settings.append((setting, value))

        def read(self):
            time.sleep(0.004)
            self.device.responsive.wait()
            if self.device.mode == "raising":
                raise cv2.error("driver fault")
            return (True, self.device.read_image()) if self.device in ports else (False, None)

        def release(self):
            self.device.handle_count -= 1

    def enumerate_cameras(backend):
        return [
            SimpleNamespace(index=index, name=device.name, path=device.port, vid=1, pid=2)
            for index, device in enumerate(ports)
        ]

    monkeypatch.setattr(cameras, "enumerate_cameras", enumerate_cameras)
    monkeypatch.setattr(cameras, "_LINUX_DEVICES", tmp_path)
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(cv2, "VideoCapture", FakeVideoCapture)
    yield ports
    for device in all_devices:
        device.responsive.set()
    source_manager.shut_down(timeout=10)


@pytest.mark.parametrize("text", ["1", " 1 ", "camera:1", "iris CAM", "Camera: Iris cam", "usb-2"])
def test_camera_is_found_by_index_name_or_path(attached_devices, text):
    assert parse_source(text).key == list_cameras()[1].key
    assert parse_source("camera").label == "Desk cam"
    assert not attached_devices[1].open_times


def test_an_unknown_or_ambiguous_camera_lists_those_attached(attached_devices):
    with pytest.raises(SourceError, match=r"no camera.*0 \(Desk cam\), 1 \(Iris cam\)"):
        parse_source("7")
    attached_devices[1].name = "Desk cam"
    with pytest.raises(SourceError, match="More than one"):
        parse_source("Desk cam")


@pytest.mark.parametrize(("text", "cause"), [("", "empty"), ("nothing://", "network"), ("x" * 5000, "no camera")])
def test_bad_sources_name_their_cause(attached_devices, text, cause):
    with pytest.raises(SourceError, match=cause):
        parse_source(text)


def test_feeds_share_one_device_handle_until_the_last_release(attached_devices, source_manager, wait_until):
    device = attached_devices[0]
    face, ear = source_manager.open_feed(parse_source("0")), source_manager.open_feed(parse_source("Desk cam"))
    wait_until(face.get_latest_frame)
    face.release_source()
    face.release_source()
    assert face.get_latest_frame() is None
    time.sleep(0.15)
    frame = wait_until(ear.get_latest_frame)
    wait_until(lambda: ear.wait_for_frame(after=frame))
    assert device.max_handle_count == 1
    assert threading.current_thread() not in device.threads
    assert not attached_devices[1].open_times
    assert [value for _, value in device.settings] == [mjpg := cv2.VideoWriter.fourcc(*"MJPG"), 1280, 720, mjpg]
    ear.release_source()
    wait_until(lambda: device.handle_count == 0)
    wait_until(source_manager.open_feed(parse_source("0")).get_latest_frame)


def test_a_camera_that_blocks_on_opening_is_reported_and_never_opened_twice(
    attached_devices, source_manager, wait_until
):
    attached_devices[0].responsive.clear()
    first = source_manager.open_feed(parse_source("0"))
    wait_until(lambda: first.status.state == "blocked")
    assert "in use" in first.status.message
    first.release_source()
    second = source_manager.open_feed(parse_source("0"))
    attached_devices[0].responsive.set()
    wait_until(second.get_latest_frame)
    assert attached_devices[0].max_handle_count == 1


def test_blocked_read_clears_the_frame_and_does_not_block_shutdown(attached_devices, source_manager, wait_until):
    feed = source_manager.open_feed(parse_source("0"))
    wait_until(feed.get_latest_frame)
    attached_devices[0].responsive.clear()
    wait_until(lambda: feed.status.state == "blocked")
    assert feed.get_latest_frame() is None
    assert source_manager.shut_down(timeout=0.02) is False


@pytest.mark.parametrize(
    ("mode", "state", "message"),
    [("black", "black", "in use or covered"), ("frozen", "frozen", "frozen"), ("raising", "lost", "driver fault")],
)
def test_faulty_camera_is_reported_reopened_and_recovers(
    attached_devices, source_manager, wait_until, mode, state, message
):
    feed = source_manager.open_feed(parse_source("0"))
    wait_until(feed.get_latest_frame)
    attached_devices[0].mode = mode
    wait_until(lambda: len(attached_devices[0].open_times) > 1 and feed.status.state == state)
    assert message in feed.status.message
    assert feed.get_latest_frame() is None
    attached_devices[0].mode = "working"
    wait_until(feed.get_latest_frame)
    assert attached_devices[0].max_handle_count == 1


def test_retries_back_off(attached_devices, source_manager, wait_until):
    attached_devices[0].mode = "busy"
    feed = source_manager.open_feed(parse_source("0"))
    wait_until(lambda: len(attached_devices[0].open_times) >= 5)
    gaps = [later - earlier for earlier, later in itertools.pairwise(attached_devices[0].open_times)]
    assert all(gap >= minimum * 0.9 for gap, minimum in zip(gaps, (0.02, 0.04, 0.08, 0.16), strict=False))
    assert "in use" in feed.status.message


@pytest.mark.parametrize("other_name", ["Iris cam", "Desk cam"])
def test_other_camera_at_the_old_index_is_never_opened(attached_devices, source_manager, wait_until, other_name):
    desk, other = attached_devices
    other.name = other_name
    key = parse_source("0").key
    feed = source_manager.open_feed(parse_source(key))
    wait_until(feed.get_latest_frame)
    attached_devices.remove(desk)
    wait_until(lambda: "not connected" in feed.status.message)
    assert parse_source(key).label == "Desk cam"
    attached_devices.append(desk)
    assert wait_until(feed.get_latest_frame).image[0, 0, 0] == desk.level
    assert not other.open_times


def test_linux_camera_key_depends_on_the_port(attached_devices, tmp_path):
    def attach_device(port, number):
        (tmp_path / port).mkdir(exist_ok=True)
        (tmp_path / f"video{number}").mkdir()
        (tmp_path / f"video{number}" / "device").symlink_to(tmp_path / port)
        (tmp_path / f"video{number}" / "index").write_text("0\n")

    attached_devices[1].name = attached_devices[0].name
    attach_device("1-4", 0)
    before = parse_source("0").key
    attach_device("1-4", 1)
    assert parse_source("1").key == before


def test_frame_requested_before_restart_is_discarded(attached_devices, source_manager, wait_until):
    feed = source_manager.open_feed(parse_source("0"))
    old = wait_until(feed.get_latest_frame)
    request_time = time.monotonic()
    feed.restart_stream()
    new = wait_until(feed.get_latest_frame)
    assert new.time > request_time
    assert new.number > old.number


def test_frames_are_unmirrored_and_read_only(attached_devices, source_manager, wait_until):
    feed = source_manager.open_feed(parse_source("0"))
    image = wait_until(lambda: (frame := feed.get_latest_frame()) and frame.image[1, 0, 0] != 100 and frame).image
    assert image[1, -1, 0] == 100
    with pytest.raises(ValueError, match="read-only"):
        image[0] = 0


def test_an_infrared_camera_gives_only_its_lit_frames(attached_devices, source_manager, wait_until):
    attached_devices[1].mode = "infrared"
    feed, frame = source_manager.open_feed(parse_source("1")), None
    for _ in range(12):
        frame = wait_until(lambda after=frame: feed.wait_for_frame(after))
        assert frame.image[0, 0] == 200


def test_macos_is_asked_for_permission_on_the_callers_thread(attached_devices, source_manager, monkeypatch):
    requesting_threads = []
    device = SimpleNamespace(
        requestAccessForMediaType_completionHandler_=lambda *_: requesting_threads.append(threading.current_thread())
    )
    monkeypatch.setitem(sys.modules, "AVFoundation", SimpleNamespace(AVCaptureDevice=device, AVMediaTypeVideo="vide"))
    monkeypatch.setattr(cameras.sys, "platform", "darwin")
    monkeypatch.setenv("OPENCV_AVFOUNDATION_SKIP_AUTH", "0")
    source_manager.open_feed(parse_source("0"))
    assert requesting_threads == [threading.current_thread()]
