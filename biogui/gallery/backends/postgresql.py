"""The PostgreSQL backend. Values are encrypted on the station; see `encryption`.

The one row of the table `head` is the write lock, holds the wrapped data key, and points to the newest entry of the
change log `commits`. Since commits are serialized, a station that has read position N has seen all earlier ones.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from time import monotonic
from typing import Any, NamedTuple

import psycopg
from cryptography.exceptions import InvalidTag
from sqlalchemy import Executable, UpdateBase
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import DBAPIError

from biogui.addresses import ServerUrl
from biogui.gallery import schema
from biogui.gallery.backends.server_connection import SCHEMA_NAME, connect_to_server, translate_server_error
from biogui.gallery.database import Database, is_log_write, wrap_connection
from biogui.gallery.encryption import Argon2Cost, Cipher, WrappedKey, generate_key, unwrap_key
from biogui.gallery.errors import (
    ConnectionLostError,
    DamagedGalleryError,
    GalleryError,
    PassphraseChangedError,
    UnknownOutcomeError,
    WrongPassphraseError,
)
from biogui.gallery.migrations import FORMAT_VERSION
from biogui.gallery.staging import create_temporary_database
from biogui.messages import _

RECONNECT_INTERVAL_SECONDS = 1.0
"""After a failed connection attempt, queries fail at once for this long, instead of each waiting for its timeout."""
_LOG_LENGTH = 100_000
"""The commits that are kept. A station that is further behind reloads its index."""
_CREATE_SERVER_OBJECTS = """
    CREATE TABLE head (
        format integer NOT NULL, position bigint NOT NULL, token text NOT NULL, data_token text NOT NULL,
        salt bytea, cost integer[], wrapped_key bytea);
    CREATE TABLE commits (position bigint PRIMARY KEY, token text NOT NULL);
    CREATE FUNCTION log_removals() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$ BEGIN
        INSERT INTO removed_samples SELECT removals + row_number() OVER (ORDER BY id), id FROM removed, state;
        UPDATE state SET removals = removals + (SELECT count(*) FROM removed);
        RETURN NULL;
    END $$;
    CREATE TRIGGER count_removals AFTER DELETE ON samples REFERENCING OLD TABLE AS removed
        FOR EACH STATEMENT EXECUTE FUNCTION log_removals();
    INSERT INTO state VALUES (0, 0, 0);
    INSERT INTO maintenance VALUES (NULL, 0)"""
_pinned_database: ContextVar[Database | None] = ContextVar("pinned_database", default=None)


class _Head(NamedTuple):
    position: int
    token: str
    """The random id of the commit at `position`."""
    data_token: str
    """The id of the newest commit that changed more than a log table."""


class ServerDatabase(Database):
    _make_insert = staticmethod(postgresql.insert)
    address: ServerUrl

    def __init__(self, url: ServerUrl, passphrase: str, read_only: bool) -> None:
        """Connect to `url` without reading a gallery. Use `open_gallery` or `create_gallery`."""
        super().__init__(passphrase, read_only)
        self.address = url
        self._cipher: Cipher | None = None
        self._wrapped_key: WrappedKey | None = None
        self._head = _Head(0, "", "")
        self._is_in_transaction = self._has_written = self._has_changed_data = False
        self._next_attempt_time, self._connection_problem = 0.0, ""
        self._connect_to_server()

    @classmethod
    def open_gallery(cls, url: ServerUrl, passphrase: str, *, read_only: bool = False) -> ServerDatabase:
        database = cls(url, passphrase, read_only)
        try:
            database.reconnect_with(passphrase)
        except BaseException:
            database.close()
            raise
        return database

    @classmethod
    @contextmanager
    def create_gallery(cls, url: ServerUrl, passphrase: str) -> Iterator[ServerDatabase]:
        """Yield a new, empty gallery at `url`. It is created, with the block's changes, in one transaction."""
        cipher, wrapped_key = generate_key(passphrase)
        with closing(cls(url, passphrase, read_only=False)) as database:
            database._is_in_transaction = database._has_changed_data = True
            database._run_sql("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0")
            database._run_sql("SELECT pg_advisory_xact_lock(hashtext(%s))", SCHEMA_NAME)  # Two stations may race.
            if database._holds_gallery():
                raise GalleryError(_("{url} already holds a gallery, which is never overwritten.").format(url=url))
            database._run_sql(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA_NAME}")
            with database._translate_errors():
                schema.metadata.create_all(database._core_connection, checkfirst=False)
            database._run_sql(_CREATE_SERVER_OBJECTS)
            database._run_sql("INSERT INTO head VALUES (%s, 0, '', '')", FORMAT_VERSION)
            database._store_key(cipher, wrapped_key)
            yield database
            database._run_sql("ANALYZE people, samples, templates, audit")
            database._commit_writes()

    @classmethod
    def holds_gallery(cls, url: ServerUrl) -> bool:
        with closing(cls(url, "", read_only=True)) as database:
            return database._holds_gallery()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def execute_query(self, statement: Executable, **parameters: Any) -> list[tuple[Any, ...]]:
        with self._lock:
            rows = super().execute_query(statement, **parameters)
            if not rows and not isinstance(statement, UpdateBase):
                self._refresh_head()  # A value that is encrypted with a replaced key matches nothing.
            return rows

    def query_cached(self, statement: Executable, **parameters: Any) -> Sequence[tuple[Any, ...]]:
        with self._lock:
            if self._has_changed_data:
                return self.execute_query(statement, **parameters)
            self._refresh_head()
            return self._read_through_cache(statement, parameters)

    @contextmanager
    def pin_cache(self) -> Iterator[None]:
        with self._lock:
            self._refresh_head()
        with _pinned_database.set(self):
            yield

    def begin_transaction(self) -> AbstractContextManager[None]:
        return self._run_transaction("BEGIN ISOLATION LEVEL READ COMMITTED;", "FOR UPDATE OF head")

    def begin_snapshot(self) -> AbstractContextManager[None]:
        return self._run_transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;")

    @contextmanager
    def lock_exclusively(self) -> Iterator[None]:
        with self.begin_transaction():
            self._run_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield

    def is_committed(self, token: str) -> bool:
        with self.begin_transaction():  # The write lock waits for the lost connection's transaction to end.
            return bool(self._run_sql("SELECT 1 FROM commits WHERE token = %s", token))

    def change_key(self, passphrase: str) -> None:
        """Replace the data key too, so that the old passphrase and an old dump do not decrypt later data."""
        new_key = generate_key(passphrase)
        with self._lock, create_temporary_database(passphrase) as copy:
            old_cipher, old_wrapped_key = self._cipher, self._wrapped_key
            try:
                with self.lock_exclusively():
                    self.copy_into(copy)
                    self._store_key(*new_key)
                    copy.copy_into(self)
            except BaseException:
                self._use_key(old_cipher, old_wrapped_key)
                raise
            self.passphrase = passphrase

    def reconnect_with(self, passphrase: str) -> None:
        with self._lock:
            _head, wrapped_key, _is_continuous = self._retry_once(self._read_head)
            if (cipher := unwrap_key(wrapped_key, passphrase)) is None:
                raise WrongPassphraseError(_("That is not the passphrase of {url}.").format(url=self.address))
            self._use_key(cipher, wrapped_key)
            self.passphrase = passphrase
            self._synchronize_head()

    def find_storage_problem(self) -> str:
        with self.begin_snapshot():
            for table in schema.metadata.sorted_tables:
                try:
                    for _rows in self.read_table(table):
                        pass
                except DamagedGalleryError:
                    return _("a value in the table {table} is damaged or was modified").format(table=table.name)
        return ""

    def get_last_sample_id(self) -> int:
        return self._retry_once(lambda: self._run_sql("SELECT last_value FROM samples_id_seq"))[0][0]

    def advance_sequences(self, last_sample_id: int) -> None:
        for table in schema.metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sequence = f"{table.name}_{column.name}_seq"
                highest_id = f"(SELECT max({column.name}) FROM {table.name})"
                self._run_sql(
                    f"SELECT setval('{sequence}', greatest(last_value, %s, {highest_id})) FROM {sequence}",
                    last_sample_id if table is schema.samples else 0,
                )

    def _execute_statement[Value](
        self, statement: Executable, parameters: Any, read_result: Callable[[Any], Value]
    ) -> Value:
        def run_statement() -> Value:
            try:
                with self._translate_errors():
                    return read_result(self._core_connection.execute(statement, parameters))
            except InvalidTag:
                if not self._is_in_transaction:
                    self._synchronize_head()  # This raises if the cause is a new key.
                message = _("The gallery {path} is damaged. Restore it from a backup.")
                raise DamagedGalleryError(message.format(path=self.address)) from None

        with self._lock:
            if not isinstance(statement, UpdateBase):
                return self._retry_once(run_statement)
            with self.begin_transaction():
                self._has_written = True
                self._has_changed_data |= not is_log_write(statement)
                return run_statement()

    @contextmanager
    def _run_transaction(self, begin: str, lock_clause: str = "") -> Iterator[None]:
        with self._lock:
            if self._is_in_transaction:
                yield
                return
            try:
                self._synchronize_head(begin, lock_clause)
                self._is_in_transaction = True
                yield
                if self._has_written:
                    self._commit_writes()
            finally:
                self._is_in_transaction = self._has_written = self._has_changed_data = False
                if self._connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                    with suppress(ConnectionLostError):  # The server rolls back.
                        self._run_sql("ROLLBACK")

    def _commit_writes(self) -> None:
        """Append to the change log and commit, in one round trip."""
        position, token = self._head.position + 1, secrets.token_hex(16)
        data_token = token if self._has_changed_data else self._head.data_token
        try:
            self._run_sql(
                """UPDATE head SET position = %s, token = %s, data_token = %s;
                INSERT INTO commits SELECT position, token FROM head;
                DELETE FROM commits WHERE position = %s; COMMIT""",
                *(position, token, data_token, position - _LOG_LENGTH),
            )
        except ConnectionLostError as error:
            message = _("The connection to {url} was lost while saving. Try again: nothing is saved twice.")
            raise UnknownOutcomeError(message.format(url=self.address), token) from error
        self._accept_head(_Head(position, token, data_token))

    def _refresh_head(self) -> None:
        if not self._is_in_transaction and _pinned_database.get() is not self:
            self._synchronize_head()

    def _synchronize_head(self, begin: str = "", lock_clause: str = "") -> None:
        """Read the head of the change log, after the statement `begin`, and invalidate what is out of date."""
        head, wrapped_key, is_continuous = self._retry_once(lambda: self._read_head(begin, lock_clause))
        if wrapped_key != self._wrapped_key:
            message = _("The gallery {path} can no longer be read. Its passphrase was changed elsewhere.")
            raise PassphraseChangedError(message.format(path=self.address))
        self.reconnect_count += not is_continuous  # For example, the server was restored from its own backup.
        self._accept_head(head)

    def _read_head(self, begin: str = "", lock_clause: str = "") -> tuple[_Head, WrappedKey, bool]:
        """Return the head, the key, and whether the log still holds the last commit that this station saw."""
        ((version, *head, salt, cost, ciphertext, known_token),) = self._run_sql(
            f"""{begin} SELECT format, position, token, data_token, salt, cost, wrapped_key,
            (SELECT token FROM commits WHERE position = %s) FROM head {lock_clause}""",
            self._head.position,
        )
        if version > FORMAT_VERSION:
            message = _("{path} was saved by a newer biogui. Upgrade biogui to open it.")
            raise GalleryError(message.format(path=self.address))
        return _Head(*head), WrappedKey(salt, Argon2Cost(*cost), ciphertext), known_token == self._head.token

    def _accept_head(self, head: _Head) -> None:
        if head.data_token != self._head.data_token:
            self._cache.clear()
        self._head = head

    def _holds_gallery(self) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'head'"
        return bool(self._run_sql(query, SCHEMA_NAME))

    def _store_key(self, cipher: Cipher, wrapped_key: WrappedKey) -> None:
        salt, cost, ciphertext = wrapped_key
        self._run_sql("UPDATE head SET salt = %s, cost = %s, wrapped_key = %s", salt, list(cost), ciphertext)
        self._use_key(cipher, wrapped_key)

    def _use_key(self, cipher: Cipher | None, wrapped_key: WrappedKey | None) -> None:
        self._cipher, self._wrapped_key = cipher, wrapped_key
        self._core_connection.dialect.cipher = cipher  # type: ignore[attr-defined]  # `Encrypted` reads it.

    def _retry_once[Value](self, read: Callable[[], Value]) -> Value:
        """Call `read`, which must be safe to repeat. Outside a transaction, reconnect if the connection is lost."""
        try:
            return read()
        except ConnectionLostError:
            if self._is_in_transaction or self._closed:
                raise
        self._connect_to_server()
        return read()

    def _connect_to_server(self) -> None:
        if monotonic() < self._next_attempt_time:
            raise ConnectionLostError(self._connection_problem)
        try:
            self._connection = connect_to_server(self.address, read_only=self.read_only)
        except ConnectionLostError as error:
            self._next_attempt_time, self._connection_problem = monotonic() + RECONNECT_INTERVAL_SECONDS, str(error)
            raise
        with self._translate_errors():
            self._core_connection = wrap_connection("postgresql+psycopg://", self._connection, use_native_hstore=False)
        self._use_key(self._cipher, self._wrapped_key)

    def _run_sql(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        """Send the statements of `sql` in one round trip, and return the rows of the last."""
        with self._lock, self._translate_errors(), psycopg.ClientCursor(self._connection) as cursor:
            cursor.execute(sql, values or None)
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = getattr(error, "orig", error)
            if getattr(getattr(cause, "diag", None), "severity_nonlocalized", None) in ("FATAL", "PANIC"):
                self._connection.close()
            raise translate_server_error(cause, self.address, is_disconnected=self._connection.closed) from cause
