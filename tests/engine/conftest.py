import pytest

from biogui.engine import Engine


@pytest.fixture
def engine(backend, gallery_address):
    with Engine.open(gallery_address, "old", create=True) if backend == "server" else Engine.in_memory() as engine:
        yield engine


@pytest.fixture
def engine_pair(gallery_address):
    """Two engines on one gallery, whose passphrase is "old"."""
    with Engine.open(gallery_address, "old", create=True) as first, Engine.open(gallery_address, "old") as second:
        yield first, second
