"""Test support for galleries: a controllable clock, cheap key derivation and files in format 1."""

import re
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import sqlcipher3

from biogui.gallery import Gallery, connection
from biogui.gallery.migrations import MIGRATIONS

_FORMAT_2_TABLES = re.findall(r"CREATE TABLE (\w+)", " ".join(MIGRATIONS[1].additions))
_FORMAT_2_INDEXES = ("samples_by_digest", "samples_for_search", "people_by_reference", "audit_by_action")


class OffsetClock:
    """A replacement for `biogui.gallery.clock.get_current_time` that is `days` ahead of the real time."""

    def __init__(self):
        self.days = 0

    def __call__(self):
        return datetime.now(UTC) + timedelta(days=self.days)


@contextmanager
def use_cheap_key_derivation():
    """Lower SQLCipher's process-wide PBKDF2 iteration count, for tests that open many files."""
    with closing(sqlcipher3.connect(":memory:")) as database:
        ((iteration_count,),) = database.execute("PRAGMA cipher_default_kdf_iter")
        database.execute("PRAGMA cipher_default_kdf_iter = 2")
        try:
            yield
        finally:
            database.execute(f"PRAGMA cipher_default_kdf_iter = {iteration_count}")


def convert_to_format_1(path, passphrase):
    with closing(connection.open_connection(path, passphrase, False)) as database:
        database.execute("DROP TRIGGER count_removals")
        database.execute(MIGRATIONS[0].additions[-1])
        for column in ("operator", "station"):
            database.execute(f"ALTER TABLE audit DROP COLUMN {column}")
        for table in _FORMAT_2_TABLES:
            database.execute(f"DROP TABLE {table}")
        for index in _FORMAT_2_INDEXES:
            database.execute(f"DROP INDEX {index}")
        database.execute("PRAGMA user_version = 1")


def read_format_version(path, passphrase):
    with closing(connection.open_connection(path, passphrase, False)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def read_names(path, passphrase="old"):
    """Return the names in the gallery at `path`, which must be sound. The file is not modified."""
    with closing(Gallery.open_existing(path, passphrase, read_only=True)) as gallery:
        assert gallery.maintenance.find_problems() == []
        return [person.name for person in gallery.people()]
