"""Which files and packages count as a method's dependencies."""

import ctypes
import os
import runpy
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing, suppress
from importlib import import_module
from pathlib import Path

import pytest

from ordcore.pipeline.dependencies.audit import words_of
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.dependencies.watch import Watch

FILES = {
    "table.txt": "1",
    "script.py": "import beside",
    "beside.py": "X = 1",
    "script.sh": "true",
    "lib/far.py": "X = 1",
    "weights/a.bin": "a",
    "weights/deep/b.bin": "b",
    "old.log": "",
}


def pause():
    """A file that changed just before a call is taken for that call's own."""
    time.sleep(0.05)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (tmp_path / "outside.txt").write_text("1")
    (folder / "results").mkdir()
    monkeypatch.chdir(folder / "results")
    pause()
    return folder


def watched(project, *calls, **options):
    watch = Watch(str(project), **options)
    for call in calls:
        with chdir(project), watch.watching(is_fit=True):
            call()
        pause()
    return watch


def import_far():
    sys.path.insert(0, os.path.abspath("lib"))
    import_module("far")


def try_to_open():
    with suppress(FileNotFoundError):
        Path("optional.txt").read_text()


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda: Path("table.txt").read_text(), {"table.txt"}),
        (lambda: Path("../outside.txt").read_text(), {"../outside.txt"}),
        (import_far, {"lib/far.py"}),
        (lambda: runpy.run_path("beside.py"), {"beside.py"}),
        (lambda: subprocess.run([sys.executable, "script.py"]), {"script.py", "beside.py"}),
        (lambda: os.system("sh script.sh --table=table.txt > old.log"), {"script.sh", "table.txt"}),
        (lambda: subprocess.run(["cat", "a.bin"], cwd="weights"), {"weights/a.bin"}),
        (lambda: list(Path("weights").glob("*.bin")), {"weights/"}),
        (try_to_open, {"optional.txt"}),
    ],
)
def test_what_is_read_run_or_imported_is_seen_and_so_is_its_edit(project, call, names):
    seen = watched(project, call).seen()
    assert set(seen["files"]) == names and not list(Present().changes(seen, project))
    name = min(names)
    (project / (name + "new.bin" * name.endswith("/"))).write_text("X = 2")
    assert list(Present().changes(seen, project)) == [f"{name} changed"]


def test_settings_that_are_read_and_saved_again_stay_an_input(project):
    def save_again():
        Path("table.txt").write_text(Path("table.txt").read_text())

    watch = watched(project, save_again, save_again)
    assert set(watch.seen()["files"]) == {"table.txt"} and not watch.edited()


def test_the_scripts_that_a_script_names_are_seen(project):
    (project / "run.sh").write_text('Rscript "$(dirname $0)/fit.R" table.txt; python lib/main.py')
    (project / "fit.R").write_text('source("lib/helper.R")')
    (project / "lib/helper.R").touch()
    (project / "lib/main.py").write_text("import lib.far")
    pause()
    seen = watched(project, lambda: None, named=["run.sh"]).seen()["files"]
    assert set(seen) == {"run.sh", "fit.R", "lib/helper.R", "lib/main.py", "lib/far.py"}


def test_a_database_is_seen(project):
    with closing(sqlite3.connect(project / "my.db")) as database:
        database.execute("create table t (x)")
    pause()
    assert set(watched(project, lambda: sqlite3.connect("my.db").close()).seen()["files"]) == {
        "my.db"
    }


def count_by_reading():
    Path("table.txt").write_text(str(int(Path("table.txt").read_text()) + 1))


def through_a_child():
    subprocess.run(["cp", "/dev/null", "old.log"])
    os.system("echo 1 | tee old.log >/dev/null")
    Path("old.log").read_text()


def in_a_temporary_folder():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile():
        os.system(f"echo 1 > {folder}/out")
        Path(folder, "out").read_text()


@pytest.mark.parametrize(
    "call",
    [
        count_by_reading,
        through_a_child,
        in_a_temporary_folder,
        lambda: Path("/proc/self/status").exists() and Path("/etc/passwd").read_text(),
        lambda: Path(pytest.__file__).read_text() + Path(os.__file__).read_text(),
        lambda: ctypes.CDLL(None),
    ],
)
def test_its_own_scratch_files_and_the_machines_are_not(project, call):
    watch = watched(project, call, call, named=["old.log"] * (call is through_a_child))
    assert not watch.seen()["files"] and not watch.edited()


def test_a_temporary_file_does_not_hide_the_files_around_it(project):
    calls = in_a_temporary_folder, lambda: Path("table.txt").read_text()
    assert set(watched(project, *calls).seen()["files"]) == {"table.txt"}


def test_named_and_declared_paths_count_without_being_opened(project):
    words = ["table.txt", "weights/", "lib", "linear", ".", "/tmp", "x" * 5000, "a\0b"]
    named = watched(project, lambda: None, named=words).seen()["files"]
    tree = {"weights/", "weights/a.bin", "weights/deep/", "weights/deep/b.bin"}
    assert set(named) == {"table.txt", *tree}
    assert set(watched(project, declared=["weights"]).seen()["files"]) == tree


def test_a_comment_in_an_imported_file_is_no_change(project):
    seen = watched(project, import_far).seen()
    (project / "lib/far.py").write_text("# A remark.\nX = 1")
    assert not list(Present().changes(seen, project))


def test_an_edit_during_a_call_is_noticed(project):
    def edit_unseen(name):
        subprocess.run(["sh"], input=f"echo true >> {name}", text=True)

    def read_and_be_edited():
        Path("table.txt").read_text()
        edit_unseen("table.txt")

    assert watched(project, read_and_be_edited).edited() == [str(project / "table.txt")]
    calls = [lambda: edit_unseen("script.sh")] * 2 + [lambda: None]
    for some in (calls[:1], calls[1:], calls):
        watch = watched(project, *some, named=["script.sh"])
        assert watch.edited() == [str(project / "script.sh")]
        assert list(Present().changes(watch.seen(), project)) == ["script.sh changed"]
    assert not watched(project, *calls, named=["script.sh"], scratch=["script.sh"]).edited()


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("cd theirs && sh fit.sh", "theirs/fit.sh"),
        ("bash -c 'Rscript fit.R x'", "fit.R"),
        ("python -m models.fit", "models/fit.py"),
        ("""Rscript -e 'source("fit.R")'""", "fit.R"),
        ("$HOME/fit --with='a b.txt'", "a b.txt"),
        ("python $PWD/fit.py", "./fit.py"),
        ("$HOME/fit", os.path.expanduser("~/fit")),
    ],
)
def test_the_paths_in_a_command(command, path):
    assert path in words_of(command)


def test_a_file_outside_a_moved_project_is_checked_in_both_places(project, tmp_path):
    seen = watched(project, lambda: Path("../outside.txt").read_text()).seen()
    (moved := tmp_path / "deeper/project").mkdir(parents=True)
    assert not list(Present().changes(seen, moved))
    (tmp_path / "deeper/outside.txt").write_text("2")
    assert list(Present().changes(seen, moved)) == ["../outside.txt changed"]


def test_only_the_packages_that_the_code_uses_count(project):
    import numba  # noqa: F401  As a job has loaded them before any method.
    import yaml  # noqa: F401

    (project / "plain.py").write_text("import os")
    (project / "more.py").write_text("import numba\nfrom yaml import safe_load")
    plain, more = (
        watched(project, sources=[project / name]).seen() for name in ("plain.py", "more.py")
    )
    assert set(plain["packages"]) == {"python", "numpy", "scipy", "scikit-learn"}
    assert set(more["packages"]) - set(plain["packages"]) == {"numba", "llvmlite", "pyyaml"}
    older = more | {"packages": {"pyyaml": "0.1"}}
    assert "pyyaml was 0.1" in next(Present().changes(older, project))
    assert not list(Present(["PyYAML"]).changes(older, project))
