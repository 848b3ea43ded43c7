"""The file format, as a sequence of migrations. A released migration is never edited."""

from typing import NamedTuple


class Migration(NamedTuple):
    additions: tuple[str, ...]
    """Statements that only create and fill new tables. For a read-only file, the tables are created in memory."""
    changes: tuple[str, ...] = ()
    """Statements that modify existing tables. Reading must work without them."""
    read_only_views: tuple[str, ...] = ()
    """Temporary views that stand in for `changes` in a read-only file."""


_FORMAT_1 = Migration(
    (
        """CREATE TABLE people (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, folded_name TEXT NOT NULL, reference TEXT NOT NULL,
            enrolled_at REAL NOT NULL)""",
        "CREATE INDEX people_by_name ON people (folded_name)",
        "CREATE INDEX people_by_age ON people (enrolled_at)",
        """CREATE TABLE consents (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, version TEXT NOT NULL, text TEXT NOT NULL,
            traits TEXT NOT NULL, given_at REAL NOT NULL)""",
        "CREATE INDEX consents_by_person ON consents (person)",
        """CREATE TABLE skipped_traits (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, trait TEXT NOT NULL, reason TEXT NOT NULL,
            PRIMARY KEY (person, trait))""",
        # AUTOINCREMENT never reuses an id, so "newer than" and "gone" stay meaningful to other processes.
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY AUTOINCREMENT, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            trait TEXT NOT NULL, side TEXT NOT NULL, quality REAL NOT NULL, digest BLOB NOT NULL)""",
        "CREATE INDEX samples_by_person ON samples (person, trait)",
        "CREATE INDEX samples_by_trait ON samples (trait)",
        # Apart from the samples, so that listing those does not decrypt their images.
        """CREATE TABLE crops (
            sample INTEGER PRIMARY KEY REFERENCES samples ON DELETE CASCADE, hint TEXT NOT NULL,
            measures TEXT NOT NULL, geometry BLOB NOT NULL, jpeg BLOB NOT NULL)""",
        # `place` keeps one matcher's templates on pages of their own, so that loading them decrypts no others.
        """CREATE TABLE templates (
            place INTEGER PRIMARY KEY, sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
            matcher TEXT NOT NULL, version TEXT NOT NULL, data BLOB NOT NULL)""",
        "CREATE UNIQUE INDEX templates_by_sample ON templates (sample, matcher)",
        "CREATE INDEX templates_by_maker ON templates (matcher, version, sample)",
        "CREATE TABLE erased_files (digest BLOB PRIMARY KEY, person TEXT NOT NULL) WITHOUT ROWID",
        """CREATE TABLE audit (
            id INTEGER PRIMARY KEY, at REAL NOT NULL, action TEXT NOT NULL, person TEXT, detail TEXT NOT NULL)""",
        "CREATE INDEX audit_by_person ON audit (person)",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE state (kiosk_only INTEGER NOT NULL, removals INTEGER NOT NULL, restores INTEGER NOT NULL)",
        "INSERT INTO state VALUES (0, 0, 0)",
        "CREATE TRIGGER count_removals AFTER DELETE ON samples BEGIN UPDATE state SET removals = removals + 1; END",
    ),
)

_FORMAT_2 = Migration(
    (
        # The names before a rename, by which an import finds its record. '' stands for one that format 1 did not keep.
        """CREATE TABLE former_names (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, folded_name TEXT NOT NULL,
            PRIMARY KEY (person, folded_name))""",
        """INSERT INTO former_names SELECT DISTINCT person, '' FROM audit
            WHERE action = 'changed' AND detail = 'name or reference' AND person IN (SELECT id FROM people)""",
        # The retention period that each consent covers. A consent without a row has no limit.
        """CREATE TABLE consent_periods (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, given_at REAL NOT NULL, seconds REAL NOT NULL,
            expires_at REAL NOT NULL, PRIMARY KEY (person, given_at))""",
        "CREATE INDEX consent_periods_by_expiry ON consent_periods (expires_at)",
        """INSERT OR IGNORE INTO consent_periods SELECT person, given_at, value + 0.0, enrolled_at + value
            FROM consents JOIN people ON id = person JOIN settings ON settings.name = 'retention_seconds'
            WHERE value != 'null'""",
        # The traits of which a person has enrolled every instance, such as both irises.
        """CREATE TABLE complete_traits (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, trait TEXT NOT NULL,
            PRIMARY KEY (person, trait))""",
        """CREATE TABLE attendance (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, day TEXT NOT NULL, at REAL NOT NULL,
            method TEXT NOT NULL, PRIMARY KEY (person, day))""",
        "CREATE INDEX attendance_by_day ON attendance (day)",
        # A sample from format 1 has no row.
        """CREATE TABLE sample_dates (
            sample INTEGER PRIMARY KEY REFERENCES samples ON DELETE CASCADE, saved_at REAL NOT NULL)""",
        # The log of removals. `position` is the value of `state.removals` after each.
        "CREATE TABLE removed_samples (position INTEGER PRIMARY KEY, sample INTEGER NOT NULL)",
        """CREATE TABLE operators (
            folded_name TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, password_hash TEXT NOT NULL,
            failure_count INTEGER NOT NULL, last_failure_time REAL NOT NULL)""",
        # The people who exist only in a replaced gallery, with what is needed to expire them there.
        "CREATE TABLE set_aside_people (id TEXT PRIMARY KEY, enrolled_at REAL NOT NULL, expires_at REAL)",
        # `pending_sweep` is a `Sweep`. Format 1 left a replaced gallery untouched by later erasures.
        "CREATE TABLE maintenance (trusted_time REAL, pending_sweep INTEGER NOT NULL)",
        """INSERT INTO maintenance SELECT (SELECT at FROM audit ORDER BY id DESC LIMIT 1),
            EXISTS (SELECT 1 FROM audit) + EXISTS (SELECT 1 FROM audit WHERE action = 'erased'
            AND id > (SELECT min(id) FROM audit WHERE action = 'restored'))""",
    ),
    (
        "CREATE INDEX samples_by_digest ON samples (digest)",
        # It covers the loading of an index, which then decrypts neither the digests nor the other traits' samples.
        "CREATE INDEX samples_for_search ON samples (trait, id, person, quality, side)",
        "CREATE INDEX people_by_reference ON people (reference)",
        "CREATE INDEX audit_by_action ON audit (action)",
        "ALTER TABLE audit ADD COLUMN operator TEXT",
        "ALTER TABLE audit ADD COLUMN station TEXT",
        "DROP TRIGGER count_removals",
        """CREATE TRIGGER count_removals AFTER DELETE ON samples BEGIN UPDATE state SET removals = removals + 1;
            INSERT INTO removed_samples SELECT removals, old.id FROM state; END""",
        # Format 1 kept the reason for an override after the matched person was erased.
        """UPDATE audit SET detail = substr(detail, 1, instr(detail, ': ') - 1)
            WHERE action = 'overridden' AND detail LIKE 'saved despite matching %: %'
            AND substr(detail, 24, instr(detail, ': ') - 24) NOT IN (SELECT id FROM people)""",
    ),
    (
        """CREATE TEMP VIEW audit AS
            SELECT id, at, action, person, detail, NULL AS operator, NULL AS station FROM main.audit""",
    ),
)

MIGRATIONS = (_FORMAT_1, _FORMAT_2)
FORMAT_VERSION = len(MIGRATIONS)
