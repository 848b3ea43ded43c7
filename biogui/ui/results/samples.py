"""The probe beside the closest reference sample, with the matcher's intermediate images."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPixmap, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QVBoxLayout, QWidget

from biogui.errors import BioguiError
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.ui.painting import draw_note, draw_text
from biogui.ui.results.figure import Figure, HitRegion
from biogui.ui.results.view_model import Directory, ResultsViewModel
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import create_button, to_pixmap

if TYPE_CHECKING:
    from biogui.formats.images import Image
    from biogui.traits import Sample

_CAPTION_HEIGHT = 20
_GAP = 10
_STRIP_ASPECT_RATIO = 3
"""Images with at least this width-to-height ratio are stacked vertically."""


class ComparisonFigure(Figure):
    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__(view_model, _("Samples"))
        self.images: list[tuple[str, QPixmap]] = []
        self.message = ""

    def show_images(self, images: list[tuple[str, Image]], message: str = "") -> None:
        self.images, self.message = [(caption, to_pixmap(image)) for caption, image in images], message
        self.invalidate_content()

    def draw_content(self, painter: QPainter, area: QRectF) -> None:
        if not self.images:
            draw_note(painter, area, self.message)
            return
        side_by_side = [item for item in self.images if item[1].width() < _STRIP_ASPECT_RATIO * item[1].height()]
        strips = [item for item in self.images if item[1].width() >= _STRIP_ASPECT_RATIO * item[1].height()]
        aspects = [pixmap.width() / pixmap.height() for _, pixmap in side_by_side]
        available_width = area.width() * (0.62 if strips else 0.75 if self.message else 1) - _GAP * len(side_by_side)
        height = min(area.height() - _CAPTION_HEIGHT, available_width / max(sum(aspects), 1))
        left, top = area.left(), area.top() + (area.height() - height - _CAPTION_HEIGHT) / 2
        for (caption, pixmap), aspect in zip(side_by_side, aspects, strict=True):
            self._draw_pixmap(painter, QRectF(left, top, height * aspect, height), caption, pixmap)
            left += height * aspect + _GAP
        remaining_area = QRectF(left, area.top(), area.right() - left, area.height())
        for index, (caption, pixmap) in enumerate(strips):
            slot = remaining_area.height() / len(strips)
            size = (
                pixmap.size()
                .toSizeF()
                .scaled(remaining_area.width(), slot - _CAPTION_HEIGHT, Qt.AspectRatioMode.KeepAspectRatio)
            )
            box = QRectF(
                left, remaining_area.top() + (index + 0.5) * slot - (size.height() + _CAPTION_HEIGHT) / 2, 0, 0
            )
            box.setSize(size)
            self._draw_pixmap(painter, box, caption, pixmap)
        if self.message:
            draw_note(painter, remaining_area, self.message)

    def _draw_pixmap(self, painter: QPainter, box: QRectF, caption: str, pixmap: QPixmap) -> None:
        size = (box.size() * painter.deviceTransform().m11()).toSize()
        smooth = pixmap.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
        painter.drawPixmap(box, smooth, QRectF(smooth.rect()))
        available_width = box.width() + _GAP - 2 if caption != self.images[-1][0] else self.width() - box.left()
        draw_text(painter, QRectF(box.left(), box.bottom(), available_width, _CAPTION_HEIGHT), caption, "muted", 11)
        self.hit_regions.append(HitRegion(box.adjusted(0, 0, 0, _CAPTION_HEIGHT), None, caption))

    def mousePressEvent(self, event: object) -> None:
        """Ignore clicks, which would otherwise clear the selection."""


class SamplesTab(QWidget):
    """Requests the matcher's images only while visible, and discards stale results."""

    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__()
        self._view_model, self.strip = view_model, ComparisonFigure(view_model)
        self._worker = ThreadPoolExecutor(1, "explain")
        self._job: Future[list[tuple[str, Image]]] | None = None
        self._shown: tuple[str, str | None] | None = None
        # The result is polled, because the widget may be deleted before the worker could call it.
        self._poll = QTimer(self, interval=25)
        self._poll.timeout.connect(self._collect_result)

        self._traits, button_layout = QButtonGroup(self), QVBoxLayout()
        for index, trait in enumerate(TRAITS.values()):
            button = create_button(format_trait_title(trait.name), "nav", trait.icon)
            button.setMinimumWidth(96)
            self._traits.addButton(button, index)
            button_layout.addWidget(button)
        button_layout.addStretch()
        button_layout.setSpacing(2)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.setSpacing(14)
        layout.addLayout(button_layout)
        layout.addWidget(self.strip, 1)

        self._traits.idClicked.connect(self._request_comparison)
        view_model.loaded.connect(self._reset_traits)
        view_model.changed.connect(self._request_comparison)
        view_model.selection_changed.connect(self._request_comparison)

    def select_trait(self, trait: str) -> None:
        self._traits.button(list(TRAITS).index(trait)).click()

    def wait_for_worker(self, timeout: float) -> None:
        """Cancel the request and wait up to `timeout` seconds for a running one."""
        self._cancel_request()
        wait([self._worker.submit(int)], timeout)

    def showEvent(self, event: QShowEvent) -> None:
        self._request_comparison()

    def _cancel_request(self) -> None:
        self._poll.stop()
        if self._job is not None:
            self._job.cancel()
        self._job = self._shown = None

    def _reset_traits(self) -> None:
        self._cancel_request()
        self.strip.show_images([])
        identification = self._view_model.identification
        compared_traits = {result.trait for result in identification.results} if identification else set()
        for button, trait in zip(self._traits.buttons(), TRAITS, strict=True):
            button.setVisible(trait in compared_traits)
        visible_buttons = [button for button in self._traits.buttons() if not button.isHidden()]
        if visible_buttons and self._traits.checkedButton() not in visible_buttons:
            visible_buttons[0].setChecked(True)

    def _request_comparison(self) -> None:
        view_model = self._view_model
        trait, person = list(TRAITS)[self._traits.checkedId()], view_model.focus
        if not self.isVisible() or self._shown == (trait, person):
            return
        self._cancel_request()
        self._shown = trait, person
        results = view_model.identification.results if view_model.identification else ()
        result, probes = next((item for item in results if item.trait == trait), None), view_model.get_probes(trait)
        if result is None or not probes or view_model.directory is None:
            self.strip.show_images([], _("There are no samples to show."))
        elif person is None:
            self.strip.show_images([(_("Probe"), probes[0].pixels)], _("Select a person to compare with."))
        elif view_model.is_erased(person) or person not in result.best_pairs:
            self.strip.show_images(
                [(_("Probe"), probes[0].pixels)],
                _("{name} has no {trait} enrolled.").format(name=view_model.get_name(person), trait=_(trait)),
            )
        else:
            probe_index, sample_id = result.best_pairs[person]
            self.strip.show_images([(_("Probe"), probes[probe_index].pixels)], _("Comparing…"))
            caption = _("{short_name}, enrolled").format(short_name=view_model.get_short_name(person))
            arguments = view_model.directory, result.ranking.matcher, probes[probe_index], sample_id, caption
            self._job = self._worker.submit(_load_comparison, *arguments)
            self._poll.start()

    def _collect_result(self) -> None:
        job = self._job
        if job is not None and job.done():
            self._poll.stop()
            self._job = None
            try:
                self.strip.show_images(job.result())
            except BioguiError as error:
                self.strip.show_images([], str(error))


def _load_comparison(
    directory: Directory, matcher: str, probe: Sample, sample_id: int, caption: str
) -> list[tuple[str, Image]]:
    reference = directory.get_sample(sample_id)
    if reference is None:
        raise BioguiError(_("The enrolled sample has been erased."))
    return [
        (_("Probe"), probe.pixels),
        (caption, reference.pixels),
        *directory.explain_comparison(matcher, probe, sample_id).items(),
    ]
