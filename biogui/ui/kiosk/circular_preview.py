"""The kiosk's preview: sharp inside the guide, blurred outside it, with a progress ring."""

from dataclasses import replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen

from biogui.capture import Feed, guide
from biogui.ui import theme
from biogui.ui.capture import Preview
from biogui.ui.painting import draw_icon, make_square


class CircularPreview(Preview):
    def __init__(self) -> None:
        super().__init__("face")
        self._progress, self._paused = 0.0, False
        self.setAccessibleName("")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, False)

    def show_feed(self, feed: Feed | None, progress: float = 0, *, paused: bool = False) -> None:
        """Show the newest frame of `feed`. Only the blurred copy is retained."""
        self._progress += (progress - self._progress) * (0.35 if progress > self._progress else 1)
        self._paused = paused
        if feed is None or (frame := feed.get_latest_frame()) is None:
            self.show_still(None, icon="camera-outline")
        elif self.frame is None or (frame.number, frame.time) != (self.frame.number, self.frame.time):
            self.show_frame(
                replace(frame, image=guide.blur_periphery(frame.image)), None, mirrored=feed.source.live, guided=True
            )

    def paintEvent(self, event: QPaintEvent) -> None:
        area, side = QRectF(self.rect()), min(self.width(), self.height())
        disc, ring_width = make_square(area.center(), side * guide.GUIDE_RADIUS), side * 0.016
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            card = QPainterPath()
            card.addRoundedRect(area, side * 0.05, side * 0.05)
            painter.fillPath(card, theme.get_color("card"))
            if self.frame:
                height, width = self.frame.image.shape[:2]
                box = QRectF(0, 0, width * side / min(height, width), height * side / min(height, width))
                box.moveCenter(area.center())
                painter.setClipPath(card)
                self._draw_image(painter, box, self.frame.image, self.mirrored)
                painter.setClipping(False)
                card.addEllipse(disc)
                painter.fillPath(card, theme.get_color("card", 0.78))
            else:
                draw_icon(painter, make_square(area.center(), side * 0.1).toRect(), self.icon, "faint")
            painter.setPen(QPen(theme.get_color("warning" if self._paused else "outline"), ring_width))
            painter.drawEllipse(disc)
            painter.setPen(QPen(theme.get_color("good"), ring_width * 1.4, c=Qt.PenCapStyle.RoundCap))
            if self._progress > 0.005:
                painter.drawArc(disc, 90 * 16, -round(self._progress * 360 * 16))
