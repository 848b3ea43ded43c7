"""Screens that show one message."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from biogui.kiosk.controller import KioskController, Purpose
from biogui.kiosk.notices import Notice
from biogui.ui import theme
from biogui.ui.kiosk.components import IconBadge, Screen, WrappingLabel, center_with_max_width
from biogui.ui.widgets import create_column, create_row

NOTICE_ICONS = {
    Notice.ERASED: ("check-bold", "good"),
    Notice.NOT_ERASED: ("account-question", "warning"),
    Notice.DUPLICATE: ("account-check-outline", "accent"),
    Notice.SUBJECT_CHANGED: ("account-multiple-outline", "warning"),
    Notice.NO_SAMPLE: ("face-recognition", "accent"),
    Notice.TURN_FAILED: ("head-sync-outline", "accent"),
    Notice.EMPTY_GALLERY: ("account-question", "accent"),
    Notice.CAMERA_FAULT: ("camera-off-outline", "accent"),
    Notice.JOB_FAILED: ("refresh", "accent"),
    Notice.NO_PIN: ("lock-outline", "accent"),
}


class MessageScreen(Screen):
    def build_layout(self, icon_widget: QWidget, *buttons: QWidget) -> None:
        self.title, self.description = WrappingLabel("title"), WrappingLabel("lead")
        labels = create_column(self.title, center_with_max_width(780, self.description), gap=12)
        self.setLayout(
            create_column(
                None,
                create_row(None, icon_widget, None),
                labels,
                create_row(None, *buttons, None, gap=20),
                None,
                gap=36,
            )
        )


class AwayScreen(MessageScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self.build_layout(
            IconBadge("walk", 148),
            self.create_button("away.look", controller.request_capture, "primary", "face-recognition"),
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        self.title.setText(self.get_text("away.title" if self.controller.visit.just_enrolled else "away.returning"))
        self.description.setText(self.controller.get_text("away.words"))


class NoticeScreen(MessageScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self._badge = IconBadge("refresh", 148)
        self._action_buttons = {
            self.create_button("result.again", self._retry_visit): (
                Notice.NOT_ERASED,
                Notice.SUBJECT_CHANGED,
                Notice.TURN_FAILED,
                Notice.NO_SAMPLE,
            ),
            self.create_button("away.look", controller.start_recognition): (Notice.DUPLICATE,),
            self.create_button("result.enroll", controller.start_enrollment): (Notice.EMPTY_GALLERY,),
        }
        self.build_layout(
            self._badge, *self._action_buttons, self.create_button("frame.done", controller.go_home, "primary")
        )

    def enter_screen(self) -> None:
        super().enter_screen()
        notice = self.controller.visit.notice
        assert notice is not None
        self._badge.show_icon(*NOTICE_ICONS[notice])
        self.title.setText(self.get_text(f"notice.{notice}"))
        self.description.setText(self.controller.get_text(f"notice.{notice}_words"))
        for button, notices in self._action_buttons.items():
            button.setVisible(notice in notices)

    def _retry_visit(self) -> None:
        controller = self.controller
        actions = {
            Purpose.ENROLL: controller.start_enrollment,
            Purpose.RECOGNIZE: controller.start_recognition,
            Purpose.FORGET: controller.start_erasure,
        }
        actions[controller.visit.purpose]()


class Spinner(QWidget):
    rotation = 0.0

    def paintEvent(self, event: QPaintEvent) -> None:
        stroke = self.width() / 14
        ring = QRectF(self.rect()).adjusted(stroke, stroke, -stroke, -stroke)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for token, degrees in (("subtle", 360), ("accent", 100)):
                painter.setPen(QPen(theme.get_color(token), stroke, c=Qt.PenCapStyle.RoundCap))
                painter.drawArc(ring, -round(self.rotation * 360 * 16), degrees * 16)


class WorkingScreen(MessageScreen):
    def __init__(self, controller: KioskController) -> None:
        super().__init__(controller)
        self._spinner = Spinner()
        self._spinner.setProperty("fixed_size", QSize(120, 120))
        self.build_layout(self._spinner)

    def enter_screen(self) -> None:
        self.title.setText(self.get_text("frame.working"))

    def refresh_screen(self) -> None:
        self._spinner.rotation = self.controller.clock() % 1
        self._spinner.update()
