"""Consent, the nickname, and the code that ends an enrollment."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from biogui.kiosk.controller import MAX_NICKNAME_LENGTH, KioskController
from biogui.ui import theme
from biogui.ui.kiosk.components import ALIGN_CENTER, IconBadge, OrientedLayout, Screen, WrappingLabel
from biogui.ui.kiosk.keyboard import OnScreenKeyboard
from biogui.ui.widgets import Label, create_card, create_column, create_row

_TERM_ICONS = ("camera-outline", "timer-sand", "shield-check-outline")


class ConsentScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self._terms = [(WrappingLabel("heading", centered=False), WrappingLabel(centered=False)) for _ in _TERM_ICONS]
        cards = (
            create_card(create_row(IconBadge(icon, 56), title, gap=16), body, None, gap=14, margin=28)
            for icon, (title, body) in zip(_TERM_ICONS, self._terms, strict=True)
        )
        decline, agree = (
            self.create_button("consent.decline", controller.go_home),
            self.create_button("consent.agree", controller.accept_consent, "primary"),
        )
        self.setLayout(
            create_column(
                None,
                self.create_label("consent.title", "title"),
                OrientedLayout(*((term_card, 1) for term_card in cards), gap=20),
                self.create_label("consent.children", "caption"),
                create_row(None, decline, agree, None, gap=20),
                None,
                gap=26,
            )
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        for labels, texts in zip(self._terms, self.controller.get_consent_terms(), strict=True):
            for label, text in zip(labels, texts, strict=True):
                label.setText(text)


class NicknameScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.entry, self.keyboard = Label(role="suggestion"), OnScreenKeyboard(self.handle_key, 8)
        self.entry.setAlignment(ALIGN_CENTER)
        self.entry.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._next_button = self.create_button("frame.next", lambda: self.handle_key("\r"), "primary")
        suggest_button = self.create_button("nickname.another", self._suggest_nickname, icon="dice-5-outline")
        heading = create_column(
            self.create_label("nickname.title", "title"), self.create_label("nickname.words", "lead"), gap=4
        )
        entry_row = OrientedLayout((self.entry, 1), (create_row(suggest_button, self._next_button, gap=14), 0), gap=14)
        self.setLayout(create_column(None, heading, entry_row, self.keyboard, None, gap=24))

    def enter_screen(self) -> None:
        self._suggest_nickname()
        self.retranslate_screen()

    def retranslate_screen(self) -> None:
        super().enter_screen()
        *rows, last_row = self.controller.settings.get_text_options("nickname.keys")
        names = {"\b": self.get_text("frame.delete"), " ": self.get_text("nickname.space")}
        self.keyboard.set_rows([*rows, last_row + "\b\b", " " * 5], names)
        if self.entry.property("role") == "suggestion":
            self._suggest_nickname()

    def leave_screen(self) -> None:
        self.entry.clear()

    def handle_key(self, character: str) -> None:
        if character == "\r":
            self.controller.submit_nickname(self.entry.text())
            return
        typed = "" if self.entry.property("role") == "suggestion" else self.entry.text()
        if character == "\b":
            typed = typed[:-1]
        else:
            typed += character.lower() if typed[-1:].strip() else character.upper().strip()
        self._show_nickname(typed[:MAX_NICKNAME_LENGTH], "entry")

    def _suggest_nickname(self) -> None:
        self._show_nickname(self.controller.suggest_nickname(), "suggestion")

    def _show_nickname(self, nickname: str, role: str) -> None:
        self.entry.setText(nickname)
        theme.set_role(self.entry, role)
        self._next_button.setEnabled(bool(nickname))


class SavedScreen(Screen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self._title, self.code = WrappingLabel("title"), Label(role="code")
        self.code.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            create_column(
                None,
                create_row(None, IconBadge("check-bold", 104, "good"), None),
                create_column(self._title, self.create_label("saved.words", "lead")),
                create_column(create_row(None, self.code, None), self.create_label("saved.note", "flag")),
                create_row(None, self.create_button("frame.next", controller.advance_step, "primary"), None),
                None,
                gap=28,
            )
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        visit = self.controller.visit
        self._title.setText(self.get_text("saved.title", name=visit.nickname))
        self.code.setText(f"{visit.code[:4]} {visit.code[4:]}")

    def leave_screen(self) -> None:
        self._title.clear()
        self.code.clear()
