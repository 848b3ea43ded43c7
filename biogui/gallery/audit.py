"""The audit log. Events hold ids, and no names or biometric data."""

from datetime import UTC, datetime

from sqlalchemy import bindparam, select

from biogui.gallery import clock
from biogui.gallery.database import Database
from biogui.gallery.records import Action, AuditEvent
from biogui.gallery.schema import audit, people

_SELECT_ANY_EVENT = select(audit.c.id).where(audit.c.person == bindparam("person_id")).limit(1)


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def operator(self) -> str | None:
        """The name that new events carry."""
        return self._database.operator

    @operator.setter
    def operator(self, name: str | None) -> None:
        self._database.operator = name

    def record_event(self, action: Action, person_id: str | None = None, detail: str = "") -> None:
        """Append an event. `detail` is cleared when `person_id` is erased, and must not name anyone."""
        self._database.insert_row(
            audit,
            at=clock.get_timestamp(),
            action=action.value,
            person=person_id,
            detail=detail,
            operator=self._database.operator,
            station=self._database.station,
        )

    def has_events(self, person_id: str) -> bool:
        return bool(self._database.execute_query(_SELECT_ANY_EVENT, person_id=person_id))

    def list_events(self, person_id: str | None = None, limit: int = -1) -> list[AuditEvent]:
        """Return up to `limit` events, newest first, for `person_id` or for everyone."""
        erasures = audit.alias()
        was_erased = audit.c.person.in_(select(erasures.c.person).where(erasures.c.action == Action.ERASED.value))
        query = (
            select(audit.c.at, audit.c.action, audit.c.person, people.c.name, audit.c.detail)
            .add_columns(people.c.id.is_(None) & was_erased, people.c.reference, audit.c.operator, audit.c.station)
            .outerjoin(people, people.c.id == audit.c.person)
            .order_by(audit.c.id.desc())
            .limit(None if limit < 0 else limit)
        )
        rows = self._database.execute_query(query if person_id is None else query.where(audit.c.person == person_id))
        return [
            AuditEvent(
                datetime.fromtimestamp(at, UTC),
                Action(action),
                person,
                name,
                detail,
                bool(is_erased),
                reference or "",
                *origin,
            )
            for at, action, person, name, detail, is_erased, reference, *origin in rows
        ]
