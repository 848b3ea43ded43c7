"""Synthetic subjects for tests. biogui is imported late, since conftest.py has to set the environment first."""

import os
from functools import cache


class SyntheticSubjects:
    """Subjects by index. Each image is rendered and extracted once per test session."""

    TRAITS = ("face", "ear", "iris")

    def __init__(self):
        from biogui.demo.people import make_people

        self.people = make_people(24, 0)
        self.get_image = cache(lambda person, trait, shot=0: self.people[person].photograph(trait, shot))
        self._cached_sample = cache(self._extract_sample)

    def get_sample(self, person, trait, shot=0):
        return self._cached_sample(person, trait, shot, os.environ.get("BIOGUI_MODELS") if trait == "face" else None)

    def _extract_sample(self, person, trait, shot, models):
        from biogui.traits import TRAITS, Sample

        sample = TRAITS[trait].extract_sample(self.get_image(person, trait, shot))
        assert isinstance(sample, Sample), sample
        return sample

    def make_attempt(self, person=None, shot=5, **subjects_by_trait):
        """Return an attempt with all traits of `person`, or with each trait from its `subjects_by_trait`."""
        from biogui.engine import Attempt

        subjects_by_trait = subjects_by_trait or dict.fromkeys(self.TRAITS, person)
        return Attempt(tuple(self.get_sample(subject, trait, shot) for trait, subject in subjects_by_trait.items()))

    def enroll_subject(self, engine, person, traits=TRAITS, name=None, **options):
        from biogui.engine import Consent

        samples = [self.get_sample(person, trait) for trait in traits]
        return engine.enroll(name or self.people[person].name, samples, Consent.on_file(traits), **options)

    def write_images(self, directory, person, shot=0, traits=TRAITS):
        """Write `<directory>/<trait>/<shot>.jpg` for each of `traits`."""
        from biogui.formats.images import encode_jpeg

        for trait in traits:
            (directory / trait).mkdir(parents=True, exist_ok=True)
            (directory / trait / f"{shot}.jpg").write_bytes(encode_jpeg(self.get_image(person, trait, shot)))
        return directory
