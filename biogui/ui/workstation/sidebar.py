"""The navigation sidebar, with gallery and matcher status."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QProgressBar, QPushButton

from biogui.messages import _
from biogui.ui.session import WorkstationSession
from biogui.ui.text import format_person_count
from biogui.ui.widgets import Card, ElidedLabel, IconLabel, Label, create_button, create_column, create_logo, create_row
from biogui.ui.workstation.pages import PAGES, PageId
from biogui.ui.workstation.permissions import get_required_role


class Sidebar(Card):
    page_selected = Signal(PageId)

    def __init__(self, session: WorkstationSession) -> None:
        super().__init__("sidebar")
        self._session, self._matchers = session, list[str]()
        self.setFixedWidth(196)
        self.buttons: dict[PageId, QPushButton] = {
            page_id: create_button(_(spec.title), "nav", spec.icon) for page_id, spec in PAGES.items()
        }
        group = QButtonGroup(self)
        for index, widget in enumerate(self.buttons.values()):
            group.addButton(widget, index)
        group.idClicked.connect(lambda index: self.page_selected.emit(list(PAGES)[index]))
        brand = create_row(create_logo(28), Label("biogui", "title"), None, gap=9)
        brand.setContentsMargins(8, 2, 0, 10)
        self.extras = create_column()

        path = session.engine.address
        name = ElidedLabel(path.name if path else _("Throwaway gallery"), "strong")
        name.setToolTip(str(path) if path else _("It is held in memory, and gone when this window closes."))
        self.count, self.matchers = Label(role="caption"), Label(role="caption", wrap=True)
        self.matchers.setAccessibleName(_("Matchers in use"))
        self._activity, self._progress = ElidedLabel(role="caption"), QProgressBar()
        self._progress.setAccessibleName(_("Background work"))
        self.operator = ElidedLabel(role="caption")
        title = create_row(IconLabel("lock-outline" if path else "timer-sand-empty", 15), gap=5)
        title.addWidget(name, 1)
        footer = create_column(self._activity, self._progress, title, self.operator, self.count, self.matchers, gap=4)
        title.setContentsMargins(0, 8, 0, 0)
        footer.setContentsMargins(8, 0, 4, 0)
        self.setLayout(layout := create_column(brand, *self.buttons.values(), self.extras, None, footer, gap=2))
        layout.setContentsMargins(10, 12, 10, 14)
        session.people_changed.connect(self._refresh_count)
        session.activity.connect(self._show_activity)
        session.matchers_changed.connect(self._show_matchers)
        session.station.changed.connect(self._refresh_matcher_label)
        self._show_activity("", 0, 0)
        session.operators_changed.connect(self._refresh_operator)
        self._refresh_count()
        self._refresh_operator()

    def _refresh_operator(self) -> None:
        status = self._session.status
        if status.operator in status.operators and status.operator:
            self.operator.setText(f"{status.operator.name} ({_(status.operator.role)})")
        else:
            self.operator.setText(_("Administrator"))
        self.operator.setVisible(bool(status.operators))
        for page_id, button in self.buttons.items():
            button.setEnabled(status.has_role(get_required_role(page_id)))

    def _refresh_count(self) -> None:
        text = _("{count} enrolled, read-only") if self._session.engine.read_only else _("{count} enrolled")
        self.count.setText(text.format(count=format_person_count(self._session.status.person_count)))

    def _show_activity(self, name: str, done: int, total: int) -> None:
        self._activity.setText(f"{name}…")
        self._progress.setRange(0, total)
        self._progress.setValue(done)
        for widget in (self._activity, self._progress):
            widget.setVisible(bool(name))

    def _show_matchers(self, names: list[str]) -> None:
        self._matchers = names
        self._refresh_matcher_label()

    def _refresh_matcher_label(self) -> None:
        used = [name for name in self._matchers if name.partition(".")[0] in self._session.station.sources]
        self.matchers.setText(_("Matchers: {names}").format(names=", ".join(used)) if used else "")
