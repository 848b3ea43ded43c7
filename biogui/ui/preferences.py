"""Per-user preferences that persist between runs. They never contain a person's name."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSettings, Signal

from biogui import paths
from biogui.messages import LANGUAGES
from biogui.ui.theme import ThemeMode

_THEME_MODES: tuple[ThemeMode, ...] = ("system", "light", "dark")


def get_preferences_path() -> Path:
    with suppress(OSError):  # The workstation also runs without a writable configuration directory.
        paths.get_config_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
    return paths.get_config_directory() / "station.ini"


class Preferences(QObject):
    """A key-value store backed by the INI `file`, or held in memory if `file` is None."""

    changed = Signal()

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self._file = QSettings(str(file), QSettings.Format.IniFormat, self) if file else None
        self._values: dict[str, object] = (
            {key: self._file.value(key) for key in self._file.allKeys()} if self._file else {}
        )

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get_text(self, key: str) -> str:
        """Return the string stored under `key`, or "" if there is none."""
        return value if isinstance(value := self._values.get(key), str) else ""

    def get_bytes(self, key: str) -> QByteArray | None:
        return value if isinstance(value := self._values.get(key), QByteArray) else None

    def get_choice[Option](self, key: str, options: tuple[Option, ...]) -> Option:
        """Return the member of `options` stored under `key`, or else the first."""
        return next((option for option in options if str(option) == self.get_text(key)), options[0])

    def set_value(self, key: str, value: str | QByteArray) -> None:
        self._values[key] = value
        if self._file:
            self._file.setValue(key, value)
            self._file.sync()

    def set_choice(self, key: str, option: object) -> None:
        """Store `str(option)` and emit `changed`."""
        self.set_value(key, str(option))
        self.changed.emit()

    @property
    def language(self) -> str | None:
        """The chosen key of `LANGUAGES`, or None to follow the system."""
        return self.get_choice("language", (None, *LANGUAGES))

    @property
    def theme(self) -> ThemeMode:
        return self.get_choice("theme", _THEME_MODES)
