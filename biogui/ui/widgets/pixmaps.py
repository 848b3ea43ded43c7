"""Conversion of image arrays to pixmaps, and portrait drawing."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPixmap

from biogui.ui import theme

if TYPE_CHECKING:
    from biogui.formats.images import Image


def to_pixmap(image: Image) -> QPixmap:
    pixels = image.astype("uint8", order="C", copy=False)
    pixel_format = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_BGR888
    # QImage only borrows the array's memory.
    return QPixmap.fromImage(
        QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], pixel_format).copy()
    )


def crop_portrait(pixmap: QPixmap, side: int, rounding: float = 0.5) -> QPixmap:
    """Return the central square of `pixmap` at `side` pixels, with corner radius `rounding * side` (0.5 is a disc)."""
    scaled = pixmap.scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatioByExpanding, Qt.TransformationMode.SmoothTransformation
    )
    cropped = QPixmap(side, side)
    cropped.fill(Qt.GlobalColor.transparent)
    with QPainter(cropped) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(scaled.copy((scaled.width() - side) // 2, (scaled.height() - side) // 2, side, side))
        painter.drawRoundedRect(QRectF(0, 0, side, side), side * rounding, side * rounding)
    return cropped


def draw_portrait(painter: QPainter, box: QRectF, pixmap: QPixmap | None, tint: QColor, rounding: float = 0.5) -> None:
    """Draw `pixmap` into `box`, or a silhouette in `tint` if it is None."""
    if pixmap is not None:
        side = max(1, round(box.width() * painter.deviceTransform().m11()))
        painter.drawPixmap(box, crop_portrait(pixmap, side, rounding), QRectF(0, 0, side, side))
        return
    size = box.width()
    frame, silhouette = _build_silhouette(rounding)
    painter.save()
    painter.translate(box.topLeft())
    painter.scale(size / 100, size / 100)
    painter.fillPath(frame, theme.apply_alpha(tint, 0.2))
    painter.fillPath(silhouette, theme.apply_alpha(tint, 0.85))
    painter.restore()


@cache
def _build_silhouette(rounding: float) -> tuple[QPainterPath, QPainterPath]:
    """Return the frame and the silhouette clipped to it, in a square of side 100."""
    frame, silhouette = QPainterPath(), QPainterPath()
    frame.addRoundedRect(QRectF(0, 0, 100, 100), 100 * rounding, 100 * rounding)
    silhouette.addEllipse(QPointF(50, 39), 18, 18)
    silhouette.addEllipse(QPointF(50, 94), 35, 31)
    return frame, silhouette.intersected(frame)
