"""Frames from cameras, video files and directories, and the selection of samples from them. Independent of Qt.

manager = SourceManager()                           # one per process
session = CaptureSession(manager, detect_subject_change)   # one per capture screen
webcam = parse_source("0")
session.set_sources({"face": webcam, "ear": webcam})
session.set_active(True)                            # opens the sources without blocking
session.start_capture()

session.poll_threads()                              # call from a timer, then paint from:
session.get_feed("face").get_latest_frame(), session.get_selection("face"), session.get_current_sample("face")

session.samples                                     # complete once `session.capturing` is False
session.clear_samples()                             # before the next subject
manager.shut_down()                                 # at exit
"""

from biogui.capture.cameras import CameraSource, list_cameras
from biogui.capture.directory import DirectorySource
from biogui.capture.feed import Feed
from biogui.capture.frame_selector import FrameSelector
from biogui.capture.parse import create_source_from_key, parse_source
from biogui.capture.prompts import TurnPrompt
from biogui.capture.selection import Selection, SkipReason
from biogui.capture.session import CaptureSession
from biogui.capture.source import Frame, FrameSource, SourceError
from biogui.capture.source_manager import SourceManager
from biogui.capture.video import VideoSource
from biogui.capture.watchdog import SourceStatus, Timeouts

__all__ = [
    "CameraSource",
    "CaptureSession",
    "DirectorySource",
    "Feed",
    "Frame",
    "FrameSelector",
    "FrameSource",
    "Selection",
    "SkipReason",
    "SourceError",
    "SourceManager",
    "SourceStatus",
    "Timeouts",
    "TurnPrompt",
    "VideoSource",
    "create_source_from_key",
    "list_cameras",
    "parse_source",
]
