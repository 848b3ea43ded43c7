"""The panel that selects the input and the protocol of an evaluation."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QScrollArea, QStackedLayout, QWidget

from biogui.messages import N_, _
from biogui.ui.evaluate.input_forms import (
    InputForm,
    ScoreFilesForm,
    SubjectDirectoryForm,
    SyntheticSubjectsForm,
    TraitDirectoriesForm,
)
from biogui.ui.evaluate.protocol_form import ProtocolForm
from biogui.ui.widgets import GAP, Label, create_button, create_card, create_column, create_row

_SPLITS_HELP = N_(
    "Methods that learn are fitted on a random half of the people and tested on the other, both ways round. With "
    "development people, fits and thresholds are set on those alone."
)


class SetupPanel(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.people, self.traits, self.scores = SubjectDirectoryForm(), TraitDirectoriesForm(), ScoreFilesForm()
        self._sources: list[InputForm] = [SyntheticSubjectsForm(), self.people, self.traits, self.scores]
        self._source_buttons, self._forms = QButtonGroup(self), QStackedLayout()
        for index, source in enumerate(self._sources):
            self._source_buttons.addButton(create_button(_(source.title), "nav", source.icon), index)
            self._forms.addWidget(source)
            source.changed.connect(self.changed)
        self._source_buttons.idClicked.connect(self._show_form)
        self._source_buttons.button(0).setChecked(True)

        self.protocol_form = ProtocolForm()
        source_row = create_row(*self._source_buttons.buttons(), None, gap=2)
        inputs = create_card(Label(_("Input"), "heading"), source_row, self._forms, gap=14)
        protocol = create_card(
            Label(_("Protocol"), "heading"),
            self.protocol_form,
            Label(_(_SPLITS_HELP), "caption", wrap=True),
            None,
            gap=14,
        )
        protocol.setFixedWidth(400)
        content = QWidget()
        content.setLayout(create_column(create_row(inputs, protocol, gap=GAP)))
        self.setWidget(content)

    @property
    def source(self) -> InputForm:
        return self._sources[self._forms.currentIndex()]

    def select_source(self, source: InputForm) -> None:
        self._source_buttons.button(self._sources.index(source)).click()

    def set_paths(self, paths: list[Path]) -> None:
        """Treat files as scores, and a directory as subjects unless the trait form is open and has an empty field."""
        empty_fields = [line_edit for line_edit in self.traits.directory_fields.values() if not line_edit.text()]
        if not paths[0].is_dir():
            self.scores.set_paths(paths)
            self.select_source(self.scores)
        elif self.source is self.traits and empty_fields:
            self.traits.directory_fields.get(paths[0].name.lower(), empty_fields[0]).setText(str(paths[0]))
        else:
            self.people.directory_fields["people"].setText(str(paths[0]))
            self.select_source(self.people)

    def _show_form(self, index: int) -> None:
        self._forms.setCurrentIndex(index)
        self.changed.emit()
