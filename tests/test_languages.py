import json
import os
import subprocess
import sys

import pytest

from biogui import messages
from biogui.assets import RESOURCES


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "en"),
        ({"LANG": "de_AT.UTF-8"}, "de"),
        ({"LANG": "fr_FR.UTF-8"}, "en"),
        ({"LANG": "de_DE", "LC_MESSAGES": "es_MX"}, "es"),
        ({"LANG": "de_DE", "LANGUAGE": "fr:en:de"}, "en"),
        ({"LC_ALL": "C", "LANGUAGE": "de"}, "en"),
        ({"LANG": "de_DE", "BIOGUI_LANGUAGE": "es"}, "es"),
    ],
)
def test_language_follows_environment(monkeypatch, environment, expected):
    monkeypatch.setattr(os, "environ", environment)
    assert messages.select_language(messages.read_locale_names()) == expected


def test_json_is_independent_of_language():
    def run_fuse(language, *options):
        command = [sys.executable, "-m", "biogui", "fuse", RESOURCES / "examples" / "ranks.csv", *options]
        environment = os.environ | {"BIOGUI_LANGUAGE": language}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    assert "Rango" in run_fuse("es")
    assert json.loads(run_fuse("de", "--json")) == json.loads(run_fuse("en", "--json"))


def test_plural_forms_are_translated():
    catalog = messages.load_catalog("es")
    forms = [catalog.ngettext("{count} second", "{count} seconds", count) for count in (0, 1, 2, 1_000_000)]
    assert [form.removeprefix("{count} ") for form in forms] == ["segundos", "segundo", "segundos", "segundos"]
