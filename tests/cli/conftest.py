import json
import sys
from dataclasses import dataclass

import pytest

from biogui.cli import main


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def biogui(monkeypatch, capsys):
    """Runs the command in this process."""
    monkeypatch.setenv("BIOGUI_PASSPHRASE", "secret")

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["biogui", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandResult(exit_info.value.code or 0, *capsys.readouterr())

    return run_command
