"""The Enroll page: the view of an `EnrollmentWorkflow`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QPushButton, QStackedLayout

from biogui.application.enrollment_workflow import (
    Blocker,
    EnrollmentInputs,
    EnrollmentStep,
    EnrollmentWorkflow,
    ReviewDetails,
)
from biogui.capture import Selection
from biogui.engine import Attempt, Person
from biogui.messages import N_, _
from biogui.traits import Sample
from biogui.ui import dialogs
from biogui.ui.capture import CaptureBoard
from biogui.ui.enroll.consent import ConsentStep
from biogui.ui.enroll.details import DetailsStep
from biogui.ui.enroll.review import ReviewStep
from biogui.ui.enroll.saved import SavedStep
from biogui.ui.enroll.stepper import Stepper
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.widgets import ElidedLabel, create_action_button, create_row, set_button_text
from biogui.ui.workstation.pages import PageId

_BLOCKER_TEXTS = {
    Blocker.SAVING: N_("Saving…"),
    Blocker.NO_CONSENT: N_("Nobody is enrolled without their consent."),
    Blocker.NO_NAME: N_("Type the person's name."),
    Blocker.CAPTURE_INCOMPLETE: N_("Capture or skip: {traits}"),
    Blocker.NO_SAMPLES: N_("At least one sample is needed."),
    Blocker.DUPLICATE: N_("Add to that person, or say why they differ."),
}


class EnrollPage(Page):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Enroll"))
        self.workflow = EnrollmentWorkflow(session.engine, session.worker, self._read_inputs)
        self._probe_samples: tuple[Sample, ...] = ()
        self.consent, self.details = ConsentStep(session), DetailsStep(session)
        self.board, self.review = CaptureBoard(session, strict=True), ReviewStep()
        self.board.capture_session.checks_continuity = True
        self.test_button = create_action_button(
            _("Test with a fresh capture"), self._test_enrollment, icon="account-search-outline"
        )
        self.restart_button = create_action_button(
            _("Enroll the next person"), self.workflow.reset_draft, "primary", "account-plus-outline"
        )
        self._saved_step = SavedStep(self.test_button, self.restart_button)
        self._stepper = Stepper((_("Consent"), _("Details"), _("Capture"), _("Review")))
        self.header.addWidget(self._stepper)
        self._steps = QStackedLayout()
        self.body.addLayout(self._steps, 1)
        for step in (self.consent, self.details, self.board, self.review, self._saved_step):
            self._steps.addWidget(step)
        self._create_footer()
        self._connect_workflow()
        self.workflow.reset_draft()

    @property
    def step(self) -> EnrollmentStep:
        return self.workflow.step

    @property
    def saved(self) -> Person | None:
        return self.workflow.saved.person if self.workflow.saved else None

    def begin_enrollment(self) -> None:
        """Leave the screen of the last saved person. A draft is kept."""
        if self.step is EnrollmentStep.SAVED:
            self.workflow.reset_draft()

    def add_samples_to(self, person: Person) -> None:
        """Start an enrollment that adds samples to `person`."""
        self._replace_draft(partial(self.workflow.reset_draft, person))

    def replace_samples_of(self, person: Person, trait: str) -> None:
        """Start an enrollment whose samples replace those of `person`, with only `trait` ticked."""

        def reset_draft() -> None:
            self.workflow.reset_draft(person, replaces=True)
            for name, checkbox in self.consent.traits.items():
                checkbox.setChecked(name == trait)

        if trait in self.session.station.sources:
            self._replace_draft(reset_draft)
        else:
            self.session.notice.emit(_("Switch the {trait} on in Settings first.").format(trait=_(trait)))

    def enroll_from_probe(self, samples: Sequence[Sample]) -> None:
        """Start a new person's enrollment. Its capture step takes those of `samples` that the consent covers."""

        def reset_draft() -> None:
            self.workflow.reset_draft()
            self._probe_samples = tuple(samples)
            for sample in samples:
                self.consent.traits[sample.trait].setChecked(True)

        self._replace_draft(reset_draft)

    def choose_roster(self) -> None:
        self.details.roster.choose_file()

    def open_paths(self, paths: list[Path]) -> None:
        self.board.load_files(paths)

    def get_default_button(self) -> QPushButton | None:
        return self.restart_button if self.step is EnrollmentStep.SAVED else self.next_button

    def release_resources(self) -> None:
        self._probe_samples = ()
        self.board.clear_samples()

    def _replace_draft(self, reset_draft: Callable[[], object]) -> None:
        """Call `reset_draft`. Unsaved samples are discarded only if the operator confirms."""
        if self.workflow.is_saving:
            self.session.notice.emit(_("Someone is still being saved. Try again in a moment."))
        elif self.board.capture_session.samples:
            title, text = _("Drop the enrollment under way?"), _("Its samples are not saved yet.")
            dialogs.request_confirmation(self, title, text, _("Drop it"), reset_draft)
        else:
            reset_draft()

    def _create_footer(self) -> None:
        self.cancel_button = create_action_button(_("Cancel"), self.workflow.reset_draft, "flat", "close")
        self.back_button = create_action_button(_("Back"), self.workflow.go_back, icon="arrow-left")
        self.next_button = create_action_button(_("Next"), self._advance_step, "primary")
        self.next_button.setMinimumWidth(120)
        self.blocker_label = ElidedLabel(role="muted")
        self.blocker_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.blocker_label.setContentsMargins(0, 0, 6, 0)
        footer = create_row(self.cancel_button, self.blocker_label, self.back_button, self.next_button)
        footer.setStretch(1, 1)
        self.body.addLayout(footer)
        QShortcut("Alt+Left", self).activated.connect(self.back_button.click)

    def _connect_workflow(self) -> None:
        workflow = self.workflow
        workflow.on_reset, workflow.on_step_entered = self._clear_forms, self._show_step
        workflow.on_reviewed, workflow.on_review_failed = self._show_review, partial(self.review.show_status, "bad")
        workflow.on_save_failed = self._show_save_failure
        for signal in (self.details.changed, self.board.changed, self.review.changed):
            signal.connect(self._refresh_controls)
        self.consent.changed.connect(self._on_consent_changed)
        self.details.picked.connect(self.board.clear_samples)
        self.review.add_requested.connect(self._add_to_duplicate)
        self.session.station.changed.connect(self._apply_station)
        self.session.people_changed.connect(workflow.handle_gallery_change)

    def _read_inputs(self) -> EnrollmentInputs:
        capture, selections = self.board.capture_session, self._get_selections()
        return EnrollmentInputs(
            consent=self.consent.consent,
            name=self.details.name.text() if self.details.is_valid else "",
            reference=self.details.reference.text(),
            samples=capture.samples,
            continuity_samples=tuple(
                sample for selection in capture.finished.values() for sample in selection.continuity_samples
            ),
            skipped={trait: selection.hint for trait, selection in selections.items() if not selection.samples},
            capture_complete=not capture.pending_traits and not self.board.is_loading,
            override=self.review.override,
        )

    def _get_selections(self) -> dict[str, Selection]:
        """Return the samples, or the skip reason, of each enabled trait."""
        finished, consented = self.board.capture_session.finished, self.board.capture_session.sources
        return {
            trait: finished.get(trait)
            or Selection("skipped", _("no sensor or file") if trait in consented else _("no consent"))
            for trait in self.session.station.sources
        }

    def _clear_forms(self) -> None:
        self._probe_samples = ()
        self.consent.reset_form()
        self.details.reset_form()
        self.board.clear_samples()

    def _advance_step(self) -> None:
        self.workflow.advance_step()
        if self.step is EnrollmentStep.CAPTURE:
            self.board.start_capture()
        self._refresh_controls()

    def _add_to_duplicate(self) -> None:
        self.workflow.add_to_duplicate()
        self._refresh_controls()

    def _test_enrollment(self) -> None:
        person = self.saved
        self.workflow.reset_draft()
        self.open_page(PageId.IDENTIFY).test_enrollment(person)

    def _on_consent_changed(self) -> None:
        if self.consent.consent is None:
            self.board.clear_samples()
            self.workflow.withdraw_consent()
        self._refresh_controls()

    def _apply_station(self) -> None:
        station, consent = self.session.station, self.consent.consent
        self.board.capture_session.sample_count = station.samples_per_trait
        self.board.set_sources({trait: station.get_source(trait) for trait in (consent.traits if consent else ())})

    def _show_step(self) -> None:
        step, person = self.step, self.workflow.existing
        self._steps.setCurrentIndex(step)
        self._stepper.show_step(step)
        self.setAcceptDrops(step is EnrollmentStep.CAPTURE)
        self.review.reset_form()
        self._saved_step.show_enrollment(self.workflow.saved)
        # In the other steps the page itself has the focus, so that Enter activates the default button.
        form = {EnrollmentStep.CONSENT: self.consent, EnrollmentStep.DETAILS: self.details}.get(step)
        self.setFocusProxy(form)  # type: ignore[arg-type]
        self.setFocus()
        if step is EnrollmentStep.CAPTURE:
            self._apply_station()
            if self._probe_samples:
                consented_traits = self.board.capture_session.sources
                samples, self._probe_samples = self._probe_samples, ()
                self.board.set_attempt(Attempt(tuple(item for item in samples if item.trait in consented_traits)))
        elif step is EnrollmentStep.REVIEW:
            name = person.name if person else self.details.name.text()
            reference = person.reference if person else self.details.reference.text()
            caption = " · ".join(filter(None, (_("Captured now"), reference)))
            self.review.new.show_person(name, caption, self._get_selections())
        elif step is EnrollmentStep.SAVED:
            self.session.announce_change()
        self._refresh_controls()

    def _show_save_failure(self, message: str) -> None:
        dialogs.show_message(self, _("Saving did not finish"), message)
        self.session.run_maintenance()  # It detects a lost connection, whose return repeats the review.

    def _show_review(self, details: ReviewDetails) -> None:
        self.review.show_review(details.review, details.duplicate_samples, list(self.session.station.sources))

    def _refresh_controls(self) -> None:
        workflow, blocker = self.workflow, self.workflow.find_blocker()
        traits = ", ".join(map(_, self.board.capture_session.pending_traits))
        text = _BLOCKER_TEXTS.get(blocker) if blocker else None
        if blocker is Blocker.CAPTURE_INCOMPLETE and not traits:
            text = N_("Reading the files…")
        self.blocker_label.setText(_(text).format(traits=traits) if text else "")
        self.next_button.setEnabled(blocker is None)
        set_button_text(self.next_button, _("Save") if self.step is EnrollmentStep.REVIEW else _("Next"))
        self.back_button.setEnabled(self.step is not EnrollmentStep.CONSENT and not workflow.is_saving)
        self.cancel_button.setEnabled(not workflow.is_saving)
        self.review.setEnabled(not workflow.is_saving)
        for widget in (self.cancel_button, self.blocker_label, self.back_button, self.next_button):
            widget.setVisible(self.step is not EnrollmentStep.SAVED)
        if workflow.existing:
            text = _("New samples replace those of {name}") if workflow.replaces else _("More samples for {name}")
            self.subtitle.setText(text.format(name=workflow.existing.name))
        else:
            self.subtitle.setText(self.details.name.text().strip() if self.step > EnrollmentStep.DETAILS else "")
