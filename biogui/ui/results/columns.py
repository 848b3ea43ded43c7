"""The content of the rank board's columns, independent of drawing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from biogui.fusion.lists import RankList, Tiers, enumerate_ranks
from biogui.messages import _
from biogui.traits import TRAITS, Quality
from biogui.ui.results.formatting import format_consensus_value, format_score
from biogui.ui.results.view_model import ResultsViewModel
from biogui.ui.text import format_trait_title

_MIN_TRAIT_COLUMNS = 3
"""Traits that were not captured get placeholder columns only up to this column count."""
_MIN_EVIDENCE, _MAX_EVIDENCE = -10.0, 30.0
"""The ends of every evidence bar. The threshold is 27.6 for 100,000 people at a target FPIR of 1e-7."""


class Entry(NamedTuple):
    person: str
    rank: str
    """Such as "2", or "2=" in a tie."""
    value: str
    length: float
    """The position of the bar's end on its track, from 0 to 1."""
    detail: str = ""
    evidence: float | None = None
    """The log likelihood ratio. If it is given, the bar runs from `scale_evidence(0)` on a fixed scale."""


@dataclass
class Column:
    title: str
    caption: str = ""
    icon: str = "format-list-numbered"
    trait: str | None = None
    quality: Quality | None = None
    entries: list[Entry] = field(default_factory=list)
    notice: str = ""
    """The text displayed when `entries` is empty."""
    disabled: bool = False
    threshold: float | None = None
    """The total evidence that an identification needs. Only the consensus has one."""


def scale_evidence(evidence: float) -> float:
    """Return the position of `evidence` on a bar's track, clipped to the range 0 to 1."""
    return min(1.0, max(0.0, (evidence - _MIN_EVIDENCE) / (_MAX_EVIDENCE - _MIN_EVIDENCE)))


def build_columns(view_model: ResultsViewModel) -> list[Column]:
    """Return one column for each trait or list, followed by the consensus.

    Empty columns come first, so that no connector has to cross one.
    """
    lists = [_build_list_column(view_model, ranking) for ranking in view_model.inspection.lists]
    if view_model.identification is not None:
        present = {column.trait for column in lists}
        submitted = {sample.trait for sample in view_model.samples} | {
            item.trait for item in view_model.identification.refused
        }
        absent = [trait for trait in TRAITS if trait not in present]
        lists += [_build_missing_column(view_model, trait) for trait in absent if trait in submitted]
        unsubmitted = [trait for trait in absent if trait not in submitted]
        lists += [
            _build_missing_column(view_model, trait) for trait in unsubmitted[: max(0, _MIN_TRAIT_COLUMNS - len(lists))]
        ]
        position = {trait: index for index, trait in enumerate(TRAITS)}
        lists.sort(key=lambda column: position.get(column.trait or "", len(position)))
    lists.sort(key=lambda column: bool(column.entries))
    return [*lists, _build_consensus_column(view_model)]


def _build_list_column(view_model: ResultsViewModel, ranking: RankList) -> Column:
    column = Column(
        ranking.matcher,
        _("scores, relative bars") if ranking.scores else _("ranks"),
        notice=_("Nobody is listed."),
    )
    column.disabled = ranking.matcher in view_model.inspection.settings.disabled_matchers
    result = view_model.get_trait_result(ranking.matcher)
    trait = TRAITS.get(result.trait if result else ranking.matcher.partition(".")[0].lower())
    column.icon = trait.icon if trait else column.icon
    if result is not None:
        column.title, column.caption = format_trait_title(result.trait), ranking.matcher
        column.trait, column.quality = result.trait, result.quality
        column.notice = _("Nobody has enrolled this trait, so the {trait} casts no votes.").format(
            trait=_(result.trait)
        )
    lengths = _get_bar_lengths(ranking.scores.values())
    for rank, person in _format_ranks(ranking.tiers):
        score, evidence = ranking.scores.get(person), (ranking.evidence or {}).get(person)
        if score is None:
            column.entries.append(Entry(person, rank, "", 0))
        else:
            detail = _("score {score:.6g}").format(score=score) + (
                "" if evidence is None else _("\nevidence {evidence:+.1f} (log ratio)").format(evidence=evidence)
            )
            if evidence is None and result is not None:  # An uncalibrated matcher gives no evidence.
                evidence = 0.0
            length = lengths[score] if evidence is None else scale_evidence(evidence)
            column.entries.append(Entry(person, rank, format_score(score), length, detail, evidence))
    return column


def _build_missing_column(view_model: ResultsViewModel, trait: str) -> Column:
    refused = [
        item for item in (view_model.identification.refused if view_model.identification else ()) if item.trait == trait
    ]
    if view_model.get_probes(trait):
        caption, notice = (
            _("not compared"),
            _("There was nothing to compare the {trait} with, so it casts no votes.").format(trait=_(trait)),
        )
    elif refused:
        caption, notice = (
            _("refused"),
            _("Refused: {reason}.\n{instruction}, and try again.").format(
                reason=refused[0].reason, instruction=TRAITS[trait].instruction
            ),
        )
    else:
        caption, notice = _("not captured"), _("No {trait} was given, so it casts no votes.").format(trait=_(trait))
    return Column(format_trait_title(trait), caption, TRAITS[trait].icon, trait, notice=notice)


def _build_consensus_column(view_model: ResultsViewModel) -> Column:
    inspection = view_model.inspection
    method, values = inspection.method, inspection.consensus.values
    is_share = method.is_chain
    caption = f"{_(method.title)} · {_('share of the walk') if is_share else _(method.value_label)}"
    column = Column(_("Consensus"), caption, "graph-outline", notice=inspection.error_message or _("No matcher votes."))
    ordered_values = [values[tier[0]] for tier in inspection.consensus.tiers]
    sign = -1 if ordered_values[:1] < ordered_values[-1:] else 1  # A plugin does not declare which direction is better.
    lengths = _get_bar_lengths(sign * value for value in values.values())
    totals: Counter[str] = Counter()
    if view_model.identification is not None:
        column.threshold = view_model.identification.verdict.threshold
        for ranking in inspection.rankings:
            if ranking.matcher not in inspection.settings.disabled_matchers:
                totals.update(ranking.evidence)
    for rank, person in _format_ranks(inspection.consensus.tiers):
        value = values[person]
        detail = f"{_(method.value_label)} {value:.6g}" + (
            _("\nA share orders people. It is not a confidence.") * is_share
        )
        text = format_consensus_value(method, value)
        if column.threshold is None:
            column.entries.append(Entry(person, rank, text, value if is_share else lengths[sign * value], detail))
        else:
            total = totals[person]
            summary = _("total evidence {total:+.1f}, threshold {threshold:.1f}")
            detail = f"{summary.format(total=total, threshold=column.threshold)}\n{detail}"
            column.entries.append(Entry(person, rank, text, scale_evidence(total), detail, total))
    return column


def _format_ranks(tiers: Tiers) -> list[tuple[str, str]]:
    tied = {person for tier in tiers if len(tier) > 1 for person in tier}
    return [(f"{rank}=" if person in tied else str(rank), person) for rank, person in enumerate_ranks(tiers)]


def _get_bar_lengths(values: Iterable[float]) -> dict[float, float]:
    """Map each of `values` to a bar length by min-max scaling, for lists from a file, which have no common scale."""
    distinct = set(values)
    low, high = min(distinct, default=0), max(distinct, default=0)
    return {value: 0.03 + 0.97 * (value - low) / (high - low) if high > low else 1.0 for value in distinct}
