"""A dialog with the live image of each of the station's cameras and videos."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from biogui.capture import Feed, FrameSource
from biogui.messages import _
from biogui.ui.capture.preview import Preview
from biogui.ui.dialogs import Dialog
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import ElidedLabel, create_column

_TICK_MILLISECONDS = 30
_COLUMN_COUNT = 2


def list_streamed_sources(session: WorkstationSession) -> dict[FrameSource, list[str]]:
    """Return each camera or video in use, once, with its traits."""
    sources: dict[str, FrameSource] = {}
    traits: dict[FrameSource, list[str]] = {}
    for trait, source in session.station.sources.items():
        if source and not source.yields_stills:
            traits.setdefault(sources.setdefault(source.key, source), []).append(trait)
    return traits


class CameraPreviewDialog(Dialog):
    """The sources are open only while it is visible."""

    def __init__(self, parent: QWidget, session: WorkstationSession) -> None:
        super().__init__(parent, _("Camera preview"), _("Nothing is captured or saved."), _("Close"))
        self.cancel_button.hide()
        self._source_manager = session.source_manager
        self.previews: dict[FrameSource, Preview] = {}
        self._feeds: dict[Preview, Feed] = {}
        self.body.addLayout(grid := QGridLayout())
        for index, (source, traits) in enumerate(list_streamed_sources(session).items()):
            self.previews[source] = preview = Preview(traits[0])
            caption = ElidedLabel(f"{', '.join(map(format_trait_title, traits))} · {source.label}", "strong")
            grid.addLayout(create_column(preview, caption), *divmod(index, _COLUMN_COUNT))
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._refresh_previews)
        self.resize(860 if len(self.previews) > 1 else 560, 520)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._feeds:
            self._feeds = {preview: self._source_manager.open_feed(source) for source, preview in self.previews.items()}
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()
        for preview, feed in self._feeds.items():
            feed.release_source()
            preview.show_still(None)
        self._feeds = {}

    def _refresh_previews(self) -> None:
        for preview, feed in self._feeds.items():
            if frame := feed.get_latest_frame():
                preview.show_frame(frame, None, mirrored=feed.source.live, guided=False)
            else:
                preview.show_still(None, feed.status.message, "camera-off-outline" if feed.status.faulty else "")
