"""`biogui operators`."""

from enum import StrEnum
from typing import Annotated

import typer

from biogui.cli.options import GalleryOption, JsonOption, open_engine, read_password
from biogui.cli.output import print_json_line, print_line, print_message, print_table
from biogui.errors import BioguiError
from biogui.messages import _


class Subcommand(StrEnum):
    LIST = "list"
    ADD = "add"
    REMOVE = "remove"
    SET_ROLE = "set-role"
    SET_PASSWORD = "set-password"


def manage_operators(
    subcommand: Annotated[Subcommand, typer.Argument(help=_("What to do."))] = Subcommand.LIST,
    name: Annotated[str, typer.Argument(metavar="NAME", help=_("The operator's name."))] = "",
    role: Annotated[str, typer.Argument(metavar="ROLE", help=_("One of: check-in, enroller, supervisor."))] = "",
    gallery: GalleryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List, add, change or remove operators. Scripts give a new password in BIOGUI_NEW_PASSWORD.

    Example: biogui operators --gallery staff.db add Ada enroller
    """
    from biogui.engine import parse_role

    needs_name, needs_role = subcommand is not Subcommand.LIST, subcommand in (Subcommand.ADD, Subcommand.SET_ROLE)
    if (bool(name), bool(role)) != (needs_name, needs_role):
        usage = f"biogui operators {subcommand}" + " NAME" * needs_name + " ROLE" * needs_role
        raise BioguiError(_("Usage: {usage}").format(usage=usage))
    if needs_role:
        parse_role(role)  # An invalid one is refused before any prompt.
    with open_engine(gallery) as engine:
        match subcommand:
            case Subcommand.ADD:
                engine.access.add_operator(name, role, read_password(name, new=True))
            case Subcommand.REMOVE:
                engine.access.remove_operator(name)
            case Subcommand.SET_ROLE:
                engine.access.set_role(name, role)
            case Subcommand.SET_PASSWORD:
                engine.access.set_password(name, read_password(name, new=True))
                print_line(_("The password is changed."))
                return
        operators = engine.access.list_operators()
    if as_json:
        for operator in operators:
            print_json_line({"name": operator.name, "role": operator.role.value})
    elif operators:
        print_table((_("Operator"), _("Role")), ((operator.name, operator.role.value) for operator in operators))
    else:
        print_message(_("There are no operators, so the passphrase alone permits everything."))
