"""Colors, fonts, icons and the stylesheet. Call `apply_theme` once at startup."""

from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from biogui.assets import RESOURCES
from biogui.ui.icons import GlyphIconEngine

ThemeMode = Literal["system", "light", "dark"]

_THEME_DIRECTORY = RESOURCES / "theme"

# Token: (light, dark). The tests require WCAG's contrast ratio of 4.5 between text and background.
TOKENS = {
    "window": ("#f3f5f9", "#10131a"),
    "card": ("#ffffff", "#1a1e28"),
    "subtle": ("#edf0f5", "#242a37"),
    "border": ("#e0e4ec", "#2c3342"),
    "outline": ("#c9cfdb", "#414a5e"),
    "text": ("#171c28", "#e9ecf3"),
    "muted": ("#586174", "#a0a9bc"),
    "faint": ("#8f97a8", "#6b758a"),
    "accent": ("#4049d0", "#9da6ff"),
    "accent_soft": ("#eaecfd", "#282d52"),
    "primary": ("#4a53dc", "#5560e6"),
    "primary_hover": ("#3b43c2", "#4852d4"),
    "on_primary": ("#ffffff", "#ffffff"),
    "good": ("#10733f", "#5fd497"),
    "good_soft": ("#dff4e7", "#142e25"),
    "warning": ("#8a5600", "#f2bd5c"),
    "warning_soft": ("#fdf0d3", "#342a15"),
    "bad": ("#ba2534", "#ff8c94"),
    "bad_soft": ("#fde6e7", "#391d24"),
}

GRADE_TOKENS = {"good": "good", "fair": "warning", "poor": "bad"}
"""The color token of each quality grade."""

# Adjacent entries differ in lightness as well as hue, because they color adjacent rows.
_SERIES_COLORS = (
    ("#3d6df2", "#6e96ff"), ("#ee7d1b", "#ffa04d"), ("#10a08a", "#35cdb4"), ("#d8448f", "#f776b7"),
    ("#8a55e0", "#b28aff"), ("#c7a008", "#e8c93f"), ("#1aa5d6", "#58cdf5"), ("#de4a42", "#ff7d73"),
    ("#66a630", "#97d25c"), ("#9a6a48", "#c99d7b"), ("#566a94", "#93a5cc"), ("#b548c8", "#dd86ec"),
    ("#1f7a52", "#4fae7f"), ("#e58c86", "#f5bcb6"), ("#868a2c", "#b7ba68"),
)  # fmt: skip


@dataclass
class _State:
    mode: ThemeMode = "system"
    dark: bool = False


_state = _State()
# Icons reference these objects, so mutating them recolors every existing icon.
_shared_colors = {token: QColor(light) for token, (light, _) in TOKENS.items()}


def apply_theme(mode: ThemeMode = "system") -> None:
    """Apply `mode` to the application. May be called again: widgets repaint and receive a `PaletteChange` event."""
    _state.mode = mode
    _install_style()
    scheme = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}[mode]
    QApplication.styleHints().setColorScheme(scheme)
    _apply_stylesheet()


def is_dark() -> bool:
    return _state.dark


def get_color(token: str, alpha: float = 1.0) -> QColor:
    """Return the color of `token` in the current theme. Do not cache it across paint events."""
    return apply_alpha(_shared_colors[token], alpha)


def get_series_color(index: int) -> QColor:
    """Return the categorical color for the person or curve at `index`. No color repeats."""
    if index < len(_SERIES_COLORS):
        return QColor(_SERIES_COLORS[index][_state.dark])
    lightness = (0.3, 0.62, 0.45)[index % 3] + 0.14 * _state.dark
    return QColor.fromHslF(index * 0.618034 % 1, 0.45, lightness)  # Golden-ratio steps spread the hues evenly.


def apply_alpha(original: QColor, alpha: float) -> QColor:
    copy = QColor(original)
    copy.setAlphaF(alpha)
    return copy


@cache
def get_icon(name: str, token: str = "muted") -> QIcon:
    """Return the Material Design icon `name` in the color `token`, or the accent color on a checked button."""
    return QIcon(GlyphIconEngine(name, _shared_colors[token], _shared_colors["accent"], _shared_colors["faint"]))


def get_font(pixels: int = 13, *, strong: bool = False) -> QFont:
    result = QFont(QApplication.font())
    result.setPixelSize(pixels)
    result.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return result


def set_role(widget: QWidget, role: str) -> None:
    """Apply the style variant `role` of resources/theme/style.qss to `widget`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


@cache
def _install_style() -> None:
    QApplication.setStyle("Fusion")
    for file in _THEME_DIRECTORY.glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))
    font = QFont("Inter")
    font.setPixelSize(13)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    QApplication.setFont(font)
    QApplication.styleHints().colorSchemeChanged.connect(_apply_stylesheet)


def _apply_stylesheet() -> None:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _state.dark = system_is_dark if _state.mode == "system" else _state.mode == "dark"
    values = {token: pair[_state.dark] for token, pair in TOKENS.items()}
    for token, value in values.items():
        _shared_colors[token].setRgba(QColor(value).rgba())
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_build_palette())
    sheet = Template((_THEME_DIRECTORY / "style.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.substitute(values, folder=_THEME_DIRECTORY.as_posix()))


def _build_palette() -> QPalette:
    role = QPalette.ColorRole
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    palette = QPalette(get_color("card"), get_color("window"))
    for token, roles in {
        "text": text_roles,
        "card": (role.Base, role.ToolTipBase),
        "subtle": (role.AlternateBase,),
        "faint": (role.PlaceholderText,),
        "primary": (role.Highlight, role.Accent),
        "on_primary": (role.HighlightedText,),
        "accent": (role.Link, role.LinkVisited),
    }.items():
        for color_role in roles:
            palette.setColor(color_role, get_color(token))
    for color_role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, get_color("faint"))
    return palette
