import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from biogui import messages
from tests.support.subjects import SyntheticSubjects

# Tests never download, and never see the user's own gallery, settings or models.
_home = tempfile.TemporaryDirectory(prefix="biogui-tests-")
for _kind in ("CACHE", "CONFIG", "DATA", "STATE"):
    os.environ[f"XDG_{_kind}_HOME"] = f"{_home.name}/{_kind.lower()}"
os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = os.environ["WIN_PD_OVERRIDE_APPDATA"] = _home.name
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("BIOGUI_MODELS", None)
for _name in [name for name in os.environ if name.startswith(("PG", "BIOGUI_PASSPHRASE", "BIOGUI_OPERATOR"))]:
    del os.environ[_name]
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["BIOGUI_LANGUAGE"] = "en"
messages.set_language("en")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_backends"):
        metafunc.parametrize("backend", ["file", "server"])


def pytest_unconfigure():
    _home.cleanup()


@pytest.fixture(scope="session")
def real_data():
    """The directory of real images and scores that BIOGUI_TEST_DATA names."""
    directory = Path(os.environ.get("BIOGUI_TEST_DATA", ""))
    if not (directory / "index.csv").is_file():
        pytest.skip("BIOGUI_TEST_DATA does not name a directory of real images")
    return directory


@pytest.fixture
def with_models(monkeypatch):
    """Make the pretrained models in the directory BIOGUI_TEST_MODELS available."""
    from biogui import models

    monkeypatch.setenv("BIOGUI_MODELS", os.environ.get("BIOGUI_TEST_MODELS", ""))
    if not all(map(models.find_model, models.MODELS)):
        pytest.skip("BIOGUI_TEST_MODELS does not name a directory with all the models")


@pytest.fixture(scope="session")
def synthetic_subjects():
    return SyntheticSubjects()


@pytest.fixture
def gallery_clock(monkeypatch):
    """Replace the gallery's clock with one whose `days` offset the test sets."""
    from tests.support.galleries import OffsetClock

    monkeypatch.setattr("biogui.gallery.clock.get_current_time", clock := OffsetClock())
    return clock


@pytest.fixture
def cheap_key_derivation(monkeypatch):
    from biogui.gallery import encryption
    from tests.support.galleries import use_cheap_key_derivation

    monkeypatch.setattr(encryption, "ARGON2_COST", encryption.Argon2Cost(iterations=1, lanes=1, memory_cost=8))
    with use_cheap_key_derivation():
        yield


@pytest.fixture(scope="session")
def postgres_server():
    """A real server on loopback. BIOGUI_TEST_REQUIRE_POSTGRESQL turns its absence from a skip into a failure."""
    from tests.support.postgresql import PostgresServer, find_program_directory

    if not find_program_directory():
        (pytest.fail if os.environ.get("BIOGUI_TEST_REQUIRE_POSTGRESQL") else pytest.skip)(
            "PostgreSQL is not installed"
        )
    with PostgresServer() as server:
        yield server


@pytest.fixture
def server_url(postgres_server, cheap_key_derivation):
    """The URL of an empty database."""
    return postgres_server.create_database()


@pytest.fixture
def backend():
    """Overridden for a test with the mark `both_backends`."""
    return "file"


@pytest.fixture
def gallery_address(backend, request, tmp_path, cheap_key_derivation):
    """A path or URL that holds no gallery yet."""
    return request.getfixturevalue("server_url") if backend == "server" else tmp_path / "gallery" / "g.db"
