"""Parsing of the SOURCE syntax of the command line and the settings."""

import os
import re
from pathlib import Path

from biogui.capture import video
from biogui.capture.cameras import CAMERA_KEY_PREFIX, CameraSource, list_camera_devices
from biogui.capture.directory import DirectorySource
from biogui.capture.source import FrameSource, SourceError
from biogui.messages import _


def parse_source(text: str) -> FrameSource:
    """Parse `text` as a directory, a video file, a camera's index, name or device path, or a `FrameSource.key`.

    "camera" is the first camera, and "camera:" may precede an index or a name. A camera key is accepted while the
    camera is detached. Nothing is opened. Raises `SourceError`.
    """
    text = text.strip().strip('"')
    if not text:
        raise SourceError(_("The source is empty. Give a camera's number or name, a video file or a folder."))
    if text.startswith(CAMERA_KEY_PREFIX) and text.count("|") >= 2:
        return CameraSource(text)
    if re.match(r"[a-z][a-z0-9+.-]+://", text, re.IGNORECASE):
        raise SourceError(_("A source cannot be a network address. Give a camera, a video file or a folder."))
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on "~name" for an unknown name.
    if not text.isdecimal():
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
            return DirectorySource(path)
        if os.path.isfile(path):  # noqa: PTH113
            if path.suffix.lower() not in video.SUFFIXES:
                raise SourceError(
                    _("{name} is not a video file. For images, give the folder that holds them.").format(name=path.name)
                )
            return video.VideoSource(path)
    return _find_camera(text)


def _find_camera(text: str) -> CameraSource:
    query = text.casefold().removeprefix(CAMERA_KEY_PREFIX).strip()
    cameras = [(camera, CameraSource(camera.key)) for camera in list_camera_devices()]
    if query == "camera" and cameras:
        return cameras[0][1]
    matches = [
        source
        for camera, source in cameras
        if query in (str(camera.index), camera.path.casefold(), source.label.casefold())
    ]
    if len(matches) == 1:
        return matches[0]
    listing = ", ".join(f"{camera.index} ({source.label})" for camera, source in cameras) or _("none")
    template = (
        _("More than one camera is called “{text}”. Cameras attached: {listing}.")
        if matches
        else _("There is no camera, video file or folder called “{text}”. Cameras attached: {listing}.")
    )
    raise SourceError(template.format(text=text, listing=listing))


def create_source_from_key(key: str) -> FrameSource:
    """Return the source whose `FrameSource.key` is `key`, even if it is absent now. Nothing is opened."""
    if key.startswith(CAMERA_KEY_PREFIX):
        return CameraSource(key)
    path = Path(key)
    is_video = path.suffix.lower() in video.SUFFIXES and not path.is_dir()
    return video.VideoSource(path) if is_video else DirectorySource(path)
