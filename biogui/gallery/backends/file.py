"""The SQLCipher backend: a connection to a gallery's file, which migrates the file and follows its replacement."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlcipher3
from sqlalchemy import Executable
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DBAPIError

from biogui.gallery.connection import open_connection, quote_passphrase
from biogui.gallery.database import Database, is_log_write, wrap_connection
from biogui.gallery.errors import GalleryError, WrongPassphraseError, translate_error
from biogui.gallery.migrations import MIGRATIONS
from biogui.messages import _
from biogui.paths import is_writable


class _HintCompiler(SQLiteCompiler):
    """Renders `with_hint`, for `INDEXED BY`. The file has no statistics, so the planner may choose a poor index."""

    def get_from_hint_text(self, table: Any, text: str | None) -> str | None:
        return text


class FileDatabase(Database):
    _make_insert = staticmethod(sqlite.insert)
    _cached_state: object
    """The state of the file that `_cache` reflects."""

    def __init__(self, path: Path | None, passphrase: str = "", *, read_only: bool = False) -> None:
        """Open the existing file `path`, or a new in-memory database if `path` is None.

        A file that is `read_only` or not writable is left in its format, and reads as the current one.
        """
        self._write_protected = path is not None and not is_writable(path)
        super().__init__(passphrase, read_only or self._write_protected)
        self.path = self.address = path
        with self._translate_errors():
            self._attach_connection(self._read_file_id(), self._open_migrated(passphrase))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def execute_sql(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        """Run `sql` that only SQLite has, such as a PRAGMA."""
        with self._use_connection() as connection:
            return connection.execute(sql, values).fetchall()

    def execute_query(self, statement: Executable, **parameters: Any) -> list[tuple[Any, ...]]:
        with self._lock:
            rows = super().execute_query(statement, **parameters)
            if rows and any(isinstance(value, bytes) for value in rows[-1]):
                # When the last page of a long value is damaged, SQLCipher returns it and fails only the next read.
                self.execute_sql("SELECT 1 FROM state")
            return rows

    def query_cached(self, statement: Executable, **parameters: Any) -> Sequence[tuple[Any, ...]]:
        with self._use_connection() as connection:
            if connection.in_transaction:  # Its changes may be rolled back.
                return self.execute_query(statement, **parameters)
            # The first value counts the commits of other connections, and the second the changes of this one.
            state = connection.execute("PRAGMA data_version").fetchall(), connection.total_changes - self._log_changes
            if state != self._cached_state:
                self._cache.clear()
                self._cached_state = state
            return self._read_through_cache(statement, parameters)

    def begin_transaction(self) -> AbstractContextManager[None]:
        return self._run_transaction("BEGIN IMMEDIATE")

    def begin_snapshot(self) -> AbstractContextManager[None]:
        return self._run_transaction("BEGIN")

    @contextmanager
    def _run_transaction(self, begin: str) -> Iterator[None]:
        with self._use_connection() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute(begin)
            try:
                yield
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    @contextmanager
    def lock_exclusively(self) -> Iterator[None]:
        """Block other threads and processes across several transactions."""
        with self._lock:
            self.execute_sql("PRAGMA locking_mode = EXCLUSIVE")
            try:
                self.execute_sql("BEGIN EXCLUSIVE")
                self.execute_sql("COMMIT")
                yield
            finally:
                self.execute_sql("PRAGMA locking_mode = NORMAL")
                self.execute_sql("SELECT 1 FROM state")  # The next read releases the lock.

    def copy_into(self, destination: Database) -> None:
        if not isinstance(destination, FileDatabase):
            super().copy_into(destination)
            return

        def abort_if_busy(status: int, *_page_counts: int) -> None:
            if status == sqlcipher3.SQLITE_BUSY:  # The timeout has elapsed, and the library would retry indefinitely.
                raise sqlcipher3.OperationalError("database is locked")

        with self._use_connection() as source, destination._use_connection() as target:
            destination._cache.clear()
            source.backup(target, progress=abort_if_busy)

    def change_key(self, passphrase: str) -> None:
        quoted = quote_passphrase(passphrase)
        with self._use_connection() as connection:
            # SQLCipher reports a failure as an empty key, or not at all, so the result is read from the file.
            with suppress(sqlcipher3.Error):
                connection.execute(f"PRAGMA rekey = {quoted}")
            try:
                self.reconnect_with(passphrase)
            except WrongPassphraseError:
                self.reconnect_with(self.passphrase)
                raise GalleryError(
                    _("The passphrase is unchanged: the disk is full, or the gallery is busy, read-only or damaged.")
                ) from None

    def reconnect_with(self, passphrase: str) -> None:
        """Open the file that is now at `path` with `passphrase`. On an error, the present connection is kept."""
        with self._lock, self._translate_errors():
            file_id, connection = self._read_file_id(), self._open_migrated(passphrase)
            self._connection.close()
            self.reconnect_count += file_id != self._file_id
            self.passphrase = passphrase
            self._attach_connection(file_id, connection)

    def find_storage_problem(self) -> str:
        if self.path and (pages := self.execute_sql("PRAGMA cipher_integrity_check")):
            return _("{count} of its pages are damaged").format(count=len(pages))
        if (structure := self.execute_sql("PRAGMA main.integrity_check(1)")[0][0]) != "ok":
            return _("its structure is damaged ({cause})").format(cause=structure)
        if orphans := self.execute_sql("SELECT 1 FROM pragma_foreign_key_check(NULL, 'main')"):
            return _("{count} rows refer to a missing row").format(count=len(orphans))
        return ""

    def get_last_sample_id(self) -> int:
        return self.execute_sql("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'samples'")[0][0]

    def advance_sequences(self, last_sample_id: int) -> None:
        with self.begin_transaction():
            last_sample_id = max(last_sample_id, self.get_last_sample_id())
            self.execute_sql("DELETE FROM sqlite_sequence WHERE name = 'samples'")
            self.execute_sql("INSERT INTO sqlite_sequence VALUES ('samples', ?)", last_sample_id)

    def _execute_statement[Value](
        self, statement: Executable, parameters: Any, read_result: Callable[[Any], Value]
    ) -> Value:
        with self._use_connection() as connection:
            change_count = connection.total_changes
            result = read_result(self._core_connection.execute(statement, parameters))
            if is_log_write(statement):
                self._log_changes += connection.total_changes - change_count
            return result

    def _attach_connection(self, file_id: tuple[int, int] | None, connection: Any) -> None:
        self._file_id, self._connection = file_id, connection
        self._log_changes, self._cached_state = 0, None
        self._core_connection = wrap_connection("sqlite://", connection, module=sqlcipher3.dbapi2)
        self._core_connection.dialect.statement_compiler = _HintCompiler

    @contextmanager
    def _use_connection(self) -> Iterator[Any]:
        """Yield the connection under the thread lock. If another file has taken `path`, connect to that one first."""
        with self._lock, self._translate_errors():
            if not self._closed and not self._connection.in_transaction and self._read_file_id() != self._file_id:
                try:
                    self.reconnect_with(self.passphrase)
                except WrongPassphraseError:
                    raise sqlcipher3.DatabaseError("file is not a database") from None
            yield self._connection

    def _read_file_id(self) -> tuple[int, int] | None:
        if self.path is None:
            return None
        try:
            status = self.path.stat()
        except OSError as error:
            raise GalleryError(
                _("Cannot open the gallery {path}: {cause}.").format(path=self.path, cause=error.strerror)
            ) from error
        return status.st_dev, status.st_ino

    def _open_migrated(self, passphrase: str) -> Any:
        # A writable file is opened for writing even if `read_only`, so that a hot journal can be rolled back.
        connection = open_connection(self.path, passphrase, self._write_protected)
        try:
            pending = MIGRATIONS[self._read_version(connection) :]
            if self.read_only:
                connection.execute("PRAGMA foreign_keys = OFF")  # A temporary table cannot refer to a stored one.
                for migration in pending:
                    for statement in migration.additions:
                        connection.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE"))
                    for statement in migration.read_only_views:
                        connection.execute(statement)
                connection.execute("PRAGMA query_only = ON")
            elif pending:
                connection.execute("BEGIN IMMEDIATE")
                for migration in MIGRATIONS[self._read_version(connection) :]:  # Another process may have been first.
                    for statement in (*migration.additions, *migration.changes):
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
                connection.commit()
        except BaseException:
            connection.close()
            raise
        return connection

    def _read_version(self, connection: Any) -> int:
        ((version, table_count),) = connection.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        )
        if version > len(MIGRATIONS):
            raise GalleryError(
                _("{path} was saved by a newer biogui. Upgrade biogui to open it.").format(path=self.path)
            )
        if version == 0 and table_count:
            raise GalleryError(_("{path} is an encrypted database, but not a gallery.").format(path=self.path))
        return version

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise translate_error(error.orig or error, self.path) from error.orig
        except sqlcipher3.Error as error:
            raise translate_error(error, self.path) from error
