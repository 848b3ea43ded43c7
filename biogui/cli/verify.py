"""`biogui verify`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from biogui.cli.enroll import report_attempt_inputs
from biogui.cli.identify import AttemptsArgument, RequireLivenessOption, parse_attempt_paths, print_liveness
from biogui.cli.models import prepare_matchers
from biogui.cli.options import GalleryOption, JsonOption, ProfileOption, open_engine
from biogui.cli.output import print_json_line, print_line, print_table, show_progress
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.engine.verification import Verification

_STYLES = {"match": "bold green", "no_match": "bold red", "undecided": "bold yellow"}
_TABLE_KEYS = ("score", "quality", "normalised", "weight")


def verify_attempts(
    attempts: AttemptsArgument,
    person: Annotated[str, typer.Option(metavar="NAME", help=_("The claimed person: a name or an id."))],
    gallery: GalleryOption = None,
    profile: ProfileOption = "default",
    rule: Annotated[
        str | None,
        typer.Option(
            "--rule",
            metavar="RULE",
            help=_("How scores are normalised and fused, such as sum-zscore, sum-quality or svm."),
            show_default=_("evidence, or sum-minmax in the paper profile"),
        ),
    ] = None,
    require_liveness: RequireLivenessOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say whether each attempt shows the claimed person.

    Example: biogui verify --gallery staff.db --person "Ada Quill" visits/0001
    """
    from biogui.engine.inputs import read_attempts
    from biogui.engine.profiles import get_profile
    from biogui.engine.verification import get_default_rule
    from biogui.fusion.thresholds import validate_rule

    rule = validate_rule(rule or get_default_rule(get_profile(profile).name))
    directories = parse_attempt_paths(attempts)
    refused_count = 0
    with open_engine(gallery) as engine:
        claimed = engine.find_person(person)
        prepare_matchers(engine, profile)
        with show_progress(_("Verifying")) as report_progress:
            for index, attempt in enumerate(read_attempts(directories, profile)):
                verification = engine.verify(attempt, claimed.id, profile, rule, require_liveness=require_liveness)
                refused_count += report_attempt_inputs(attempt)
                answer = {"attempt": attempts[index], "person": claimed.name, **serialize_verification(verification)}
                (print_json_line if as_json else print_verification)(answer)
                report_progress(index + 1, len(directories))
    raise typer.Exit(1 if refused_count else 0)


def serialize_verification(verification: Verification) -> dict[str, Any]:
    return {
        "id": verification.person,
        "verdict": verification.answer.value,
        "reason": verification.reason,
        "reason_code": verification.message.code.value,
        "liveness": verification.liveness.value,
        "score": verification.score,
        "threshold": verification.threshold,
        "rule": verification.rule,
        "false_accepts": verification.target_fmr,
        "matchers": {
            item.matcher: {
                "score": item.score,
                "quality": item.quality.score,
                "normalised": item.normalized,
                "weight": item.weight,
                "evidence": item.evidence,
            }
            for item in verification.comparisons
        },
        "refused": [{"file": item.source, "reason": item.reason} for item in verification.refused],
    }


def print_verification(answer: dict[str, Any]) -> None:
    verdict = answer["verdict"]
    print_line(f"{answer['attempt']} as {answer['person']}: {verdict.replace('_', ' ')}", _STYLES.get(verdict, "bold"))
    print_line(answer["reason"])
    print_liveness(answer)
    if answer["matchers"]:
        rows = ((name, *(f"{values[key]:.3f}" for key in _TABLE_KEYS)) for name, values in answer["matchers"].items())
        print_table((_("Matcher"), *map(str.title, _TABLE_KEYS)), rows)
        print_line(
            _("Fused by {rule}: {score:.4g}. Threshold for {false_accepts:g}% false accepts: {threshold:.4g}.").format(
                rule=answer["rule"],
                score=answer["score"],
                false_accepts=100 * answer["false_accepts"],
                threshold=answer["threshold"],
            )
        )
    print_line("")
