"""A stateful property test of the gallery against a dictionary."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from sqlalchemy import func, select

from biogui.gallery import Consent, Gallery, schema
from biogui.traits import Quality, Sample


class GalleryStateMachine(RuleBasedStateMachine):
    """Any sequence of changes leaves the gallery equal to a plain dictionary that had the same done to it."""

    names = st.sampled_from(["Ada", "ada", "李", "O'Neil; --"])
    traits = st.lists(st.sampled_from(["face", "ear"]), min_size=1, max_size=3)
    requires_person = precondition(lambda self: self.model)

    def __init__(self):
        super().__init__()
        self.gallery, self.model = Gallery.in_memory(), {}

    def make_samples(self, traits):
        return [(Sample(trait, np.zeros((8, 8), np.uint8), Quality(1)), {("any", "1"): b"x"}) for trait in traits]

    def select_person(self, index):
        return list(self.model)[index % len(self.model)]

    @rule(name=names, traits=traits)
    def enroll_person(self, name, traits):
        person = self.gallery.add_person(name, self.make_samples(traits), Consent.on_file(["face", "ear"]))
        self.model[person.id] = [name, len(traits)]

    @requires_person
    @rule(index=st.integers(0, 9), traits=traits)
    def add_samples(self, index, traits):
        self.gallery.add_samples(self.select_person(index), self.make_samples(traits))
        self.model[self.select_person(index)][1] += len(traits)

    @requires_person
    @rule(index=st.integers(0, 9), name=names)
    def rename_person(self, index, name):
        self.gallery.rename_person(self.select_person(index), name)
        self.model[self.select_person(index)][0] = name

    @requires_person
    @rule(index=st.integers(0, 9))
    def remove_sample_or_erase_person(self, index):
        person = self.select_person(index)
        if self.model[person][1] > 1 and index % 2:
            self.gallery.remove_sample(person, min(self.gallery.samples.get_person_samples(person)))
            self.model[person][1] -= 1
        else:
            self.gallery.erase_person(person)
            del self.model[person]

    @invariant()
    def matches_model(self):
        assert {p.id: [p.name, sum(p.samples.values())] for p in self.gallery.people()} == self.model
        assert self.gallery._database.query_value(select(func.count(schema.templates.c.sample))) == sum(
            n for _, n in self.model.values()
        )
        assert self.gallery.maintenance.find_problems() == []

    def teardown(self):
        self.gallery.close()


TestOperations = GalleryStateMachine.TestCase
TestOperations.settings = settings(max_examples=25, stateful_step_count=20)
