"""Text formatting of results."""

from typing import NamedTuple

from biogui.fusion.inspection import join_words
from biogui.fusion.lists import RankList, enumerate_ranks
from biogui.fusion.spec import MethodSpec
from biogui.fusion.verdict import Outcome
from biogui.messages import N_, _
from biogui.traits import TRAITS, Quality
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.text import lowercase_first

_ORDINALS = (
    N_("first"), N_("second"), N_("third"), N_("fourth"), N_("fifth"),
    N_("sixth"), N_("seventh"), N_("eighth"), N_("ninth"), N_("tenth"),
)  # fmt: skip
_QUALITY_DEFECTS = {
    "size": N_("too small"),
    "focus": N_("blurred"),
    "exposure": N_("badly lit"),
    "pose": N_("turned away"),
    "occlusion": N_("partly hidden"),
}


class Headline(NamedTuple):
    tone: str
    icon: str
    title: str
    detail: str


def build_headline(view_model: ResultsViewModel) -> Headline:
    """Return the banner text. Only an identified person is named, since any other leader may be a false match."""
    if view_model.identification is None:
        detail = _("No verdict: lists from a file say who comes first, not whether that is the right person.")
        return Headline("neutral", "file-table-outline", view_model.source, detail)
    verdict = view_model.identification.verdict
    if verdict.outcome is Outcome.IDENTIFIED and verdict.person is not None:
        if view_model.is_erased(verdict.person):
            return Headline("neutral", "account-off-outline", _("Identified: someone since erased"), verdict.reason)
        title = _("Identified: {name}").format(name=view_model.get_name(verdict.person))
        return Headline("good", "check-circle", title, describe_ranks(view_model, verdict.person))
    if verdict.outcome is Outcome.UNDECIDED:
        trait = TRAITS.get(verdict.helpful_trait or "")
        instruction = (
            _("Capture the {trait}: {instruction}.").format(
                trait=_(trait.name), instruction=lowercase_first(trait.instruction)
            )
            if trait
            else _("Check an identity document, or capture again.")
        )
        return Headline("warning", "help-circle", _("Undecided"), f"{verdict.reason} {instruction}")
    if verdict.outcome is Outcome.NOT_ENROLLED:
        instruction = _("The lists show only who is least unlike them.") if view_model.recorded.voting_lists else ""
        return Headline("bad", "account-cancel", _("Not enrolled"), f"{verdict.reason} {instruction}".strip())
    return Headline("neutral", "image-off-outline", _("No usable sample"), verdict.reason)


def describe_ranks(view_model: ResultsViewModel, person: str) -> str:
    """Return each trait's rank of `person`, such as "Face and iris put Ada first; the ear (blurred) put Ada third"."""
    by_rank: dict[tuple[float, str], list[str]] = {}
    name = view_model.get_short_name(person)
    for result in view_model.identification.results if view_model.identification else ():
        rank_description = _describe_rank(result.ranking, person, name)
        defect = (
            f" ({describe_quality_defect(result.quality)})"
            if rank_description[0] > 1 and result.quality.grade != "good"
            else ""
        )
        by_rank.setdefault(rank_description, []).append(_(result.trait) + defect)
    clauses = [
        f"{join_words(traits) if len(traits) > 1 else _('the {trait}').format(trait=traits[0])} {clause}"
        for (_rank, clause), traits in sorted(by_rank.items())
    ]
    sentence = "; ".join(clauses)
    return f"{sentence[:1].upper()}{sentence[1:]}."


def describe_quality_defect(quality: Quality) -> str:
    worst = min(quality.measures, key=quality.measures.__getitem__, default="")
    return _(_QUALITY_DEFECTS.get(worst, N_("{grade} quality"))).format(grade=_(quality.grade))


def format_refusals(view_model: ResultsViewModel) -> list[str]:
    refused = view_model.identification.refused if view_model.identification else ()
    return [f"{item.source}: {item.reason}" for item in refused]


def format_consensus_value(method: MethodSpec, value: float) -> str:
    """Format `value`. A stationary probability is shown as a fraction, since a percentage suggests a confidence."""
    return f"{value:.2f}" if method.is_chain else f"{value:.4g}"


def format_score(score: float) -> str:
    return f"{score:.3f}" if abs(score) < 10 else f"{score:.4g}"


def _describe_rank(ranking: RankList, person: str, name: str) -> tuple[float, str]:
    if person in ranking.unenrolled:
        return float("inf"), _("had nothing enrolled for {name}").format(name=name)
    ranks = {listed: rank for rank, listed in enumerate_ranks(ranking.tiers)}
    rank = ranks.get(person, len(_ORDINALS) + 1)
    if rank > len(_ORDINALS):
        return len(_ORDINALS) + 1, _("put {name} far down").format(name=name)
    is_tied = list(ranks.values()).count(rank) > 1
    clause = _("put {name} joint {ordinal}") if is_tied else _("put {name} {ordinal}")
    return rank, clause.format(name=name, ordinal=_(_ORDINALS[rank - 1]))
