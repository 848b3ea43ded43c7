import sys

import pytest

from biogui.cli import main
from biogui.formats import rank_files


def test_unexpected_exception_exits_with_2(monkeypatch, capsys):
    monkeypatch.setattr(rank_files, "read_rank_queries", lambda *_arguments: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["biogui", "fuse", "lists.csv"])
    with pytest.raises(SystemExit) as raised:
        main()
    assert raised.value.code == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
