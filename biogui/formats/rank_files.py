"""Reader for rank and score lists in JSON, delimited text or a workbook."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from biogui.errors import BioguiError
from biogui.formats.containers import read_content
from biogui.formats.rank_json import parse_rank_json
from biogui.formats.rank_tables import parse_rank_queries
from biogui.formats.rank_text import parse_rank_text
from biogui.fusion.inspection import FusionSettings
from biogui.fusion.lists import RankList
from biogui.messages import _

MAX_BYTES = 5_000_000
MAX_MATCHERS = 32


class RankQuery(NamedTuple):
    """The lists of one attempt."""

    name: str
    """The query id, or "" if the file has none."""
    lists: tuple[RankList, ...]
    settings: FusionSettings
    """The settings saved in the file, or else the defaults at full depth."""


def read_rank_queries(path: Path, distances: Mapping[str, bool] | None = None) -> list[RankQuery]:
    """Return the queries in `path`. `distances` says, by matcher or column, whether lower scores are better."""
    content, distances = read_content(path, MAX_BYTES), distances or {}
    if isinstance(content, str) and (path.suffix.lower() == ".json" or content.lstrip().startswith("{")):
        lists, settings = parse_rank_json(content, path.name)
        queries = [RankQuery("", tuple(_apply_direction(ranking, distances) for ranking in lists), settings)]
        headings: Sequence[str] = ()
    else:
        table = parse_rank_text(content, path.name) if isinstance(content, str) else content
        queries = [
            RankQuery(name, tuple(lists), FusionSettings.for_full_depth(lists))
            for name, lists in parse_rank_queries(table, distances).items()
        ]
        headings = table.rows[0].cells
    for query in queries:
        _validate_lists(query.lists, path.name)
    matchers = dict.fromkeys(ranking.matcher for query in queries for ranking in query.lists)
    for name in distances.keys() - {*matchers, *headings}:
        message = _("There is no matcher named {name}. They are: {names}.")
        raise BioguiError(message.format(name=name, names=", ".join(matchers)))
    return queries


def _apply_direction(ranking: RankList, distances: Mapping[str, bool]) -> RankList:
    if not distances.get(ranking.matcher) or not ranking.scores:
        return ranking
    return RankList.from_scores(ranking.matcher, {person: -score for person, score in ranking.scores.items()})


def _validate_lists(lists: Sequence[RankList], file: str) -> None:
    if len(lists) > MAX_MATCHERS:
        raise BioguiError(
            _("{file} has {count} lists, and the limit is {max_matchers}. Is each matcher a column?").format(
                file=file, count=len(lists), max_matchers=MAX_MATCHERS
            )
        )
    for ranking in lists:
        if len(set(people := ranking.people)) < len(people):
            ((person, count),) = Counter(people).most_common(1)
            message = _("{file}: {matcher} lists {person} {count} times.")
            raise BioguiError(message.format(file=file, matcher=ranking.matcher, person=person, count=count))
    spellings: dict[str, str] = {}
    for person in dict.fromkeys(person for ranking in lists for person in ranking.people):
        if (other := spellings.setdefault(" ".join(person.casefold().split()), person)) != person:
            message = _("{file}: are {other!r} and {person!r} one person? Spell them alike, or further apart.")
            raise BioguiError(message.format(file=file, other=other, person=person))
