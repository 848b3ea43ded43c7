"""`biogui enroll`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.cli.models import prepare_matchers
from biogui.cli.options import GalleryOption, open_engine
from biogui.cli.output import print_message, print_table, show_progress
from biogui.errors import BioguiError
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.engine import Attempt, Refused


def enroll_people(
    people: Annotated[
        Path,
        typer.Argument(
            metavar="PEOPLE", help=_("A directory of <name>/<trait>/<images>, <name>/<images> or <name>.jpg.")
        ),
    ],
    gallery: GalleryOption = None,
    consent_on_file: Annotated[
        bool, typer.Option("--consent-on-file", help=_("State that everyone in the directory has consented."))
    ] = False,
    fresh_consent: Annotated[
        bool, typer.Option("--fresh-consent", help=_("State that those who were erased have consented again."))
    ] = False,
    allow_duplicates: Annotated[
        str | None,
        typer.Option(
            metavar="REASON", help=_("Save people who match someone enrolled, such as twins, and record why.")
        ),
    ] = None,
) -> None:
    """Enroll a directory of people. Run again, it adds only what is new.

    Example: biogui enroll --gallery staff.db --consent-on-file people/
    """
    if not consent_on_file:
        raise BioguiError(_("Only people who consent may be enrolled. If everyone here has, add --consent-on-file."))
    from biogui.engine.importing import import_people
    from biogui.engine.layouts import list_people

    listing = list_people(people)
    for line in listing.describe_inferences():
        print_message(line, "dim")
    rows, refused_count, inferred_counts = [], report_refused(listing.refused), Counter[str]()
    with open_engine(gallery, create=True) as engine:
        prepare_matchers(engine, "default")
        with show_progress(_("Enrolling")) as report_progress:
            report_progress(0, len(listing.people))
            for result in import_people(engine, listing.people, fresh_consent=fresh_consent, override=allow_duplicates):
                refused_count += report_refused(result.refused)
                inferred_counts.update(item.trait for item in result.inferred)
                rows.append(
                    (
                        result.name,
                        result.person.id if result.person else _("not enrolled"),
                        result.added_count,
                    )
                )
                report_progress(len(rows), len(listing.people))
    for trait, count in inferred_counts.items():
        print_message(_("Files in which the {trait} was detected: {count}").format(trait=trait, count=count), "dim")
    print_table((_("Name"), _("Id"), _("Samples added")), rows)
    raise typer.Exit(1 if refused_count else 0)


def report_attempt_inputs(attempt: Attempt) -> int:
    """Print what was inferred and refused in `attempt`, and return the number of refusals."""
    for source, trait in attempt.inferred:
        print_message(_("Detected the {trait} in {source}").format(trait=trait, source=source), "dim")
    return report_refused(attempt.refused)


def report_refused(refused: Iterable[Refused]) -> int:
    lines = [_("Refused {source}: {reason}").format(source=item.source, reason=item.reason) for item in refused]
    for line in lines:
        print_message(line, "yellow")
    return len(lines)
