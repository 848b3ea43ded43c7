"""The workstation with synthetic subjects and simulated cameras."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QProgressBar, QWidget

from biogui.demo.camera_simulator import CameraSimulator
from biogui.demo.scenarios import AGREE, ENROLLED, SCENARIOS, STRANGERS, Scenario, enroll_synthetic_subjects
from biogui.engine import Engine
from biogui.formats.images import Image
from biogui.messages import _
from biogui.ui.portrait import Portrait
from biogui.ui.session import WorkstationSession
from biogui.ui.station import StationPreferences
from biogui.ui.widgets import Label, create_action_button, create_column, create_row
from biogui.ui.worker import Job
from biogui.ui.workstation.pages import PageId
from biogui.ui.workstation.window import WorkstationWindow

_PORTRAITS_PER_ROW = 10


class EnrollmentProgress(QWidget):
    """Displayed while the synthetic subjects are rendered and enrolled."""

    def __init__(self) -> None:
        super().__init__()
        self.progress = QProgressBar(maximum=len(ENROLLED), value=0)
        self.progress.setAccessibleName(_("People enrolled so far"))
        self._portraits = [Portrait(64) for _ in ENROLLED]
        grid = QGridLayout()
        grid.setSpacing(12)
        for index, portrait in enumerate(self._portraits):
            grid.addWidget(portrait, *divmod(index, _PORTRAITS_PER_ROW))
        title = Label(_("Drawing and enrolling {count} made-up people").format(count=len(ENROLLED)), "title")
        description = Label(
            _("Their faces, ears and irises go through the same locators and matchers as a real person's."), "muted"
        )
        for label in (title, description):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            create_row(
                None, create_column(None, create_column(title, description), grid, self.progress, None, gap=28), None
            )
        )

    def add_portrait(self, image: Image | None) -> None:
        self._portraits[self.progress.value()].set_image(image)
        self.progress.setValue(self.progress.value() + 1)


class DemoWindow(WorkstationWindow):
    """Runs the first scenario automatically once all subjects are enrolled."""

    subject_enrolled = Signal(int, int)

    def __init__(self, *, prepare_matchers: bool = True, start_workers: bool = True) -> None:
        self.camera_simulator = CameraSimulator(ENROLLED[4])
        station = StationPreferences(overrides=self.camera_simulator.sources)
        super().__init__(WorkstationSession(Engine.in_memory(), station, start=start_workers))
        self._load_matchers, self._initial_scenario = prepare_matchers, AGREE
        self.scenarios = {
            item.title: create_action_button(_(item.title), partial(self.run_scenario, item), "visit", item.icon)
            for item in SCENARIOS
        }
        for item in SCENARIOS:
            self.scenarios[item.title].setToolTip(_(item.description))
        self.visitors = QComboBox()
        self.visitors.setAccessibleName(_("Who stands at the made-up cameras"))
        self._visitors = [*STRANGERS[1:], *ENROLLED, None]
        self.visitors.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.visitors.addItems([_("{name} (new)").format(name=item.name) for item in STRANGERS[1:]])
        self.visitors.addItems([*(item.name for item in ENROLLED), _("Nobody")])
        self.visitors.setCurrentIndex(self._visitors.index(self.camera_simulator.visitor))
        self.visitors.currentIndexChanged.connect(self._select_visitor)
        self.sidebar.extras.setSpacing(2)
        for caption, widgets in ((_("Try a visit"), self.scenarios.values()), (_("At the cameras"), [self.visitors])):
            label = Label(caption, "caption")
            label.setContentsMargins(8, 16, 0, 4)
            for widget in (label, *widgets):
                self.sidebar.extras.addWidget(widget)
        self.enrollment_progress: EnrollmentProgress | None = EnrollmentProgress()
        self.stack.addWidget(self.enrollment_progress)
        self.stack.setCurrentWidget(self.enrollment_progress)
        self.session.worker.submit_job(
            self._enroll_subjects, self._on_enrollment_finished, cancellation_key="enrollment"
        )

    def run_scenario(self, scenario: Scenario) -> None:
        self._initial_scenario = scenario
        if self.enrollment_progress is None:
            self.open_page(PageId.IDENTIFY).identify_attempt(scenario.build_attempt, _(scenario.description))
        else:
            self.stack.setCurrentWidget(self.enrollment_progress)

    def _select_visitor(self, index: int) -> None:
        self.camera_simulator.visitor = self._visitors[index]

    def _enroll_subjects(self, job: Job) -> None:
        job.post_callback(self.session.matchers_changed.emit, list(self.session.engine.matchers().values()))
        for person in enroll_synthetic_subjects(self.session.engine):
            job.post_callback(self._on_subject_enrolled, self.session.engine.picture(person.id))

    def _on_subject_enrolled(self, image: Image | None) -> None:
        assert self.enrollment_progress is not None
        self.enrollment_progress.add_portrait(image)
        self.subject_enrolled.emit(self.enrollment_progress.progress.value(), len(ENROLLED))

    def _on_enrollment_finished(self, _: None) -> None:
        enrollment_progress, self.enrollment_progress = self.enrollment_progress, None
        assert enrollment_progress is not None
        if self.stack.currentWidget() is enrollment_progress:
            self.run_scenario(self._initial_scenario)
        enrollment_progress.deleteLater()
        self.session.announce_change()
        if self._load_matchers:
            self.session.prepare_matchers()
