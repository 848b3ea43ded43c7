"""Fusion methods that are defined outside biogui, and the validation of their results."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from biogui.fusion.lists import Consensus, RankList, enumerate_ranks
from biogui.fusion.requirements import MethodUnavailableError, Requirement
from biogui.fusion.spec import FusionRequest, MethodSpec, ValueKind
from biogui.fusion.votes import collect_candidates
from biogui.messages import _
from biogui.registry import describe_exception

type FusionFunction = Callable[[Sequence[RankList]], Consensus]


@dataclass(frozen=True)
class FusionMethod:
    """The object to which an entry point in `biogui.fusion_methods` refers."""

    name: str
    """As given to `--method`: letters, digits, ".", "_" and "-"."""
    function: FusionFunction
    """Takes the non-empty rank lists of one attempt, and orders all or some of the people in them."""
    title: str = ""
    """For tables and plots; `name` by default."""


def convert_plugin(plugin: object) -> MethodSpec:
    if not isinstance(plugin, FusionMethod) or not callable(plugin.function):
        raise TypeError(_("expected a biogui.plugins.FusionMethod with a callable function"))
    if not re.fullmatch(r"\w[\w.-]*", plugin.name):
        raise ValueError(_("the name {name!r} may hold only letters, digits, ., _ and -").format(name=plugin.name))
    compute = partial(_call_plugin, plugin.function)
    return MethodSpec(plugin.name, str(plugin.title or plugin.name), ValueKind.VALUE, compute)


def convert_function(function: FusionFunction) -> MethodSpec:
    """Wrap a callable that was passed to `fuse`. Its exceptions reach the caller unchanged."""
    name = getattr(function, "__name__", "custom")
    return MethodSpec(name, name, ValueKind.VALUE, partial(_call_function, function))


def _call_plugin(function: FusionFunction, request: FusionRequest) -> Consensus:
    try:
        return _call_function(function, request)
    except MethodUnavailableError:
        raise
    except (Exception, SystemExit) as error:
        raise MethodUnavailableError(Requirement.WORKING_PLUGIN, describe_exception(error)) from error


def _call_function(function: FusionFunction, request: FusionRequest) -> Consensus:
    """Return the validated result. If it has no values, the ranks serve as values."""
    consensus = function(list(request.lists))
    if not isinstance(consensus, Consensus):
        raise TypeError(_("expected a Consensus, not {type}").format(type=type(consensus).__name__))
    tiers = tuple(tuple(tier) for tier in consensus.tiers if tier)
    ranks = {person: rank for rank, person in enumerate_ranks(tiers)}
    if len(ranks) < sum(map(len, tiers)) or not ranks.keys() <= set(collect_candidates(request.lists)):
        raise ValueError(_("Consensus.tiers must name only listed people, each at most once"))
    values = {person: float((consensus.values or ranks).get(person, math.nan)) for person in ranks}
    if not all(map(math.isfinite, values.values())):
        raise ValueError(_("Consensus.values must be empty, or finite for everyone in Consensus.tiers"))
    return Consensus(consensus.method, tiers, values)
