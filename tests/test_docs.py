"""The manual agrees with the code: its examples run, its signatures and options exist, and its links resolve."""

import inspect
import re
import shlex
import sys
from annotationlib import Format
from operator import attrgetter
from pathlib import Path

import pytest
import typer

from biogui.cli import app, main
from biogui.engine import Attempt, Engine

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
OPTION_PATTERN = r"--[a-z][a-z-]*"


def read_examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    return blocks


def test_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in (*read_examples("python.md", "python"), *read_examples("plugins.md", "python")):
        exec(example, {})


def test_command_examples_run(tmp_path, monkeypatch, synthetic_subjects, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "secret")
    for person in range(3):
        synthetic_subjects.write_images(tmp_path / "people" / synthetic_subjects.people[person].name, person)
    synthetic_subjects.write_images(tmp_path / "visit", 0, shot=5)
    for line in "".join(read_examples("commands.md", "sh")).splitlines():
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as exit_info:
            main()
        assert not exit_info.value.code, line
    assert "visit: identified Ada Quill" in capsys.readouterr().out


def format_signature(function):
    """Return the parameter list of `function` as the manual writes it: no `self`, no annotations."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [item.replace(annotation=item.empty) for item in signature.parameters.values()]
    text = str(inspect.Signature(parameters)).replace("'", '"')
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


@pytest.mark.parametrize("owner_name", ["Engine", "Engine.access", "Attempt"])
def test_python_signatures_match_the_code(owner_name):
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    table = text.split(f"| `{owner_name}` |")[1].split("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines()[2:])
    documented = dict(re.findall(r"`([\w.]+)(\(.*?\))`", first_cells))
    assert documented
    with Engine.in_memory() as engine:
        owner = {"Engine": engine, "Engine.access": engine.access, "Attempt": Attempt}[owner_name]
        assert documented == {name: format_signature(attrgetter(name)(owner)) for name in documented}


@pytest.fixture(scope="module")
def command_options():
    """The long options that `--help` lists, by command name. The name of `biogui` itself is ""."""
    root = typer.main.get_command(app)
    return {
        name: {option for item in command.params for option in (*item.opts, *item.secondary_opts) if option[:2] == "--"}
        for name, command in {"": root, **root.commands}.items()
    }


def test_command_table_lists_every_command(command_options):
    table = (ROOT / "docs" / "commands.md").read_text("utf-8").split("| Command |")[1].split("\n\n")[0]
    names = {name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert names - {"biogui"} == command_options.keys() - {""}


def test_every_option_is_documented(command_options):
    documented = set(re.findall(OPTION_PATTERN, "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))))
    assert set().union(*command_options.values()) - documented == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documented_invocations_use_existing_options(page, command_options):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for name, arguments in re.findall(r"(?:`|^biogui |`biogui )([a-z]+) ([^`\n]*)", text, re.MULTILINE):
        if name in command_options:
            assert set(re.findall(OPTION_PATTERN, arguments)) <= command_options[name] | {"--help"}, (name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
