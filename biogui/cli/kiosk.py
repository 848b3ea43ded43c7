"""`biogui kiosk`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.addresses import ServerUrl, parse_address
from biogui.cli.gui import SourceOption, parse_sources
from biogui.cli.options import read_passphrase
from biogui.cli.output import print_message
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.paths import is_absent
from biogui.ui import desktop

if TYPE_CHECKING:
    from biogui.engine import Engine

_MIN_RETENTION_HOURS, _MAX_RETENTION_HOURS = 0.05, 8784


def run_kiosk_command(
    gallery: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help=_("Keep visitors in this file of the kiosk's own."), show_default=_("in memory")
        ),
    ] = None,
    source: SourceOption = None,
    keep_hours: Annotated[
        float | None,
        typer.Option(
            help=_("With --gallery: erase visitors after this long."), show_default=_("as before, at first 1")
        ),
    ] = None,
    set_pin: Annotated[bool, typer.Option("--set-pin", help=_("Set the PIN of the owner's panel, and exit."))] = False,
) -> None:
    """Run the full-screen demonstration for visitors. Ctrl+C, SIGTERM or the owner's panel ends it.

    Example: biogui kiosk --source face=0 --source ear=0
    """
    if set_pin:
        from biogui.kiosk.pin import MAX_PIN_LENGTH, MIN_PIN_LENGTH, PinStore

        prompt = _("New PIN ({min_pin_length} to {max_pin_length} digits)").format(
            min_pin_length=MIN_PIN_LENGTH, max_pin_length=MAX_PIN_LENGTH
        )
        PinStore.for_current_user().set_pin(typer.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True))
        print_message(_("The PIN is set. The padlock in the kiosk's corner opens the owner's panel."))
        return
    desktop.install_signal_handlers()
    if keep_hours is not None and gallery is None:
        raise BioguiError(_("--keep-hours needs --gallery. In memory, visitors are kept for one hour."))
    if keep_hours is not None and not _MIN_RETENTION_HOURS <= keep_hours <= _MAX_RETENTION_HOURS:
        raise BioguiError(
            _("--keep-hours takes a number from {minimum} to {maximum}.").format(
                minimum=_MIN_RETENTION_HOURS, maximum=_MAX_RETENTION_HOURS
            )
        )
    from biogui.engine import Engine
    from biogui.kiosk.pin import PinStore
    from biogui.kiosk.settings import KioskSettings
    from biogui.kiosk.visitor_service import HOUR, set_retention

    sources, settings = parse_sources(source or []), KioskSettings.for_current_user()
    path = None if gallery is None else parse_address(gallery)
    if isinstance(path, ServerUrl):
        raise BioguiError(_("A kiosk keeps its visitors in a file of its own, not on a server."))
    engine = _open_engine(path, create=False) if path and not is_absent(path) else None
    desktop.require_display()  # Before a new file is created.
    engine = engine or (_open_engine(path, create=True) if path else Engine.in_memory())
    if keep_hours is not None:
        set_retention(engine, round(keep_hours * HOUR))
    if not PinStore.for_current_user().is_set:
        print_message(_("No PIN is set, so the owner's panel stays locked. Set one with: biogui kiosk --set-pin"))
    from biogui.ui.kiosk.start import run_kiosk

    run_kiosk(engine, settings, sources)


def _open_engine(path: Path, *, create: bool) -> Engine:
    from biogui.engine import Engine, require_gallery

    if not create:
        require_gallery(path)
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # The window's handlers would not interrupt the prompt.
        signal.signal(signal_number, _exit_on_signal)
    passphrase = read_passphrase(path, new=create)
    desktop.install_signal_handlers()
    engine = Engine.open(path, passphrase, create=create, kiosk=True)
    if engine.read_only:
        raise BioguiError(
            _("{path} or its directory is read-only, so visitors could be neither enrolled nor erased.").format(
                path=path
            )
        )
    return engine


def _exit_on_signal(*_: object) -> None:
    raise SystemExit(0)
