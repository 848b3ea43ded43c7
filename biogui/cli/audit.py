"""`biogui audit`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.cli.options import GalleryOption, JsonOption, open_engine
from biogui.cli.output import print_json_line, print_message, print_table
from biogui.errors import BioguiError
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.engine import AuditEvent


def list_audit_events(
    gallery: GalleryOption = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help=_("Only this person, by name or id."))] = None,
    operator: Annotated[str | None, typer.Option(metavar="NAME", help=_("Only this operator."))] = None,
    action: Annotated[str | None, typer.Option(help=_("Only this action, such as erased."))] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help=_("Only this day and later."))] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help=_("Write the events to a CSV file."))] = None,
    as_json: JsonOption = False,
) -> None:
    """List the audit log, oldest event first.

    Example: biogui audit --gallery staff.db --action erased --since 2027-01-01
    """
    from biogui.engine import Action

    if action is not None and action not in Action:
        message = _("There is no action “{action}”. Choose from: {actions}.")
        raise BioguiError(message.format(action=action, actions=", ".join(Action)))
    with open_engine(gallery) as engine:
        # The id of an erased person is still in the log.
        person_id = person and (person if engine.list_audit_events(person, 1) else engine.find_person(person).id)

        def is_selected(event: AuditEvent) -> bool:
            return (
                person_id in (None, event.person)
                and action in (None, event.action)
                and (operator is None or operator.casefold() == (event.operator or "").casefold())
                and (since is None or event.at >= since.astimezone())
            )

        if csv:
            engine.export_audit(csv, is_selected)
            print_message(_("Saved {name}").format(name=csv))
            return
        events = list(filter(is_selected, reversed(engine.list_audit_events(person_id))))
    if as_json:
        for event in events:
            print_json_line(_serialize_event(event))
    else:
        rows = (
            (
                *(f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}", event.action.value, event.operator or ""),
                *(event.station or "", event.name or "", event.person or "", event.detail),
            )
            for event in events
        )
        print_table((_("Time"), _("Action"), _("Operator"), _("Station"), _("Person"), _("Id"), _("Detail")), rows)


def _serialize_event(event: AuditEvent) -> dict[str, str | None]:
    return {
        "at": event.at.isoformat(timespec="seconds"),
        "action": event.action.value,
        "operator": event.operator,
        "station": event.station,
        "id": event.person,
        "name": event.name,
        "reference": event.reference,
        "detail": event.detail,
    }
