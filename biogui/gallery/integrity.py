"""Verification of a database's pages, structure and records."""

from sqlalchemy import func, select

from biogui.gallery.database import Database
from biogui.gallery.errors import GalleryError
from biogui.gallery.schema import consents, crops, people, samples
from biogui.messages import N_, _

_REQUIRED_REFERENCES = {
    N_("{count} people have no sample"): (people.c.id, samples.c.person),
    N_("{count} people have no consent"): (people.c.id, consents.c.person),
    N_("{count} samples have no image"): (samples.c.id, crops.c.sample),
}


def find_problems(database: Database) -> list[str]:
    """Read every page of `database`, and return a description of each problem."""
    try:
        if problem := database.find_storage_problem():
            return [problem]
        return [
            _(template).format(count=count)
            for template, (key, reference) in _REQUIRED_REFERENCES.items()
            if (
                count := database.query_value(
                    select(func.count(key)).where(~select(reference).where(reference == key).exists())
                )
            )
        ]
    except GalleryError as error:
        return [str(error)]
