"""The tables, from which queries are built and a server's schema is created.

A file gets the same tables from `migrations`, where they are described. A test checks that the two agree.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text

from biogui.gallery.encryption import Encrypted

metadata = MetaData()
_FOLDED_NAME = Encrypted("folded name", searchable=True)
_DIGEST = Encrypted("digest", binary=True, searchable=True)


def make_column(name: str, *arguments: Any, **options: Any) -> Column[Any]:
    return Column(name, *arguments, **{"nullable": False, **options})


def make_person_column(**options: Any) -> Column[Any]:
    """Return a column whose row is deleted with its person."""
    return make_column("person", Text, ForeignKey("people.id", ondelete="CASCADE"), **options)


def make_sample_column(**options: Any) -> Column[Any]:
    """Return a column whose row is deleted with its sample."""
    return make_column("sample", BigInteger, ForeignKey("samples.id", ondelete="CASCADE"), **options)


people = Table(
    "people",
    metadata,
    make_column("id", Text, primary_key=True),
    make_column("name", Encrypted("name")),
    make_column("folded_name", _FOLDED_NAME, index=True),
    make_column("reference", Encrypted("reference", searchable=True), index=True),
    make_column("enrolled_at", Double, index=True),
)
consents = Table(
    "consents",
    metadata,
    make_column("rowid", BigInteger, primary_key=True),  # Implicit in a file.
    make_person_column(index=True),
    make_column("version", Encrypted("consent version")),
    make_column("text", Encrypted("consent text")),
    make_column("traits", Text),
    make_column("given_at", Double),
)
consent_periods = Table(
    "consent_periods",
    metadata,
    make_person_column(primary_key=True),
    make_column("given_at", Double, primary_key=True),
    make_column("seconds", Double),
    make_column("expires_at", Double, index=True),
)
skipped_traits = Table(
    "skipped_traits",
    metadata,
    make_person_column(primary_key=True),
    make_column("trait", Text, primary_key=True),
    make_column("reason", Encrypted("skip reason")),
)
former_names = Table(
    "former_names",
    metadata,
    make_person_column(primary_key=True),
    make_column("folded_name", _FOLDED_NAME, primary_key=True),
)
complete_traits = Table(
    "complete_traits", metadata, make_person_column(primary_key=True), make_column("trait", Text, primary_key=True)
)
attendance = Table(
    "attendance",
    metadata,
    make_person_column(primary_key=True),
    make_column("day", Text, primary_key=True, index=True),
    make_column("at", Double),
    make_column("method", Text),
    info={"is_log": True},
)
samples = Table(
    "samples",
    metadata,
    make_column("id", BigInteger, primary_key=True),
    make_person_column(),
    make_column("trait", Text),
    make_column("side", Text),
    make_column("quality", Double),
    make_column("digest", _DIGEST, index=True),
    Index("samples_by_person", "person", "trait"),
    Index("samples_by_trait", "trait", "id"),
)
sample_dates = Table("sample_dates", metadata, make_sample_column(primary_key=True), make_column("saved_at", Double))
crops = Table(
    "crops",
    metadata,
    make_sample_column(primary_key=True),
    make_column("hint", Encrypted("hint")),
    make_column("measures", Encrypted("measures")),
    make_column("geometry", Encrypted("geometry", binary=True)),
    make_column("jpeg", Encrypted("image", binary=True)),
)
templates = Table(
    "templates",
    metadata,
    make_column("place", BigInteger, primary_key=True, autoincrement=False),
    make_sample_column(),
    make_column("matcher", Text),
    make_column("version", Text),
    make_column("data", Encrypted("template", binary=True)),
    Index("templates_by_sample", "sample", "matcher"),
)
removed_samples = Table(
    "removed_samples",
    metadata,
    make_column("position", BigInteger, primary_key=True, autoincrement=False),
    make_column("sample", BigInteger),
)
erased_files = Table(
    "erased_files", metadata, make_column("digest", _DIGEST, primary_key=True), make_column("person", Text)
)
audit = Table(
    "audit",
    metadata,
    make_column("id", BigInteger, primary_key=True),
    make_column("at", Double),
    make_column("action", Text, index=True),
    make_column("person", Text, nullable=True, index=True),
    make_column("detail", Encrypted("audit detail")),
    make_column("operator", Encrypted("audit operator"), nullable=True),
    make_column("station", Encrypted("audit station"), nullable=True),
    info={"is_log": True},
)
operators = Table(
    "operators",
    metadata,
    make_column("folded_name", Encrypted("folded operator name", searchable=True), primary_key=True),
    make_column("name", Encrypted("operator name")),
    make_column("role", Encrypted("role")),
    make_column("password_hash", Encrypted("password hash")),
    make_column("failure_count", Integer),
    make_column("last_failure_time", Double),
)
settings = Table(
    "settings", metadata, make_column("name", Text, primary_key=True), make_column("value", Encrypted("setting"))
)
set_aside_people = Table(
    "set_aside_people",
    metadata,
    make_column("id", Text, primary_key=True),
    make_column("enrolled_at", Double),
    make_column("expires_at", Double, nullable=True),
)
state = Table(
    "state",
    metadata,
    make_column("kiosk_only", Integer),
    make_column("removals", BigInteger),
    make_column("restores", BigInteger),
)
maintenance = Table(
    "maintenance", metadata, make_column("trusted_time", Double, nullable=True), make_column("pending_sweep", Integer)
)
