import numpy as np
import pytest
from PySide6.QtGui import QColor, QTextDocument

from biogui.ui import theme
from biogui.ui.widgets import ElidedLabel, Label, create_button, to_pixmap

BACKGROUNDS = ["window", "card", "subtle", "accent_soft", "good_soft", "warning_soft", "bad_soft"]
PAIRS = [
    *((foreground, background) for foreground in ("text", "muted", "accent") for background in BACKGROUNDS),
    *(
        (foreground, background)
        for foreground in ("good", "warning", "bad")
        for background in ("card", f"{foreground}_soft")
    ),
    ("on_primary", "primary"),
]


def compute_luminance(token, dark):
    channels = np.array(QColor(theme.TOKENS[token][dark]).getRgbF()[:3])
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


@pytest.mark.parametrize("dark", [False, True])
def test_text_contrast_meets_wcag(dark):
    for pair in PAIRS:
        low, high = sorted(compute_luminance(token, dark) + 0.05 for token in pair)
        assert high / low >= 4.5, pair


def test_existing_icons_update_on_theme_change(qapp):
    square = theme.get_icon("square", "text")
    for mode, dark in (("dark", True), ("light", False)):
        theme.apply_theme(mode)
        assert square.pixmap(32).toImage().pixelColor(16, 16).name() == theme.TOKENS["text"][dark]


@pytest.mark.parametrize("label_class", [Label, ElidedLabel])
def test_labels_do_not_interpret_markup(qapp, label_class):
    name = "<b>Ada</b> &amp; co"
    label, tooltip = label_class(name), QTextDocument()
    label.setToolTip(name)
    tooltip.setHtml(label.toolTip())
    assert tooltip.toPlainText() == name
    assert label.sizeHint().width() >= label.fontMetrics().horizontalAdvance(name) - 1
    assert create_button("R&D").shortcut().isEmpty()


def test_to_pixmap_preserves_colors_and_stride(qapp):
    image = np.zeros((4, 14, 3), np.uint8)
    image[3, 12] = (255, 128, 0)
    assert to_pixmap(image[:, ::2]).toImage().pixelColor(6, 3).getRgb() == (0, 128, 255, 255)
    assert to_pixmap(image[:, :13, 1]).toImage().pixelColor(12, 3).red() == 128
