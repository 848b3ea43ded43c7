"""The `biogui` command. Its modules import heavy libraries only when a command runs."""

import gc
import inspect
import io
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from biogui.cli import (
    attendance,
    audit,
    doctor,
    enroll,
    evaluate,
    fuse,
    gui,
    identify,
    kiosk,
    maintenance,
    models,
    operators,
    people,
    plugins,
    settings,
    verify,
)
from biogui.cli.output import print_line, print_message
from biogui.errors import BioguiError
from biogui.messages import _

_GC_THRESHOLD = 50_000
"""Imports and numba's compiler create many long-lived objects, which the default threshold traverses repeatedly."""


def _hide_flag_types[Parameter](parameters: list[Parameter]) -> list[Parameter]:
    """Typer prints `<bool>` after an option that takes no value, unless it has a metavar."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_flag_types(super().get_params(ctx))


app = typer.Typer(
    cls=_Group,
    help=_("Enroll people who consent, and identify them by face, ear and iris."),
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS: dict[str, Callable[..., None]] = {
    "gui": gui.open_workstation,
    "demo": gui.open_demo,
    "kiosk": kiosk.run_kiosk_command,
    "enroll": enroll.enroll_people,
    "identify": identify.identify_attempts,
    "verify": verify.verify_attempts,
    "people": people.list_people,
    "attendance": attendance.list_attendance,
    "merge": people.merge_people,
    "forget": people.forget_person,
    "fuse": fuse.fuse_lists,
    "evaluate": evaluate.evaluate_systems,
    "calibrate": plugins.calibrate_matcher,
    "plugins": plugins.list_plugins,
    "settings": settings.configure_gallery,
    "audit": audit.list_audit_events,
    "operators": operators.manage_operators,
    "backup": maintenance.back_up_gallery,
    "restore": maintenance.restore_gallery,
    "copy": maintenance.copy_gallery,
    "check": maintenance.check_gallery,
    "passphrase": maintenance.change_passphrase,
    "models": models.list_models,
    "doctor": doctor.run_doctor,
}
for name, command in COMMANDS.items():
    description = inspect.getdoc(command) or ""
    app.command(name, cls=_Command, help=_(description))(command)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print_line(f"biogui {version('biogui')}")
        raise typer.Exit


@app.callback()
def _handle_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help=_("Print the version."))
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["gui", *arguments]
    try:
        app(arguments, prog_name="biogui")
    except BioguiError as error:
        print_message(str(error), "red")
        sys.exit(2)
    except OSError as error:  # For example, standard output is a file on a full disk.
        print_message(_("The command failed: {cause}").format(cause=error), "red")
        sys.exit(2)
    except Exception as error:  # noqa: BLE001 - Python's own exit status, 1, would mean "done, with refusals".
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = _("Unexpected {type} in {file}, line {line}: {cause}")
        file_name = Path(frame.filename).name
        print_message(message.format(type=type(error).__name__, file=file_name, line=frame.lineno, cause=error), "red")
        sys.exit(2)
