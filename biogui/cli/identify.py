"""`biogui identify`."""

from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from biogui.cli.attendance import format_check_in_time
from biogui.cli.enroll import report_attempt_inputs
from biogui.cli.models import prepare_matchers
from biogui.cli.options import GalleryOption, JsonOption, ProfileOption, open_engine
from biogui.cli.output import print_json_line, print_line, print_table, show_progress
from biogui.errors import BioguiError
from biogui.messages import N_, _
from biogui.paths import is_absent

if TYPE_CHECKING:
    from biogui.engine import CheckInResult, Identification

AttemptsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="ATTEMPT...", help=_("One a visit: an image, a video, or a directory of those or of <trait>/<images>.")
    ),
]
RequireLivenessOption = Annotated[
    bool, typer.Option("--require-liveness", help=_("Accept only a video in which the head turns to each side."))
]
_CHECK_IN_TEXTS = {
    "checked_in": N_("Checked in at {time}."),
    "already_checked_in": N_("Already checked in at {time}."),
    "not_checked_in": N_("Nobody was checked in."),
}
_STYLES = {"identified": "bold green", "undecided": "bold yellow"}


def identify_attempts(
    attempts: AttemptsArgument,
    gallery: GalleryOption = None,
    profile: ProfileOption = "default",
    require_liveness: RequireLivenessOption = False,
    check_in: Annotated[bool, typer.Option("--check-in", help=_("Mark each identified person present today."))] = False,
    as_json: JsonOption = False,
) -> None:
    """Say who each attempt shows, with each matcher's list and their consensus.

    Example: biogui identify --gallery staff.db visits/0001 visits/0002
    """
    from biogui.engine.inputs import read_attempts
    from biogui.engine.profiles import get_profile

    get_profile(profile)
    directories = parse_attempt_paths(attempts)
    refused_count = 0
    with open_engine(gallery) as engine:
        prepare_matchers(engine, profile)
        with show_progress(_("Identifying")) as report_progress:
            for index, attempt in enumerate(read_attempts(directories, profile)):
                if check_in:
                    result = engine.check_in(attempt, profile, require_liveness=require_liveness)
                    identification, check_in_fields = result.identification, serialize_check_in(result)
                else:
                    identification = engine.identify(attempt, profile, require_liveness=require_liveness)
                    check_in_fields = {}
                refused_count += report_attempt_inputs(attempt)
                answer = {"attempt": attempts[index], **serialize_identification(identification, engine.name)}
                (print_json_line if as_json else print_identification)(answer | check_in_fields)
                report_progress(index + 1, len(directories))
    raise typer.Exit(1 if refused_count else 0)


def parse_attempt_paths(attempts: list[str]) -> list[Path]:
    """Return `attempts` as paths. Raise `BioguiError` if none exists; single bad ones are refused later."""
    directories = [Path(attempt) for attempt in attempts]
    if all(map(is_absent, directories)):
        raise BioguiError(
            _("{path} does not exist. An attempt is an image, a video, or a directory of those.").format(
                path=directories[0]
            )
        )
    return directories


def serialize_identification(identification: Identification, get_name: Callable[[str], str | None]) -> dict[str, Any]:
    from biogui.fusion.lists import enumerate_ranks

    def make_entry(rank: int, person: str, **values: float) -> dict[str, Any]:
        return {"person": get_name(person), "id": person, "rank": rank, **values}

    verdict, consensus = identification.verdict, identification.consensus
    return {
        "verdict": verdict.outcome.value,
        "person": verdict.person and get_name(verdict.person),
        "id": verdict.person,
        "reason": verdict.reason,
        "reason_code": verdict.message.code.value,
        "liveness": identification.liveness.value,
        "helpful_trait": verdict.helpful_trait,
        "evidence": verdict.evidence,
        "threshold": verdict.threshold,
        "consensus": [
            make_entry(rank, person, share=consensus.values[person])
            for rank, person in enumerate_ranks(consensus.tiers)
        ],
        "matchers": {
            ranking.matcher: [
                make_entry(rank, person, score=ranking.scores[person], evidence=(ranking.evidence or {})[person])
                for rank, person in enumerate_ranks(ranking.tiers)
            ]
            for ranking in identification.lists
        },
        "quality": {
            result.trait: {"score": result.quality.score, "hint": result.quality.hint}
            for result in identification.results
        },
        "refused": [{"file": item.source, "reason": item.reason} for item in identification.refused],
    }


def serialize_check_in(result: CheckInResult) -> dict[str, Any]:
    status = "already_checked_in" if result.is_repeat else "checked_in" if result.attendance else "not_checked_in"
    return {"check_in": status, "checked_in_at": format_check_in_time(result.attendance)}


def print_liveness(answer: dict[str, Any]) -> None:
    from biogui.traits.provenance import Liveness

    if answer["matchers"]:
        print_line(Liveness(answer["liveness"]).text)


def print_identification(answer: dict[str, Any]) -> None:
    headline = f"{answer['attempt']}: {answer['verdict'].replace('_', ' ')} {answer['person'] or ''}".strip()
    trait = answer["helpful_trait"]
    advice = " " + _("Capturing the {trait} would help most.").format(trait=_(trait)) if trait else ""
    print_line(headline, _STYLES.get(answer["verdict"], "bold"))
    print_line(answer["reason"] + advice)
    print_liveness(answer)
    if "check_in" in answer:
        print_line(_(_CHECK_IN_TEXTS[answer["check_in"]]).format(time=answer["checked_in_at"]), "bold")
    if columns := answer["matchers"] and {**answer["matchers"], _("consensus (share)"): answer["consensus"]}:
        cells = [
            [f"{entry['rank']}  {entry['person']}  {entry.get('score', entry.get('share')):.2f}" for entry in column]
            for column in columns.values()
        ]
        print_table(columns, zip_longest(*cells, fillvalue=""))
    print_line("")
