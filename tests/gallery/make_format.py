"""Saves a gallery of two synthetic subjects in the current format: python -m tests.gallery.make_format"""

from pathlib import Path

from biogui.demo.people import make_people
from biogui.engine import Attempt, Consent, Engine
from biogui.gallery import GallerySettings
from biogui.gallery.migrations import FORMAT_VERSION

if __name__ == "__main__":
    with Engine.open(Path(__file__).parent / "formats" / f"{FORMAT_VERSION}.db", "formats", create=True) as engine:
        for person, traits in zip(make_people(2), (("face", "ear", "iris", "finger"), ("face",)), strict=True):
            samples = Attempt.from_images({trait: person.photograph(trait) for trait in traits}).samples
            skipped = {} if "iris" in traits else {"iris": "declined"}
            engine.enroll(person.name, samples, Consent("I agree.", traits), reference=person.name[0], skipped=skipped)
        engine.gallery.settings = GallerySettings(target_fpir=0.0005)
