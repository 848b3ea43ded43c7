"""Expiry of people at the end of their retention period, guarded against a wrong clock."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select, union, update

from biogui.gallery import clock
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.erasure import ErasureReason, erase_person
from biogui.gallery.errors import GalleryError
from biogui.gallery.records import DAY_SECONDS, Action
from biogui.gallery.schema import consent_periods, maintenance, people, set_aside_people, state
from biogui.gallery.settings import read_settings

MAX_FORWARD_JUMP_SECONDS = 90 * DAY_SECONDS
"""The longest plausible time without use. It is longer than a summer break, and shorter than a mistyped year."""
MAX_BACKWARD_JUMP_SECONDS = DAY_SECONDS
"""Allows for stations whose clocks are set in the wrong time zone."""
_CHECKPOINT_SECONDS = DAY_SECONDS
_VISITOR_CLOCK_TOLERANCE_SECONDS = 600


class _Bounds(NamedTuple):
    """What decides, without a further query, whether anyone can have expired. A time is None if there is no row."""

    trusted_time: float | None
    kiosk_only: int
    first_enrollment: float | None
    last_enrollment: float | None
    first_expiry: float | None
    set_aside_count: int


_SELECT_BOUNDS = select(
    *(
        select(value).scalar_subquery()
        for value in (
            maintenance.c.trusted_time,
            state.c.kiosk_only,
            func.min(people.c.enrolled_at),
            func.max(people.c.enrolled_at),
            func.min(consent_periods.c.expires_at),
            func.count(set_aside_people.c.id),
        )
    )
)


@dataclass(frozen=True)
class RetentionStatus:
    withheld_ids: frozenset[str] = frozenset()
    """The expired people who could not be erased: the clock is unconfirmed, or the gallery is not writable."""
    clock_jump_seconds: float = 0.0
    """The distance of the clock from the gallery's last use if that is implausible, and otherwise zero."""


class Retention:
    """A person expires after the shorter of the gallery's period and the period that is stored with their consent."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def erase_expired(self) -> RetentionStatus:
        """Erase the expired people if the clock is plausible and the gallery writable, and return who remains."""
        if not self._database.read_only and not self._get_clock_jump():
            trusted_time = self._get_trusted_time()
            is_checkpoint_due = trusted_time is None or clock.get_timestamp() - trusted_time > _CHECKPOINT_SECONDS
            if is_checkpoint_due or self._list_expired_ids():
                # On a full disk the people are withheld instead, and the next call tries again.
                with suppress(GalleryError), self._database.begin_transaction():
                    if not self._get_clock_jump():
                        self._accept_clock()
        return self.get_status()

    def get_status(self) -> RetentionStatus:
        """Return the people who are expired but still stored. This changes nothing."""
        return RetentionStatus(
            frozenset(self._list_expired_ids()), self._get_clock_jump() if self._has_any_period() else 0.0
        )

    def count_older_than(self, seconds: float) -> int:
        """Return the number of people whom a retention period of `seconds` would expire now."""
        cutoff = self.get_effective_time() - seconds
        return self._database.query_value(select(func.count()).where(people.c.enrolled_at <= cutoff))

    def confirm_clock(self) -> None:
        """Accept the current time on the operator's authority, and erase the people who have expired by it."""
        with self._database.begin_transaction():
            if jump := self._get_clock_jump():
                AuditLog(self._database).record_event(Action.CLOCK_CONFIRMED, None, f"{jump / DAY_SECONDS:+.0f} days")
                self._database.execute_query(update(maintenance).values(trusted_time=clock.get_timestamp()))
            self._accept_clock()

    def get_effective_time(self) -> float:
        """Return the current time, or the last trusted time if the clock is implausibly far behind it.

        A person who was stamped with a reset clock would otherwise expire as soon as the clock is corrected.
        """
        return clock.get_timestamp() - min(0.0, self._get_clock_jump())

    def _accept_clock(self) -> None:
        now = clock.get_timestamp()
        for person_id in self._list_expired_ids():
            erase_person(self._database, person_id, ErasureReason.EXPIRED)
        self._database.execute_query(update(maintenance).values(trusted_time=max(self._get_trusted_time() or 0, now)))
        # Whoever enrolled while the clock was ahead would otherwise be kept for that much longer.
        is_ahead = people.c.enrolled_at > now + MAX_BACKWARD_JUMP_SECONDS
        self._database.execute_query(
            update(consent_periods)
            .where(consent_periods.c.person.in_(select(people.c.id).where(is_ahead)))
            .values(expires_at=consent_periods.c.seconds + now)
        )
        self._database.execute_query(update(people).where(is_ahead).values(enrolled_at=now))

    def _list_expired_ids(self) -> list[str]:
        """Return the expired people of the gallery and of its replaced copies."""
        now, period = self.get_effective_time(), read_settings(self._database).retention_seconds
        bounds, queries = self._read_bounds(), []
        if period and bounds.first_enrollment is not None and bounds.first_enrollment <= now - period:
            queries.append(select(people.c.id).where(people.c.enrolled_at <= now - period))
        # A kiosk without a battery-backed clock restarts in the past, and then cannot tell its visitors' age.
        latest = now + _VISITOR_CLOCK_TOLERANCE_SECONDS
        if period and (bounds.last_enrollment or 0) > latest and self._holds_visitors():
            queries.append(select(people.c.id).where(people.c.enrolled_at > latest))
        if bounds.first_expiry is not None and bounds.first_expiry <= now:
            queries.append(select(consent_periods.c.person).where(consent_periods.c.expires_at <= now))
        if bounds.set_aside_count:
            queries.append(select(set_aside_people.c.id).where(set_aside_people.c.expires_at <= now))
            if period:
                queries.append(select(set_aside_people.c.id).where(set_aside_people.c.enrolled_at <= now - period))
        return sorted(set(self._database.query_column(union(*queries)))) if queries else []

    def _read_bounds(self) -> _Bounds:
        return _Bounds(*self._database.query_cached(_SELECT_BOUNDS)[0])

    def _get_clock_jump(self) -> float:
        trusted_time = self._get_trusted_time()
        jump = 0.0 if trusted_time is None else clock.get_timestamp() - trusted_time
        is_plausible = -MAX_BACKWARD_JUMP_SECONDS <= jump <= MAX_FORWARD_JUMP_SECONDS
        return 0.0 if is_plausible or self._holds_visitors() else jump

    def _get_trusted_time(self) -> float | None:
        return self._read_bounds().trusted_time

    def _holds_visitors(self) -> bool:
        """Return whether this is a kiosk's or an in-memory gallery, for which nobody could confirm the clock."""
        return self._database.address is None or bool(self._read_bounds().kiosk_only)

    def _has_any_period(self) -> bool:
        has_agreed_period = self._read_bounds().first_expiry is not None
        return bool(has_agreed_period or read_settings(self._database).retention_seconds)
