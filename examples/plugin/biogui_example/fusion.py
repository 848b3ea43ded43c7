"""Reciprocal rank fusion: each list adds 1 / (60 + rank) to a candidate."""

import math
from collections import defaultdict
from collections.abc import Sequence

from biogui.plugins import Consensus, FusionMethod, RankList

RANK_OFFSET = 60


def fuse_reciprocal_ranks(lists: Sequence[RankList]) -> Consensus:
    terms: defaultdict[str, list[float]] = defaultdict(list)
    for ranking in lists:
        rank = 1
        for tier in ranking.tiers:
            for person in tier:
                terms[person].append(1 / (RANK_OFFSET + rank))
            rank += len(tier)
    values = {person: math.fsum(addends) for person, addends in terms.items()}  # Exact sums keep ties tied.
    return Consensus("reciprocal-rank", RankList.from_scores("", values).tiers, values)


reciprocal_rank = FusionMethod("reciprocal-rank", fuse_reciprocal_ranks, "Reciprocal rank")
