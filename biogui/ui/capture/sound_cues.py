"""Sound cues for the head turn, since a subject in profile cannot see the screen."""

import threading
import time
from enum import Enum

import miniaudio
import numpy as np

from biogui.capture import CaptureSession, TurnPrompt

_SAMPLE_RATE = 44_100
_NOTE_SECONDS, _VOLUME = 0.14, 0.3
_BUFFER_MILLISECONDS = 50
_device_missing = threading.Event()  # ALSA prints dozens of lines for each failed attempt, so there is only one.


class Cue(Enum):
    """The notes in hertz, and the gains of the left and right channels. Pitch alone suffices for one speaker."""

    LEFT = (660, 494), (1.0, 0.15)
    RIGHT = (660, 880), (0.15, 1.0)
    PASSED = (523, 659, 784), (0.7, 0.7)
    REPEATED = (659, 659, 659), (0.7, 0.7)
    RETRY = (392, 392), (0.7, 0.7)


def synthesize_cue(cue: Cue) -> bytes:
    """Return `cue` as interleaved 16-bit stereo samples."""
    notes, gains = cue.value
    seconds = np.arange(round(_NOTE_SECONDS * _SAMPLE_RATE)) / _SAMPLE_RATE
    envelope = np.sin(np.pi * np.sqrt(seconds / _NOTE_SECONDS))
    signal = np.concatenate([envelope * np.sin(2 * np.pi * frequency * seconds) for frequency in notes])
    return (np.outer(signal, gains) * _VOLUME * np.iinfo(np.int16).max).astype(np.int16).tobytes()


def play_cue(cue: Cue) -> None:
    """Play `cue` on a thread of its own, because opening a device can block. Without a device, do nothing."""

    def play_samples() -> None:
        try:
            with miniaudio.PlaybackDevice(sample_rate=_SAMPLE_RATE, buffersize_msec=_BUFFER_MILLISECONDS) as device:
                device.start(miniaudio.stream_raw_pcm_memory(synthesize_cue(cue), 2, 2))
                time.sleep(len(cue.value[0]) * _NOTE_SECONDS + 3 * _BUFFER_MILLISECONDS / 1000)
                has_device = device.backend != "Null"
        except miniaudio.MiniaudioError:
            has_device = False
        if not has_device:
            _device_missing.set()

    if not _device_missing.is_set():
        threading.Thread(target=play_samples, name="sound cue", daemon=True).start()


class TurnCues:
    """Plays a cue whenever the head turn of `session` prompts for a side or finishes."""

    def __init__(self, session: CaptureSession) -> None:
        self._session = session
        self._prompt: TurnPrompt | None = None

    def update_cues(self, *, enabled: bool) -> None:
        """Call after each `CaptureSession.poll_threads`."""
        prompt, face = self._session.get_turn_prompt(), self._session.get_selection("face")
        if prompt is self._prompt or (prompt is None and face and not face.finished):
            return
        previous, self._prompt = self._prompt, prompt
        if not enabled:
            return
        if prompt in (TurnPrompt.LEFT, TurnPrompt.RIGHT):
            play_cue(Cue.LEFT if prompt is TurnPrompt.LEFT else Cue.RIGHT)
        elif prompt is None and previous is not TurnPrompt.AHEAD and face and face.samples:
            play_cue(Cue.RETRY if face.liveness_failure else Cue.PASSED)
