"""The checks before samples are saved: they must show one person, who is not in another record."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from biogui.engine.consistency import find_contradiction
from biogui.engine.duplicates import compute_match_evidence, find_duplicate_ids, select_probes
from biogui.engine.liveness import find_liveness_objection
from biogui.engine.pairwise import SampleGroups
from biogui.engine.search import Searcher, group_by_trait
from biogui.gallery import Gallery, Person
from biogui.messages import _
from biogui.traits import Sample


@dataclass(frozen=True)
class Review:
    contradiction: str = ""
    """Why the samples cannot be saved for this person, even with an override. Empty if they can."""
    duplicate: Person | None = None
    """Another enrolled person whom the samples match."""
    complete_traits: tuple[str, ...] = field(default=(), compare=False)
    """The traits of which the person would have every instance, such as both irises."""

    @property
    def problem(self) -> str:
        if self.duplicate and not self.contradiction:
            message = _("The samples match “{name}” ({id}), who is already enrolled.")
            return message.format(name=self.duplicate.name, id=self.duplicate.id)
        return self.contradiction


def review_samples(gallery: Gallery, searcher: Searcher, samples: Sequence[Sample], person_id: str | None) -> Review:
    """Check `samples` as those of a new person, or as additions for `person_id`."""
    if objection := find_liveness_objection(gallery, samples):
        return Review(str(objection))
    if review := review_file_digests(gallery, samples, person_id):
        return review
    stored = group_by_trait(list(gallery.samples.get_person_samples(person_id).values())) if person_id else {}
    groups_by_trait = [SampleGroups(new, stored.get(trait, [])) for trait, new in group_by_trait(samples).items()]
    evidence = compute_match_evidence(searcher, select_probes(groups_by_trait), [person_id] if person_id else [])
    duplicates = map(gallery.get_person, find_duplicate_ids(gallery, evidence, person_id))
    return Review(
        next(filter(None, map(find_contradiction, groups_by_trait)), ""),
        next(filter(None, duplicates), None),
        tuple(groups.trait.name for groups in groups_by_trait if groups.has_every_instance),
    )


def review_file_digests(gallery: Gallery, samples: Sequence[Sample], person_id: str | None) -> Review | None:
    """Return a refusal if the file of one of `samples` is in a record other than that of `person_id`."""
    for sample in samples:
        owner_ids = gallery.samples.find_file_owners([sample.digest])
        if person_id not in owner_ids and (owner := next(filter(None, map(gallery.get_person, owner_ids)), None)):
            message = _("The file {source} is already enrolled for “{name}” ({id}), so it cannot be another person's.")
            return Review(message.format(source=sample.source, name=owner.name, id=owner.id), owner)
    return None
