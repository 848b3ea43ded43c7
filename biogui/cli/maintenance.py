"""`biogui backup`, `restore`, `copy`, `check` and `passphrase`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biogui.addresses import GalleryAddress, parse_address
from biogui.cli.options import (
    GalleryOption,
    confirm_loss,
    open_engine,
    read_passphrase,
    resolve_gallery_address,
)
from biogui.cli.output import print_line, print_message
from biogui.cli.signals import exit_on_signals, ignore_signals
from biogui.errors import BioguiError
from biogui.messages import _
from biogui.paths import is_absent

if TYPE_CHECKING:
    from biogui.engine import Person, RestoreResult


def back_up_gallery(
    file: Annotated[Path, typer.Argument(metavar="BACKUP", help=_("A new file."))], gallery: GalleryOption = None
) -> None:
    """Write a checked, encrypted copy of the gallery. This is safe while it is in use.

    Example: biogui backup --gallery staff.db /media/stick/staff-monday.db
    """
    with open_engine(gallery, erases_expired=False) as engine, exit_on_signals():
        if not engine.write_backup(file):
            print_message(_("The gallery is read-only or its disk is full, so its log does not record this."), "yellow")
    print_line(_("Backed up to {file}, under the gallery's passphrase.").format(file=file))


def restore_gallery(
    file: Annotated[Path, typer.Argument(metavar="BACKUP", help=_("A file that `biogui backup` wrote."))],
    gallery: GalleryOption = None,
    damaged: Annotated[
        bool, typer.Option("--damaged", help=_("The gallery is damaged: replace it even if it cannot be read."))
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help=_("On a terminal, do not ask before removing people."))] = False,
) -> None:
    """Go back to a backup. A gallery file is set aside, its settings are kept, and erased people stay erased.

    Example: biogui restore --gallery staff.db /media/stick/staff-monday.db
    """
    from biogui.engine import is_gallery_absent, require_gallery

    path = resolve_gallery_address(gallery)
    require_gallery(file)
    if isinstance(path, Path) and is_absent(path) and path.is_symlink():
        require_gallery(path)
    restore = _restore_damaged if damaged or is_gallery_absent(path) else _restore_intact
    print_line(restore(path, file, yes).summary)


def copy_gallery(
    destination: Annotated[
        str, typer.Argument(metavar="DESTINATION", help=_("A new file, or the URL of a database without a gallery."))
    ],
    gallery: GalleryOption = None,
) -> None:
    """Copy the gallery to a server or a file, with its ids, consents, settings, operators and audit log.

    Example: biogui copy --gallery staff.db postgresql://biogui@server/staff
    """
    address = parse_address(destination)
    with open_engine(gallery, erases_expired=False) as engine, exit_on_signals():
        engine.copy_to(address)
    print_line(_("Copied to {destination}, under the same passphrase.").format(destination=address))
    print_message(_("An erasure in one does not reach the other. Delete the one that you no longer use."))


def check_gallery(gallery: GalleryOption = None) -> None:
    """Read the whole gallery and say whether it is sound.

    Example: biogui check --gallery staff.db
    """
    with open_engine(gallery, read_only=True) as engine:
        if problems := engine.find_problems():
            raise BioguiError(
                _("The gallery is not sound: {problems}. Use: biogui restore --damaged BACKUP").format(
                    problems="; ".join(problems)
                )
            )
        print_line(_("The gallery is sound. People enrolled: {count}.").format(count=engine.count_people()))


def change_passphrase(gallery: GalleryOption = None) -> None:
    """Change the gallery's passphrase. Scripts give the new one in BIOGUI_NEW_PASSPHRASE.

    Example: biogui passphrase --gallery staff.db
    """
    from biogui.application.maintenance import describe_deleted_copies

    with open_engine(gallery) as engine:
        new_passphrase = read_passphrase(resolve_gallery_address(gallery), new=True, variable="BIOGUI_NEW_PASSPHRASE")
        with ignore_signals():
            deleted_paths = engine.change_passphrase(new_passphrase)
            print_line(_("The passphrase is changed."))
            print_message(_("Earlier backups still open with the old one."))
            if deleted_paths:
                print_message(describe_deleted_copies(deleted_paths), "yellow")


def _restore_intact(path: GalleryAddress, backup: Path, is_confirmed: bool) -> RestoreResult:
    from biogui.engine import Engine, GalleryError

    passphrase = read_passphrase(path)
    try:
        engine = Engine.open(path, passphrase)
    except GalleryError as error:
        raise BioguiError(_("{cause} To replace a damaged gallery, add --damaged.").format(cause=error)) from error
    with engine:
        if problems := engine.find_problems():
            message = _("{path} is not sound: {problems}. To replace it, add --damaged.")
            raise BioguiError(message.format(path=path, problems="; ".join(problems)))
        backup_passphrase = _find_backup_passphrase(backup, passphrase)
        _confirm_lost_people(path, engine.list_lost_people(backup, backup_passphrase), is_confirmed)
        with exit_on_signals():
            return engine.restore_backup(backup, backup_passphrase)


def _restore_damaged(path: GalleryAddress, backup: Path, is_confirmed: bool) -> RestoreResult:
    from biogui.application.maintenance import list_lost_from_damaged
    from biogui.engine import restore_damaged_gallery

    passphrase = read_passphrase(path)
    backup_passphrase = _find_backup_passphrase(backup, passphrase)
    _confirm_lost_people(path, list_lost_from_damaged(path, backup, passphrase, backup_passphrase), is_confirmed)
    with exit_on_signals():
        return restore_damaged_gallery(path, backup, passphrase, backup_passphrase)


def _find_backup_passphrase(backup: Path, gallery_passphrase: str) -> str:
    """Return `gallery_passphrase` if it opens `backup`, and otherwise read the backup's own."""
    from biogui.engine import Engine, WrongPassphraseError

    try:
        Engine.open(backup, gallery_passphrase, read_only=True).close()
    except WrongPassphraseError:
        return read_passphrase(backup, variable="BIOGUI_BACKUP_PASSPHRASE")
    return gallery_passphrase


def _confirm_lost_people(address: GalleryAddress, people: list[Person], is_confirmed: bool) -> None:
    from biogui.application.maintenance import describe_lost_people

    if people:
        no_undo = "" if isinstance(address, Path) else " " + _("On a server this cannot be undone, so back up first.")
        confirm_loss(describe_lost_people(people) + no_undo, is_confirmed=is_confirmed)
