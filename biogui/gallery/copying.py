"""Copying a gallery between files and servers."""

from sqlalchemy import delete, update

from biogui.addresses import GalleryAddress
from biogui.gallery.audit import AuditLog
from biogui.gallery.database import Database
from biogui.gallery.erasure import Sweep
from biogui.gallery.errors import GalleryError
from biogui.gallery.integrity import find_problems
from biogui.gallery.location import create_database
from biogui.gallery.records import Action
from biogui.gallery.schema import maintenance, set_aside_people, state
from biogui.messages import _


def copy_gallery(source: Database, address: GalleryAddress) -> None:
    """Create a verified copy of `source` at `address`, under the same passphrase, whole or not at all."""
    with create_database(address, source.passphrase) as copy:
        Database.copy_into(source, copy)  # By rows, which also migrates a `source` that is in an earlier format.
        if problems := find_problems(copy):
            message = _("The copy was not kept, because it is not sound: {problems}.")
            raise GalleryError(message.format(problems="; ".join(problems)))
        # The galleries that restores set aside stay beside `source`.
        copy.execute_query(delete(set_aside_people))
        copy.execute_query(update(maintenance).values(pending_sweep=Sweep.NONE.value))
        if copy.path is None:
            copy.execute_query(update(state).values(kiosk_only=0))
        copy.operator, copy.station = source.operator, source.station
        AuditLog(copy).record_event(Action.COPIED, None, "from another gallery")
