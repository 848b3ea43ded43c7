"""The operator's view of a verdict: the probe beside the enrolled portraits, and the action that each outcome needs."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QPushButton, QWidget

from biogui.application.recognition import IdentificationDetails
from biogui.application.verdict import Candidate, load_candidates, select_probe_image
from biogui.engine import Outcome, Person
from biogui.formats.images import Image
from biogui.messages import _
from biogui.ui import dialogs
from biogui.ui.portrait import Portrait
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_person_label
from biogui.ui.widgets import ElidedLabel, Label, create_action_button, create_column, create_row

_PORTRAIT_SIDE, _SMALL_PORTRAIT_SIDE = 168, 112
_PORTRAIT_ROUNDING = 0.06


class VerdictPanel(QWidget):
    record_requested = Signal(str)
    """Emitted with a person id."""
    enrollment_requested = Signal()
    confirmed = Signal()
    """Emitted once the audit log holds the confirmation of `confirmed_id`."""

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__()
        self._session, self._content = session, QWidget()
        self._result: IdentificationDetails | None = None
        self.candidates: list[Candidate] = []
        self.confirmed_id: str | None = None
        self.record_buttons: dict[str, QPushButton] = {}
        self.confirm_buttons: dict[str, QPushButton] = {}
        self.enroll_button: QPushButton | None = None
        self._layout = create_column(self._content)
        self._layout.setContentsMargins(4, 8, 4, 0)
        self.setLayout(self._layout)
        session.people_changed.connect(self._load_candidates)

    def show_result(self, result: IdentificationDetails | None) -> None:
        self._result, self.confirmed_id = result, None
        self._replace_content(create_row())
        self._load_candidates()

    def _load_candidates(self) -> None:
        engine, reader, result = self._session.engine, self._session.reader, self._result
        reader.cancel_jobs(self)
        if result:
            reader.submit_job(
                lambda _job: load_candidates(engine, result.identification),
                partial(self._show_candidates, result),
                None,
                self,
            )

    def _replace_content(self, layout: QLayout) -> None:
        previous, self._content = self._content, QWidget()
        self.candidates, self.record_buttons, self.confirm_buttons, self.enroll_button = [], {}, {}, None
        self._content.setLayout(layout)
        self._layout.replaceWidget(previous, self._content)
        previous.hide()
        previous.deleteLater()

    def _show_candidates(self, result: IdentificationDetails, candidates: list[Candidate]) -> None:
        self._replace_content(row := create_row(gap=14))
        self.candidates, outcome = candidates, result.identification.verdict.outcome
        side = _PORTRAIT_SIDE if len(candidates) < 3 else _SMALL_PORTRAIT_SIDE
        row.addLayout(_create_captioned_portrait(select_probe_image(result.attempt.samples), side, _("Captured now")))
        for person, portrait in candidates:
            caption = _("Enrolled {date}").format(date=f"{person.enrolled_at.astimezone():%Y-%m-%d}")
            row.addLayout(_create_captioned_portrait(portrait, side, caption))
            row.addLayout(self._create_details(person, is_undecided=outcome is Outcome.UNDECIDED), 1)
        if not candidates:
            row.addLayout(self._create_advice(outcome), 1)

    def _create_details(self, person: Person, *, is_undecided: bool) -> QLayout:
        name = ElidedLabel(person.name, "heading" if is_undecided else "title")
        column = create_column(name, ElidedLabel(person.reference or _("No reference"), "muted"), gap=4)
        column.addSpacing(6)
        if person.id == self.confirmed_id:
            column.addWidget(Label(_("Confirmed by ID"), "strong", wrap=True))
        elif is_undecided and self.confirmed_id is None:
            button = create_action_button(_("Confirm by ID…"), partial(self._request_confirmation, person))
            self.confirm_buttons[person.id] = button
            column.addLayout(create_row(button, None))
        button = create_action_button(_("Open the record"), partial(self.record_requested.emit, person.id))
        self.record_buttons[person.id] = button
        column.addLayout(create_row(button, None))
        column.addStretch()
        return column

    def _create_advice(self, outcome: Outcome) -> QLayout:
        title, advice = {
            Outcome.IDENTIFIED: (_("Erased person"), _("This record has been erased or merged since the search.")),
            Outcome.NOT_ENROLLED: (_("No record matches"), _("With their consent, these samples start a new record.")),
            Outcome.UNDECIDED: (_("No likely candidate"), _("Capture again, or look the person up in People.")),
            Outcome.NO_SAMPLE: (_("No usable sample"), _("Capture again, or look the person up in People.")),
        }[outcome]
        column = create_column(Label(title, "title"), Label(advice, "muted", wrap=True), gap=4)
        if outcome is Outcome.NOT_ENROLLED:
            self.enroll_button = create_action_button(
                _("Enroll this person"), self.enrollment_requested.emit, icon="account-plus-outline"
            )
            column.addSpacing(6)
            column.addLayout(create_row(self.enroll_button, None))
        column.addStretch()
        return column

    def _request_confirmation(self, person: Person) -> None:
        assert self._result is not None
        title = _("Is this {name}?").format(name=format_person_label(person))
        text = _("Confirm only after checking an identity document. The audit log records your confirmation.")
        dialog = dialogs.Dialog(self, title, text, _("Confirmed by ID"))
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(partial(self._submit_confirmation, self._result, person.id))
        dialog.open()

    def _submit_confirmation(self, result: IdentificationDetails, person_id: str) -> None:
        def finish_confirmation(_value: None) -> None:
            if self._result is result:
                self.confirmed_id = person_id
                self._show_candidates(result, self.candidates)
                self.confirmed.emit()

        task = partial(self._session.engine.confirm_identity, result.identification, person_id)
        on_error = partial(dialogs.show_failure, self)
        self._session.submit_change(task, finish_confirmation, on_error)


def _create_captioned_portrait(image: Image | None, side: int, caption: str) -> QLayout:
    portrait, label = Portrait(side, _PORTRAIT_ROUNDING), Label(caption, "caption", wrap=True)
    portrait.set_image(image)
    label.setFixedWidth(side)
    label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return create_column(portrait, label, None, gap=4)
