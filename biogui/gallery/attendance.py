"""Who was present on which day. The rows are deleted with their person."""

from datetime import UTC, date, datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import delete, select

from biogui.gallery import clock
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.records import Action
from biogui.gallery.schema import attendance


class CheckInMethod(StrEnum):
    BIOMETRIC = "biometric"
    MANUAL = "manual"


class CheckIn(NamedTuple):
    day: date
    at: datetime
    """When it was recorded, which for a manual correction may be after `day`."""
    method: CheckInMethod


class AttendanceLog:
    def __init__(self, database: Database) -> None:
        self._database, self._audit = database, AuditLog(database)

    def add_check_in(self, person_id: str, day: date, method: CheckInMethod) -> tuple[CheckIn, bool]:
        """Return the first check-in of `person_id` on `day`, and whether this call added it."""
        with self._database.begin_transaction():
            if existing := self.list_person_check_ins(person_id, day):
                return existing[0], False
            timestamp = clock.get_timestamp()
            self._database.insert_row(
                attendance, person=person_id, day=day.isoformat(), at=timestamp, method=method.value
            )
            self._audit.record_event(Action.CHECKED_IN, person_id, f"{day}, {method}")
            return _parse_check_in(day.isoformat(), timestamp, method), True

    def remove_check_in(self, person_id: str, day: date) -> None:
        with self._database.begin_transaction():
            if self.list_person_check_ins(person_id, day):
                self._database.execute_query(
                    delete(attendance).where(attendance.c.person == person_id, attendance.c.day == day.isoformat())
                )
                self._audit.record_event(Action.CHECK_IN_REMOVED, person_id, day.isoformat())

    def get_day_check_ins(self, day: date) -> dict[str, CheckIn]:
        """Return the check-ins of `day` by person id."""
        query = select(*attendance.c["person", "day", "at", "method"]).where(attendance.c.day == day.isoformat())
        return {person_id: _parse_check_in(*values) for person_id, *values in self._database.execute_query(query)}

    def list_person_check_ins(self, person_id: str, day: date | None = None) -> list[CheckIn]:
        """Return the check-ins of `person_id` on `day`, by default on all days, oldest first."""
        query = select(*attendance.c["day", "at", "method"]).where(attendance.c.person == person_id)
        query = query.where(attendance.c.day == day.isoformat()) if day else query.order_by(attendance.c.day)
        return [_parse_check_in(*row) for row in self._database.execute_query(query)]


def _parse_check_in(day: str, timestamp: float, method: str) -> CheckIn:
    return CheckIn(date.fromisoformat(day), datetime.fromtimestamp(timestamp, UTC), CheckInMethod(method))
