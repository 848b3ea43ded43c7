"""The Identify page: captures or loads any traits, and displays the verdict."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QPushButton

from biogui.application.jobs import CancellationToken
from biogui.application.recognition import CandidateDirectory, IdentificationDetails, identify_attempt
from biogui.engine import Attempt, Identification, Outcome, Person
from biogui.messages import _
from biogui.ui import dialogs
from biogui.ui.page import OpenPage
from biogui.ui.recognition_page import RecognitionPage
from biogui.ui.session import WorkstationSession
from biogui.ui.verdict import VerdictPanel
from biogui.ui.widgets import create_action_button, set_button_text
from biogui.ui.workstation.pages import PageId

if TYPE_CHECKING:
    from biogui.ui.results import ResultsView


class IdentifyPage(RecognitionPage[IdentificationDetails]):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Identify"), "account-search-outline", _("The search could not be done"))
        self.results: ResultsView | None = None
        self.verdict_panel = VerdictPanel(session)
        self.verdict_panel.setParent(self)
        self.verdict_panel.hide()
        self.verdict_panel.record_requested.connect(lambda person_id: open_page(PageId.PEOPLE).select_person(person_id))
        self.verdict_panel.enrollment_requested.connect(self._enroll_probe)
        self.verdict_panel.confirmed.connect(self._on_confirmed)
        self._recaptured_traits: set[str] = set()
        self._expected_person: Person | None = None
        self._description = ""
        directory_button = create_action_button(_("Open folder…"), self.choose_directory, "flat", "folder-open-outline")
        self.header.insertWidget(self.header.indexOf(self.files_button) + 1, directory_button)
        session.people_changed.connect(self._reload_people)
        # The callback runs once the workers have started: after the window's first paint, and before any search.
        session.reader.submit_job(lambda _job: None, lambda _result: self._ensure_results_view(), None, (self, "view"))
        self._apply_station()

    @property
    def identification(self) -> Identification | None:
        return self.workflow.result.identification if self.workflow.result else None

    def choose_directory(self) -> None:
        if directory := dialogs.choose_directory(self, _("A folder of one person's images")):
            self.open_paths([directory])

    def open_paths(self, paths: list[Path]) -> None:
        """Load `paths`. A directory is a complete attempt and is submitted; after a verdict, files start a new one."""
        is_complete = any(path.is_dir() for path in paths)
        if is_complete or self.identification:
            self.reset_attempt()
        self.board.load_files(paths, on_done=self.submit_attempt if is_complete else lambda: None)

    def identify_attempt(self, create_attempt: Callable[[], Attempt], description: str) -> None:
        """Identify a new attempt, which `create_attempt` builds on the worker. `description` becomes the subtitle."""
        self.reset_attempt()
        self._description = description
        self._submit_search(create_attempt)

    def test_enrollment(self, person: Person) -> None:
        """Start a capture, whose verdict is then compared with `person`."""
        self.reset_attempt()
        self._expected_person = person
        self.board.start_capture()
        self._refresh_controls()

    def resume_capture(self) -> None:
        """Discard the result, and capture the trait that the verdict suggests, if any."""
        trait = self._get_suggested_trait()
        super().resume_capture()
        if trait:
            self._recaptured_traits.add(trait)
            sources = self.session.station.sources
            self.board.set_sources(sources | {trait: sources.get(trait)})
            self.board.start_capture(trait)

    def reset_attempt(self) -> None:
        self._expected_person, self._recaptured_traits = None, set()
        super().reset_attempt()
        self._apply_station()
        self.setFocus()

    def get_default_button(self) -> QPushButton | None:
        return self.recapture_button if self._get_suggested_trait() else super().get_default_button()

    def release_resources(self) -> None:
        super().release_resources()
        if self.results:
            self.results.release_resources()

    def _get_suggested_trait(self) -> str | None:
        if self.identification is None or self.verdict_panel.confirmed_id:
            return None
        return self.identification.verdict.helpful_trait

    def _enroll_probe(self) -> None:
        if result := self.workflow.result:
            self.reset_attempt()
            self.open_page(PageId.ENROLL).enroll_from_probe(result.attempt.samples)

    def _on_confirmed(self) -> None:
        self.setFocus()
        self._refresh_controls()

    def _submit_request(self, attempt: Attempt) -> None:
        self._description = ""
        self._submit_search(lambda: attempt)

    def _submit_search(self, create_attempt: Callable[[], Attempt]) -> None:
        engine, profile = self.session.engine, self.session.station.profile
        recaptured_traits = frozenset(self._recaptured_traits)

        def run_search(job: CancellationToken) -> IdentificationDetails:
            attempt = create_attempt()
            job.raise_if_cancelled()
            return identify_attempt(engine, attempt, profile, recaptured_traits)

        self.workflow.submit_request(self.board.capture_session.samples, run_search)

    def _show_result(self, result: IdentificationDetails | None) -> None:
        self.setFocus()
        self.session.reader.cancel_jobs(self)
        self.verdict_panel.show_result(result)
        if result is None:
            if self.results:
                self.results.clear_result()
            return
        if result.attempt.samples != self.board.capture_session.samples:  # The attempt was built on the worker.
            self.workflow.inputs = None
            self.board.set_attempt(result.attempt)
            self.workflow.inputs = self.board.capture_session.samples
        results = self._ensure_results_view()
        results.show_identification(result.identification, result.attempt.samples, result.directory)
        self._views.setCurrentWidget(results)
        self.setFocus()

    def _ensure_results_view(self) -> ResultsView:
        if self.results is None:
            from biogui.ui.results import ResultsView

            self.results = ResultsView()
            self.results.add_primary_tab(self.verdict_panel, _("Verdict"))
            self._views.addWidget(self.results)
        return self.results

    def _reload_people(self) -> None:
        """Remove erased people from the page, and update renamed ones."""
        engine, reader = self.session.engine, self.session.reader
        if (identification := self.identification) and self.results:
            reader.submit_job(
                lambda _job: CandidateDirectory(engine, identification), self.results.set_directory, None, self
            )
        if expected := self._expected_person:

            def update_expected_person(person: Person | None) -> None:
                if self._expected_person is expected:
                    self._expected_person = person
                    self._refresh_controls()

            reader.submit_job(lambda _job: engine.get_person(expected.id), update_expected_person, None, (self, "test"))

    def _refresh_controls(self) -> None:
        trait = self._get_suggested_trait()
        text = _("Capture the {trait}").format(trait=_(trait)) if trait else _("Back to capture")
        set_button_text(self.recapture_button, text)
        super()._refresh_controls()

    def _get_instruction(self) -> str:
        capture, expected = self.board.capture_session, self._expected_person
        if self.workflow.is_pending:
            return _("Searching…")
        if self.identification and expected:
            if self.identification.verdict.person == expected.id:
                return _("Test passed: {name} was identified.").format(name=expected.name)
            return _("Test failed: {name} was not identified.").format(name=expected.name)
        if self.verdict_panel.confirmed_id:
            return _("Confirmed by ID. The audit log has recorded it.")
        if trait := self._get_suggested_trait():
            return _("Capturing the {trait} would help most.").format(trait=_(trait))
        if self.identification and self.identification.verdict.outcome is Outcome.UNDECIDED and not self._description:
            return _("Check an identity document, or capture again.")
        if self.identification:
            return self._description
        if capture.samples and not capture.capturing:
            return _("Press Enter to identify with what is captured.")
        if capture.capturing and expected:
            return _("Testing {name} with a fresh capture…").format(name=expected.name)
        return super()._get_instruction()
