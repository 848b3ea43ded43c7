"""Parser for rank and score lists in JSON: an object of lists by matcher, or a saved fusion result."""

import json
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from biogui.errors import BioguiError
from biogui.fusion.chain import DEFAULT_TELEPORT, MIN_TELEPORT
from biogui.fusion.inspection import FusionSettings
from biogui.fusion.lists import RankList
from biogui.fusion.methods import get_method
from biogui.messages import _


def _normalize_name(value: object) -> object:
    return unicodedata.normalize("NFC", str(value).strip()) if type(value) in (str, int) else value


def _reject_duplicate_keys[Value](pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    for key, count in Counter(pair[0] for pair in pairs).items():
        if count > 1:
            raise ValueError(_("{key!r} is given {count} times").format(key=key, count=count))
    return dict(pairs)


def _normalize_scores(scores: object) -> object:
    """Drop null scores, and reject names that are equal after normalization."""
    if not isinstance(scores, dict):
        return scores
    return _reject_duplicate_keys([(str(_normalize_name(k)), v) for k, v in scores.items() if v is not None])


type _Name = Annotated[str, Field(min_length=1), BeforeValidator(_normalize_name)]
type _Tier = Annotated[list[_Name], BeforeValidator(lambda entry: entry if isinstance(entry, list) else [entry])]
type _Number = Annotated[float, Field(ge=-1e100, le=1e100, allow_inf_nan=False)]
type _Scores = Annotated[dict[_Name, _Number], BeforeValidator(_normalize_scores)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(strict=True)


class _Entries(_StrictModel):
    """A matcher's entries: an array of names and tied names, an object of scores by name, or null."""

    ranks: list[_Tier] | None = None
    scores: _Scores | None = None


class _Details(_StrictModel):
    scores: _Scores = {}
    evidence: _Scores | None = None
    quality: Annotated[float, Field(ge=0, le=1)] | None = None
    unenrolled: list[_Name] = []


class _Settings(_StrictModel):
    method: Annotated[str, AfterValidator(lambda name: get_method(name).name)] = "markov"
    depth: Annotated[int, Field(ge=1, le=10**6)] | None = None
    teleport: Annotated[float, Field(ge=MIN_TELEPORT, le=1)] = DEFAULT_TELEPORT
    off: list[_Name] = []


def _tag_entries(entries: object) -> dict[str, object]:
    return {"scores" if isinstance(entries, dict) else "ranks": entries}


class _Document(_StrictModel):
    lists: dict[str, Annotated[_Entries, BeforeValidator(_tag_entries)]]
    details: dict[str, _Details | None] = {}
    settings: _Settings = _Settings()


def parse_rank_json(text: str, file_name: str) -> tuple[list[RankList], FusionSettings]:
    """Return the lists in `text`, and its saved settings or else the defaults at full depth."""
    try:
        document = _validate_document(json.loads(text, object_pairs_hook=_reject_duplicate_keys))
    except json.JSONDecodeError as error:
        message = _("{name}, line {line}: not valid JSON ({cause}).")
        raise BioguiError(message.format(name=file_name, line=error.lineno, cause=error.msg)) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise BioguiError(f"{file_name}, {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except (BioguiError, ValueError, RecursionError) as error:
        raise BioguiError(f"{file_name}: {error}") from None
    lists = [_build_list(name, entries, document.details.get(name)) for name, entries in document.lists.items()]
    saved = document.settings
    depth = saved.depth or FusionSettings.for_full_depth(lists).depth
    return lists, FusionSettings(saved.method, depth, saved.teleport, frozenset(saved.off))


def _validate_document(root: Any) -> _Document:
    if not isinstance(root, dict):
        raise ValueError(_('expected an object of lists by matcher, such as {"face": ["Ada", "Ben"]}.'))
    if not isinstance(root.get("lists"), dict):
        return _Document(lists=root)
    if "weights" in root:
        raise ValueError(_('matcher "weights" are not read from files. Remove them to fuse with one vote a matcher.'))
    return _Document.model_validate(root)


def _build_list(matcher: str, entries: _Entries, details: _Details | None) -> RankList:
    if entries.scores is not None:
        ranking = RankList.from_scores(matcher, entries.scores)
    else:
        ranking = RankList(matcher, tuple(tuple(tier) for tier in entries.ranks or () if tier))
    if details is None:
        return ranking
    return replace(
        ranking,
        scores=details.scores,
        evidence=details.evidence,
        quality=details.quality,
        unenrolled=frozenset(details.unenrolled),
    )
