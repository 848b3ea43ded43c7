import csv

import pytest

from biogui.engine import Action, BioguiError, Operator, PermissionDeniedError, Role

PASSWORD = "correct horse"


@pytest.mark.parametrize(("role", "permitted_count"), [(None, 0), ("check-in", 2), ("enroller", 4), ("supervisor", 10)])
def test_role_permits_only_its_operations(engine_pair, synthetic_subjects, tmp_path, role, permitted_count):
    engine, backup = engine_pair[0], tmp_path / "backup.db"
    ada = synthetic_subjects.enroll_subject(engine, 0, ["face"])
    attempt = synthetic_subjects.make_attempt(face=0)
    operations = [
        lambda: engine.identify(attempt),
        lambda: engine.verify(attempt, ada.id),
        lambda: synthetic_subjects.enroll_subject(engine, 1, ["face"]),
        lambda: engine.rename_person(ada.id, "Ada"),
        lambda: engine.update_settings(target_fpir=0.1),
        lambda: engine.export_person(ada.id, tmp_path / "ada.zip"),
        lambda: engine.export_audit(tmp_path / "audit.csv"),
        engine.list_audit_events,
        lambda: engine.write_backup(backup),
        lambda: engine.forget(ada.id),
        lambda: engine.restore_backup(backup),
        lambda: engine.change_passphrase("new"),
        lambda: engine.copy_to(tmp_path / "copy.db"),
        lambda: engine.access.add_operator("Eve", "supervisor", PASSWORD),
        lambda: engine.access.set_role("Olga", "supervisor"),
        lambda: engine.access.set_password("Paul", PASSWORD),
        lambda: engine.access.remove_operator("Paul"),
    ]
    for name in ("Olga", "Paul"):
        engine.access.add_operator(name, role or "supervisor", PASSWORD)
    engine.access.sign_in("Olga", PASSWORD) if role else engine.access.sign_out()
    for operation in operations[:permitted_count]:
        operation()
    for operation in operations[permitted_count:]:
        with pytest.raises(PermissionDeniedError):
            operation()


@pytest.mark.both_backends
def test_role_change_and_removal_reach_a_signed_in_station(engine_pair):
    administrator, station = engine_pair
    administrator.access.add_operator("Olga", "supervisor", PASSWORD)
    assert station.access.sign_in(" olga", PASSWORD) == Operator("Olga", Role.SUPERVISOR)
    station.update_settings(target_fpir=0.01)
    administrator.access.set_role("OLGA", "check-in")
    with pytest.raises(PermissionDeniedError, match="supervisor"):
        station.update_settings(target_fpir=0.1)
    administrator.access.remove_operator("Olga")
    assert station.access.get_operator() is None
    assert not station.access.sign_in_as_administrator("guess")
    assert station.access.sign_in_as_administrator("old")
    assert [(event.action, event.operator) for event in reversed(station.list_audit_events())] == [
        (Action.OPERATOR_CHANGED, "administrator"),
        (Action.SIGNED_IN, "Olga"),
        (Action.SETTINGS_CHANGED, "Olga"),
        (Action.OPERATOR_CHANGED, "administrator"),
        (Action.OPERATOR_CHANGED, "administrator"),
        (Action.UNLOCK_FAILED, "Olga"),
        (Action.SIGNED_IN, "administrator"),
    ]


@pytest.mark.both_backends
def test_failed_sign_ins_delay_every_station(engine_pair, gallery_clock, monkeypatch):
    monkeypatch.setattr("biogui.gallery.operators._INITIAL_DELAY_SECONDS", 300)
    first, second = engine_pair
    first.access.add_operator("Olga", "enroller", PASSWORD)
    for name in ("Olga", "Olga", "Olga", "a password by mistake"):
        with pytest.raises(BioguiError, match="is wrong"):
            first.access.sign_in(name, "guess")
    with pytest.raises(BioguiError, match="Wait"):
        second.access.sign_in("Olga", PASSWORD)
    failures = [event.detail for event in second.list_audit_events() if event.action is Action.SIGN_IN_FAILED]
    assert failures == ["", "Olga", "Olga", "Olga"]
    gallery_clock.days = 1
    assert second.access.sign_in("Olga", PASSWORD).name == "Olga"


@pytest.mark.parametrize(
    ("name", "role", "password", "message"),
    [
        ("OLGA", "enroller", PASSWORD, "in use"),
        ("Administrator", "enroller", PASSWORD, "in use"),
        ("Paul", "administrator", PASSWORD, "Choose from"),
        ("Paul", "enroller", "short", "at least 8"),
        (" ", "enroller", PASSWORD, "needs a name"),
    ],
)
def test_invalid_operator_is_refused(engine, name, role, password, message):
    engine.access.add_operator("Olga", "enroller", PASSWORD)
    with pytest.raises(BioguiError, match=message):
        engine.access.add_operator(name, role, password)
    assert len(engine.access.list_operators()) == 1


@pytest.mark.both_backends
def test_restore_does_not_bring_back_a_removed_operator(engine_pair, tmp_path):
    engine = engine_pair[0]
    engine.access.add_operator("Olga", "supervisor", PASSWORD)
    engine.write_backup(tmp_path / "backup.db")
    engine.access.remove_operator("Olga")
    engine.access.add_operator("Paul", "enroller", PASSWORD)
    engine.restore_backup(tmp_path / "backup.db")
    assert engine_pair[1].access.list_operators() == [Operator("Paul", Role.ENROLLER)]


@pytest.mark.both_backends
def test_person_erased_during_a_search_is_not_named(engine_pair, synthetic_subjects, monkeypatch):
    engine, other = engine_pair
    ada, _ben = (synthetic_subjects.enroll_subject(engine, subject, ["face"]) for subject in (0, 1))
    search = engine.searcher.identify_attempt

    def search_then_erase(*arguments):
        identification = search(*arguments)
        if identification.verdict.person:
            other.forget(ada.id)
        return identification

    monkeypatch.setattr(engine.searcher, "identify_attempt", search_then_erase)
    assert engine.identify(synthetic_subjects.make_attempt(face=0)).verdict.person is None
    assert [event.action for event in engine.list_audit_events(ada.id)] == [Action.ERASED, Action.ENROLLED]


def test_audit_tells_outcomes_apart_and_exports_the_selection(engine, synthetic_subjects, tmp_path):
    for subject in (0, 1):
        synthetic_subjects.enroll_subject(engine, subject, reference=f"R{subject}")
    for donors in ({"face": 0}, {"ear": 0}, {"face": 9, "ear": 9, "iris": 9}):
        engine.identify(synthetic_subjects.make_attempt(**donors))
    actions = [event.action for event in engine.list_audit_events(limit=3)]
    assert actions == [Action.NOT_ENROLLED, Action.UNDECIDED, Action.IDENTIFIED]
    engine.export_audit(tmp_path / "audit.csv", lambda event: event.action is Action.IDENTIFIED)
    (row,) = csv.DictReader((tmp_path / "audit.csv").read_text("utf-8-sig").splitlines())
    assert (row["reference"], row["operator"], bool(row["station"])) == ("R0", "administrator", True)
