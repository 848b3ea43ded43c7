"""Attendance. A day is a calendar day in this computer's time zone, and a person's first check-in of it counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from biogui.engine.identification import Identification
from biogui.errors import BioguiError
from biogui.gallery import Gallery, Person, clock
from biogui.gallery.attendance import CheckIn, CheckInMethod
from biogui.messages import _


@dataclass(frozen=True)
class Attendance:
    """One person on one day. `checked_in_at` and `method` are None if they were absent."""

    person: Person
    day: date
    checked_in_at: datetime | None = None
    method: CheckInMethod | None = None

    @property
    def is_present(self) -> bool:
        return self.checked_in_at is not None


@dataclass(frozen=True)
class CheckInResult:
    identification: Identification
    attendance: Attendance | None = None
    """None unless someone was identified."""
    is_repeat: bool = False
    """Whether the person was already present, in which case `attendance` has the earlier time."""


def get_today() -> date:
    return clock.get_current_time().astimezone().date()


def record_check_in(gallery: Gallery, identification: Identification) -> CheckInResult:
    """Mark the identified person present, unless they have been erased since the search."""
    if person_id := identification.verdict.person:
        with gallery.begin_transaction():
            if person := gallery.get_person(person_id):
                check_in, is_new = gallery.attendance.add_check_in(person_id, get_today(), CheckInMethod.BIOMETRIC)
                return CheckInResult(identification, _build_attendance(person, check_in.day, check_in), not is_new)
    return CheckInResult(identification)


def mark_present(gallery: Gallery, person_ids: Iterable[str], day: date | None) -> None:
    if (day := day or get_today()) > get_today():
        raise BioguiError(_("Nobody can be checked in for {day}, which is in the future.").format(day=day))
    with gallery.begin_transaction():
        for person_id in person_ids:
            gallery.attendance.add_check_in(gallery.require_person(person_id).id, day, CheckInMethod.MANUAL)


def mark_absent(gallery: Gallery, person_ids: Iterable[str], day: date | None) -> None:
    with gallery.begin_transaction():
        for person_id in person_ids:
            gallery.attendance.remove_check_in(person_id, day or get_today())


def list_attendance(gallery: Gallery, day: date | None) -> list[Attendance]:
    check_ins = gallery.attendance.get_day_check_ins(day := day or get_today())
    return [_build_attendance(person, day, check_ins.get(person.id)) for person in gallery.people()]


def _build_attendance(person: Person, day: date, check_in: CheckIn | None) -> Attendance:
    return Attendance(person, day, check_in.at, check_in.method) if check_in else Attendance(person, day)
