import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from ordcore.cli.grade import EXAMPLE
from ordcore.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Call the command's own entry point, in a folder that holds the example."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ordcore", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, out + err
        return SimpleNamespace(out=out, err=err)

    call("example .")
    return call


@pytest.fixture
def items():
    return pd.read_csv(EXAMPLE / "items.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def votes():
    return pd.read_csv(EXAMPLE / "votes.csv", dtype=str)
