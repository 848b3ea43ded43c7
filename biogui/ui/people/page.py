"""The People page."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QStackedWidget, QWidget

from biogui.application.consent_status import get_consent_statuses
from biogui.engine import Person
from biogui.messages import _
from biogui.ui import dialogs
from biogui.ui.page import OpenPage, Page
from biogui.ui.people.actions import RecordActions
from biogui.ui.people.import_dialog import ImportDialog
from biogui.ui.people.model import THUMBNAIL_SIZE, PeopleModel, to_table_row
from biogui.ui.people.record import RecordCard
from biogui.ui.people.selection_card import SelectionCard
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import TableRow
from biogui.ui.table_view import RowSelection, create_search_box, create_table_view, enable_sorting
from biogui.ui.text import format_person_count
from biogui.ui.widgets import GAP, EmptyState, create_action_button, create_card, create_row
from biogui.ui.workstation.pages import PageId


class PeoplePage(Page):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("People"))
        self._people: dict[str, Person] = {}
        self._stale = True
        self.model = PeopleModel(session)
        self.search = create_search_box(self.model, _("Search by name or reference"))
        self.search.setFixedWidth(260)
        self.table = create_table_view(self.model, _("People"), (0, 105, 125, 105, 100), row_height=44)
        self.table.setIconSize(QSize(THUMBNAIL_SIZE, THUMBNAIL_SIZE))
        enable_sorting(self.table)
        self._actions = RecordActions(self, session, self.select_person)
        self.card, self.selection_card = RecordCard(session, open_page, self._actions), SelectionCard(self._actions)
        self._cards = QStackedWidget()
        self._cards.addWidget(self.card)
        self._cards.addWidget(self.selection_card)
        self.export_button = create_action_button(
            _("Export the list…"), self._export_visible_rows, "flat", "tray-arrow-down"
        )
        self.header.addWidget(self.search)
        self.header.addWidget(self.export_button)
        self.header.addWidget(
            create_action_button(_("Import a folder…"), self.choose_directory, icon="folder-account-outline")
        )
        side = create_card(self._cards)
        side.setFixedWidth(420)
        table_page = QWidget()
        table_page.setLayout(create_row(self.table, side, gap=GAP))
        enroll = create_action_button(
            _("Enroll someone"), lambda: open_page(PageId.ENROLL), "primary", "account-plus-outline"
        )
        description = _("Enroll someone at the cameras, or drop a folder of people here.")
        self._views = QStackedLayout()
        self.body.addLayout(self._views, 1)  # A layout without a parent would show its first widget as a window.
        self._views.addWidget(table_page)
        self._views.addWidget(
            create_card(EmptyState("account-multiple-outline", _("Nobody is enrolled yet"), description, enroll))
        )
        self.setAcceptDrops(True)
        self.selection = RowSelection(self.table, self.model, self._on_selection_changed)
        self.search.returnPressed.connect(self._select_first)
        session.people_changed.connect(self._on_people_changed)

    def find_person(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def select_person(self, person_id: str) -> None:
        self.search.clear()
        self.selection.select_keys(person_id)

    def choose_directory(self) -> None:
        if directory := dialogs.choose_directory(self, _("A folder of people")):
            self.open_paths([directory])

    def open_paths(self, paths: list[Path]) -> None:
        if len(paths) > 1:
            dialogs.show_message(self, _("Drop one folder"), _("It should hold a folder for each person."))
        else:
            ImportDialog(self, self.session, paths[0]).open()

    def release_resources(self) -> None:
        self.model.clear_thumbnails()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._on_people_changed()

    def _on_people_changed(self) -> None:
        self._stale = not self.isVisible()
        self.model.clear_thumbnails()
        if self._stale:
            self._people = {}
            self.model.set_rows(())
        else:
            engine = self.session.engine

            def load_rows(_job: object) -> tuple[list[Person], list[TableRow]]:
                people = engine.list_people()
                statuses = get_consent_statuses(engine, people)
                return people, [to_table_row(person, statuses[person.id]) for person in people]

            self.session.reader.submit_job(load_rows, self._show_rows, cancellation_key=self)

    def _show_rows(self, loaded: tuple[list[Person], list[TableRow]]) -> None:
        people, rows = loaded
        self._people = {person.id: person for person in people}
        self.model.set_rows(rows)
        self._views.setCurrentIndex(int(not rows))

    def _export_visible_rows(self) -> None:
        self._actions.export_list([self._people[row.key] for row in self.model.visible_rows])

    def _select_first(self) -> None:
        self.selection.select_keys(*(row.key for row in self.model.visible_rows[:1]))
        self.table.setFocus()

    def _on_selection_changed(self) -> None:
        row_count, total = len(self.model.visible_rows), format_person_count(len(self.model.all_rows))
        self.subtitle.setText(
            _("{count:,} of {total}").format(count=row_count, total=total) if self.search.text() else total
        )
        self.export_button.setEnabled(row_count > 0)
        people = [self._people[row.key] for row in self.selection.rows]
        self.card.show_person(people[0].id if len(people) == 1 else None)
        self.selection_card.show_people(people if len(people) > 1 else ())
        self._cards.setCurrentWidget(self.selection_card if len(people) > 1 else self.card)
