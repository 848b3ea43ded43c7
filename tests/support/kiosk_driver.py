"""Drives a kiosk window through its buttons, for tests, the soak and screenshots."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QPushButton

from biogui.capture import FrameSource
from biogui.engine import Engine
from biogui.errors import BioguiError
from biogui.kiosk.controller import Step
from biogui.kiosk.pin import PinStore
from biogui.kiosk.settings import KioskSettings
from biogui.ui.kiosk.window import KioskWindow

_TIMEOUT_SECONDS = 60


class KioskDriver:
    """A kiosk whose clock can be advanced. By default it has no PIN and the default settings."""

    def __init__(
        self,
        sources: Mapping[str, FrameSource] | None = None,
        engine: Engine | None = None,
        settings: KioskSettings | None = None,
        pin: PinStore | None = None,
        **options: Any,
    ) -> None:
        self.clock_offset = 0.0
        pin = pin or PinStore(Path(__file__) / "nonexistent")
        self.window = KioskWindow(
            engine or Engine.in_memory(),
            settings or KioskSettings(),
            pin,
            sources or {},
            clock=self.get_time,
            **options,
        )
        self.controller = self.window.controller
        self.window.show()

    def get_time(self) -> float:
        return time.monotonic() + self.clock_offset

    def advance_clock(self, seconds: float) -> None:
        """Advance the kiosk's clock by `seconds` without sleeping."""
        QApplication.processEvents()
        self.clock_offset += seconds
        self.window.handle_tick()

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline, loop = time.monotonic() + _TIMEOUT_SECONDS, QEventLoop()
        timer = QTimer(interval=4)
        timer.timeout.connect(loop.quit)
        timer.start()
        while True:
            loop.exec()
            self.controller.update_state()
            if condition():
                return
            if time.monotonic() > deadline:
                raise BioguiError(f"The kiosk is stuck at {self.controller.step.name}.")

    def wait_for_input(self) -> Step:
        """Wait until capture and background work end, and return the step."""
        self.wait_until(lambda: self.controller.step not in (Step.CAPTURE, Step.WORKING))
        return self.controller.step

    def click_button(self, key: str) -> None:
        """Click the visible, enabled button with the text key `key`."""
        QApplication.processEvents()  # Paints the screen first, as for a real click.
        buttons = [
            button for button in self.window.findChildren(QPushButton, key) if button.isVisible() and button.isEnabled()
        ]
        if not buttons:
            raise BioguiError(f"There is no “{key}” button at {self.controller.step.name}.")
        self.clock_offset += 0.5
        buttons[0].click()

    def type_text(self, text: str) -> None:
        for character in text:
            self.window.current_screen.handle_key(character)

    def begin_enrollment(self, nickname: str = "") -> None:
        """Go from the attract screen to the start of an enrollment's capture."""
        self.click_button("attract.start")
        self.click_button("consent.agree")
        self.type_text(nickname)
        self.click_button("frame.next")

    def enroll_visitor(self, nickname: str = "") -> str:
        """Return the erasure code, or "" if the visitor was not enrolled."""
        self.begin_enrollment(nickname)
        self.wait_for_input()
        return self.controller.visit.code

    def recognize_visitor(self) -> Step:
        """Run a recognition from any step, and return the final step: the result or a notice."""
        if self.controller.step is Step.SAVED:
            self.click_button("frame.next")
        else:
            self.controller.go_home()
            self.click_button("attract.again")
        self.click_button("away.look")
        while self.wait_for_input() in (Step.VOTES, Step.CHAIN):
            self.click_button("frame.next")
        return self.controller.step
