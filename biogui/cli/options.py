"""Shared options, passphrase input and opening of the gallery."""

import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from biogui import paths
from biogui.addresses import GalleryAddress, parse_address
from biogui.application.passphrases import find_passphrase_weakness
from biogui.cli.output import escape_controls, print_message
from biogui.errors import BioguiError
from biogui.messages import N_, _

if TYPE_CHECKING:
    from biogui.engine import Engine

CLOCK_REMEDY = N_("Correct the clock, or if it is right, run: biogui settings --confirm-clock")

GalleryOption = Annotated[
    str | None,
    typer.Option(
        "--gallery",
        metavar="FILE|URL",
        help=_("The gallery: a file or a postgresql:// URL."),
        show_default=_("one in your data directory"),
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help=_("Print JSON, one line a result."))]
ProfileOption = Annotated[
    str,
    typer.Option(
        "--profile",
        metavar="default|paper|MATCHER",
        help=_("The best available matchers, the papers' own, or named ones such as a plugin."),
    ),
]


def resolve_gallery_address(option: str | None) -> GalleryAddress:
    return paths.get_default_gallery_path() if option is None else parse_address(option)


def open_engine(
    gallery: str | None, *, create: bool = False, read_only: bool = False, erases_expired: bool = True
) -> Engine:
    """Ask for the passphrase, open the gallery as `Engine.open` does, and warn of withheld people.

    With BIOGUI_OPERATOR, the command runs as that operator.
    """
    from biogui.engine import Engine, is_gallery_absent, require_gallery
    from biogui.engine.workers import use_one_thread_a_job

    use_one_thread_a_job()
    address = resolve_gallery_address(gallery)
    is_new = create and is_gallery_absent(address)
    if not is_new:
        require_gallery(address)
    passphrase = read_passphrase(address, new=is_new)
    engine = Engine.open(address, passphrase, create=is_new, read_only=read_only, erases_expired=erases_expired)
    with ExitStack() as stack:
        stack.enter_context(engine)
        if not read_only and (operator := os.environ.get("BIOGUI_OPERATOR")):
            engine.access.sign_in(operator, read_password(operator))
        _warn_of_retention(engine)
        stack.pop_all()
    return engine


def read_passphrase(path: GalleryAddress, *, new: bool = False, variable: str = "BIOGUI_PASSPHRASE") -> str:
    """Return the passphrase for `path` from the environment `variable`, or else from a prompt."""
    if (passphrase := os.environ.get(variable)) is None:
        if not _is_interactive():
            message = _("{path} needs a passphrase. Set {variable}, or run this in a terminal.")
            raise BioguiError(message.format(path=path, variable=variable))
        if new:
            print_message(_("A lost passphrase cannot be recovered, and the gallery is lost with it."))
        prompt = (_("New passphrase for {path}") if new else _("Passphrase for {path}")).format(path=path)
        passphrase = typer.prompt(escape_controls(prompt), hide_input=True, confirmation_prompt=new, err=True)
    if new and passphrase and (weakness := find_passphrase_weakness(passphrase)):
        print_message(weakness, "yellow")
    return passphrase


def read_password(operator: str, *, new: bool = False) -> str:
    """Return the present or `new` password of `operator` from the environment, or else from a prompt."""
    variable = "BIOGUI_NEW_PASSWORD" if new else "BIOGUI_OPERATOR_PASSWORD"
    if (password := os.environ.get(variable)) is not None:
        return password
    if not _is_interactive():
        message = _("{name} needs a password. Set {variable}, or run this in a terminal.")
        raise BioguiError(message.format(name=operator, variable=variable))
    prompt = (_("New password for {name}") if new else _("Password for {name}")).format(name=operator)
    return typer.prompt(escape_controls(prompt), hide_input=True, confirmation_prompt=new, err=True)


def confirm_loss(warning: str, *, is_confirmed: bool) -> None:
    """Print `warning`. On a terminal, also ask whether to continue, unless `is_confirmed`."""
    print_message(warning, "yellow")
    if not is_confirmed and _is_interactive() and not typer.confirm(_("Continue?"), err=True):
        raise BioguiError(_("Nothing was changed."))


def _is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _warn_of_retention(engine: Engine) -> None:
    from biogui.application.maintenance import describe_clock_jump, describe_withheld_people

    status = engine.enforce_retention()
    if status.clock_jump_seconds:
        print_message(f"{describe_clock_jump(status)} {_(CLOCK_REMEDY)}", "yellow")
    elif status.withheld_ids:
        print_message(describe_withheld_people(status), "yellow")
