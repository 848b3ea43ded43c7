"""The kiosk's header and footer."""

from functools import partial

from PySide6.QtWidgets import QWidget

from biogui.kiosk.controller import STORY_STEPS, KioskController, Step
from biogui.messages import LANGUAGES, SOURCE_LANGUAGE
from biogui.ui import theme
from biogui.ui.kiosk.components import OrientedLayout, Screen, WrappingLabel
from biogui.ui.widgets import create_action_button, create_column, create_row

_WARNING_SECONDS = 7


class KioskChrome(Screen):
    """The header and footer of every screen: "Start over", "Forget me", the disclaimer, languages and the padlock."""

    def __init__(self, controller: KioskController, stack: QWidget) -> None:
        super().__init__(controller)
        self._home_button = self.create_button("frame.home", controller.go_home, "flat", "restart")
        forget_button = self.create_button("frame.forget", controller.start_erasure, "flat", "eraser")
        self._owner_button = create_action_button("", controller.request_pin, "quiet")
        self._owner_button.setObjectName("frame.owner")
        self._owner_button.setIcon(theme.get_icon("lock-outline", "faint"))
        self.footnote, self.warning = WrappingLabel("caption", centered=False), self.create_label("frame.idle", "flag")
        self.language_buttons = {
            language: create_action_button(name, partial(controller.select_language, language), "language")
            for language, name in LANGUAGES.items()
        }
        for language, button in self.language_buttons.items():
            button.setObjectName(f"language.{language}")
            button.setCheckable(True)
            button.setAutoExclusive(True)
        self.title = self.create_label("frame.title", "heading", centered=False)
        header = OrientedLayout((self.title, 1), (create_row(None, self._home_button, forget_button, gap=12), 0), gap=8)
        notes = create_row(self.warning, gap=12)
        notes.insertWidget(0, self.footnote, 1)
        buttons = create_row(*self.language_buttons.values(), None, self._owner_button, gap=6)
        footer = OrientedLayout((notes, 1), (buttons, 0), gap=8)
        self.warning.setWordWrap(False)
        self.setLayout(layout := create_column(header, gap=14))
        layout.addWidget(stack, 1)
        layout.addLayout(footer)
        layout.setContentsMargins(40, 12, 40, 12)

    def enter_screen(self) -> None:
        super().enter_screen()
        self._home_button.setVisible(self.controller.step is not Step.ATTRACT)
        self.language_buttons[self.controller.settings.language].setChecked(True)
        self._owner_button.setAccessibleName(self.get_text("frame.owner"))

    def refresh_screen(self) -> None:
        controller = self.controller
        notes = ["frame.disclaimer", *["frame.made_up"] * controller.cameras.is_simulated]
        notes += ["frame.translated"] * (controller.settings.language != SOURCE_LANGUAGE)
        self.footnote.setText(" ".join(map(self.get_text, notes)))
        waiting = controller.step not in (*STORY_STEPS, Step.WORKING, Step.NOTICE)
        self.warning.setVisible(waiting and controller.remaining_seconds < _WARNING_SECONDS)
