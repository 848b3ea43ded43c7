"""One input form for each of the four kinds of evaluation data."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from biogui.assets import RESOURCES
from biogui.demo import evaluation as made_up
from biogui.engine.profiles import list_profile_names
from biogui.evaluation.image_sets import ImageSelection, ImageSet, build_virtual_subjects, read_subject_directory
from biogui.evaluation.matching import ImageEvaluation
from biogui.formats.comparisons import Comparisons, ProgressCallback
from biogui.formats.containers import SUFFIXES
from biogui.formats.format_detection import FormatOverrides, parse_failure_codes
from biogui.formats.score_files import get_matcher_name, read_score_files
from biogui.messages import N_, _
from biogui.traits import TRAITS
from biogui.ui import dialogs
from biogui.ui.evaluate.field_layout import FieldLayout, split_tokens
from biogui.ui.widgets import Label, create_action_button, create_column, create_row

EXAMPLE_DIRECTORY = RESOURCES / "examples" / "evaluation"

Loader = Callable[[ProgressCallback], Comparisons | ImageEvaluation]
"""Captures a form's values. Runs on the worker thread."""


class InputForm(QWidget):
    changed = Signal()
    title: str
    icon: str

    def __init__(self, description: str) -> None:
        super().__init__()
        self.form = FieldLayout()
        self.setLayout(create_column(Label(description, wrap=True), self.form, None, gap=16))

    def describe_missing_input(self) -> str:
        """Return a prompt for the missing input, or an empty string if the form is complete."""
        return ""

    def make_loader(self, seed: int) -> Loader:
        raise NotImplementedError


class _ImageForm(InputForm):
    def add_profile(self) -> None:
        titles = {"default": _("The best at hand"), "paper": _("The paper's")}
        self.profile = self.form.add_combo_box(
            _("Matchers"), ((titles.get(name, name), name) for name in list_profile_names())
        )

    def make_image_loader(self, seed: int) -> Callable[[], ImageSet]:
        raise NotImplementedError

    def make_loader(self, seed: int) -> Loader:
        images, profile = self.make_image_loader(seed), self.profile.currentData()
        return lambda _progress: ImageEvaluation(images(), profile)


class SyntheticSubjectsForm(_ImageForm):
    title, icon = N_("Made-up people"), "drama-masks"

    def __init__(self) -> None:
        super().__init__(
            _(
                "Ready to run. {subject_count} drawn people enroll a face, an ear and an iris, and come back "
                "{attempt_count} times each. "
                "Some of those pictures are blurred, so fusion has mistakes to mend."
            ).format(subject_count=made_up.SUBJECT_COUNT, attempt_count=made_up.ATTEMPT_COUNT)
        )
        self.add_profile()
        self.profile.setCurrentIndex(self.profile.findData("paper"))

    def make_image_loader(self, seed: int) -> Callable[[], ImageSet]:
        return partial(made_up.build_synthetic_image_set, made_up.SUBJECT_COUNT, made_up.ATTEMPT_COUNT, seed)


class _DirectoryForm(_ImageForm):
    def __init__(self, description: str, captions: Iterable[str]) -> None:
        super().__init__(description)
        self.directory_fields: dict[str, QLineEdit] = {}
        for caption in captions:
            self.directory_fields[caption] = line_edit = QLineEdit(
                placeholderText=_("No folder"), clearButtonEnabled=True
            )
            line_edit.setAccessibleName(_("{caption} folder").format(caption=_(caption)))
            line_edit.textChanged.connect(self.changed)
            choose_button = create_action_button(
                _("Choose…"), partial(self._choose_directory, caption), icon="folder-open-outline"
            )
            self.form.add_field(_(caption).capitalize(), create_row(line_edit, choose_button))
        self.add_profile()
        self.reference_count = self.form.add_spin_box(_("Images to enroll"), 1, 50, 1)
        self.shuffle = self.form.add_combo_box(
            _("Which ones"), ((_("The first by name"), False), (_("At random"), True))
        )
        self.exclude = self.form.add_line_edit(_("Leave out"), _("Such as *_back_*"))

    def get_directories(self) -> list[tuple[str, Path]]:
        return [
            (name, Path(text).expanduser())
            for name, line_edit in self.directory_fields.items()
            if (text := line_edit.text().strip())
        ]

    def get_selection(self, seed: int) -> ImageSelection:
        return ImageSelection(
            self.reference_count.value(), None, self.shuffle.currentData(), seed, (), self.exclude.text().split()
        )

    def describe_missing_input(self) -> str:
        return "" if self.get_directories() else _("Choose a folder.")

    def _choose_directory(self, caption: str) -> None:
        if directory := dialogs.choose_directory(self, _("{caption} folder").format(caption=_(caption).capitalize())):
            self.directory_fields[caption].setText(str(directory))


class SubjectDirectoryForm(_DirectoryForm):
    title, icon = N_("A folder of people"), "folder-account-outline"

    def __init__(self) -> None:
        description = _("Laid out as name/trait/images. They are enrolled in memory, and your gallery is not touched.")
        super().__init__(description, ["people"])

    def make_image_loader(self, seed: int) -> Callable[[], ImageSet]:
        return partial(read_subject_directory, self.get_directories()[0][1], self.get_selection(seed))


class TraitDirectoriesForm(_DirectoryForm):
    title, icon = N_("A folder a trait"), "folder-multiple-image"

    def __init__(self) -> None:
        description = _(
            "Paired at random into virtual people. Each has a folder a person, or CASIA's, FERET's or USTB's names."
        )
        super().__init__(description, TRAITS)

    def make_image_loader(self, seed: int) -> Callable[[], ImageSet]:
        return partial(build_virtual_subjects, self.get_directories(), self.get_selection(seed))


class ScoreFilesForm(InputForm):
    title, icon = N_("Score files"), "file-table-outline"

    def __init__(self) -> None:
        super().__init__(_("One file a matcher: a matrix, one comparison a line, or genuine and impostor lists."))
        self.polarities: dict[Path, QComboBox] = {}
        self._files = FieldLayout()
        choose_button = create_action_button(_("Choose…"), self._choose_files, icon="folder-open-outline")
        examples = create_action_button(
            _("Use the examples"), lambda: self.set_paths(sorted(EXAMPLE_DIRECTORY.iterdir())), "flat"
        )
        self.form.add_field(_("Files"), create_row(choose_button, examples, None))
        self.form.addRow(self._files)
        infer = (_("Infer"), None)
        self.probes = self.form.add_combo_box(
            _("Probes"), (infer, (_("In the rows"), "rows"), (_("In the columns"), "columns"))
        )
        self.genuine = self.form.add_combo_box(
            _("Genuine pairs"), (infer, (_("Same id"), "id"), (_("Same start of id"), "prefix"))
        )
        self.histogram = self.form.add_combo_box(
            _("Impostor lists"), (infer, (_("Scores"), False), (_("Histograms"), True))
        )
        self.missing_mate = self.form.add_combo_box(
            _("Mate in no list"), ((_("Not stated"), None), (_("A miss"), "miss"), (_("A stranger"), "stranger"))
        )
        self.failure_codes = self.form.add_line_edit(_("Failure codes"), _("Infer; or -1, or none"))

    def set_paths(self, paths: Iterable[Path]) -> None:
        while self._files.rowCount():
            self._files.removeRow(0)
        options = ((_("Infer which way is better"), None), (_("Similarities"), False), (_("Distances"), True))
        self.polarities = {path: self._files.add_combo_box(path.name, options) for path in paths}
        self.changed.emit()

    def describe_missing_input(self) -> str:
        return "" if self.polarities else _("Choose score files, or drop them here.")

    def make_loader(self, seed: int) -> Loader:
        distances = {
            get_matcher_name(path): box.currentData() for path, box in self.polarities.items() if box.currentIndex()
        }
        codes = parse_failure_codes(split_tokens(self.failure_codes))
        overrides = FormatOverrides(
            distances,
            self.probes.currentData(),
            self.genuine.currentData(),
            codes,
            self.histogram.currentData(),
            self.missing_mate.currentData(),
        )
        return partial(read_score_files, list(self.polarities), overrides)

    def _choose_files(self) -> None:
        patterns = dialogs.format_patterns((*SUFFIXES, ".run", ".npy", ".mat"))
        name_filter = _("Scores ({patterns});;All files (*)").format(patterns=patterns)
        if paths := dialogs.choose_files(self, _("Score files"), name_filter):
            self.set_paths(paths)
