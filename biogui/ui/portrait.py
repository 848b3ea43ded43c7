"""A widget that displays one portrait image."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from biogui.formats.images import Image
from biogui.ui import theme
from biogui.ui.widgets import draw_portrait, to_pixmap


class Portrait(QWidget):
    def __init__(self, side: int, rounding: float = 0.5) -> None:
        super().__init__()
        self.pixmap: QPixmap | None = None
        self._rounding = rounding
        self.setFixedSize(side, side)

    def set_image(self, image: Image | None) -> None:
        self.pixmap = None if image is None else to_pixmap(image)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_portrait(painter, QRectF(self.rect()), self.pixmap, theme.get_color("outline"), self._rounding)
