import shutil
from contextlib import closing
from pathlib import Path

import pytest

from biogui.engine import Engine
from biogui.gallery import schema
from biogui.gallery.backends.file import FileDatabase
from biogui.gallery.migrations import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_opens_without_loss(version, tmp_path, synthetic_subjects):
    path = shutil.copyfile(Path(__file__).parent / "formats" / f"{version}.db", tmp_path / "g.db")
    with Engine.open(path, "formats") as engine:
        gallery = engine.gallery
        ada, ben = gallery.people()
        assert gallery.maintenance.find_problems() == []
        assert (ada.name, ada.reference, ben.samples) == ("Ada Quill", "A", {"face": 1})
        assert ada.samples == {"face": 1, "ear": 1, "iris": 1, "finger": 1}
        assert (gallery.list_consents(ben.id)[0].text, gallery.get_skipped_traits(ben.id)) == (
            "I agree.",
            {"iris": "declined"},
        )
        assert (gallery.settings.target_fpir, len(gallery.audit.list_events())) == (0.0005, 2 if version == 1 else 3)
        assert [engine.identify(synthetic_subjects.make_attempt(person)).verdict.person for person in (0, 1)] == [
            ada.id,
            ben.id,
        ]


def test_migrations_create_the_columns_of_the_schema():
    with closing(FileDatabase(None)) as database:
        created = database.execute_sql(
            "SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns"
            " WHERE tables.type = 'table' AND tables.name != 'sqlite_sequence'"
        )
    declared = {(table.name, column.name) for table in schema.metadata.tables.values() for column in table.c}
    assert set(created) == declared - {("consents", "rowid")}
