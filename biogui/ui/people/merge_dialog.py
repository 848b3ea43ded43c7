"""The dialog that merges two records."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from biogui.engine import Person
from biogui.formats.images import Image
from biogui.messages import _
from biogui.ui.change_dialog import ChangeDialog
from biogui.ui.person_box import PersonBox
from biogui.ui.portrait import Portrait
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_sample_count, format_timestamp
from biogui.ui.widgets import ElidedLabel, Label, create_action_button, create_card, create_column, create_row


class _RecordSummary(QWidget):
    def __init__(self, session: WorkstationSession, caption: str) -> None:
        super().__init__()
        self._session, self._portrait = session, Portrait(112, 0.08)
        self._name, self._details = ElidedLabel(role="heading"), Label(role="muted", wrap=True)
        row = create_row(self._portrait, create_column(self._name, self._details, None, gap=2), gap=12)
        row.setStretch(1, 1)
        self.setLayout(create_column(create_card(Label(caption, "strong"), row, role="neutral", margin=12)))

    def show_person(self, person: Person | None) -> None:
        self._name.setText(person.name if person else "")
        self._details.clear()
        self._portrait.set_image(None)
        self.cancel_loading()
        if person:
            sample_count = format_sample_count(sum(person.samples.values()))
            lines = (person.reference or _("No reference"), format_timestamp(person.enrolled_at), sample_count)
            self._details.setText("\n".join(lines))
            engine = self._session.engine

            def load_portrait(_job: object) -> Image | None:
                return engine.picture(person.id)

            self._session.reader.submit_job(load_portrait, self._portrait.set_image, cancellation_key=self)

    def cancel_loading(self) -> None:
        self._session.reader.cancel_jobs(self)


class MergeDialog(ChangeDialog):
    """`on_merged` receives the id of the kept record, and the replaced galleries that had to be deleted."""

    def __init__(
        self,
        parent: QWidget,
        session: WorkstationSession,
        people: Sequence[Person],
        on_merged: Callable[[str, list[Path]], object],
    ) -> None:
        description = _(
            "The kept record gains the other's samples, consents and attendance. It keeps its own name, and its "
            "reference if it has one. This cannot be undone."
        )
        super().__init__(parent, session, _("Merge two records of one person"), description, _("Merge"), "danger")
        self._first, self._second = people[0], next(iter(people[1:]), None)
        self._on_merged, self._is_swapped = on_merged, False
        self._summaries = _RecordSummary(session, _("Kept")), _RecordSummary(session, _("Merged into it"))
        self.person_box: PersonBox | None = None
        if self._second is None:
            self.person_box = PersonBox(session, "")
            self.person_box.changed.connect(self._on_person_changed)
            self.add_field(self.person_box, _("The other record"))
        self.swap_button = create_action_button(_("Swap"), self._swap_records, "flat", "swap-horizontal")
        self.buttons.insertWidget(0, self.swap_button)
        self.body.addLayout(row := create_row(*self._summaries, gap=12))
        row.setStretch(0, 1)
        row.setStretch(1, 1)
        self.setMinimumWidth(680)
        self._refresh_records()

    def submit_form(self) -> None:
        kept, other = self._get_records()
        if kept and other:
            self.submit_change(
                partial(self._session.engine.merge_people, kept.id, other.id), partial(self._on_merged, kept.id)
            )

    def done(self, result: int) -> None:
        for summary in self._summaries:
            summary.cancel_loading()
        if self.person_box:
            self.person_box.release_resources()
        super().done(result)

    def _get_records(self) -> tuple[Person | None, Person | None]:
        return (self._second, self._first) if self._is_swapped else (self._first, self._second)

    def _on_person_changed(self) -> None:
        if self.person_box and self.person_box.person != self._second and self.cancel_button.isEnabled():
            self._second = self.person_box.person
            self._refresh_records()

    def _swap_records(self) -> None:
        self._is_swapped = not self._is_swapped
        self._refresh_records()

    def _refresh_records(self) -> None:
        for summary, person in zip(self._summaries, self._get_records(), strict=True):
            summary.show_person(person)
        self.accept_button.setEnabled(self._second is not None and self._second.id != self._first.id)
