"""Names that users' scripts and stored files depend on. Adding one is free; removing or renaming one fails here.

`public_interface.json` lists those of release 0.1.0.
"""

import inspect
import json
import pkgutil
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import sqlcipher3
import typer

from biogui.assets import RESOURCES
from biogui.cli import app, main
from biogui.demo.people import make_people
from biogui.formats.images import encode_jpeg

RELEASED = json.loads(Path(__file__).with_name("public_interface.json").read_text("utf-8"))


def list_key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, prefix)}
    if isinstance(value, dict):
        return {
            path for key, item in value.items() for path in {prefix + key} | list_key_paths(item, f"{prefix}{key}/")
        }
    return set()


def list_options():
    commands = typer.main.get_command(app).commands
    return {
        name: [option for parameter in command.params for option in parameter.opts if option.startswith("-")]
        for name, command in commands.items()
    }


def list_parameters(qualified_name):
    return list(inspect.signature(pkgutil.resolve_name(qualified_name)).parameters)


def list_weight_keys():
    keys = {}
    for path in RESOURCES.rglob("*.npz"):
        with np.load(path) as arrays:
            keys[path.relative_to(RESOURCES).as_posix()] = arrays.files
    return keys


@pytest.fixture
def command_keys(tmp_path, monkeypatch, capsys):
    """The key paths of each command's JSON, and the names in the gallery's settings table."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "secret")

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["biogui", *map(str, arguments)])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr().out

    (person,) = make_people(1)
    for directory, shot in (("people/Ada/face", 0), ("visit/face", 1)):
        Path(directory).mkdir(parents=True)
        Path(directory, "1.jpg").write_bytes(encode_jpeg(person.photograph("face", shot)))
    Path("visit/face/empty.jpg").touch()
    run_command("enroll", "--gallery", "g.db", "--consent-on-file", "people")
    run_command("settings", "--gallery", "g.db", "--false-accepts", "0.01")
    commands = {
        "identify": ["--gallery", "g.db", "visit"],
        "verify": ["--gallery", "g.db", "--person", "Ada", "visit"],
        "people": ["--gallery", "g.db"],
        "models": [],
        "fuse": [RESOURCES / "examples/scores.csv"],
        "evaluate": ["--scores", *sorted((RESOURCES / "examples/evaluation").glob("*.csv"))],
    }
    keys = {
        name: list_key_paths([json.loads(line) for line in run_command(name, "--json", *arguments).splitlines()])
        for name, arguments in commands.items()
    }
    with closing(sqlcipher3.connect("g.db")) as connection:
        connection.executescript("PRAGMA key = 'secret'; PRAGMA cipher_page_size = 16384")
        keys["stored settings"] = {name for (name,) in connection.execute("SELECT name FROM settings")}
    return keys


def find_missing_names(expected, actual):
    return {key: missing for key, names in expected.items() if (missing := set(names) - set(actual[key]))}


def test_commands_and_options():
    assert find_missing_names(RELEASED["options"], list_options()) == {}


def test_json_and_settings_keys(command_keys):
    assert find_missing_names(RELEASED["keys"], command_keys) == {}


def test_weight_keys():
    assert find_missing_names(RELEASED["weights"], list_weight_keys()) == {}


@pytest.mark.parametrize(("qualified_name", "expected"), RELEASED["signatures"].items())
def test_python_signatures(qualified_name, expected):
    assert [name for name in list_parameters(qualified_name) if name in expected] == expected


@pytest.mark.parametrize(("qualified_name", "expected"), RELEASED["attributes"].items())
def test_python_attributes(qualified_name, expected):
    public_class = pkgutil.resolve_name(qualified_name)
    assert set(expected) <= {*dir(public_class), *inspect.get_annotations(public_class)}


@pytest.mark.parametrize("example", RELEASED["examples"], ids=["engine", "fusion"])
def test_released_python_examples(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(example), {})
