"""Capture panels: a preview of each trait with its guide, quality meter and buttons."""

from biogui.ui.capture.board import CaptureBoard
from biogui.ui.capture.panel import CapturePanel
from biogui.ui.capture.preview import Preview

__all__ = ["CaptureBoard", "CapturePanel", "Preview"]
