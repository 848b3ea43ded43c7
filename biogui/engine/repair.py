"""The policy for repairing records: merging, deleting a mistake, renewing consent and replacing samples."""

from collections.abc import Sequence
from pathlib import Path

from biogui.engine.consistency import find_contradiction
from biogui.engine.pairwise import SampleGroups
from biogui.engine.search import group_by_trait
from biogui.errors import BioguiError
from biogui.fusion.reasons import TraitNames
from biogui.gallery import Consent, Gallery, Person
from biogui.messages import _
from biogui.traits import Sample


def merge_people(gallery: Gallery, kept_id: str, other_id: str) -> list[Path]:
    """Merge `other_id` into `kept_id`, and return the replaced galleries that had to be deleted.

    Raise `BioguiError` if their samples cannot be one person's.
    """
    if kept_id == other_id:
        raise BioguiError(_("A record cannot be merged with itself."))
    while True:  # The comparison is slow, so it runs without the write lock, and again if a record changes.
        revision = gallery.samples.get_revision()
        kept_samples, other_samples = map(gallery.samples.get_person_samples, (kept_id, other_id))
        kept, other = gallery.require_person(kept_id), gallery.require_person(other_id)
        _require_same_person(kept, other, list(kept_samples.values()), list(other_samples.values()))
        with gallery.begin_transaction():
            is_unchanged = gallery.samples.get_revision() == revision or all(
                gallery.samples.get_person_samples(person_id).keys() == samples.keys()
                for person_id, samples in ((kept_id, kept_samples), (other_id, other_samples))
            )
            if is_unchanged:
                gallery.repair.merge_people(gallery.require_person(kept_id), gallery.require_person(other_id))
                break
    return gallery.replaced.run_pending_sweep()


def delete_mistake(gallery: Gallery, person_id: str) -> list[Path]:
    """Erase the record `person_id`, and return the replaced galleries that had to be deleted."""
    with gallery.begin_transaction():
        gallery.repair.delete_mistake(gallery.require_person(person_id).id)
    return gallery.replaced.run_pending_sweep()


def renew_consent(gallery: Gallery, person_id: str, consent: Consent) -> None:
    """Store `consent`, which replaces the earlier ones and so has to cover every stored trait."""
    with gallery.begin_transaction():
        if uncovered := [trait for trait in gallery.require_person(person_id).samples if trait not in consent.traits]:
            message = _("The new consent does not cover the {traits}. Remove those samples first.")
            raise BioguiError(message.format(traits=TraitNames(uncovered)))
        gallery.renew_consent(person_id, consent)


def remove_replaced_samples(gallery: Gallery, person_id: str, new_samples: Sequence[Sample], last_old_id: int) -> None:
    """Remove the samples up to `last_old_id` of each trait in `new_samples`, except those from the same files."""
    new_files = {(sample.trait, sample.digest) for sample in new_samples if sample.digest}
    traits = {sample.trait for sample in new_samples}
    for sample_id, sample in gallery.samples.get_person_samples(person_id).items():
        if sample_id <= last_old_id and sample.trait in traits and (sample.trait, sample.digest) not in new_files:
            gallery.remove_sample(person_id, sample_id)
    for groups in map(SampleGroups, group_by_trait(new_samples).values()):
        if groups.has_every_instance:
            gallery.samples.mark_complete(person_id, groups.trait.name)


def _require_same_person(
    kept: Person, other: Person, kept_samples: Sequence[Sample], other_samples: Sequence[Sample]
) -> None:
    stored = group_by_trait(kept_samples)
    for trait, samples in group_by_trait(other_samples).items():
        if trait in stored and find_contradiction(SampleGroups(samples, stored[trait])):
            message = _(
                "“{other}” ({other_id}) was not merged into “{kept}” ({kept_id}), because their {trait} samples "
                "cannot be one person's. If some of those are wrong, remove them first."
            )
            raise BioguiError(
                message.format(other=other.name, other_id=other.id, kept=kept.name, kept_id=kept.id, trait=_(trait))
            )
