"""A stateful property test of two engines on one gallery. BIOGUI_TEST_EXAMPLES sets the number of sequences."""

import os
import shutil
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from biogui.engine import DAY_SECONDS, Consent, Engine, EnrollmentError, restore_damaged_gallery
from biogui.gallery import Gallery

RETENTION_DAYS = 50
TEN_YEARS = 3650
CONSENT = Consent.on_file(["face", "iris"])

engine_indices, indices = st.integers(0, 1), st.integers(0, 11)
subjects, shots = st.integers(0, 3), st.sampled_from([0, 5, 6])
names = st.sampled_from(["Ada", "ada", "Ben"])


def read_subjects(gallery):
    """Return the subjects of each record's samples, by person id."""
    return {
        person.id: {
            int(sample.quality.measures["subject"]) for sample in gallery.samples.get_person_samples(person.id).values()
        }
        for person in gallery.people()
    }


class TwoEngines(RuleBasedStateMachine):
    def __init__(self, synthetic_subjects, clock):
        super().__init__()
        self.synthetic_subjects, self.clock = synthetic_subjects, clock
        self.clock.days = self.true_days = 0
        self.root, self.passphrase = Path(tempfile.mkdtemp()), "0"
        self.path = self.root / "gallery" / "g.db"
        self.engines = [Engine.open(self.path, self.passphrase, create=True) for _ in range(2)]
        self.engines[0].update_settings(retention_seconds=RETENTION_DAYS * DAY_SECONDS)
        self.backups, self.erased_ids, self.withdrawn_subjects = [], set(), set()

    def teardown(self):
        for engine in self.engines:
            engine.close()
        shutil.rmtree(self.root)

    def make_samples(self, subject, shot, is_file):
        """Return a face and an iris that record `subject` among their quality measures."""
        return [
            replace(
                sample,
                quality=replace(sample.quality, measures={"subject": subject}),
                digest=f"{subject} {shot} {sample.trait}".encode() if is_file else b"",
            )
            for sample in self.synthetic_subjects.make_attempt(shot=shot, face=subject, iris=subject).samples
        ]

    def has_people(self):
        return self.engines[0].count_people()

    def select_person(self, index):
        people = sorted(read_subjects(self.engines[0].gallery).items(), key=lambda item: min(item[1]))
        person_id, (subject,) = people[index % len(people)]
        return person_id, subject

    @rule(engine=engine_indices, subject=subjects, shot=shots, name=names, is_file=st.booleans())
    def enroll_subject(self, engine, subject, shot, name, is_file):
        with suppress(EnrollmentError):
            self.engines[engine].enroll(name, self.make_samples(subject, shot, is_file), CONSENT)
            self.withdrawn_subjects.discard(subject)
        assert {subject} in read_subjects(self.engines[1 - engine].gallery).values()

    @precondition(has_people)
    @rule(engine=engine_indices, index=indices, subject=subjects, shot=shots, is_file=st.booleans())
    def add_samples(self, engine, index, subject, shot, is_file):
        person_id, owner = self.select_person(index)
        try:
            self.engines[engine].add_samples(person_id, self.make_samples(subject, shot, is_file))
        except EnrollmentError:
            assert subject != owner

    @precondition(has_people)
    @rule(engine=engine_indices, index=indices, name=names)
    def rename_person(self, engine, index, name):
        self.engines[engine].rename_person(self.select_person(index)[0], name)

    @precondition(has_people)
    @rule(engine=engine_indices, index=indices)
    def erase_person(self, engine, index):
        person_id, subject = self.select_person(index)
        assert self.engines[engine].forget(person_id) == []
        self.erased_ids.add(person_id)
        self.withdrawn_subjects.add(subject)
        attempt = self.synthetic_subjects.make_attempt(face=subject, iris=subject)
        assert self.engines[1 - engine].identify(attempt).verdict.person is None

    @rule(engine=engine_indices)
    def write_backup(self, engine):
        self.backups.append((self.root / f"{len(self.backups)}.db", self.passphrase))
        self.engines[engine].write_backup(self.backups[-1][0])

    @precondition(lambda self: self.backups)
    @rule(engine=engine_indices, index=indices, is_damaged=st.booleans())
    def restore_backup_or_undo(self, engine, index, is_damaged):
        replaced = [(path, self.passphrase) for path in sorted(self.path.parent.glob("*.replaced-*"))]
        backup, passphrase = (choices := self.backups + replaced)[index % len(choices)]
        if is_damaged:
            restore_damaged_gallery(self.path, backup, self.passphrase, passphrase)
        else:
            self.engines[engine].restore_backup(backup, passphrase)

    @rule(engine=engine_indices)
    def change_passphrase(self, engine):
        self.passphrase = str(int(self.passphrase) + 1)
        assert self.engines[engine].change_passphrase(self.passphrase) == []
        assert self.engines[1 - engine].matches_passphrase(self.passphrase)

    @rule(
        engine=engine_indices, days=st.sampled_from([0, 7, 30]), error_days=st.sampled_from([0, TEN_YEARS, -TEN_YEARS])
    )
    def change_clock(self, engine, days, error_days):
        """Let `days` pass, and then make the clock wrong by `error_days`."""
        self.clock.days = self.true_days = self.true_days + days
        self.engines[engine].enforce_retention()
        expected = self.engines[engine].list_people()
        self.clock.days += error_days
        self.engines[1 - engine].enforce_retention()
        assert self.engines[engine].list_people() == expected

    @invariant()
    def check_every_file(self):
        for path in self.path.parent.iterdir():
            with closing(Gallery.open_existing(path, self.passphrase, read_only=True)) as gallery:
                records = read_subjects(gallery)
                assert all(len(subjects) == 1 for subjects in records.values()), "two people in one record"
                stored_subjects = set().union(*records.values())
                assert len(stored_subjects) == len(records), "one person in two records"
                assert not self.erased_ids & records.keys(), "an erased record"
                assert not self.withdrawn_subjects & stored_subjects, "an erased person under another id"
                if self.clock.days == self.true_days:
                    ages = [(self.clock() - person.enrolled_at).days for person in gallery.people()]
                    assert max(ages, default=0) < RETENTION_DAYS, "an expired person"


def test_two_engines_keep_the_invariants(synthetic_subjects, gallery_clock, cheap_key_derivation):
    example_count = int(os.environ.get("BIOGUI_TEST_EXAMPLES", "15"))
    run_state_machine_as_test(
        lambda: TwoEngines(synthetic_subjects, gallery_clock),
        settings=settings(max_examples=example_count, stateful_step_count=30),
    )
