"""The Verify page: checks a claimed identity against any captured traits."""

from pathlib import Path
from typing import NamedTuple

from biogui.application.recognition import VerificationDetails, verify_attempt
from biogui.engine import Attempt, Person
from biogui.engine.verification import Verification
from biogui.messages import _
from biogui.traits import Sample
from biogui.ui.page import OpenPage
from biogui.ui.recognition_page import RecognitionPage
from biogui.ui.session import WorkstationSession
from biogui.ui.verify.claim import ClaimBar
from biogui.ui.verify.view import VerificationView


class _Inputs(NamedTuple):
    samples: tuple[Sample, ...]
    person: Person | None
    profile: str
    rule: str


class VerifyPage(RecognitionPage[VerificationDetails]):
    """A result is displayed only while its claim, profile and samples are current. Changing the rule resubmits."""

    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Verify"), "account-check-outline", _("The claim could not be checked"))
        self.view: VerificationView | None = None
        self.claim = ClaimBar(session)
        self.body.insertWidget(1, self.claim)
        self.setFocusProxy(self.claim.name)
        self._verified_samples: tuple[Sample, ...] = ()
        self.claim.changed.connect(self._on_inputs_changed)
        self.claim.name.entered.connect(self._discard_verified_samples)
        self._apply_station()

    @property
    def verification(self) -> Verification | None:
        return self.workflow.result.verification if self.workflow.result else None

    def open_paths(self, paths: list[Path]) -> None:
        """Load `paths`. A directory, or any file after a result, replaces the current samples."""
        if self.verification or any(path.is_dir() for path in paths):
            super().reset_attempt()
        self.board.load_files(paths)

    def reset_attempt(self) -> None:
        super().reset_attempt()
        self._verified_samples = ()
        self.claim.select_person(None)
        self.claim.name.setFocus()

    def _discard_verified_samples(self) -> None:
        """A badge that is scanned after a result is the next person's, and must not claim the previous samples."""
        if self._verified_samples and self._verified_samples == self.board.capture_session.samples:
            super().reset_attempt()
        self._verified_samples = ()

    def _get_inputs(self) -> _Inputs:
        samples = self.board.capture_session.samples
        return _Inputs(samples, self.claim.person, self.session.station.profile, self.claim.rule)

    def _can_submit(self) -> bool:
        return self.claim.person is not None and super()._can_submit()

    def _submit_request(self, attempt: Attempt) -> None:
        engine, inputs = self.session.engine, self._get_inputs()
        if person := inputs.person:
            self.workflow.submit_request(
                inputs, lambda _job: verify_attempt(engine, attempt, person.id, inputs.profile, inputs.rule)
            )

    def _on_inputs_changed(self) -> None:
        previous, current = self.workflow.inputs, self._get_inputs()
        is_stale = self.workflow.discard_if_stale(current)
        if is_stale and isinstance(previous, _Inputs) and previous._replace(rule=current.rule) == current:
            self.submit_attempt()
        self._refresh_controls()

    def _show_result(self, result: VerificationDetails | None) -> None:
        if self.view:
            self._views.removeWidget(self.view)
            self.view.hide()
            self.view.deleteLater()
        self.view = VerificationView(result) if result else None
        if self.view:
            self._views.setCurrentIndex(self._views.addWidget(self.view))
            self._verified_samples = self.board.capture_session.samples
            if not self.claim.rules.hasFocus():
                self.setFocus()
                self.claim.name.selectAll()

    def _get_instruction(self) -> str:
        capture = self.board.capture_session
        if self.workflow.is_pending:
            return _("Checking…")
        if self.verification:
            return ""
        if not capture.capturing and not self.claim.person:
            return _("Choose who the person claims to be.")
        if not capture.capturing and capture.samples:
            return _("Press Enter to verify with what is captured.")
        return super()._get_instruction()
