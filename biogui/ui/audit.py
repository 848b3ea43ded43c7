"""The Audit log page."""

from PySide6.QtGui import QShowEvent

from biogui.engine import AuditEvent, Role
from biogui.formats.tables import fold_text
from biogui.messages import _, ngettext
from biogui.ui import dialogs
from biogui.ui.page import OpenPage, Page
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import FilterableTableModel, TableRow
from biogui.ui.table_view import create_search_box, create_table_view
from biogui.ui.text import capitalize_first, format_timestamp
from biogui.ui.widgets import create_action_button

_MAX_DISPLAYED_EVENTS = 20_000


class AuditPage(Page):
    def __init__(self, session: WorkstationSession, open_page: OpenPage) -> None:
        super().__init__(session, open_page, _("Audit log"))
        self.model = FilterableTableModel(
            _("Time"), _("Action"), _("Person"), _("Id"), _("Reference"), _("Operator"), _("Station"), _("Detail")
        )
        self.search = create_search_box(self.model, _("Search the log"))
        self.search.setFixedWidth(240)
        self.header.addWidget(self.search)
        self.header.addWidget(create_action_button(_("Export as CSV…"), self.export_log, icon="tray-arrow-down"))
        self.body.addWidget(create_table_view(self.model, _("Audit log"), (135, 135, 160, 125, 95, 115, 105, 0)), 1)
        session.people_changed.connect(self._reload_events)

    def export_log(self) -> None:
        if path := dialogs.choose_output_file(self, _("Export the audit log"), "audit.csv"):
            engine, notice, terms = self.session.engine, self.session.notice, fold_text(self.search.text()).split()

            def is_selected(event: AuditEvent) -> bool:
                return not terms or all(map(_to_table_row(event).search_text.__contains__, terms))

            self.session.submit_change(
                lambda: engine.export_audit(path, is_selected),
                lambda _result: notice.emit(_("Saved {name}").format(name=path.name)),
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._reload_events()

    def _reload_events(self) -> None:
        self.model.set_rows(())  # The rows may name a person who has just been erased.
        if self.isVisible() and self.session.status.has_role(Role.SUPERVISOR):
            engine = self.session.engine
            self.session.reader.submit_job(
                lambda _job: list(map(_to_table_row, engine.list_audit_events(limit=_MAX_DISPLAYED_EVENTS))),
                self._show_rows,
                self.session.notice.emit,
                cancellation_key=self,
            )

    def _show_rows(self, rows: list[TableRow]) -> None:
        self.model.set_rows(rows)
        count = (
            _("The newest {count:,} events; an export has all").format(count=_MAX_DISPLAYED_EVENTS)
            if len(rows) == _MAX_DISPLAYED_EVENTS
            else ngettext("{count:,} event", "{count:,} events", len(rows)).format(count=len(rows))
        )
        self.subtitle.setText(
            _("{count}. The log holds no biometrics, and no name of an erased person.").format(count=count)
        )


def _to_table_row(event: AuditEvent) -> TableRow:
    name = event.name or ""
    if event.person and not name:
        name = _("Erased person") if event.is_erased else _("Removed by a restore")
    return TableRow.from_cells(
        "",
        format_timestamp(event.at),
        capitalize_first(_(event.action.value)),
        name,
        event.person or "",
        event.reference,
        event.operator or "",
        event.station or "",
        event.detail,
    )
