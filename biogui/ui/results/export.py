"""Exports a result as JSON (which can be reopened), CSV, PNG or SVG."""

import json
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from biogui.formats.tables import format_csv
from biogui.fusion.report import serialize_inspection, tabulate_inspection
from biogui.messages import N_, _
from biogui.output_files import validate_output_path, write_file
from biogui.ui import theme
from biogui.ui.painting import RIGHT, draw_icon, draw_text, fill_rounded_rect
from biogui.ui.results.board import RankBoard
from biogui.ui.results.chain_graph import ChainGraph
from biogui.ui.results.formatting import build_headline
from biogui.ui.results.view_model import ResultsViewModel

FORMATS = {
    ".png": N_("PNG picture"),
    ".svg": N_("SVG drawing"),
    ".json": N_("JSON, to open again"),
    ".csv": N_("CSV table"),
}

_MARGIN = 20
_BANNER_HEIGHT = 64
_CHAIN_HEIGHT = 300
_MAX_ROWS = 15
_PNG_SCALE = 2


def export_result(view_model: ResultsViewModel, path: Path, *, include_images: bool = False) -> None:
    """Write the result in the format of `path`'s suffix. PNG and SVG contain portraits only if `include_images`."""
    suffix = path.suffix.lower()
    validate_output_path(path, FORMATS)
    if suffix == ".json":
        data = _serialize_json(view_model).encode()
    elif suffix == ".csv":
        data = format_csv(
            tabulate_inspection(view_model.inspection, view_model.get_name, what_if=view_model.is_what_if)
        ).encode("utf-8-sig")
    else:
        data = _render_poster(view_model, suffix, include_images)
    write_file(path, data)


def _serialize_json(view_model: ResultsViewModel) -> str:
    document = {"what_if": view_model.is_what_if, **serialize_inspection(view_model.inspection, view_model.get_name)}
    if view_model.identification is not None:
        verdict = view_model.identification.verdict
        person = view_model.get_name(verdict.person) if verdict.person else None
        document["recorded"] = {"verdict": verdict.outcome.value, "person": person, "reason": verdict.reason}
    return json.dumps(document, ensure_ascii=False, indent=1)


def _render_poster(view_model: ResultsViewModel, suffix: str, include_images: bool) -> bytes:
    board, graph = RankBoard(view_model), ChainGraph(view_model)
    rows = min(_MAX_ROWS, max(3, view_model.inspection.settings.depth))
    board.resize(max(1200, board.get_minimum_width()), board.get_height_for_rows(rows))
    size = QSize(board.width() + 2 * _MARGIN, _BANNER_HEIGHT + board.height() + _CHAIN_HEIGHT + 2 * _MARGIN + 24)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    canvas: QImage | QSvgGenerator
    if suffix == ".png":
        canvas = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        canvas.setDevicePixelRatio(_PNG_SCALE)
    else:
        canvas = QSvgGenerator()
        canvas.setOutputDevice(buffer)
        canvas.setSize(size)
        canvas.setViewBox(QRect(0, 0, size.width(), size.height()))
        canvas.setTitle(_("Fusion result"))
    previous, view_model.shows_images = view_model.shows_images, include_images
    try:
        with QPainter(canvas) as painter:
            _draw_poster(painter, QRectF(0, 0, size.width(), size.height()), board, graph)
    finally:
        view_model.shows_images = previous
        board.deleteLater()
        graph.deleteLater()
    if isinstance(canvas, QImage):
        canvas.save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())
    return bytes(buffer.data().data()).replace(b'font-family="Inter"', b'font-family="Inter, sans-serif"')


def _draw_poster(painter: QPainter, page: QRectF, board: RankBoard, graph: ChainGraph) -> None:
    view_model = board.view_model
    painter.fillRect(page, theme.get_color("window"))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    tone, icon, title, detail = build_headline(view_model)
    box = QRectF(_MARGIN, _MARGIN, board.width(), _BANNER_HEIGHT)
    fill_rounded_rect(painter, box, theme.get_color("subtle" if tone == "neutral" else f"{tone}_soft"), 10)
    draw_icon(painter, QRect(_MARGIN + 16, _MARGIN + 14, 36, 36), icon, "muted" if tone == "neutral" else tone)
    draw_text(painter, box.adjusted(64, 8, -12, -30), title, size=20, strong=True)
    draw_text(painter, box.adjusted(64, 34, -12, -10), detail)

    box = QRectF(_MARGIN, box.bottom() + 12, box.width(), board.height())
    board.paint_area(painter, box)
    box = QRectF(_MARGIN, box.bottom() + 12, box.width(), _CHAIN_HEIGHT)
    fill_rounded_rect(painter, box, theme.get_color("card"), 10, theme.get_color("border"))
    line = QRectF(box.left() + 16, box.top() + 10, box.width() - 32, 22)
    legend_width = draw_text(
        painter, line, _("Area is share of the walk; arrows run from loser to winner."), "muted", 12, RIGHT
    )
    draw_text(
        painter,
        line.adjusted(0, 0, -legend_width - 16, 0),
        view_model.inspection.explain_leader(view_model.get_short_name),
        strong=True,
    )
    graph.paint_area(painter, box.adjusted(16, 42, -16, -10))
