"""`biogui people`, `biogui forget` and `biogui merge`."""

from typing import Annotated

import typer

from biogui.cli.options import GalleryOption, JsonOption, open_engine
from biogui.cli.output import print_json_line, print_line, print_message, print_table
from biogui.messages import _


def list_people(gallery: GalleryOption = None, as_json: JsonOption = False) -> None:
    """List who is enrolled.

    Example: biogui people --gallery staff.db
    """
    from biogui.traits import TRAITS

    with open_engine(gallery) as engine:
        withheld_ids = engine.enforce_retention().withheld_ids
        enrolled = engine.list_people()
    if as_json:
        for person in enrolled:
            samples = {trait: person.samples.get(trait, 0) for trait in TRAITS}
            details = {"reference": person.reference, "enrolled": person.enrolled_at.isoformat(timespec="seconds")}
            print_json_line(
                {
                    "name": person.name,
                    "id": person.id,
                    "samples": samples,
                    **details,
                    "withheld": person.id in withheld_ids,
                }
            )
    elif enrolled:
        rows = (
            (
                person.name,
                person.id,
                person.reference,
                person.enrolled_at.astimezone().date(),
                *(person.samples.get(trait, 0) for trait in TRAITS),
            )
            for person in enrolled
        )
        print_table((_("Name"), _("Id"), _("Reference"), _("Enrolled"), *map(str.title, TRAITS)), rows)
    else:
        print_message(_("Nobody is enrolled yet. Add people with: biogui enroll"))


def forget_person(
    name: Annotated[str, typer.Argument(metavar="NAME", help=_("A name or an id."))],
    gallery: GalleryOption = None,
    is_mistake: Annotated[
        bool,
        typer.Option(
            "--mistake", help=_("Audit a mistaken record, not withdrawn consent, and let its files be imported again.")
        ),
    ] = False,
) -> None:
    """Erase a person, with all their samples and templates.

    Example: biogui forget --gallery staff.db "Ada Quill"
    """
    from biogui.application.maintenance import describe_deleted_copies

    with open_engine(gallery) as engine:
        person = (engine.find_person if is_mistake else engine.find_erasable_person)(name)
        deleted_paths = (engine.delete_mistake if is_mistake else engine.forget)(person.id)
    print_line(_("Erased {name} ({id}).").format(name=person.name, id=person.id))
    if deleted_paths:
        print_message(describe_deleted_copies(deleted_paths), "yellow")


def merge_people(
    kept_name: Annotated[str, typer.Argument(metavar="KEPT_NAME", help=_("The record that stays: a name or an id."))],
    other_name: Annotated[str, typer.Argument(metavar="OTHER_NAME", help=_("The record that is merged into it."))],
    gallery: GalleryOption = None,
) -> None:
    """Merge two records of one person, with their samples, consents and attendance.

    Example: biogui merge --gallery staff.db "Ada Quill" "A. Quill"
    """
    from biogui.application.maintenance import describe_deleted_copies

    with open_engine(gallery) as engine:
        kept, other = engine.find_person(kept_name), engine.find_person(other_name)
        deleted_paths = engine.merge_people(kept.id, other.id)
    message = _("Merged {other} ({other_id}) into {kept} ({kept_id}).")
    print_line(message.format(other=other.name, other_id=other.id, kept=kept.name, kept_id=kept.id))
    if kept.reference and other.reference not in ("", kept.reference):
        print_message(_("The reference {reference} is no longer in use.").format(reference=other.reference), "yellow")
    if deleted_paths:
        print_message(describe_deleted_copies(deleted_paths), "yellow")
