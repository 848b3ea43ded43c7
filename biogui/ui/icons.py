"""Material Design icons as vector paths, which scale without blur and need no font in an exported SVG."""

import json
from functools import cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPainterPath, QPixmap, QRawFont

from biogui.assets import RESOURCES

_ICON_DIRECTORY = RESOURCES / "icons"
_EM_SIZE = 512
_FILL_RATIO = 0.875
"""Icon height as a fraction of its bounding box."""


class GlyphIconEngine(QIconEngine):
    """Keeps references to its `QColor` arguments, so mutating them recolors the icon."""

    def __init__(self, name: str, normal: QColor, checked: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name, self._outline, self._colors = name, _get_outline(name), (normal, checked, disabled)

    def paint(self, painter: QPainter, box: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        normal, checked, disabled = self._colors
        color = disabled if mode == QIcon.Mode.Disabled else checked if state == QIcon.State.On else normal
        scale = _FILL_RATIO * box.height() / _EM_SIZE
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(box.toRectF().center())
        painter.scale(scale, scale)
        painter.fillPath(self._outline, color)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        result = QPixmap(size)
        result.fill(Qt.GlobalColor.transparent)
        with QPainter(result) as painter:
            self.paint(painter, result.rect(), mode, state)
        return result

    def clone(self) -> GlyphIconEngine:
        return GlyphIconEngine(self._name, *self._colors)


@cache
def _get_outline(name: str) -> QPainterPath:
    """Return the outline of the icon `name`, centered on the origin."""
    font, codes = _load_font()
    path = font.pathForGlyph(font.glyphIndexesForString(chr(int(codes[name], 16)))[0])
    return path.translated(-_EM_SIZE / 2, (font.ascent() - font.descent()) / 2)


@cache
def _load_font() -> tuple[QRawFont, dict[str, str]]:
    return QRawFont(str(_ICON_DIRECTORY / "material-design-icons.ttf"), _EM_SIZE), json.loads(
        (_ICON_DIRECTORY / "names.json").read_bytes()
    )
