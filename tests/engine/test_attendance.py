import csv
from datetime import timedelta

import pytest

from biogui.engine import BioguiError, CheckInMethod, Outcome
from biogui.engine.attendance import get_today

pytestmark = pytest.mark.both_backends


def list_present_ids(engine, day=None):
    return [item.person.id for item in engine.list_attendance(day) if item.is_present]


def test_only_check_in_marks_present_and_once_a_day(engine, synthetic_subjects, gallery_clock):
    person, _absent = (synthetic_subjects.enroll_subject(engine, index) for index in range(2))
    attempt, first_day = synthetic_subjects.make_attempt(0), get_today()
    assert engine.identify(attempt).verdict.person == person.id
    assert engine.check_in(synthetic_subjects.make_attempt(5)).attendance is None
    assert engine.check_in(attempt, require_liveness=True).identification.verdict.outcome is Outcome.UNDECIDED
    assert list_present_ids(engine) == []
    first, second = engine.check_in(attempt), engine.check_in(attempt)
    assert (first.is_repeat, second.is_repeat, second.attendance) == (False, True, first.attendance)
    gallery_clock.days = 1
    assert (list_present_ids(engine), list_present_ids(engine, first_day)) == ([], [person.id])
    assert not engine.check_in(attempt).is_repeat
    engine.forget(person.id)
    assert engine.gallery.attendance.get_day_check_ins(first_day) == {}
    assert {event.detail for event in engine.list_audit_events(person.id) if event.action == "checked in"} == {""}


def test_manual_check_in_is_atomic_audited_and_exported(engine, synthetic_subjects, tmp_path):
    person = synthetic_subjects.enroll_subject(engine, 0, ["face"], "=Ada", reference="7")
    with pytest.raises(BioguiError, match="future"):
        engine.mark_present([person.id], get_today() + timedelta(1))
    with pytest.raises(BioguiError, match="no longer enrolled"):
        engine.mark_present([person.id, "p0"])
    assert list_present_ids(engine) == []
    engine.mark_present([person.id])
    assert engine.list_attendance()[0].method is CheckInMethod.MANUAL
    engine.export_attendance(path := tmp_path / "day.csv")
    (row,) = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert (row["name"], row["reference"], row["present"], row["method"]) == ("'=Ada", "7", "yes", "manual")
    engine.mark_absent([person.id])
    assert list_present_ids(engine) == []
    assert [event.action for event in engine.list_audit_events(person.id)[:2]] == ["check-in removed", "checked in"]
