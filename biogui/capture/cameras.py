"""Cameras, identified by model and port, because device indices change when cameras are attached or removed."""

import os
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from biogui.capture.source import FrameSource, SourceError
from biogui.formats.images import Image
from biogui.messages import _

CAMERA_KEY_PREFIX = "camera:"
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_LINUX_DEVICES = Path("/sys/class/video4linux")
_MJPG = cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")  # Raw frames from two cameras saturate a USB bus.
_CAPTURE_PROPERTIES = (
    _MJPG,
    (cv2.CAP_PROP_FRAME_WIDTH, 1280),
    (cv2.CAP_PROP_FRAME_HEIGHT, 720),
    _MJPG,  # Again, because DirectShow resets the format when the size is set.
)


@dataclass(frozen=True)
class CameraDevice:
    key: str
    index: int
    path: str


def list_camera_devices() -> list[CameraDevice]:
    devices = []
    for info in enumerate_cameras(_BACKEND):
        location = info.path
        node = _LINUX_DEVICES / f"video{info.index}"
        if (node / "device").exists():  # On Linux `info.path` only repeats the index, so use the port.
            location = f"{(node / 'device').resolve().name}/{(node / 'index').read_text().strip()}"
        model = f"{info.vid or 0:04x}:{info.pid or 0:04x}"
        devices.append(CameraDevice(f"{CAMERA_KEY_PREFIX}{info.name}|{model}|{location}", info.index, info.path or ""))
    return sorted(devices, key=lambda camera: camera.index)


def list_cameras() -> list[CameraSource]:
    """Return the attached cameras without opening them. Display `label` and persist `key`."""
    return [CameraSource(camera.key) for camera in list_camera_devices()]


class CameraSource(FrameSource):
    """One camera model at one port. An identical model at another port is never opened instead."""

    live = True

    def __init__(self, key: str) -> None:
        self.key = key
        self.label = key.removeprefix(CAMERA_KEY_PREFIX).rsplit("|", 2)[0]
        self._capture: cv2.VideoCapture | None = None

    def request_permission(self) -> None:
        """Request camera access on macOS, which prompts only from the main thread."""
        if sys.platform == "darwin":
            os.environ["OPENCV_AVFOUNDATION_SKIP_AUTH"] = "1"
            av_foundation = import_module("AVFoundation")
            av_foundation.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
                av_foundation.AVMediaTypeVideo, lambda granted: None
            )

    def open(self) -> None:
        index = self._find_device_index()
        self._capture = cv2.VideoCapture(index, _BACKEND)
        if not self._capture.isOpened():
            raise SourceError(
                _("{label} is in use by another program, or this one may not use cameras.").format(label=self.label)
            )
        if self._find_device_index() != index:
            raise SourceError(_("{label} moved while it was being opened.").format(label=self.label))
        for property_id, value in _CAPTURE_PROPERTIES:
            self._capture.set(property_id, value)

    def read(self) -> Image:
        assert self._capture is not None
        success, image = self._capture.read()
        if not success:
            raise SourceError(
                _("{label} has stopped. Check its cable, and close other programs that use it.").format(
                    label=self.label
                )
            )
        return image

    def close(self) -> None:
        if self._capture is not None:
            self._capture.release()
            self._capture = None

    def _find_device_index(self) -> int:
        for camera in list_camera_devices():
            if camera.key == self.key:
                return camera.index
        raise SourceError(
            _("{label} is not connected. Plug it into the same port, or choose another camera.").format(
                label=self.label
            )
        )
