"""Operators' accounts. Passwords are stored as Argon2id hashes."""

import os
from dataclasses import dataclass
from enum import StrEnum

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from sqlalchemy import delete, select, update

from biogui.backoff import RetryBackoff
from biogui.errors import BioguiError
from biogui.gallery import clock, encryption
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import ADMINISTRATOR, Database
from biogui.gallery.records import Action, normalize_name, normalize_text
from biogui.gallery.schema import operators
from biogui.messages import N_, _

MIN_PASSWORD_LENGTH = 8
_INITIAL_DELAY_SECONDS, _MAX_DELAY_SECONDS = 2, 300
_SALT_BYTES, _HASH_BYTES = 16, 32
_SELECT_OPERATORS = select(operators.c.name, operators.c.role)


class Role(StrEnum):
    """In ascending order: a role may do everything that an earlier one may. The values are stored."""

    CHECK_IN = N_("check-in")
    ENROLLER = N_("enroller")
    SUPERVISOR = N_("supervisor")
    ADMINISTRATOR = N_("administrator")
    """Whoever has the passphrase. No account has this role."""

    def includes_role(self, other: Role) -> bool:
        return list(Role).index(self) >= list(Role).index(other)


OPERATOR_ROLES = (Role.CHECK_IN, Role.ENROLLER, Role.SUPERVISOR)


@dataclass(frozen=True)
class Operator:
    name: str
    role: Role


class OperatorStore:
    def __init__(self, database: Database) -> None:
        self._database, self._audit = database, AuditLog(database)

    def list_operators(self) -> list[Operator]:
        accounts = (Operator(name, Role(role)) for name, role in self._database.query_cached(_SELECT_OPERATORS))
        return sorted(accounts, key=lambda operator: operator.name.casefold())

    def find_operator(self, name: str) -> Operator | None:
        folded_name = normalize_text(name).casefold()
        return next((operator for operator in self.list_operators() if operator.name.casefold() == folded_name), None)

    def require_operator(self, name: str) -> Operator:
        if operator := self.find_operator(name):
            return operator
        raise BioguiError(_("There is no operator named “{name}”.").format(name=name))

    def add_operator(self, name: str, role: Role | str, password: str) -> None:
        name, role, password_hash = normalize_name(name), parse_role(role), _hash_password(password)
        with self._database.begin_transaction():
            if name.casefold() == ADMINISTRATOR or self.find_operator(name):
                raise BioguiError(_("The operator name “{name}” is already in use.").format(name=name))
            self._database.insert_row(
                operators,
                folded_name=name.casefold(),
                name=name,
                role=role.value,
                password_hash=password_hash,
                failure_count=0,
                last_failure_time=0,
            )
            self._audit.record_event(Action.OPERATOR_CHANGED, None, f"{name}: added as {role}")

    def remove_operator(self, name: str) -> None:
        with self._database.begin_transaction():
            name = self.require_operator(name).name
            self._database.execute_query(delete(operators).where(operators.c.folded_name == name.casefold()))
            self._audit.record_event(Action.OPERATOR_CHANGED, None, f"{name}: removed")

    def set_role(self, name: str, role: Role | str) -> None:
        role = parse_role(role)
        with self._database.begin_transaction():
            operator = self.require_operator(name)
            self._update_account(operator, role=role.value)
            self._audit.record_event(Action.OPERATOR_CHANGED, None, f"{operator.name}: {operator.role} to {role}")

    def set_password(self, name: str, password: str) -> None:
        password_hash = _hash_password(password)
        with self._database.begin_transaction():
            operator = self.require_operator(name)
            self._update_account(operator, password_hash=password_hash, failure_count=0)
            self._audit.record_event(Action.OPERATOR_CHANGED, None, f"{operator.name}: new password")

    def authenticate_operator(self, name: str, password: str) -> Operator:
        """Return the operator `name`, or raise `BioguiError`. Failures are counted in the gallery, for all stations."""
        with self._database.begin_transaction():
            operator = self.find_operator(name)
            if operator and self._verify_password(operator, password):
                return operator
            # An unknown `name` is not logged, since it may be a password in the wrong field.
            self._audit.record_event(Action.SIGN_IN_FAILED, None, operator.name if operator else "")
        raise BioguiError(_("The operator's name or password is wrong."))

    def _verify_password(self, operator: Operator, password: str) -> bool:
        query = select(operators.c.password_hash, operators.c.failure_count, operators.c.last_failure_time)
        ((password_hash, *failures),) = self._database.execute_query(
            query.where(operators.c.folded_name == operator.name.casefold())
        )
        backoff, now = RetryBackoff(_INITIAL_DELAY_SECONDS, _MAX_DELAY_SECONDS, *failures), clock.get_timestamp()
        if backoff.last_failure_time > now + _MAX_DELAY_SECONDS:  # A clock that was ahead must not lock the account.
            backoff.last_failure_time = 0
        if delay := backoff.get_remaining_delay(now):
            raise BioguiError(_("Too many wrong tries. Wait {seconds} s.").format(seconds=int(delay) + 1))
        try:
            Argon2id.verify_phc_encoded(encryption.encode_secret(password), password_hash)
        except InvalidKey:
            self._update_account(operator, failure_count=backoff.failure_count + 1, last_failure_time=now)
            return False
        self._update_account(operator, failure_count=0)
        return True

    def _update_account(self, operator: Operator, **values: object) -> None:
        is_account = operators.c.folded_name == operator.name.casefold()
        self._database.execute_query(update(operators).where(is_account).values(**values))


def parse_role(role: Role | str) -> Role:
    if role not in OPERATOR_ROLES:
        message = _("“{role}” is not an operator's role. Choose from: {roles}.")
        raise BioguiError(message.format(role=role, roles=", ".join(OPERATOR_ROLES)))
    return Role(role)


def _hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise BioguiError(_("A password needs at least {count} characters.").format(count=MIN_PASSWORD_LENGTH))
    derivation = encryption.create_key_derivation(os.urandom(_SALT_BYTES), _HASH_BYTES, encryption.ARGON2_COST)
    return derivation.derive_phc_encoded(encryption.encode_secret(password))
