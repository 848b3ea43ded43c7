"""The form for an `EvaluationProtocol`."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from biogui.errors import BioguiError
from biogui.evaluation.metrics import TieRule
from biogui.evaluation.protocol import (
    DEFAULT_TARGET_FMRS,
    DEFAULT_TARGET_FPIRS,
    MAX_DEPTH,
    MAX_SPLITS,
    EvaluationProtocol,
    parse_percentages,
    parse_thresholds,
)
from biogui.evaluation.subject_lists import read_groups
from biogui.messages import _
from biogui.ui import dialogs, theme
from biogui.ui.evaluate.field_layout import FieldLayout, split_tokens


class ProtocolForm(FieldLayout):
    def __init__(self) -> None:
        super().__init__()
        self.list_depth = self.add_spin_box(_("List depth"), 1, MAX_DEPTH, EvaluationProtocol.depth)
        tie_options = (
            (_("Share the credit"), TieRule.SHARE),
            (_("Count as the last place"), TieRule.WORST),
            (_("Count as the first place"), TieRule.BEST),
        )
        self.ties = self.add_combo_box(_("Ties"), tie_options)
        self.splits = self.add_spin_box(_("Splits"), 1, MAX_SPLITS, EvaluationProtocol.splits)
        self.seed = self.add_spin_box(_("Seed"), 0, 999_999, EvaluationProtocol.seed)
        self.development = self.add_spin_box(_("Development"), 0, 90, 0)
        self.development.setSuffix(_("% of the people"))
        self.development.setSpecialValueText(_("None"))
        self.target_fmrs, self.target_fpirs = (
            self.add_line_edit(caption, " ".join(f"{100 * rate:g}" for rate in defaults))
            for caption, defaults in ((_("FMR, %"), DEFAULT_TARGET_FMRS), (_("FPIR, %"), DEFAULT_TARGET_FPIRS))
        )
        self.thresholds = self.add_line_edit(_("Fixed threshold"), _("None; or 0.5, or face=0.5"))
        self.groups = self.add_line_edit(_("Groups"), _("A file of id and group"))
        choose = self.groups.addAction(theme.get_icon("folder-open-outline"), QLineEdit.ActionPosition.TrailingPosition)
        choose.setText(_("Choose the file of groups"))
        choose.triggered.connect(self._choose_groups)
        self.sweep_matchers = self.add_combo_box(
            _("Matcher subsets"), ((_("All together"), False), (_("Sweep every subset"), True))
        )
        self.sweep_depths = self.add_line_edit(_("Sweep depths"), _("None; or 1 3 5 10"))

    def get_protocol(self) -> EvaluationProtocol:
        """Raise `BioguiError` if a field or the file of groups is invalid."""
        groups_path, depths = self.groups.text().strip(), split_tokens(self.sweep_depths)
        if not all(map(str.isdecimal, depths)):
            raise BioguiError(_("The depths to sweep are whole numbers, such as 1 3 5 10."))
        return EvaluationProtocol(
            depth=self.list_depth.value(),
            splits=self.splits.value(),
            seed=self.seed.value(),
            ties=self.ties.currentData(),
            target_fmrs=parse_percentages(split_tokens(self.target_fmrs)) or DEFAULT_TARGET_FMRS,
            target_fpirs=parse_percentages(split_tokens(self.target_fpirs)) or DEFAULT_TARGET_FPIRS,
            thresholds=parse_thresholds(split_tokens(self.thresholds)),
            development=self.development.value() / 100 or None,
            groups=read_groups(Path(groups_path).expanduser()) if groups_path else {},
            sweep_matchers=self.sweep_matchers.currentData(),
            sweep_depths=tuple(dict.fromkeys(map(int, depths))),
        )

    def _choose_groups(self) -> None:
        if path := dialogs.choose_file(self.groups, _("Groups"), _("Tables (*.csv *.tsv *.txt);;All files (*)")):
            self.groups.setText(str(path))
