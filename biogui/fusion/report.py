"""Serialization of a fusion result for JSON and CSV."""

from collections.abc import Mapping
from typing import Any

from biogui.fusion.inspection import Inspection, NameLookup
from biogui.fusion.lists import Consensus, enumerate_ranks
from biogui.fusion.methods import METHODS


def serialize_consensus(consensus: Consensus, get_name: NameLookup = str) -> list[dict[str, Any]]:
    """Return one entry per person. The value's key is "share" for a Markov chain, otherwise "value"."""
    key = "share" if consensus.method in METHODS and METHODS[consensus.method].is_chain else "value"
    return [
        {"person": get_name(person), "rank": rank, key: consensus.values[person]}
        for rank, person in enumerate_ranks(consensus.tiers)
    ]


def serialize_condorcet(inspection: Inspection, get_name: NameLookup = str) -> dict[str, str | None]:
    """Return the Condorcet winner and loser of the pairwise votes, each None if there is none."""
    votes = inspection.pairwise_votes
    people = {"condorcet_winner": votes.condorcet_winner, "condorcet_loser": votes.condorcet_loser}
    return {key: person and get_name(person) for key, person in people.items()}


def serialize_inspection(inspection: Inspection, get_name: NameLookup) -> dict[str, Any]:
    """Return the full lists and settings in the form of `read_rank_queries`. `get_name` must be injective."""

    def key_by_name(values: Mapping[str, float]) -> dict[str, float]:
        return {get_name(person): float(value) for person, value in values.items()}

    settings, rankings = inspection.settings, inspection.rankings
    listed = {person for ranking in rankings for person in ranking.people}
    return {
        "consensus": serialize_consensus(inspection.consensus, get_name),
        **serialize_condorcet(inspection, get_name),
        "settings": {
            "method": settings.method,
            "depth": settings.depth,
            "teleport": settings.teleport,
            "off": sorted(settings.disabled_matchers),
        },
        "lists": {
            ranking.matcher: [
                get_name(tier[0]) if len(tier) == 1 else list(map(get_name, tier)) for tier in ranking.tiers
            ]
            for ranking in rankings
        },
        "details": {
            ranking.matcher: {
                "scores": key_by_name(ranking.scores),
                "evidence": None if ranking.evidence is None else key_by_name(ranking.evidence),
                "quality": None if ranking.quality is None else float(ranking.quality),
                "unenrolled": sorted(map(get_name, ranking.unenrolled & listed)),
            }
            for ranking in rankings
        },
    }


def tabulate_inspection(inspection: Inspection, get_name: NameLookup, *, what_if: bool = False) -> list[list[object]]:
    """Return a header and one row per person in consensus order, with each voting matcher's rank and score."""
    consensus, voting_lists = inspection.consensus, inspection.voting_lists
    method = f"{'what-if ' if what_if else ''}{consensus.method}"
    ranks = [{person: rank for rank, person in enumerate_ranks(ranking.tiers)} for ranking in voting_lists]
    rows: list[list[object]] = [["person", f"{method} rank", f"{method} {inspection.method.value_label}"]]
    rows[0] += [f"{ranking.matcher} {part}" for ranking in voting_lists for part in ("rank", "score")]
    for rank, person in enumerate_ranks(consensus.tiers):
        rows.append([get_name(person), rank, consensus.values[person]])
        for ranking, matcher_ranks in zip(voting_lists, ranks, strict=True):
            rows[-1] += [matcher_ranks.get(person, ""), ranking.scores.get(person, "")]
    return rows
