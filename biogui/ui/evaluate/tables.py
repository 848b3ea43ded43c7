"""The tabs that show tables: the metrics, the attempts that fusion changed, and the notes."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from biogui.evaluation import summary
from biogui.evaluation.accumulator import list_attempt_subjects
from biogui.evaluation.bootstrap import Rate
from biogui.evaluation.results import Evaluation, RankChange, SystemResult
from biogui.evaluation.significance import compare_rank1
from biogui.evaluation.summary import Cell, Layout, ReportTable
from biogui.messages import _, ngettext
from biogui.ui import theme
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import ElidedLabel, Label, create_column, create_row, escape_tooltip

_MAX_ROW_COUNT = 2000
_MAX_HEADING_WIDTH = 10
_NUMBER_ALIGNMENT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TEXT_ALIGNMENT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Table(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(27)
        self.horizontalHeader().setSectionsClickable(False)

    def set_table(self, table: ReportTable, *, with_intervals: bool = False) -> None:
        self.clear()
        # With any other mode, each new item resizes the columns.
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setColumnCount(len(table.headings))
        self.setRowCount(len(table.rows))
        for column, heading in enumerate(table.headings):
            alignment = _TEXT_ALIGNMENT if column < table.label_count else _NUMBER_ALIGNMENT
            self.setHorizontalHeaderItem(column, _create_item(heading, alignment, with_intervals))
            for row, cells in enumerate(table.rows):
                self.setItem(row, column, _create_item(cells[column], alignment, with_intervals))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def get_cell(self, row: int, column: int) -> QTableWidgetItem:
        item = self.item(row, column)
        assert item is not None
        return item

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.accept()  # The key activated a row, and must not also trigger the page's default button.


def _create_item(cell: Cell, alignment: Qt.AlignmentFlag, with_interval: bool) -> QTableWidgetItem:
    item = QTableWidgetItem(summary.format_cell(cell, with_interval=with_interval))
    item.setTextAlignment(alignment)
    if isinstance(cell, Rate):
        item.setToolTip(_("95% confidence: {interval}").format(interval=summary.format_interval(cell)))
    elif isinstance(cell, SystemResult):
        item.setIcon(theme.get_icon("call-merge", "accent") if cell.is_fusion else theme.get_icon("target"))
        item.setToolTip(escape_tooltip(cell.name))
    return item


def _set_tab_layout(tab: QWidget, top: Sequence[QWidget], stretched: QWidget, table: _Table) -> None:
    """Put `table` under a row of the widgets `top`, in which `stretched` takes the spare width."""
    tab.setLayout(layout := create_column(top_row := create_row(*top), table))
    top_row.setStretchFactor(stretched, 1)
    layout.setStretchFactor(table, 1)
    layout.setContentsMargins(0, 10, 0, 0)


class MetricsTab(QWidget):
    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__()
        self._tables, self.table = summary.build_tables(evaluation, Layout.WIDE), _Table(_("Figures"))
        self.selector, self._description = QComboBox(), Label(role="muted", wrap=True)
        self.selector.setAccessibleName(_("Table"))
        self.selector.addItems([table.title for table in self._tables])
        self.selector.currentIndexChanged.connect(self._populate_table)
        self.intervals = QCheckBox(_("95% confidence intervals"))
        self.intervals.toggled.connect(self._populate_table)
        _set_tab_layout(self, (self.selector, self._description, self.intervals), self._description, self.table)
        self._populate_table()

    def _populate_table(self) -> None:
        table = self._tables[self.selector.currentIndex()]
        has_rates = any(isinstance(cell, Rate) for row in table.rows for cell in row)
        self._description.setText(f"{_('In percent.')} {table.description}" if has_rates else table.description)
        headings = [_wrap_heading(heading.replace("/", "/ ")) for heading in table.headings]
        self.table.set_table(table._replace(headings=headings), with_intervals=self.intervals.isChecked())
        for column in () if self.intervals.isChecked() else range(table.label_count, len(headings)):
            self.table.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)


def _wrap_heading(heading: str) -> str:
    """Break a long heading at the space nearest to its middle."""
    spaces = [index for index, character in enumerate(heading) if character == " "]
    if len(heading) <= _MAX_HEADING_WIDTH or not spaces:
        return heading
    index = min(spaces, key=lambda index: abs(2 * index - len(heading)))
    return f"{heading[:index]}\n{heading[index + 1 :]}"


class ChangesTab(QWidget):
    attempt_selected = Signal(int, str)
    """Emits the attempt's index and the name of the method to inspect it with."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__()
        self._evaluation, self.table, self.summary_label = evaluation, _Table(_("Attempts")), ElidedLabel(role="muted")
        self.changes: list[RankChange] = []
        self.method, self.matcher = QComboBox(), QComboBox()
        for box, name in ((self.method, _("Fusion method")), (self.matcher, _("Matcher to compare with"))):
            box.setAccessibleName(name)
            box.setFixedWidth(180)
        for result in evaluation.results.values():
            if result.mate_ranks is not None:
                (self.method if result.is_fusion else self.matcher).addItem(result.title, result.name)
        self.matcher.setCurrentIndex(self.matcher.findData(evaluation.best_matcher))
        self.summary_label.setContentsMargins(8, 0, 0, 0)
        _set_tab_layout(
            self,
            (self.method, Label(_("against"), "muted"), self.matcher, self.summary_label),
            self.summary_label,
            self.table,
        )
        self.table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (self.method.currentIndexChanged, self.matcher.currentIndexChanged):
            signal.connect(self._populate_table)
        for signal in (self.table.clicked, self.table.activated):
            signal.connect(self._select_attempt)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.table.columnCount():
            self._populate_table()

    def _populate_table(self) -> None:
        evaluation, method, matcher = self._evaluation, self.method.currentData(), self.matcher.currentData()
        self.changes = evaluation.find_rank_changes(method, matcher)
        self.table.set_table(summary.build_change_table(evaluation, method, matcher, _MAX_ROW_COUNT))
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for row, change in enumerate(self.changes[:_MAX_ROW_COUNT]):
            icon = ("arrow-up-circle", "good") if change.corrected else ("arrow-down-circle", "bad")
            self.table.get_cell(row, 0).setIcon(theme.get_icon(*icon))
        count = sum(change.corrected for change in self.changes)
        counts = ngettext(
            "Rescued {count:,} attempt and broke {other:,}.", "Rescued {count:,} attempts and broke {other:,}.", count
        )
        sentences = [counts.format(count=count, other=len(self.changes) - count)]
        subjects = list_attempt_subjects(evaluation.comparisons)
        if test := compare_rank1(evaluation.results[method], evaluation.results[matcher], subjects):
            sentences.append(_("Paired test, p: {p_value}.").format(p_value=summary.format_p_value(test[1])))
        sentences.append(_("Click one to inspect it.") if self.changes else _("Try another method or matcher."))
        if len(self.changes) > _MAX_ROW_COUNT:
            sentences.append(_("The first {count:,} are listed.").format(count=_MAX_ROW_COUNT))
        self.summary_label.setText(" ".join(sentences))

    def _select_attempt(self, index: QModelIndex) -> None:
        self.attempt_selected.emit(self.changes[index.row()].attempt, self.method.currentData())


class NotesTab(QWidget):
    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__()
        self.table = _Table(_("Notes"))
        rows = [(subject, capitalize_first(text)) for subject, text in summary.collect_notes(evaluation)]
        rows += [(_("Refused"), f"{file}: {cause}") for file, cause in evaluation.comparisons.refused[:_MAX_ROW_COUNT]]
        self.table.set_table(ReportTable("", "", ("", ""), rows, label_count=2))
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for row, (_subject, text) in enumerate(rows):
            self.table.get_cell(row, 0).setFont(theme.get_font(strong=True))
            self.table.get_cell(row, 1).setToolTip(escape_tooltip(text))
        description = ElidedLabel(_("What was inferred and chosen. To override it, change the input."), "muted")
        _set_tab_layout(self, [description], description, self.table)
