"""Controls that fuse the same lists with other settings. The recorded verdict is never modified."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from biogui.fusion.inspection import FusionSettings
from biogui.fusion.methods import METHODS
from biogui.messages import _
from biogui.ui import theme
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.text import format_trait_title
from biogui.ui.widgets import Card, IconLabel, Label, create_button, escape_tooltip

_CHIP_AREA_WIDTH, _CHIP_PADDING = 256, 26


class WhatIfPanel(Card):
    def __init__(self, view_model: ResultsViewModel) -> None:
        super().__init__()
        self._view_model, self._syncing = view_model, False
        self.setFixedWidth(_CHIP_AREA_WIDTH + 40)
        self.reset_button = create_button(_("Reset"), "chip")
        self.reset_button.setCheckable(False)
        self.method, self.list_depth, self.teleport = (
            QComboBox(),
            _create_slider(_("List depth")),
            _create_slider(_("Teleport")),
        )
        self.method.setAccessibleName(_("Method"))
        self.method.setMaxVisibleItems(len(METHODS))
        for method in METHODS.values():
            self.method.addItem(_(method.title), method.name)
        self.teleport.setRange(1, 99)
        self.matchers: dict[str, QPushButton] = {}
        self._chips, self._note = QGridLayout(), Label("", "caption", wrap=True)
        self._depth_text, self._teleport_text = Label(), Label()
        self._create_layout()

        self.reset_button.clicked.connect(self._restore_settings)
        self.method.currentIndexChanged.connect(self._apply_settings)
        self.list_depth.valueChanged.connect(self._apply_settings)
        self.teleport.valueChanged.connect(self._apply_settings)
        view_model.loaded.connect(self._rebuild_chips)
        view_model.changed.connect(self._refresh_controls)

    def _create_layout(self) -> None:
        title = QHBoxLayout()
        title.addWidget(IconLabel("flask-outline", 18))
        title.addWidget(Label(_("What if…"), "strong"), 1)
        title.addWidget(self.reset_button)
        form = QGridLayout()
        form.setHorizontalSpacing(8)
        for row, text in enumerate((_("Method"), _("Depth"), _("Teleport"))):
            form.addWidget(Label(text, "muted"), row, 0)
        form.addWidget(self.method, 0, 1, 1, 2)
        for row, slider, value in ((1, self.list_depth, self._depth_text), (2, self.teleport, self._teleport_text)):
            value.setFixedWidth(32)
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            form.addWidget(slider, row, 1)
            form.addWidget(value, row, 2)
        self._chips.setSpacing(4)
        self._chips.setContentsMargins(0, 0, 0, 0)
        self._chips.setAlignment(Qt.AlignmentFlag.AlignTop)
        (chips := QWidget()).setLayout(self._chips)
        chip_area = QScrollArea(widgetResizable=True)
        chip_area.setWidget(chips)
        chip_area.setMinimumHeight(30)
        chip_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        chip_area.viewport().setAutoFillBackground(False)
        chips.setAutoFillBackground(False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 10, 14, 10)
        layout.setSpacing(8)
        layout.addLayout(title)
        layout.addWidget(chip_area, 1)
        layout.addLayout(form)
        layout.addWidget(self._note)

    def _rebuild_chips(self) -> None:
        for chip in self.matchers.values():
            chip.hide()
            chip.deleteLater()
        rankings, self.matchers = self._view_model.recorded.rankings, {}
        results, metrics = [self._view_model.get_trait_result(item.matcher) for item in rankings], self.fontMetrics()
        texts = [
            format_trait_title(result.trait) if result else ranking.matcher
            for ranking, result in zip(rankings, results, strict=True)
        ]
        widths = [metrics.horizontalAdvance(text) + _CHIP_PADDING for text in texts]
        is_one_row = sum(widths) <= _CHIP_AREA_WIDTH
        column_count = len(texts) if is_one_row else max(1, _CHIP_AREA_WIDTH // max(widths))
        for index, (ranking, text) in enumerate(zip(rankings, texts, strict=True)):
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _CHIP_AREA_WIDTH - _CHIP_PADDING)
            chip = create_button(elided, "chip")
            chip.setToolTip(escape_tooltip(_("Count the votes of {matcher}").format(matcher=ranking.matcher)))
            chip.clicked.connect(self._apply_settings)
            self._chips.addWidget(chip, *divmod(index, column_count))
            self.matchers[ranking.matcher] = chip

    def _refresh_controls(self) -> None:
        view_model, settings = self._view_model, self._view_model.inspection.settings
        self._syncing = True
        max_list_length = max((len(ranking.people) for ranking in view_model.recorded.rankings), default=1)
        self.list_depth.setRange(1, max(max_list_length, view_model.recorded.settings.depth))
        self.list_depth.setValue(settings.depth)
        self.teleport.setValue(round(settings.teleport * 100))
        self.method.setCurrentIndex(self.method.findData(settings.method))
        self._syncing = False
        for matcher, chip in self.matchers.items():
            chip.setChecked(matcher not in settings.disabled_matchers)
            chip_font = chip.font()
            chip_font.setStrikeOut(matcher in settings.disabled_matchers)
            chip.setFont(chip_font)
        self._depth_text.setText(str(settings.depth))
        self._teleport_text.setText(f"{settings.teleport:.2f}")
        self.reset_button.setEnabled(view_model.is_what_if)
        theme.set_role(self, "warning" if view_model.is_what_if else "card")
        scope_note = (
            _("The recorded verdict stays as it is.") if view_model.identification else _("The file stays as it is.")
        )
        state = _("You are seeing a what-if.") if view_model.is_what_if else _("Fuse the same lists again.")
        self._note.setText(f"{state} {scope_note}")

    def _apply_settings(self) -> None:
        if not self._syncing:
            disabled_matchers = frozenset(matcher for matcher, chip in self.matchers.items() if not chip.isChecked())
            settings = FusionSettings(
                self.method.currentData(), self.list_depth.value(), self.teleport.value() / 100, disabled_matchers
            )
            self._view_model.apply_settings(settings)

    def _restore_settings(self) -> None:
        self._view_model.apply_settings(self._view_model.recorded.settings)


def _create_slider(name: str) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setAccessibleName(name)
    return slider
