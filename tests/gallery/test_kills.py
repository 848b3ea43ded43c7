"""A process that writes to a gallery is killed at random times. BIOGUI_TEST_KILLS sets the total number of kills."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from biogui.engine import Engine
from biogui.gallery import Gallery, GallerySettings, WrongPassphraseError
from tests.support.galleries import convert_to_format_1, read_format_version, read_names

KILLS_PER_OPERATION = int(os.environ.get("BIOGUI_TEST_KILLS", "10")) // 5

# It prints a line before and after each step. Key derivation is cheap, so that the kills fall into the writes.
WORKER_SCRIPT = """
import itertools, sys, uuid
from pathlib import Path
import numpy as np
from biogui.gallery import Consent, Gallery
from biogui.traits import Quality, Sample
from tests.support.galleries import use_cheap_key_derivation

path, passphrase, operation = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
noise = np.random.default_rng(0).integers(0, 255, (160, 160), np.uint8)
samples = [(Sample(trait, noise, Quality(1)), {("any", "1"): bytes(4000)}) for trait in ("face", "ear")]

def run_step(kind, value, function):
    print("begin", kind, value, flush=True)
    function()
    print("done", kind, value, flush=True)

with use_cheap_key_derivation():
    if operation == "migrate":
        run_step("migrate", "-", lambda: Gallery.open_existing(path, passphrase))
        sys.exit()
    gallery = Gallery.open_existing(path, passphrase)
    while True:
        word = uuid.uuid4().hex
        if operation == "enroll" or (operation == "erase" and len(gallery) < 3):
            run_step("enroll", word, lambda: gallery.add_person(word, samples, Consent.on_file(["face", "ear"])))
        elif operation == "erase":
            person = gallery.people()[0]
            run_step("erase", person.name, lambda: gallery.erase_person(person.id))
        elif operation == "passphrase":
            run_step("passphrase", word, lambda: gallery.maintenance.change_passphrase(word))
        else:
            run_step("restore", "-", lambda: gallery.maintenance.restore_backup(path.parents[1] / "backup.db"))
"""


@pytest.fixture
def path(tmp_path, add_person, cheap_key_derivation):
    """A gallery of 40 people with a retention period, a backup of it and a replaced gallery."""
    with closing(Gallery.create_empty(tmp_path / "gallery/g.db", "old")) as gallery:
        with gallery.begin_transaction():
            gallery.settings = GallerySettings(retention_seconds=10**6)
            for index in range(40):
                add_person(gallery, f"Person{index}")
        gallery.maintenance.write_backup(tmp_path / "backup.db")
        gallery.maintenance.restore_backup(tmp_path / "backup.db")
    return gallery.path


def run_until_killed(path, passphrase, operation, delay):
    """Kill the worker `delay` seconds into its first step, and return its (state, kind, value) lines."""
    command = [sys.executable, "-c", WORKER_SCRIPT, path, passphrase, operation]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as worker:
        lines = [worker.stdout.readline()]
        time.sleep(delay)
        worker.kill()
        lines += worker.stdout.readlines()
    return [line.split() for line in lines if line.endswith("\n")]


def reopen_engine(path, passphrases):
    for passphrase in passphrases:
        with suppress(WrongPassphraseError):
            return Engine.open(path, passphrase), passphrase
    raise AssertionError("the gallery opens with neither passphrase")


@pytest.mark.parametrize("operation", ["enroll", "erase", "passphrase", "restore"])
def test_kill_preserves_atomicity_and_durability(path, operation):
    rng, passphrase, expected = random.Random(operation), "old", set(read_names(path))
    for index in range(KILLS_PER_OPERATION):
        events = run_until_killed(path, passphrase, operation, rng.uniform(0, 0.03 if index % 2 else 0.25))
        for _state, kind, value in (event for event in events if event[0] == "done"):
            passphrase = value if kind == "passphrase" else passphrase
            expected = expected | {value} if kind == "enroll" else expected - {value}
        unfinished = events[-1][2]
        engine, passphrase = reopen_engine(path, [passphrase, unfinished])
        with engine:
            people = engine.list_people()
            assert engine.find_problems() == []
        assert {person.name for person in people} - {unfinished} == expected - {unfinished}
        assert all(person.samples == {"face": 1, "ear": 1} for person in people)
        expected = {person.name for person in people}
        replaced_paths = sorted(path.parent.glob("*.replaced-*.db"))
        assert all(set(read_names(replaced_path, passphrase)) <= expected for replaced_path in replaced_paths)
        for replaced_path in replaced_paths[1:]:
            replaced_path.unlink()


def test_kill_during_migration_from_format_1(path, tmp_path, record_property):
    expected, rng, versions = read_names(path), random.Random(1), []
    convert_to_format_1(original := tmp_path / "backup.db", "old")
    shutil.copyfile(original, path)
    start = time.perf_counter()
    Gallery.open_existing(path, "old").close()
    duration = time.perf_counter() - start
    for _ in range(KILLS_PER_OPERATION):
        shutil.copyfile(original, path)
        run_until_killed(path, "old", "migrate", rng.uniform(0, 1.5 * duration))
        has_journal = path.with_name("g.db-journal").exists()
        versions.append((read_format_version(path, "old"), has_journal))
        with Engine.open(path, "old") as engine:
            assert ([person.name for person in engine.list_people()], engine.find_problems()) == (expected, [])
            assert engine.count_shorter_consents(None) == len(expected)
    record_property("format and journal after each kill", versions)
