"""Messages about restores, erasures and the clock, which the commands and the workstation share."""

from collections.abc import Sequence
from pathlib import Path

from biogui.addresses import GalleryAddress
from biogui.engine import DAY_SECONDS, Engine, GalleryError, Person, RetentionStatus
from biogui.messages import _, ngettext


def list_lost_from_damaged(
    path: GalleryAddress, backup: Path, passphrase: str, backup_passphrase: str | None
) -> list[Person]:
    """Return the people of the damaged gallery at `path` whom `backup` lacks, or nobody if either is unreadable."""
    try:
        with Engine.open(path, passphrase, read_only=True) as engine:
            return engine.list_lost_people(backup, backup_passphrase)
    except GalleryError:
        return []


def describe_lost_people(people: Sequence[Person], name_limit: int | None = None) -> str:
    """Return a warning that names up to `name_limit` of `people`, whom a restore would remove."""
    names = [person.name for person in people[:name_limit]]
    if omitted_count := len(people) - len(names):
        names.append(_("and {count:,} more").format(count=omitted_count))
    return ngettext(
        "{count:,} person is not in the backup, and will be missing after the restore: {names}.",
        "{count:,} people are not in the backup, and will be missing after the restore: {names}.",
        len(people),
    ).format(count=len(people), names=", ".join(names))


def describe_deleted_copies(paths: Sequence[Path]) -> str:
    """Return a notice about the replaced galleries at `paths`, or "" if there are none."""
    text = _("Deleted, because it could not be updated and may have held erased people or an old passphrase: {names}.")
    return text.format(names=", ".join(path.name for path in paths)) if paths else ""


def describe_clock_jump(status: RetentionStatus) -> str:
    days = abs(status.clock_jump_seconds) / DAY_SECONDS
    jump = (
        _("This computer's clock is {days:,.0f} days ahead of the gallery's last use, so nobody is erased for now.")
        if status.clock_jump_seconds > 0
        else _("This computer's clock is {days:,.0f} days behind the gallery's last use, so nobody is erased for now.")
    )
    return f"{jump.format(days=days)} {describe_withheld_people(status)}".strip()


def describe_withheld_people(status: RetentionStatus) -> str:
    count = len(status.withheld_ids)
    text = ngettext(
        "{count:,} person is past their retention period, and is left out of searches.",
        "{count:,} people are past their retention period, and are left out of searches.",
        count,
    )
    return text.format(count=count) if count else ""


def describe_shorter_consents(count: int) -> str:
    """Return a notice that `count` people are not covered by a longer retention period."""
    return ngettext(
        "{count:,} person agreed to a shorter period, and is still erased at its end.",
        "{count:,} people agreed to a shorter period, and are still erased at its end.",
        count,
    ).format(count=count)
