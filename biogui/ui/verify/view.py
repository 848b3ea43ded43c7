"""Displays a verification: the decision, each trait's contribution and the fused score."""

from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from biogui.application.recognition import VerificationDetails
from biogui.engine.verification import Answer, Comparison
from biogui.formats.images import Image
from biogui.fusion.thresholds import EVIDENCE_RULE, RULE_TITLES
from biogui.messages import N_, _
from biogui.traits import TRAITS
from biogui.ui.portrait import Portrait
from biogui.ui.text import format_trait_title
from biogui.ui.verify.chart import ScoreDistributionChart
from biogui.ui.widgets import GAP, ElidedLabel, IconLabel, Label, create_card, create_column, create_row

_HEADLINES = {
    Answer.MATCH: ("good", "check-circle", N_("Match: this is {name}")),
    Answer.NO_MATCH: ("bad", "close-circle", N_("No match: this is not {name}")),
    Answer.UNDECIDED: ("warning", "help-circle", N_("Undecided whether this is {name}")),
    Answer.NO_SAMPLE: ("warning", "image-off-outline", N_("No sample to compare with {name}")),
}
_HEADINGS = (
    N_("Trait"),
    N_("Captured and enrolled"),
    N_("Quality"),
    N_("Raw score"),
    N_("Normalised"),
    N_("Weight"),
    N_("Adds"),
)
_FIRST_NUMERIC_COLUMN = 3


class VerificationView(QWidget):
    """Created for each result and deleted with it, so that no personal data outlives the result."""

    def __init__(self, details: VerificationDetails) -> None:
        super().__init__()
        verification = details.verification
        tone, icon, title = _HEADLINES[verification.answer]
        self.title = ElidedLabel(_(title).format(name=details.name), "title")
        text_layout = create_column(self.title, Label(verification.reason, wrap=True), gap=0)
        text_layout.addWidget(ElidedLabel(verification.liveness.text, "caption"))
        if verification.refused:
            refused = "; ".join(f"{PurePath(item.source).name} ({item.reason})" for item in verification.refused)
            text_layout.addWidget(ElidedLabel(_("Refused: {refused}").format(refused=refused), "caption"))
        banner = create_row(IconLabel(icon, 36, tone), gap=14)
        banner.addLayout(text_layout, 1)
        layout = create_column(create_card(banner, role=tone, margin=12), gap=GAP)
        self.setLayout(layout)
        if details.population is None or verification.score is None or verification.threshold is None:
            layout.addStretch()
            return
        self.chart = ScoreDistributionChart()
        self.chart.show_score(details.population, verification.score, verification.threshold, tone)
        description = _("{rule}, with the threshold for {percent:g}% false accepts.").format(
            rule=_(RULE_TITLES[verification.rule]), percent=100 * verification.target_fmr
        )
        note = _(" Each trait's evidence already allows for its quality.") if verification.rule == EVIDENCE_RULE else ""
        heading = create_row(Label(_("Fused score"), "heading"), gap=12)
        heading.addWidget(ElidedLabel(description + note, "muted"), 1)
        figure = create_column(heading)
        figure.addWidget(self.chart, 1)
        layout.addWidget(create_card(_create_table(details), margin=14))
        layout.addWidget(create_card(figure, margin=14), 1)


def _create_table(details: VerificationDetails) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(24)
    grid.setVerticalSpacing(6)
    rows: list[list[QWidget]] = [[Label(_(heading), "caption") for heading in _HEADINGS]]
    side = 64 if len(details.images) < 3 else 44
    for comparison, images in zip(details.verification.comparisons, details.images, strict=True):
        rows.append(_create_table_row(comparison, images, side))
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            if column_index >= _FIRST_NUMERIC_COLUMN and isinstance(cell, Label):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(cell, row_index, column_index)
            grid.setColumnStretch(column_index, 1 if column_index >= _FIRST_NUMERIC_COLUMN else 2)
    return grid


def _create_table_row(comparison: Comparison, images: tuple[Image, Image | None], side: int) -> list[QWidget]:
    trait, pair, portraits = QWidget(), QWidget(), [Portrait(side, 0.16) for _ in images]
    names = create_column(
        None, Label(format_trait_title(comparison.trait), "strong"), Label(comparison.matcher, "caption"), None, gap=0
    )
    trait.setLayout(create_row(IconLabel(TRAITS[comparison.trait].icon, 24), names, None, gap=10))
    for portrait, image in zip(portraits, images, strict=True):
        portrait.set_image(image)
    pair.setLayout(create_row(*portraits, None))
    quality = comparison.quality
    numbers = f"{comparison.score:.3f}", f"{comparison.normalized:.3f}", f"× {comparison.weight:.2f}"
    return [
        trait,
        pair,
        ElidedLabel(f"{quality.score:.2f} {_(quality.grade)}" + (f": {quality.hint}" if quality.hint else "")),
        *map(Label, numbers),
        Label(f"{comparison.normalized * comparison.weight:+.3f}", "strong"),
    ]
