"""The operator's decision of an undecided identification, by an identity document."""

from biogui.engine.identification import Identification
from biogui.errors import BioguiError
from biogui.fusion.verdict import SUPPORT_EVIDENCE, Outcome
from biogui.gallery import Action, Gallery
from biogui.messages import _

_MAX_CANDIDATE_COUNT = 3


def list_candidate_ids(identification: Identification) -> list[str]:
    """Return the identified person, or for an undecided outcome those whom a trait supports, strongest first.

    One trait's evidence counts if it exceeds the total, so that both people of a conflict are listed.
    """
    verdict = identification.verdict
    if verdict.outcome is not Outcome.UNDECIDED:
        return [verdict.person] if verdict.person else []
    evidence: dict[str, list[float]] = {}
    for result in identification.results:
        for person_id, value in (result.ranking.evidence or {}).items():
            evidence.setdefault(person_id, []).append(value)
    strongest = {person_id: max(sum(values), *values) for person_id, values in evidence.items()}
    supported_ids = (person_id for person_id, value in strongest.items() if value >= SUPPORT_EVIDENCE)
    return sorted(supported_ids, key=lambda person_id: -strongest[person_id])[:_MAX_CANDIDATE_COUNT]


def confirm_identity(gallery: Gallery, identification: Identification, person_id: str) -> None:
    verdict = identification.verdict
    if verdict.outcome is not Outcome.UNDECIDED or person_id not in list_candidate_ids(identification):
        raise BioguiError(_("Only a candidate of an undecided identification can be confirmed by ID."))
    with gallery.begin_transaction():
        gallery.require_person(person_id)
        gallery.audit.record_event(Action.CONFIRMED_BY_ID, person_id, verdict.message.code.value)
