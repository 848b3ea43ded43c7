"""The address of a gallery: a file's path or a PostgreSQL URL. The first window uses this, so it imports no driver."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from biogui.errors import BioguiError
from biogui.messages import _

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+]+)://", re.IGNORECASE)
_SECRET_PARAMETERS = {"password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"}


@dataclass(frozen=True, repr=False)
class ServerUrl:
    """A libpq connection URL. `str` and `repr` omit its passwords."""

    secret_text: str

    def __str__(self) -> str:
        location, _separator, query = re.sub(r"(://[^:@/]*):[^@/]*@", r"\1@", self.secret_text).partition("?")
        kept = [item for item in query.split("&") if unquote(item.partition("=")[0]).lower() not in _SECRET_PARAMETERS]
        return f"{location}?{'&'.join(kept)}".removesuffix("?")

    __repr__ = __str__

    def add_password(self, password: str) -> ServerUrl:
        separator = "&" if "?" in self.secret_text else "?"
        return ServerUrl(f"{self.secret_text}{separator}password={quote(password, safe='')}")

    @property
    def name(self) -> str:
        """The name of the database, as a title."""
        return unquote(str(self).partition("?")[0].partition("://")[2].partition("/")[2]) or "PostgreSQL"


type GalleryAddress = Path | ServerUrl


def parse_address(address: GalleryAddress | str) -> GalleryAddress:
    """Return `address` as a URL if it is text that starts with a scheme, and otherwise as a path."""
    if isinstance(address, ServerUrl):
        return address
    if not isinstance(address, str) or not (scheme := _SCHEME.match(address)):
        return Path(address).expanduser()
    if scheme[1].lower() not in ("postgresql", "postgres"):
        raise BioguiError(_("A gallery is a file or a postgresql:// URL, not {scheme}://.").format(scheme=scheme[1]))
    remainder = address[scheme.end() :].strip()
    # libpq would read part of such a password as the host or database, and quote it in its errors.
    if "@" in remainder and ("/" in remainder.partition("@")[0] or remainder.count("@") > 1):
        raise BioguiError(_("In a user name or password in a URL, write @ as %40 and / as %2F."))
    return ServerUrl(f"postgresql://{remainder}")
