"""No test here opens a connection."""

from pathlib import Path

import pytest

from biogui.addresses import parse_address
from biogui.errors import BioguiError
from biogui.gallery.backends.server_connection import make_connection_options


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ada:s3cret@db.test:5433/staff", "postgresql://ada@db.test:5433/staff"),
        ("postgres://ada:s3c:r?et@db.test/staff", "postgresql://ada@db.test/staff"),
        ("postgresql://db.test/staff?password=s3cret&sslmode=require", "postgresql://db.test/staff?sslmode=require"),
        ("postgresql:///staff?pass%77ord=s3cret&sslpassword=s3cret", "postgresql:///staff"),
    ],
)
def test_password_is_never_shown(url, shown):
    address = parse_address(url)
    assert (str(address), repr(address), address.name) == (shown, shown, "staff")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:s3c/ret@db.test/staff",
        "postgresql://ada:s3c@ret@db.test/staff",
        "postgresql://ada:s3c%zz@db.test/staff",
        "postgresql://ada:s3c@db.test/staff?unknown=1",
        "postgresql://ada:s3c@db.test/staff?sslmode=prefer",
        "postgresql://ada:s3c@/staff?service=office",
        "mysql://ada:s3c@db.test/staff",
    ],
)
def test_invalid_or_unencrypted_url_is_refused_without_its_password(url):
    with pytest.raises(BioguiError) as error:
        make_connection_options(parse_address(url))
    assert "s3c" not in str(error.value)


@pytest.mark.parametrize(
    ("url", "environment", "sslmode"),
    [
        ("postgresql:///staff", {}, None),
        ("postgresql://localhost,[::1],127.0.0.1/staff", {}, None),
        ("postgresql://%2Frun%2Fpostgresql/staff", {}, None),
        ("postgresql://db.test/staff", {}, "require"),
        ("postgresql://localhost,db.test/staff", {}, "require"),
        ("postgresql://localhost/staff?hostaddr=192.0.2.1", {}, "require"),
        ("postgresql:///staff", {"PGHOST": "db.test"}, "require"),
        ("postgresql://db.test/staff", {"PGSSLMODE": "verify-full"}, "verify-full"),
        ("postgresql://db.test/staff?sslrootcert=system", {}, "verify-full"),
    ],
)
def test_tls_is_required_unless_the_server_is_local(url, environment, sslmode, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert make_connection_options(parse_address(url)).get("sslmode") == sslmode


@pytest.mark.parametrize("text", ["staff.db", "C://galleries/staff.db", "postgresql.db"])
def test_other_text_is_a_path(text):
    assert parse_address(text) == Path(text)
