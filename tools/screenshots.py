"""Regenerate docs/images, or with --review save every screen in both themes on contact sheets.

python -m tools.screenshots
BIOGUI_LANGUAGE=de python -m tools.screenshots --review DIRECTORY
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from PIL import Image, ImageOps, ImageQt
from PySide6.QtWidgets import QCheckBox, QDialog, QLabel, QPushButton, QWidget

from biogui.kiosk.distractors import DistractorGallery
from biogui.messages import get_language
from biogui.ui import app, desktop, theme
from biogui.ui.widgets import ElidedLabel
from tools.screens import Screens, process_events, visit_kiosk, visit_workstation

_DOCS_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
_DOCS_IMAGES = {
    "identify": ("identify", "light"),
    "samples": ("samples", "dark"),
    "verify": ("verify", "light"),
    "roster": ("roster", "light"),
    "enroll": ("enroll", "light"),
    "evaluate-1": ("evaluate", "light"),
    "kiosk": ("kiosk", "dark"),
}
"""The file name and theme, by screen name."""
_SCREEN_SIZE, _TILE_SIZE = (1366, 768), (660, 371)
_SHEET_COLUMNS, _SHEET_ROWS = 3, 4
_PAINT_MILLISECONDS = 150


def list_layout_faults(window: QWidget) -> list[str]:
    """Return the ways in which `window` exceeds its screen, and the labels and buttons whose text is clipped."""
    faults = []
    if not window.screen().geometry().contains(window.frameGeometry()):
        faults.append(f"the frame {window.frameGeometry().getRect()} exceeds the screen")
    for widget in itertools.chain.from_iterable(map(window.findChildren, (QLabel, QPushButton, QCheckBox))):
        if not widget.isVisible() or not widget.text():
            continue
        if isinstance(widget, QLabel) and widget.wordWrap():
            is_clipped = widget.heightForWidth(widget.width()) > widget.height() + 2
        else:
            is_clipped = widget.sizeHint().width() > widget.width() + 2
        if is_clipped:
            faults.append(f"{'elided' if isinstance(widget, ElidedLabel) else 'clipped'}: {widget.text()!r}")
    return faults


def save_docs_images(screens: Screens) -> None:
    for name, window in screens:
        if name in _DOCS_IMAGES:
            file_name, mode = _DOCS_IMAGES[name]
            theme.apply_theme(mode)
            process_events(_PAINT_MILLISECONDS)
            image = ImageQt.fromqpixmap(window.grab()).convert("RGB")
            image.save(_DOCS_DIRECTORY / f"{file_name}.png", optimize=True)


def save_review_images(screens: Screens, directory: Path, prefix: str) -> None:
    """Save each screen and contact sheets of them as `prefix`-*.png in `directory`, and print the layout faults."""
    tiles = []
    for name, window in screens:
        process_events(_PAINT_MILLISECONDS)
        for fault in list_layout_faults(window):
            print(f"{prefix} {name}: {fault}", flush=True)
        pixmap = window.grab() if isinstance(window, QDialog) else window.screen().grabWindow(0)
        image = ImageQt.fromqpixmap(pixmap).convert("RGB")
        image.save(directory / f"{prefix}-{name}.png", compress_level=1)
        tiles.append(ImageOps.pad(image, _TILE_SIZE, color="gray"))
    width, height = _TILE_SIZE[0] + 4, _TILE_SIZE[1] + 4
    for number, batch in enumerate(itertools.batched(tiles, _SHEET_COLUMNS * _SHEET_ROWS, strict=False), 1):
        sheet = Image.new("RGB", (width * _SHEET_COLUMNS, height * _SHEET_ROWS), "gray")
        for index, tile in enumerate(batch):
            sheet.paste(tile, (index % _SHEET_COLUMNS * width, index // _SHEET_COLUMNS * height))
        sheet.save(directory / f"sheet-{prefix}-{number}.png")


def repeat_in_both_themes(screens: Screens) -> Screens:
    for name, window in screens:
        for mode in ("dark", "light") if theme.is_dark() else ("light", "dark"):
            if theme.is_dark() != (mode == "dark"):
                theme.apply_theme(mode)
            yield f"{name}-{mode}", window


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--review", type=Path, metavar="DIRECTORY", help="needs a display with a window manager")
    parser.add_argument("--only", choices=("workstation", "kiosk"))
    arguments = parser.parse_args()
    if arguments.review:
        arguments.review.mkdir(parents=True, exist_ok=True)
    else:
        desktop.use_offscreen_platform()
    app.create_application("light", None if arguments.review else "en")
    size = None if arguments.review else _SCREEN_SIZE

    def save_images(screens: Screens, prefix: str) -> None:
        if arguments.review:
            save_review_images(screens, arguments.review, prefix)
        else:
            save_docs_images(screens)

    with tempfile.TemporaryDirectory() as directory:
        if arguments.only != "kiosk":
            screens = visit_workstation(Path(directory), size)
            save_images(repeat_in_both_themes(screens) if arguments.review else screens, get_language())
        if arguments.only != "workstation":
            theme.apply_theme("dark")  # The kiosk has no light theme.
            distractors = DistractorGallery()
            distractors.enroll_distractors()
            save_images(visit_kiosk(Path(directory), distractors, size), f"{get_language()}-visitor")


if __name__ == "__main__":
    main()
