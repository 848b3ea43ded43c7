import numpy as np
import pytest

from biogui.gallery import Consent, Gallery
from biogui.traits import Quality, Sample


@pytest.fixture(scope="session")
def add_person():
    """A function that saves a person with two samples of noise, which fill several pages."""

    def add_noise_person(gallery, name):
        rng = np.random.default_rng(list(name.encode()))
        samples = [
            (Sample(trait, rng.integers(0, 255, (128, 128), np.uint8), Quality(1), digest=rng.bytes(32)), {})
            for trait in ("face", "ear")
        ]
        return gallery.add_person(name, samples, Consent.on_file(["face", "ear"]))

    return add_noise_person


@pytest.fixture
def populated_gallery(tmp_path, add_person):
    gallery = Gallery.create_empty(tmp_path / "g.db", "old")
    for name in ("Ada", "Ben", "Cy"):
        add_person(gallery, name)
    yield gallery
    gallery.close()
