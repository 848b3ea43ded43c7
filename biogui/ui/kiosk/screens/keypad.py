"""The two screens with a keypad: the erasure code and the owner's PIN."""

import math

from PySide6.QtWidgets import QSizePolicy

from biogui.errors import BioguiError
from biogui.kiosk import pin
from biogui.kiosk.controller import KioskController
from biogui.kiosk.visitor_service import CODE_DIGITS
from biogui.ui.kiosk.components import (
    ALIGN_CENTER,
    IconBadge,
    OrientedLayout,
    Screen,
    WrappingLabel,
    center_with_max_width,
)
from biogui.ui.kiosk.keyboard import OnScreenKeyboard
from biogui.ui.widgets import Label, create_card, create_column, create_row


class KeypadScreen(Screen):
    def __init__(self, controller: KioskController, title_key: str, error_key: str, lengths: range) -> None:
        super().__init__(controller)
        self._title_key, self._error_key, self._lengths = title_key, error_key, lengths
        self.digits, self._unlock_time = "", 0.0
        self.entry, self.status, self.keyboard = (
            Label(role="entry"),
            WrappingLabel(),
            OnScreenKeyboard(self.handle_key, 10),
        )
        self.entry.setAlignment(ALIGN_CENTER)
        self.entry.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        keypad_card = create_card(self.status, self.entry, self.keyboard, gap=16, margin=28)
        self.keypad_layout = create_column(None, center_with_max_width(460, keypad_card), None)

    def get_retry_delay(self) -> float:
        raise NotImplementedError

    def submit_digits(self, digits: str) -> None:
        raise NotImplementedError

    def format_digits(self) -> str:
        return " ".join(filter(None, (self.digits[:4], self.digits[4:])))

    def enter_screen(self) -> None:
        super().enter_screen()
        names = {"\b": self.get_text("frame.delete"), "\r": self.get_text("pin.enter")}
        self.keyboard.set_rows(["123", "456", "789", "\b0\r"], names)
        self._unlock_time = self.controller.clock() + self.get_retry_delay()

    def leave_screen(self) -> None:
        self.digits = ""
        self.entry.clear()

    def refresh_screen(self) -> None:
        delay = math.ceil(self._unlock_time - self.controller.clock())
        if delay > 0:
            key = "forget.wait"
        elif self.controller.visit.input_rejected and not self.digits:
            key = self._error_key
        else:
            key = self._title_key
        self.status.setText(self.get_text(key, seconds=delay))
        self.entry.setText(self.format_digits())
        self.keyboard.setEnabled(delay <= 0)
        self.keyboard.keys["\r"].setEnabled(len(self.digits) in self._lengths)

    def handle_key(self, character: str) -> None:
        if character == "\b":
            self.digits = self.digits[:-1]
        elif character in "0123456789":
            self.digits = (self.digits + character)[: self._lengths[-1]]
        elif character == "\r" and len(self.digits) in self._lengths:
            self.submit_digits(self.digits)
            return
        self.refresh_screen()


class ForgetScreen(KeypadScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller, "forget.code", "forget.wrong", range(CODE_DIGITS, CODE_DIGITS + 1))
        labels = create_column(
            self.create_label("forget.title", "title"), self.create_label("forget.words", "lead"), gap=12
        )
        camera_button_row = create_row(
            None, self.create_button("forget.look", controller.request_capture, "primary", "face-recognition"), None
        )
        camera_column = create_column(
            None, create_row(None, IconBadge("eraser", 120), None), labels, camera_button_row, None, gap=28
        )
        self.setLayout(OrientedLayout((camera_column, 1), (self.keypad_layout, 1)))

    def get_retry_delay(self) -> float:
        return self.controller.code_delay

    def submit_digits(self, digits: str) -> None:
        self.controller.submit_code(digits)


class PinScreen(KeypadScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller, "pin.title", "pin.wrong", range(pin.MIN_PIN_LENGTH, pin.MAX_PIN_LENGTH + 1))
        self.setLayout(self.keypad_layout)

    def get_retry_delay(self) -> float:
        try:
            return self.controller.pin.get_retry_delay()
        except BioguiError:  # A damaged file accepts no PIN, and `verify_pin` reports it.
            return 0

    def submit_digits(self, digits: str) -> None:
        self.controller.submit_pin(digits)

    def format_digits(self) -> str:
        return "•" * len(self.digits)
