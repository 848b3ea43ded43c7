"""Who is signed in at this station, and what their role permits.

Roles do not bind someone who has the passphrase: that person is the administrator.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate

from biogui.errors import BioguiError
from biogui.gallery import Action, Gallery, GalleryError
from biogui.gallery.database import ADMINISTRATOR
from biogui.gallery.operators import Operator, Role
from biogui.messages import _


class PermissionDeniedError(BioguiError):
    pass


class AccessControl:
    """A newly opened gallery is used by the administrator, until `sign_in` or `sign_out`."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery

    def get_operator(self) -> Operator | None:
        """Return who is signed in, with their present role. None after `sign_out`, or once the account is removed."""
        name = self._gallery.audit.operator
        if name == ADMINISTRATOR:
            return Operator(name, Role.ADMINISTRATOR)
        return self._gallery.operators.find_operator(name) if name else None

    def require_role(self, role: Role) -> None:
        if (operator := self.get_operator()) is None:
            raise PermissionDeniedError(_("Nobody is signed in. Sign in first."))
        if not operator.role.includes_role(role):
            message = _("That needs the role {required}, and {name} has the role {role}.")
            raise PermissionDeniedError(message.format(required=_(role), name=operator.name, role=_(operator.role)))

    def sign_in(self, name: str, password: str) -> Operator:
        """Act as the operator `name` from now on. On an error, whoever was signed in remains so."""
        operator = self._gallery.operators.authenticate_operator(name, password)
        self._switch_operator(operator.name)
        return operator

    def sign_in_as_administrator(self, passphrase: str) -> bool:
        """Act as the administrator if `passphrase` is the gallery's, and return whether it is."""
        if is_correct := self._gallery.maintenance.matches_passphrase(passphrase):
            self._switch_operator(ADMINISTRATOR)
        else:
            self._try_record_event(Action.UNLOCK_FAILED)
        return is_correct

    def sign_out(self) -> None:
        """Refuse everything that needs a role, until the next sign-in."""
        if self._gallery.audit.operator:
            self._try_record_event(Action.SIGNED_OUT)
        self._gallery.audit.operator = None

    def list_operators(self) -> list[Operator]:
        return self._gallery.operators.list_operators()

    def add_operator(self, name: str, role: Role | str, password: str) -> None:
        self.require_role(Role.ADMINISTRATOR)
        self._gallery.operators.add_operator(name, role, password)

    def remove_operator(self, name: str) -> None:
        self.require_role(Role.ADMINISTRATOR)
        self._gallery.operators.remove_operator(name)

    def set_role(self, name: str, role: Role | str) -> None:
        self.require_role(Role.ADMINISTRATOR)
        self._gallery.operators.set_role(name, role)

    def set_password(self, name: str, password: str) -> None:
        """Set the password of `name`, who must be the signed-in operator unless that is the administrator."""
        if self._gallery.operators.require_operator(name) != self.get_operator():
            self.require_role(Role.ADMINISTRATOR)
        self._gallery.operators.set_password(name, password)

    def _switch_operator(self, name: str) -> None:
        self._gallery.audit.operator = name
        self._try_record_event(Action.SIGNED_IN)

    def _try_record_event(self, action: Action) -> None:
        with suppress(GalleryError):  # A read-only or unreachable gallery must not lock anyone out of unsaved work.
            self._gallery.audit.record_event(action)


class RoleGuard:
    """Decorates a method of an object with the attribute `access`, so that calling it needs `role`."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def __call__[**Parameters, Result](
        self, method: Callable[Concatenate[Any, Parameters], Result]
    ) -> Callable[Concatenate[Any, Parameters], Result]:
        @wraps(method)
        def call_if_permitted(owner: Any, /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
            owner.access.require_role(self._role)
            return method(owner, *arguments, **options)

        return call_if_permitted
