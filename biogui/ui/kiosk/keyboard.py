"""The on-screen keyboard."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from biogui.ui import theme
from biogui.ui.widgets import create_action_button

_ICONS = {"\b": "backspace-outline", "\r": "check", " ": "keyboard-space"}


class OnScreenKeyboard(QWidget):
    def __init__(self, on_key: Callable[[str], object], gap: int) -> None:
        super().__init__()
        self._on_key = on_key
        self._rows: Sequence[str] = ()
        self.keys: dict[str, QPushButton] = {}
        self._grid = QGridLayout(self)
        self._grid.setSpacing(gap)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def set_rows(self, rows: Sequence[str], accessible_names: dict[str, str]) -> None:
        """Show centered `rows`; a repeated character is one wide key. `accessible_names` labels the icon keys."""
        if rows != self._rows:
            self._rebuild_keys(rows)
        for character in accessible_names.keys() & self.keys.keys():
            self.keys[character].setAccessibleName(accessible_names[character])

    def _rebuild_keys(self, rows: Sequence[str]) -> None:
        for key in self.keys.values():
            key.setParent(None)
        self._rows, self.keys, max_row_length = rows, {}, max(map(len, rows))
        for column in range(max(2 * max_row_length, self._grid.columnCount())):
            self._grid.setColumnStretch(column, column < 2 * max_row_length)
        for row_index, characters in enumerate(rows):
            for character in (candidate for candidate in dict.fromkeys(characters) if candidate not in self.keys):
                key = create_action_button(
                    "" if character in _ICONS else character, partial(self._on_key, character), "key"
                )
                if character in _ICONS:
                    key.setIcon(theme.get_icon(_ICONS[character], "text"))
                start = max_row_length - len(characters) + 2 * characters.index(character)
                self._grid.addWidget(key, row_index, start, 1, 2 * characters.count(character))
                self.keys[character] = key
