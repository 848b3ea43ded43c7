"""The interface of a backend. Queries are SQLAlchemy Core statements over `schema`, and run on either backend."""

import os
import platform
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import (
    Connection,
    Executable,
    StaticPool,
    Table,
    UpdateBase,
    create_engine,
    delete,
    event,
    insert,
    select,
)

from biogui.addresses import GalleryAddress
from biogui.gallery import schema

ADMINISTRATOR = "administrator"
"""The operator that the audit log names for whoever has the passphrase and has not signed in."""
_build_insert = cache(insert)
_COPY_BATCH_SIZE = 500
_MAX_CACHE_ENTRIES = 256


class Database(ABC):
    """One thread-safe connection. All writers share one lock, so generated ids increase in commit order."""

    path: Path | None = None
    """None for a gallery in memory or on a server."""
    address: GalleryAddress | None = None
    """None for a gallery in memory."""
    _make_insert: Callable[[Table], Any]

    def __init__(self, passphrase: str, read_only: bool) -> None:
        self.passphrase, self.read_only = passphrase, read_only
        self.operator: str | None = ADMINISTRATOR
        self.station = os.environ.get("BIOGUI_STATION") or platform.node()
        self.reconnect_count = 0
        """How often a reconnection has found content that does not continue what was read before."""
        self._closed = False
        self._cache: dict[tuple[Any, ...], list[tuple[Any, ...]]] = {}
        self._lock = threading.RLock()

    def execute_query(self, statement: Executable, **parameters: Any) -> list[tuple[Any, ...]]:
        return self._execute_statement(
            statement, parameters, lambda result: list(map(tuple, result.all())) if result.returns_rows else []
        )

    def query_value(self, statement: Executable, **parameters: Any) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        rows = self.execute_query(statement, **parameters)
        return rows[0][0] if rows else None

    def query_column(self, statement: Executable, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.execute_query(statement, **parameters)]

    @abstractmethod
    def query_cached(self, statement: Executable, **parameters: Any) -> Sequence[tuple[Any, ...]]:
        """Like `execute_query`, but the result is reused until the gallery changes.

        `statement` must be a constant, and must not read a table whose `info` has `is_log`.
        """

    def pin_cache(self) -> AbstractContextManager[None]:
        """Check for changes once on entry, and not again for each `query_cached` in the current context."""
        return nullcontext()

    def insert_row(self, table: Table, **values: Any) -> Any:
        """Insert one row, and return the first column of its primary key."""
        return self._execute_statement(
            _build_insert(table), values, lambda result: next(iter(result.inserted_primary_key), None)
        )

    def insert_rows(
        self, table: Table, rows: Sequence[Mapping[str, Any]], on_conflict: Literal["ignore", "replace"] | None = None
    ) -> None:
        """Insert `rows`. `on_conflict` applies to a row whose primary key exists."""
        statement: Any = self._make_insert(table) if on_conflict else _build_insert(table)
        if on_conflict == "ignore":
            statement = statement.on_conflict_do_nothing()
        elif on_conflict == "replace":
            values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
            statement = statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
        if rows:
            with self.begin_transaction():
                self._execute_statement(statement, rows, lambda _result: None)

    def read_table(self, table: Table) -> Iterator[list[dict[str, Any]]]:
        """Yield all rows of `table`, in batches of bounded size if its primary key is one integer."""
        names, keys = table.c.keys(), list(table.primary_key)
        is_paged = len(keys) == 1 and keys[0].name in ("id", "rowid", "sample", "place", "position")
        first_page = select(table).order_by(keys[0]).limit(_COPY_BATCH_SIZE) if is_paged else select(table)
        statement = first_page
        while rows := [dict(zip(names, row, strict=True)) for row in self.execute_query(statement)]:
            yield rows
            if not is_paged:
                return
            statement = first_page.where(keys[0] > rows[-1][keys[0].name])

    def copy_into(self, destination: Database) -> None:
        """Replace the content of `destination` with a consistent snapshot of this database, in one transaction."""
        with self.begin_snapshot(), destination.begin_transaction():
            # The samples are first, since their trigger writes to other tables.
            for table in (schema.samples, *reversed(schema.metadata.sorted_tables)):
                destination.execute_query(delete(table))
            for table in schema.metadata.sorted_tables:
                for rows in self.read_table(table):
                    destination.insert_rows(table, rows)
            destination.advance_sequences(self.get_last_sample_id())

    def is_committed(self, token: str) -> bool:
        """Return whether the transaction of an `UnknownOutcomeError` with `token` was committed."""
        return False

    def _read_through_cache(self, statement: Executable, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
        """The caller holds the thread lock, and has cleared `_cache` if the gallery has changed."""
        if (rows := self._cache.get(key := (statement, *parameters.items()))) is None:
            rows = Database.execute_query(self, statement, **parameters)
            if len(self._cache) >= _MAX_CACHE_ENTRIES:
                self._cache.clear()
            self._cache[key] = rows
        return rows

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def begin_transaction(self) -> AbstractContextManager[None]:
        """Hold the write lock, and commit unless the block raises. A nested call joins the outer transaction."""

    @abstractmethod
    def begin_snapshot(self) -> AbstractContextManager[None]:
        """Make all queries of the block read the same state. Inside a transaction, this joins it."""

    @abstractmethod
    def lock_exclusively(self) -> AbstractContextManager[None]:
        """Block other writers for a long operation."""

    @abstractmethod
    def change_key(self, passphrase: str) -> None:
        """Re-encrypt in one transaction, so the gallery always opens with the old passphrase or `passphrase`."""

    @abstractmethod
    def reconnect_with(self, passphrase: str) -> None:
        """Open the gallery again with `passphrase`. On an error, the present key is kept."""

    @abstractmethod
    def find_storage_problem(self) -> str:
        """Read and authenticate everything that is stored. Return a description of the first problem, or ""."""

    @abstractmethod
    def get_last_sample_id(self) -> int:
        """Return the highest sample id that was ever assigned."""

    @abstractmethod
    def advance_sequences(self, last_sample_id: int) -> None:
        """Make generated ids exceed those of all rows, and generated sample ids also exceed `last_sample_id`."""

    @abstractmethod
    def _execute_statement[Value](
        self, statement: Executable, parameters: Any, read_result: Callable[[Any], Value]
    ) -> Value:
        """Run `statement` under the thread lock, and return `read_result` of its `CursorResult`."""


def is_log_write(statement: Executable) -> bool:
    """Return whether `statement` changes a log table, which no cached query reads."""
    return isinstance(statement, UpdateBase) and bool(getattr(statement.table, "info", {}).get("is_log"))


def wrap_connection(url: str, driver_connection: Any, **options: Any) -> Connection:
    """Return an SQLAlchemy connection over `driver_connection`. The caller begins transactions and reconnects."""
    engine = create_engine(
        url,
        creator=lambda: driver_connection,
        poolclass=StaticPool,
        pool_reset_on_return=None,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        **options,
    )
    # SQLAlchemy would otherwise close the connection on `KeyboardInterrupt`, before the caller's rollback.
    event.listen(engine, "handle_error", lambda context: setattr(context, "is_disconnect", False))
    return engine.connect()
