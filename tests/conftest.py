import compileall
import gc
import os
import sys
from types import SimpleNamespace

# Before NumPy loads: the tests run in parallel already.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
# As the command does: importing and compiling make many objects and little garbage.
gc.set_threshold(200_000)

import pandas as pd
import pytest
from commands import Lab
from filelock import FileLock
from hypothesis import settings
from problems import ROOT

from ordcore.cli.example import EXAMPLE
from ordcore.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# These take longest. They go first, so that no worker is left alone with one at the end.
LONG_FILES = {
    "test_any_method.py",
    "test_archive.py",
    "test_compile_cache.py",
    "test_config.py",
    "test_encoding.py",
    "test_every_study.py",
    "test_extending.py",
    "test_frozen_scores.py",
    "test_protocol_runs.py",
    "test_provenance.py",
    "test_released_folders.py",
    "test_reruns.py",
    "test_revision.py",
    "test_same_as_grade.py",
    "test_snakemake.py",
    "test_user_parts.py",
    "test_votes.py",
    "test_worked_examples.py",
}


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONG_FILES)


def pytest_sessionstart():
    """Copies of the source take the bytecode along, so that no job has to compile it."""
    compileall.compile_dir(ROOT / "ordcore", quiet=2)


@pytest.fixture(autouse=True)
def private_download_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ORDCORE_CACHE", str(tmp_path_factory.mktemp("downloads")))


@pytest.fixture(autouse=True)
def forget_users_modules(tmp_path_factory):
    """Many tests have a mine.py of their own."""
    before, scratch = set(sys.modules), str(tmp_path_factory.getbasetemp())
    yield
    sys.path[:] = [folder for folder in sys.path if not folder.startswith(scratch)]
    for name in sys.modules.keys() - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(scratch):
            del sys.modules[name]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Call the command's own entry point, in a folder that holds the example."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        words = line.split() if isinstance(line, str) else line
        monkeypatch.setattr(sys, "argv", ["ordcore", *words])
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


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """One run for all of xdist's workers, whose own folders lie side by side."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "finished"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            Lab.new(folder).run()
    return Lab(folder)


@pytest.fixture
def lab(finished, tmp_path):
    """A finished tiny study, moved to a path with a space in it."""
    return finished.copy_to(tmp_path / "my lab")
