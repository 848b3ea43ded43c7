"""The live preview, overlaid with a positioning guide or the detected outline."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from biogui.capture import Frame, TurnPrompt
from biogui.formats.images import Image
from biogui.messages import _
from biogui.traits import TRAITS, Sample
from biogui.ui import theme
from biogui.ui.capture.turning_head import draw_turning_head
from biogui.ui.theme import GRADE_TOKENS

_GUIDE_SIZES = {"face": (0.52, 0.7), "ear": (0.6, 0.7), "iris": (0.54, 0.54)}
"""Width and height of the guide ellipse, as fractions of the image height."""
_DEFAULT_GUIDE_SIZE = (0.6, 0.8)
_BACKGROUND_COLOR = QColor("#0c0f15")
_CORNER_RADIUS = 8
_MIN_VISIBLE_HEIGHT = 0.85
"""Fraction of the image. A wide view would otherwise crop the top and bottom of the guide."""


class Preview(QWidget):
    """Shows a frame, or else a captured sample, or else a message."""

    def __init__(self, trait: str) -> None:
        super().__init__()
        self._trait = trait
        self.frame: Frame | None = None
        self.current_sample: Sample | None = None
        self.still: Sample | None = None
        self.turn_prompt: TurnPrompt | None = None
        self.mirrored = self.guided = False
        self.message, self.icon = "", TRAITS[trait].icon
        self.setAccessibleName(_("Picture of the {trait}").format(trait=_(trait)))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # Avoids repainting the card for each frame.
        self.setMinimumSize(140, 120)

    def sizeHint(self) -> QSize:
        return QSize(320, 240)

    def show_frame(self, frame: Frame, current_sample: Sample | None, *, mirrored: bool, guided: bool) -> None:
        if frame is not self.frame:
            self.frame, self.current_sample, self.still = frame, current_sample, None
            self.mirrored, self.guided = mirrored, guided
            self.update()

    def show_still(self, still: Sample | None, message: str = "", icon: str = "") -> None:
        icon = icon or TRAITS[self._trait].icon
        if self.frame or (still, message, icon) != (self.still, self.message, self.icon):
            self.frame, self.current_sample, self.still, self.message, self.icon = None, None, still, message, icon
            self.setAccessibleDescription(message)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, theme.get_color("subtle"))
            if self.frame:
                box = self._compute_image_rect(self.frame.image, self.current_sample, fit_inside=not self.guided)
                self._draw_image(painter, box, self.frame.image, self.mirrored)
                self._draw_overlay(painter, box, self.frame)
            elif self.still:
                self._draw_image(
                    painter, self._compute_image_rect(self.still.pixels), self.still.pixels, mirrored=False
                )
            else:
                self._draw_message(painter, area)
            corners = QPainterPath()
            corners.addRect(area)
            corners.addRoundedRect(area, _CORNER_RADIUS, _CORNER_RADIUS)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(corners, theme.get_color("card"))

    def _compute_image_rect(
        self, image: Image, current_sample: Sample | None = None, *, fit_inside: bool = False
    ) -> QRectF:
        """Return the target rectangle of `image`, shifted so that the outline of `current_sample` stays visible."""
        height, width = image.shape[:2]
        scale = (min if fit_inside else max)(self.width() / width, self.height() / height)
        scale = min(scale, self.height() / (_MIN_VISIBLE_HEIGHT * height))
        size, view = scale * np.array([width, height]), np.array([self.width(), self.height()])
        corner = (view - size) / 2
        if current_sample and current_sample.outline and not fit_inside:
            points = scale * np.vstack(current_sample.outline)
            if self.mirrored:
                points[:, 0] = size[0] - points[:, 0]
            shifted = np.clip(np.clip(corner, -points.min(0), view - points.max(0)), view - size, 0)
            corner = np.where(size > view, shifted, corner)
        return QRectF(*corner, *size)

    def _draw_image(self, painter: QPainter, box: QRectF, image: Image, mirrored: bool) -> None:
        """Draw `image` into `box`. OpenCV scales it, being several times faster than QPainter."""
        visible_rect = box.intersected(QRectF(self.rect())).toRect()
        scale, ratio = box.width() / image.shape[1], self.devicePixelRatioF()
        left, top = round((visible_rect.left() - box.left()) / scale), round((visible_rect.top() - box.top()) / scale)
        width, height = max(1, round(visible_rect.width() / scale)), max(1, round(visible_rect.height() / scale))
        left, top = max(0, image.shape[1] - left - width if mirrored else left), max(0, top)
        size = max(1, round(visible_rect.width() * ratio)), max(1, round(visible_rect.height() * ratio))
        scaled = cv2.resize(image[top : top + height, left : left + width], size)
        pixels = cv2.cvtColor(scaled, cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_BGR2BGRA)
        pixels = cv2.flip(pixels, 1) if mirrored else pixels
        painter.drawImage(visible_rect, QImage(pixels.data, *size, pixels.strides[0], QImage.Format.Format_RGB32))

    def _draw_overlay(self, painter: QPainter, box: QRectF, frame: Frame) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.current_sample:
            scale = box.width() / frame.image.shape[1]
            left, x_scale = (box.right(), -scale) if self.mirrored else (box.left(), scale)
            transform = QTransform(x_scale, 0, 0, scale, left, box.top())
            _light_color, dark_color = theme.TOKENS[GRADE_TOKENS[self.current_sample.quality.grade]]
            color = QColor(dark_color)  # The dark theme's variant is more visible on images.
            painter.setPen(QPen(color, 2.5))
            for points in self.current_sample.outline:
                painter.drawPolygon(transform.map(QPolygonF([QPointF(x, y) for x, y in points.tolist()])))
        elif self.turn_prompt in (TurnPrompt.LEFT, TurnPrompt.RIGHT):
            side = min(110, 0.4 * min(self.width(), self.height()))
            corner = QRectF(8, self.height() - side - 8, side, side)
            draw_turning_head(painter, corner, self.turn_prompt, frame.time, mirrored=self.mirrored)
        elif self.guided:
            width, height = (
                box.height() * fraction / 2 for fraction in _GUIDE_SIZES.get(self._trait, _DEFAULT_GUIDE_SIZE)
            )
            width, height = np.array([width, height]) * min(1, 0.45 * self.width() / width)
            shade = QPainterPath()
            shade.addRect(box)
            shade.addEllipse(box.center(), width, height)
            painter.fillPath(shade, theme.apply_alpha(_BACKGROUND_COLOR, 0.3))
            painter.setPen(QPen(QColor(255, 255, 255, 220), 2))
            painter.drawEllipse(box.center(), width, height)

    def _draw_message(self, painter: QPainter, area: QRectF) -> None:
        center = area.center()
        theme.get_icon(self.icon, "faint").paint(painter, int(center.x()) - 22, int(center.y()) - 54, 44, 44)
        painter.setPen(theme.get_color("muted"))
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
        painter.drawText(area.adjusted(20, area.height() / 2, -20, 0), flags, self.message)
