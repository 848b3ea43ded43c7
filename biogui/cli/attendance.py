"""`biogui attendance`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.cli.options import GalleryOption, JsonOption, open_engine
from biogui.cli.output import print_json_line, print_message, print_table
from biogui.messages import _

if TYPE_CHECKING:
    from biogui.engine import Attendance

DateOption = Annotated[
    datetime | None,
    typer.Option("--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=_("The day."), show_default=_("today")),
]


def list_attendance(gallery: GalleryOption = None, day: DateOption = None, as_json: JsonOption = False) -> None:
    """List who is present and who is absent.

    Example: biogui attendance --gallery staff.db --date 2027-01-08
    """
    with open_engine(gallery) as engine:
        attendances = engine.list_attendance(day.date() if day else None)
    if as_json:
        for attendance in attendances:
            person = attendance.person
            print_json_line(
                {
                    "name": person.name,
                    "id": person.id,
                    "reference": person.reference,
                    "present": attendance.is_present,
                    "checked_in_at": format_check_in_time(attendance),
                    "method": attendance.method,
                }
            )
    elif attendances:
        rows = (
            (item.person.name, item.person.id, item.person.reference, format_check_in_time(item) or _("Absent"))
            for item in attendances
        )
        print_table((_("Name"), _("Id"), _("Reference"), _("Checked in")), rows)
        present_count = sum(attendance.is_present for attendance in attendances)
        summary = _("{present:,} present, {absent:,} absent")
        print_message(summary.format(present=present_count, absent=len(attendances) - present_count))
    else:
        print_message(_("Nobody is enrolled yet. Add people with: biogui enroll"))


def format_check_in_time(attendance: Attendance | None) -> str | None:
    """Return the time in ISO 8601 with this computer's UTC offset, or None for an absent person."""
    time = attendance.checked_in_at if attendance else None
    return time.astimezone().isoformat(timespec="seconds") if time else None
