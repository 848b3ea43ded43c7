"""`biogui settings`."""

from typing import Annotated, Any

import typer

from biogui.cli.options import GalleryOption, confirm_loss, open_engine
from biogui.cli.output import print_message, print_table
from biogui.messages import _, ngettext


def configure_gallery(
    gallery: GalleryOption = None,
    false_accepts: Annotated[
        float | None, typer.Option(metavar="PERCENT", help=_("How many of strangers' attempts may be identified."))
    ] = None,
    retention_days: Annotated[
        float | None,
        typer.Option(metavar="N", help=_("Erase each person this many days after they enrolled; 0 for no limit.")),
    ] = None,
    liveness: Annotated[
        bool | None, typer.Option(help=_("Whether a face from a camera needs a head turn."), show_default=False)
    ] = None,
    confirm_clock: Annotated[
        bool, typer.Option("--confirm-clock", help=_("State that the clock is right, and erase who has expired by it."))
    ] = False,
    yes: Annotated[
        bool,
        typer.Option("--yes", help=_("On a terminal, do not ask before a shorter retention period erases people.")),
    ] = False,
) -> None:
    """Show or change the gallery's false-accept target, retention period and liveness check.

    Example: biogui settings --gallery staff.db --false-accepts 0.01 --retention-days 365
    """
    from biogui.application.maintenance import describe_shorter_consents
    from biogui.engine import DAY_SECONDS, GallerySettings

    changes: dict[str, Any] = {}
    if false_accepts is not None:
        changes["target_fpir"] = false_accepts / 100
    if retention_days is not None:
        changes["retention_seconds"] = retention_days * DAY_SECONDS or None
    if liveness is not None:
        changes["checks_liveness"] = liveness
    period = GallerySettings(**changes).retention_seconds  # This validates the values before the passphrase prompt.
    with open_engine(gallery) as engine:
        if expiring_count := engine.count_expiring(period):
            warning = ngettext(
                "{count:,} person enrolled longer ago than that, and will be erased.",
                "{count:,} people enrolled longer ago than that, and will be erased.",
                expiring_count,
            )
            confirm_loss(warning.format(count=expiring_count), is_confirmed=yes)
        if changes:
            engine.update_settings(**changes)
        if confirm_clock:
            engine.confirm_clock()
            print_message(_("The clock is confirmed. People enrolled: {count}.").format(count=engine.count_people()))
        settings = engine.get_settings()
        if shorter_count := engine.count_shorter_consents(settings.retention_seconds):
            print_message(describe_shorter_consents(shorter_count), "yellow")
    period = settings.retention_seconds
    retention = _("{days:g} days").format(days=period / DAY_SECONDS) if period else _("until erased")
    rows = [(_("False accepts"), f"{100 * settings.target_fpir:g}%"), (_("Retention"), retention)]
    rows.append((_("Liveness check"), _("on") if settings.checks_liveness else _("off")))
    print_table((_("Setting"), _("Value")), rows)
