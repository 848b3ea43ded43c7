"""The work of the queries on a search's path, counted in SQLite's instructions, and the cache of their results."""

from contextlib import closing

import numpy as np
import pytest

from biogui.gallery import Consent, Gallery, GallerySettings
from biogui.traits import Quality, Sample

MATCHER_VERSION = ("face.test", "1")


def add_people(gallery, person_count):
    samples = [(Sample("face", np.zeros((8, 8), np.uint8), Quality(1)), {MATCHER_VERSION: b"template"})] * 10
    return [gallery.add_person("Ada", samples, Consent.on_file(["face"])) for _ in range(person_count)]


def count_instructions(gallery, run_query):
    steps, connection = [], gallery._database._connection
    connection.set_progress_handler(lambda: steps.append(1), 1)
    run_query(gallery.samples)
    connection.set_progress_handler(None, 1)
    return len(steps)


@pytest.mark.parametrize(
    "run_query",
    [
        lambda store: store.get_templates(MATCHER_VERSION, range(1, 31)),
        lambda store: store.list_templates("face", MATCHER_VERSION, 5, 20),
        lambda store: store.has_more_samples("face", 20),
    ],
    ids=["get_templates", "list_templates", "has_more_samples"],
)
def test_work_does_not_grow_with_the_gallery(run_query):
    with closing(Gallery.in_memory()) as gallery:
        add_people(gallery, 4)
        small_count = count_instructions(gallery, run_query)
        add_people(gallery, 40)
        assert 0 < count_instructions(gallery, run_query) < 1.5 * small_count


def test_templates_of_another_version_are_not_returned():
    with closing(Gallery.in_memory()) as gallery:
        add_people(gallery, 1)
        assert gallery.samples.get_templates(MATCHER_VERSION, [2, 99]) == {2: b"template"}
        assert gallery.samples.get_templates(("face.test", "2"), [2]) == {}


@pytest.mark.usefixtures("cheap_key_derivation")
def test_cached_results_follow_every_change(tmp_path):
    path = tmp_path / "g.db"
    with closing(Gallery.create_empty(path, "key")) as gallery, closing(Gallery.open_existing(path, "key")) as other:
        assert len(gallery) == 0
        add_people(gallery, 1)
        assert len(gallery) == 1
        gallery.maintenance.write_backup(tmp_path / "backup.db")
        add_people(other, 1)
        assert len(gallery) == 2

        def change_and_abort():
            with gallery.begin_transaction():
                gallery.settings = GallerySettings(target_fpir=0.01)
                assert gallery.settings.target_fpir == 0.01
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            change_and_abort()
        assert (gallery.settings.target_fpir, len(gallery), len(other)) == (GallerySettings().target_fpir, 2, 2)
        gallery.maintenance.restore_backup(tmp_path / "backup.db")
        assert (len(gallery), len(other)) == (1, 1)
