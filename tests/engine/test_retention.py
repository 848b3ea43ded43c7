import pytest

from biogui.engine import DAY_SECONDS, Action, BioguiError, Engine, Outcome
from tests.support.galleries import convert_to_format_1, read_names

TEN_YEARS = 3650


@pytest.fixture
def engine(engine_pair, synthetic_subjects, gallery_clock):
    """An engine with a retention period of 30 days, and Ada."""
    engine = engine_pair[0]
    engine.update_settings(retention_seconds=30 * DAY_SECONDS)
    synthetic_subjects.enroll_subject(engine, 0, name="Ada")
    return engine


def list_names(engine):
    engine.enforce_retention()
    return [person.name for person in engine.list_people()]


@pytest.mark.both_backends
def test_forward_jump_withholds_until_the_clock_is_corrected(engine, synthetic_subjects, gallery_clock):
    attempt, ada = synthetic_subjects.make_attempt(0), engine.find_person("Ada")
    gallery_clock.days = TEN_YEARS
    ben = synthetic_subjects.enroll_subject(engine, 1, name="Ben")
    identification = engine.identify(attempt)
    assert (identification.verdict.person, identification.enrolled_count) == (None, 1)
    assert {person_id for ranking in identification.lists for person_id in ranking.scores} == {ben.id}
    with pytest.raises(BioguiError, match="expired"):
        engine.verify(attempt, ada.id)
    assert engine.review(attempt.samples).duplicate == ada

    gallery_clock.days = 2
    assert engine.identify(attempt).verdict.person == ada.id
    gallery_clock.days = 33
    assert list_names(engine) == []


@pytest.mark.both_backends
def test_confirming_the_clock_erases_and_is_audited(engine, gallery_clock):
    gallery_clock.days = TEN_YEARS
    assert engine.enforce_retention().clock_jump_seconds == pytest.approx(TEN_YEARS * DAY_SECONDS)
    engine.confirm_clock()
    assert (list_names(engine), engine.enforce_retention().clock_jump_seconds) == ([], 0)
    assert [event.action for event in engine.list_audit_events(limit=2)] == [Action.ERASED, Action.CLOCK_CONFIRMED]


def test_enrollment_with_a_reset_clock_does_not_expire_at_its_correction(engine, synthetic_subjects, gallery_clock):
    gallery_clock.days = -TEN_YEARS
    synthetic_subjects.enroll_subject(engine, 1, name="Ben")
    gallery_clock.days = 1
    assert list_names(engine) == ["Ada", "Ben"]


@pytest.mark.both_backends
def test_regular_use_keeps_the_clock_plausible(engine, gallery_clock):
    for gallery_clock.days in range(0, 400, 80):
        assert engine.enforce_retention().clock_jump_seconds == 0


@pytest.mark.parametrize("days", [1, TEN_YEARS, -TEN_YEARS])
def test_kiosk_visitors_expire_across_a_power_cut(tmp_path, synthetic_subjects, gallery_clock, days):
    with Engine.open(tmp_path / "k.db", "old", create=True, kiosk=True) as kiosk:
        kiosk.update_settings(retention_seconds=3600)
        synthetic_subjects.enroll_subject(kiosk, 0)
    gallery_clock.days = days
    with Engine.open(tmp_path / "k.db", "old", kiosk=True) as kiosk:
        assert kiosk.count_people() == 0


@pytest.mark.parametrize("is_format_1", [False, True])
def test_read_only_gallery_withholds_expired_people(
    engine, synthetic_subjects, gallery_clock, monkeypatch, is_format_1
):
    if is_format_1:
        convert_to_format_1(engine.path, "old")
    content, gallery_clock.days = engine.path.read_bytes(), 31
    monkeypatch.setattr("os.access", lambda *_: False)
    with Engine.open(engine.path, "old") as read_only:
        assert read_only.identify(synthetic_subjects.make_attempt(0)).verdict.outcome is Outcome.NOT_ENROLLED
    assert engine.path.read_bytes() == content


@pytest.mark.both_backends
def test_restore_judges_expiry_again(engine, gallery_clock, tmp_path):
    engine.write_backup(backup := tmp_path / "backup.db")
    gallery_clock.days = TEN_YEARS
    engine.confirm_clock()
    gallery_clock.days = 1
    engine.confirm_clock()
    assert (engine.restore_backup(backup).erased_again_count, list_names(engine)) == (0, ["Ada"])
    gallery_clock.days = 31
    assert list_names(engine) == []
    result = engine.restore_backup(backup)
    assert (result.person_count, result.expired_count, read_names(engine.address)) == (0, 1, [])


def test_person_expires_in_a_replaced_gallery(engine, synthetic_subjects, gallery_clock, tmp_path):
    engine.write_backup(tmp_path / "backup.db")
    gallery_clock.days = 10
    synthetic_subjects.enroll_subject(engine, 1, name="Ben")
    replaced_path = engine.restore_backup(tmp_path / "backup.db").replaced_path
    for gallery_clock.days, expected in ((31, ["Ben"]), (41, [])):
        engine.enforce_retention()
        assert read_names(replaced_path) == expected


@pytest.mark.both_backends
def test_restore_keeps_the_current_settings(engine, tmp_path):
    engine.write_backup(tmp_path / "backup.db")
    engine.update_settings(target_fpir=1e-5, retention_seconds=7 * DAY_SECONDS, consent_text="Ours.")
    expected = engine.get_settings()
    engine.restore_backup(tmp_path / "backup.db")
    assert engine.get_settings() == expected


@pytest.mark.parametrize("period", [None, 365 * DAY_SECONDS])
@pytest.mark.parametrize("is_format_1", [False, True])
def test_extension_applies_only_to_later_consents(engine, synthetic_subjects, gallery_clock, period, is_format_1):
    if is_format_1:
        convert_to_format_1(engine.path, "old")
    with Engine.open(engine.path, "old") as reopened:
        reopened.update_settings(retention_seconds=period)
        synthetic_subjects.enroll_subject(reopened, 1, name="Ben")
        periods = [reopened.list_consents(person.id)[0].retention_seconds for person in reopened.list_people()]
        assert (periods, reopened.count_shorter_consents(period)) == ([30 * DAY_SECONDS, period], 1)
        gallery_clock.days = 31
        assert list_names(reopened) == ["Ben"]


@pytest.mark.both_backends
def test_each_changed_setting_is_audited(engine):
    engine.update_settings(target_fpir=1e-5, retention_seconds=30 * DAY_SECONDS, consent_text="Ours.")
    details = [event.detail for event in engine.list_audit_events() if event.action is Action.SETTINGS_CHANGED]
    assert details == ["consent_text: edited", "false_accepts: 0.001 to 1e-05", "retention_seconds: null to 2592000"]
