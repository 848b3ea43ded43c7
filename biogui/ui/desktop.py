"""Display and library checks that run before Qt loads, because Qt would abort with a misleading message."""

import ctypes
import os
import signal
import sys
import threading

from biogui.errors import BioguiError
from biogui.messages import _

# Debian's and Ubuntu's package for each library that Qt's wheels leave to the system.
REQUIRED_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}

stop_requested = threading.Event()


def install_signal_handlers() -> None:
    """Make SIGTERM and SIGINT set `stop_requested`, which ends the event loop."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_arguments: stop_requested.set())


def has_display() -> bool:
    return not _uses_x11() or (bool(os.environ.get("DISPLAY")) and _can_connect_to_x11())


def require_display() -> None:
    """Raise `BioguiError` if no display is reachable or a system library is missing."""
    if not has_display():
        cause = _("DISPLAY names one that does not answer") if os.environ.get("DISPLAY") else _("DISPLAY is not set")
        raise BioguiError(
            _(
                "There is no display to open a window on: {cause}. Run this on a desktop, or use the "
                "commands that need none, such as `biogui demo`, `biogui enroll` and `biogui identify`."
            ).format(cause=cause)
        )
    _require_libraries(REQUIRED_LIBRARIES | X11_LIBRARIES if _uses_x11() else REQUIRED_LIBRARIES)


def use_offscreen_platform() -> None:
    """Select Qt's offscreen platform, which renders windows without a display."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _require_libraries(REQUIRED_LIBRARIES)


def _uses_x11() -> bool:
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    return sys.platform == "linux" and platform.startswith("xcb")


def _can_connect_to_x11() -> bool:
    if (xcb := _load_library("libxcb.so.1")) is None:
        return True  # `_require_libraries` reports the missing library.
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client leaves, and would then refuse Qt.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def _require_libraries(libraries: dict[str, str]) -> None:
    if sys.platform == "linux" and (
        missing := [name for file, name in libraries.items() if _load_library(file) is None]
    ):
        raise BioguiError(
            _(
                "The window needs system libraries that are not installed. On Debian or Ubuntu, run:\nsudo "
                "apt-get install {items} fonts-dejavu-core"
            ).format(items=" ".join(missing))
        )


def _load_library(library: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(library)
    except OSError:
        return None
