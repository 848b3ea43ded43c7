"""The dialogs in which the administrator manages operators, and an operator changes their password."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from biogui.engine import OPERATOR_ROLES, Operator, Role
from biogui.messages import N_, _
from biogui.ui import dialogs
from biogui.ui.change_dialog import ChangeDialog
from biogui.ui.session import WorkstationSession
from biogui.ui.table_model import FilterableTableModel, TableRow
from biogui.ui.table_view import create_table_view
from biogui.ui.text import capitalize_first
from biogui.ui.widgets import create_action_button, create_row

_ROLE_DESCRIPTIONS = {
    Role.CHECK_IN: N_("Check-in: identifies, verifies and checks in"),
    Role.ENROLLER: N_("Enroller: also enrolls and edits records"),
    Role.SUPERVISOR: N_("Supervisor: also erases, exports, audits and changes settings"),
}


class OperatorsDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, session: WorkstationSession) -> None:
        text = _(
            "Once there is an operator, the passphrase unlocks the station and each operator signs in. "
            "Roles do not bind someone who has the passphrase."
        )
        super().__init__(parent, _("Operators"), text, _("Close"))
        self._session = session
        self.cancel_button.hide()
        self.model = FilterableTableModel(_("Operator"), _("Role"))
        self.table = create_table_view(self.model, _("Operators"), (0, 170))
        self.add_button = create_action_button(_("Add…"), lambda: AccountDialog(self, session, None).open())
        self.edit_button = create_action_button(_("Edit…"), self._edit_operator)
        self.remove_button = create_action_button(_("Remove…"), self._remove_operator, "danger")
        self.add_field(self.table)
        self.body.addLayout(create_row(self.add_button, self.edit_button, self.remove_button, None))
        self.resize(560, 440)
        self.table.selectionModel().selectionChanged.connect(self._enable_buttons)
        session.operators_changed.connect(self._show_operators)
        self._show_operators()

    def _get_selected_operator(self) -> Operator | None:
        rows = self.table.selectionModel().selectedRows()
        return self._operators[rows[0].row()] if rows else None

    def _show_operators(self) -> None:
        self._operators = self._session.status.operators
        self.model.set_rows(
            [TableRow.from_cells("", operator.name, capitalize_first(_(operator.role))) for operator in self._operators]
        )
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        for button in (self.edit_button, self.remove_button):
            button.setEnabled(self._get_selected_operator() is not None)

    def _edit_operator(self) -> None:
        AccountDialog(self, self._session, self._get_selected_operator()).open()

    def _remove_operator(self) -> None:
        if operator := self._get_selected_operator():
            remove = partial(self._session.engine.access.remove_operator, operator.name)
            dialogs.request_confirmation(
                self,
                _("Remove {name}?").format(name=operator.name),
                _("They can no longer sign in at any station. The audit log keeps their name."),
                _("Remove"),
                partial(self._session.submit_change, remove, on_error=self._session.notice.emit),
            )


class AccountDialog(ChangeDialog):
    """Adds an operator if `operator` is None, and otherwise changes their role or password."""

    def __init__(self, parent: QWidget, session: WorkstationSession, operator: Operator | None) -> None:
        text = _("Leave the password empty to keep it.") if operator else _("They sign in with this name and password.")
        super().__init__(parent, session, operator.name if operator else _("Add an operator"), text, _("Save"))
        self._operator = operator
        self.name, self.role = QLineEdit(operator.name if operator else ""), QComboBox()
        self.password, self.repeated = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _index in range(2))
        self.role.addItems([_(_ROLE_DESCRIPTIONS[role]) for role in OPERATOR_ROLES])
        self.role.setCurrentIndex(OPERATOR_ROLES.index(operator.role) if operator else 0)
        self.name.setEnabled(operator is None)
        self.role.setEnabled(session.status.has_role(Role.ADMINISTRATOR))
        self.add_field(self.name, _("Name"))
        self.add_field(self.role, _("Role"))
        self.add_field(self.password, _("New password"))
        self.add_field(self.repeated, _("New one again"))
        for first, second in ((self.name, self.role), (self.role, self.password), (self.password, self.repeated)):
            self.setTabOrder(first, second)

    def submit_form(self) -> None:
        if self.password.text() != self.repeated.text():
            self.show_error(_("The two passwords differ. Type them again."))
        else:
            self.submit_change(self._make_save_task())

    def _make_save_task(self) -> Callable[[], None]:
        access, operator = self._session.engine.access, self._operator
        name, role, password = self.name.text(), OPERATOR_ROLES[self.role.currentIndex()], self.password.text()

        def save_account() -> None:
            if operator is None:
                access.add_operator(name, role, password)
                return
            if password:
                access.set_password(name, password)
            if role != operator.role:
                access.set_role(name, role)

        return save_account


def open_operators_dialog(parent: QWidget, session: WorkstationSession) -> None:
    """Open all accounts for the administrator, and their own for an operator."""
    if session.status.has_role(Role.ADMINISTRATOR):
        OperatorsDialog(parent, session).open()
    elif session.status.operator:
        AccountDialog(parent, session, session.status.operator).open()
