"""Connections to a PostgreSQL server, the rule for TLS, and the translation of the driver's errors."""

import ipaddress
import os
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from biogui.addresses import ServerUrl
from biogui.gallery.errors import ConnectionLostError, DamagedGalleryError, GalleryError
from biogui.messages import N_, _

SCHEMA_NAME = "biogui"
_ENCRYPTED_MODES = ("require", "verify-ca", "verify-full")
_DEFAULT_OPTIONS = {
    "fallback_application_name": "biogui",
    # Without these, a pulled cable blocks a query for many minutes.
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
_CONNECT_TIMEOUT_SECONDS = "5"
_SESSION_SETTINGS = (
    f"search_path = {SCHEMA_NAME}",
    "synchronous_commit = on",  # An acknowledged commit survives a crash of the server.
    "lock_timeout = '30s'",
    "idle_in_transaction_session_timeout = '20s'",  # A station that disappears must release the write lock.
    "extra_float_digits = 3",  # Times are compared for equality, so they must not be rounded.
)
_ERRORS: dict[type[BaseException], tuple[type[GalleryError], str]] = {
    errors.LockNotAvailable: (
        GalleryError,
        N_("The gallery {path} is being changed by another program. Try again when that has finished."),
    ),
    errors.DiskFull: (
        GalleryError,
        N_("The gallery {path} cannot grow, because the disk is full. Free some space; all saved data is safe."),
    ),
    errors.DataCorrupted: (DamagedGalleryError, N_("The gallery {path} is damaged. Restore it from a backup.")),
}


def make_connection_options(url: ServerUrl) -> dict[str, Any]:
    """Return the libpq options for `url`, with TLS unless every host is a Unix socket or a loopback address."""
    try:
        options: dict[str, Any] = _DEFAULT_OPTIONS | conninfo_to_dict(url.secret_text)
    except psycopg.Error, ValueError:  # The driver's message would quote the password.
        raise GalleryError(
            _("That is not a valid PostgreSQL URL. Its form is postgresql://user@host:port/database.")
        ) from None

    def get_option(name: str) -> str:
        return options.get(name, os.environ.get(f"PG{name.upper()}", ""))

    options.setdefault("connect_timeout", get_option("connect_timeout") or _CONNECT_TIMEOUT_SECONDS)
    has_service = bool(get_option("service"))  # Its file may name any host, and overrides the environment.
    if not has_service and all(map(_is_local_host, f"{get_option('host')},{get_option('hostaddr')}".split(","))):
        return options
    default_mode = "verify-full" if get_option("sslrootcert") == "system" else "require"
    mode = options.get("sslmode") if has_service else get_option("sslmode") or default_mode
    if mode not in _ENCRYPTED_MODES:
        message = _("{url} may be another computer, so it needs TLS. Add sslmode=verify-full or sslmode=require.")
        raise GalleryError(message.format(url=url))
    return options | {"sslmode": mode}


def connect_to_server(url: ServerUrl, *, read_only: bool = False) -> psycopg.Connection[Any]:
    settings = (*_SESSION_SETTINGS, *(["default_transaction_read_only = on"] if read_only else []))
    try:
        connection = psycopg.connect(**make_connection_options(url), autocommit=True, client_encoding="utf8")
        try:
            connection.execute("; ".join(f"SET {setting}" for setting in settings))
        except BaseException:
            connection.close()
            raise
    except psycopg.Error as error:
        message = _("The server of {url} cannot be reached, or refuses this station ({cause}).")
        raise ConnectionLostError(message.format(url=url, cause=_get_first_line(error))) from None
    return connection


def translate_server_error(error: BaseException, url: ServerUrl, *, is_disconnected: bool) -> GalleryError:
    if is_disconnected:
        return ConnectionLostError(_("The connection to {url} was lost. Try again.").format(url=url))
    error_class, template = _ERRORS.get(type(error), (GalleryError, N_("The gallery {path} cannot be used ({cause}).")))
    return error_class(_(template).format(path=url, cause=_get_first_line(error)))


def _is_local_host(host: str) -> bool:
    try:
        return host in ("", "localhost") or host.startswith(("/", "@")) or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _get_first_line(error: BaseException) -> str:
    return " ".join(str(error).partition("\n")[0].split())
