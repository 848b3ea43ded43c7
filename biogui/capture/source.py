"""The `FrameSource` protocol and the `Frame` value."""

from dataclasses import dataclass
from typing import Protocol

from biogui.capture.prompts import TurnPrompt
from biogui.errors import BioguiError
from biogui.formats.images import Image


class SourceError(BioguiError):
    """A source cannot deliver frames at present. The message is a complete sentence for the operator."""


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    """Grayscale or BGR, never mirrored. Read-only, because consumers share it."""
    number: int
    """Sequence number within the source."""
    time: float
    """`time.monotonic()` when the frame was requested."""


class FrameSource(Protocol):
    """Subclasses set `key` and `label` and implement `read`. Unless noted, methods run on the reader thread."""

    key: str
    """Identifies the device. For cameras, videos and directories, `parse_source(key)` recreates the source."""
    label: str
    """Display name, as plain text."""
    live: bool = False
    """True for a sensor, for which a black or constant image is a fault."""
    yields_stills: bool = False
    """True if each image is delivered once, so that the source is opened only during capture."""
    is_recording: bool = False
    """True if the subject in the frames cannot react to a prompt."""
    interval: float = 0.0
    """Seconds from one `read` to the next. Zero if `read` itself waits for the frame."""

    def read(self) -> Image | None:
        """Return the next image, or None if none is available yet. Raises `SourceError` if the source is lost."""

    def request_permission(self) -> None:
        """Run on the thread that calls `SourceManager.open_feed`. Must not block."""
        return

    def open(self) -> None:
        """Open the source. May block, may raise `SourceError`, and is called again after `close`."""
        return

    def close(self) -> None:
        """Close the source. Called after every `open`, including a failed one."""
        return

    def rewind_stream(self) -> None:
        """Seek to the beginning, if the source has one."""
        return

    def notify_prompt(self, prompt: TurnPrompt | None) -> None:
        """Called by the liveness check after each processed frame, so that a simulated subject can follow `prompt`."""
        return

    def discard_frame(self) -> None:
        """Stop repeating the current image."""
        return
