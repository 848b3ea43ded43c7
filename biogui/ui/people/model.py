"""The table model of enrolled people. A thumbnail is loaded when its row is first painted."""

from typing import Any

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPixmap

from biogui.application.consent_status import ConsentStatus
from biogui.engine import Person
from biogui.formats.images import Image, shrink_image
from biogui.messages import _
from biogui.traits import TRAITS
from biogui.ui import theme
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import FilterableTableModel, Index, TableRow
from biogui.ui.widgets import draw_portrait, to_pixmap

THUMBNAIL_SIZE = 32
_THUMBNAIL_PIXELS = 2 * THUMBNAIL_SIZE
_CACHE_SIZE = 600
_DECORATION, _FOREGROUND = int(Qt.ItemDataRole.DecorationRole), int(Qt.ItemDataRole.ForegroundRole)
_CONSENT_COLUMN = 4


def to_table_row(person: Person, consent_status: ConsentStatus) -> TableRow:
    traits = ", ".join(_(trait) for trait in TRAITS if trait in person.samples)
    day = f"{person.enrolled_at.astimezone():%Y-%m-%d}"
    return TableRow.from_cells(person.id, person.name, person.reference, traits, day, _(consent_status.template))


class PeopleModel(FilterableTableModel):
    def __init__(self, session: WorkstationSession) -> None:
        super().__init__(_("Name"), _("Reference"), _("Traits"), _("Enrolled"), _("Consent"))
        self._session = session
        self.thumbnails: dict[str, QIcon] = {}
        self._pending: dict[str, None] = {}
        self._placeholder = _create_icon(None)
        self._timer = QTimer(self, interval=30, singleShot=True)
        self._timer.timeout.connect(self._fetch_thumbnails)

    def clear_thumbnails(self) -> None:
        self._timer.stop()
        self._session.reader.cancel_jobs(self)
        self._pending.clear()
        self.thumbnails.clear()

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _FOREGROUND and index.column() == _CONSENT_COLUMN:
            is_outdated = super().data(index) == _(ConsentStatus.OUTDATED.template)
            return theme.get_color("warning" if is_outdated else "muted")
        if role != _DECORATION or index.column():
            return super().data(index, role)
        if (person := self.visible_rows[index.row()].key) not in self.thumbnails:
            self._pending[person] = None
            self._timer.start()  # Rows that only scroll past are never fetched.
        return self.thumbnails.get(person, self._placeholder)

    def _fetch_thumbnails(self) -> None:
        engine, person_ids, self._pending = self._session.engine, list(self._pending)[-80:], {}

        def load_thumbnails(_job: object) -> dict[str, Image | None]:
            images = {person: engine.picture(person) for person in person_ids}
            return {
                person: None if image is None else shrink_image(image, 2 * _THUMBNAIL_PIXELS)
                for person, image in images.items()
            }

        self._session.reader.submit_job(load_thumbnails, self._on_thumbnails_loaded, cancellation_key=self)

    def _on_thumbnails_loaded(self, images: dict[str, Image | None]) -> None:
        cached = dict(list(self.thumbnails.items())[-_CACHE_SIZE:])
        self.thumbnails = cached | {person: _create_icon(image) for person, image in images.items()}
        if self.visible_rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.visible_rows) - 1, 0), [_DECORATION])


def _create_icon(image: Image | None) -> QIcon:
    pixmap = QPixmap(_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_portrait(
            painter, QRectF(pixmap.rect()), None if image is None else to_pixmap(image), theme.get_color("faint")
        )
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Otherwise Qt tints the icon of a selected row.
    return icon
