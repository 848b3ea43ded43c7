"""Wizard step 4: the captured samples, beside those of a likely duplicate."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from biogui.capture import Selection
from biogui.engine import Person, Review
from biogui.messages import N_, _
from biogui.traits import TRAITS, Sample
from biogui.ui import theme
from biogui.ui.capture.gauges import SampleStrip
from biogui.ui.text import format_sample_count, format_timestamp, format_trait_title
from biogui.ui.widgets import (
    GAP,
    ElidedLabel,
    IconLabel,
    Label,
    create_action_button,
    create_card,
    create_column,
    create_row,
)

# A fixed list: free text could name a person who is erased later, and would remain in the audit log.
OVERRIDE_REASONS = (
    N_("a twin or close relative"),
    N_("a look-alike, checked by a document"),
    N_("the earlier record is wrong"),
)


class SampleSheet(QWidget):
    """A name and one row of sample thumbnails for each trait."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.caption = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.thumbnails = {trait: SampleStrip(156) for trait in TRAITS}
        self.notes = {trait: Label(role="caption", wrap=True) for trait in TRAITS}
        self._rows = {trait: QWidget() for trait in TRAITS}
        for trait, row in self._rows.items():
            name = create_row(
                IconLabel(TRAITS[trait].icon, 18), Label(format_trait_title(trait), "strong"), None, gap=6
            )
            self.notes[trait].setFixedWidth(130)
            row.setMaximumHeight(self.thumbnails[trait].maximumHeight())
            row.setLayout(
                layout := create_row(create_column(name, self.notes[trait], None, gap=4), self.thumbnails[trait])
            )
            layout.setStretch(1, 1)
        rows_layout = create_column(gap=GAP)
        for row in self._rows.values():
            rows_layout.addWidget(row, 1)
        rows_layout.addStretch()
        self.setLayout(create_column(create_card(create_column(self.title, self.caption, gap=2), rows_layout, gap=16)))

    def show_person(self, name: str, caption: str, traits: Mapping[str, Selection]) -> None:
        self.title.setText(name)
        self.caption.setText(caption)
        for trait, row in self._rows.items():
            result = traits.get(trait, Selection("skipped"))
            row.setVisible(trait in traits)
            self.thumbnails[trait].show_samples(result.samples)
            self.notes[trait].setText(_describe_result(result))
            theme.set_role(self.notes[trait], "flag" if result.flagged else "caption")


def _describe_result(result: Selection) -> str:
    if not result.samples:
        return _("Skipped: {hint}").format(hint=result.hint) if result.hint else _("None")
    best = max((sample.quality for sample in result.samples), key=lambda quality: quality.score)
    flag = "\n" + _("Flagged: {hint}").format(hint=best.hint or _("not steady")) if result.flagged else ""
    return f"{format_sample_count(len(result.samples))}, {_(best.grade)}{flag}"


class ReviewStep(QWidget):
    changed = Signal()
    add_requested = Signal()

    def __init__(self) -> None:
        super().__init__()

        self.new, self.enrolled = SampleSheet(), SampleSheet()
        self._icon, self.status_label = IconLabel("timer-sand", 24), Label(wrap=True)
        self.add_button = create_action_button(
            _("Add to this person"), self.add_requested.emit, icon="account-check-outline"
        )
        self.reason = QComboBox()
        self.reason.setAccessibleName(_("Why this is a different person"))
        self.reason.addItems(
            [
                _("A different person, because…"),
                *(_("Different: {reason}").format(reason=_(reason)) for reason in OVERRIDE_REASONS),
            ]
        )
        self.reason.currentIndexChanged.connect(self.changed)
        row = create_row(self._icon, self.status_label, self.add_button, self.reason, gap=10)
        row.setStretch(1, 1)
        row.addStrut(32)
        self._banner = create_card(row, role="neutral", margin=12)
        sheets = create_row(gap=GAP)
        for sheet in (self.new, self.enrolled):
            sheets.addWidget(sheet, 1)
        self.setLayout(layout := create_column(self._banner, gap=GAP))
        layout.addLayout(sheets, 1)
        self.reset_form()

    @property
    def override(self) -> str | None:
        return OVERRIDE_REASONS[self.reason.currentIndex() - 1] if self.reason.currentIndex() else None

    def reset_form(self) -> None:
        self.new.show_person("", "", {})
        self.show_status("neutral", _("Checking that the samples show one person, who is not enrolled yet…"))

    def show_status(self, tone: str, text: str) -> None:
        """Display `text`. The `tone` "warning" also offers the choices for a duplicate."""
        icon = {"neutral": "timer-sand", "good": "check-circle", "warning": "account-alert", "bad": "alert-circle"}[
            tone
        ]
        self._icon.set_icon(icon, "muted" if tone == "neutral" else tone)
        theme.set_role(self._banner, tone)
        self.status_label.setText(text)
        self.reason.setCurrentIndex(0)
        self.enrolled.show_person("", "", {})
        for widget in (self.add_button, self.reason, self.enrolled):
            widget.setVisible(tone == "warning")
        self.changed.emit()

    def show_review(
        self, review: Review, duplicate_samples: Mapping[str, Sequence[Sample]], visible_traits: Sequence[str]
    ) -> None:
        """Display `review`, and for a duplicate, their `duplicate_samples` of the `visible_traits`."""
        if review.contradiction:
            self.show_status(
                "bad", _("{contradiction} Go back and correct it.").format(contradiction=review.contradiction)
            )
        elif review.duplicate:
            self.show_status(
                "warning", _("These samples match someone who is already enrolled. Is it the same person?")
            )
            traits = {
                trait: Selection("done", samples=tuple(duplicate_samples.get(trait, ()))) for trait in visible_traits
            }
            self.enrolled.show_person(review.duplicate.name, _describe_enrollment(review.duplicate), traits)
        else:
            self.show_status(
                "good", _("Nobody else who is enrolled matches. Check that every picture is of this person.")
            )


def _describe_enrollment(person: Person) -> str:
    return " · ".join(
        filter(
            None,
            (
                _("Enrolled {time}").format(time=format_timestamp(person.enrolled_at)),
                person.reference,
            ),
        )
    )
