"""Run the real command line."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from problems import ROOT

from ordcore.cli.main import main
from ordcore.pipeline.config.loading import merged

TINY = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["BS"],
        "methods": ["POM", "SVORIM-R", "DMLNN"],
        "folds": 2,
        "measures": ["mae"],  # Each adds panels, and drawing takes longer than training.
    },
    "methods": {
        "POM": {"grid": {"lam": [0.1, 1]}},
        "SVORIM-R": {"grid": {"C": [1], "alpha": [1, 10]}},
    },
}


def ordcore(*arguments, cwd, source=ROOT, status=0, module="ordcore", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, **options
    )
    done.output = done.stdout + done.stderr
    assert status is None or done.returncode == status, done.output
    assert "Traceback" not in done.output or status != 2, done.output
    return done


def call(*arguments, cwd, status=0):
    """As `ordcore`, but in this process, which has imported the libraries already.

    Not for a run that writes, since that keeps its folder locked until the process ends.
    """
    with (
        chdir(cwd),
        patch.object(sys, "argv", ["ordcore", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as stop,
    ):
        main()
    stdout, stderr = out.getvalue(), err.getvalue()
    assert stop.value.code == status, stdout + stderr
    return SimpleNamespace(stdout=stdout, stderr=stderr, output=stdout + stderr)


class Lab:
    """A copy of the source that may be edited, with a config and a results folder."""

    def __init__(self, folder):
        self.folder, self.source, self.out = folder, folder / "source", folder / "results"

    @classmethod
    def new(cls, folder, config=TINY):
        lab = cls(folder)
        for name in ("ordcore", "workflow", "profiles", "envs"):
            shutil.copytree(ROOT / name, lab.source / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, lab.source)
        (folder / "study.yaml").write_text(json.dumps(config))
        return lab

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Lab(folder)

    def configure(self, **changes):
        file = self.folder / "study.yaml"
        file.write_text(json.dumps(merged(json.loads(file.read_text()), changes)))

    def edit(self, file, old, new):
        path = self.source / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def command(self, *arguments, **options):
        return ordcore(*arguments, cwd=self.folder, source=self.source, **options)

    def call(self, *arguments, **options):
        """Quicker than `command`, but blind to edits of the source."""
        return call(*arguments, cwd=self.folder, **options)

    def run(self, *arguments, **options):
        return self._watched("run", "--config", "study.yaml", "--cores", 2, *arguments, **options)

    def snakemake(self, *arguments, snakefile=None, **options):
        """Plain Snakemake, on our Snakefile with study.yaml, or on the user's `snakefile`."""
        ours = self.source / "Snakefile", "--configfile", "study.yaml"
        workflow = "--snakefile", *([snakefile] if snakefile else ours)
        return self._watched(*arguments, "--cores", 2, *workflow, module="snakemake", **options)

    def _watched(self, *arguments, **options):
        """The finished command, with the `steps` that ran and the `fits` that were made."""
        before = self._written()
        done = self.command(*arguments, **options)
        new = [file for file, content in self._written().items() if before.get(file) != content]
        done.steps = {"/".join(f.with_suffix("").parts[1:]) for f in new if f.parts[0] == "records"}
        done.fits = sorted("/".join(f.parts[2:4]) for f in new if f.parts[0] == "folds")
        return done

    def start(self):
        command = [sys.executable, "-m", "ordcore", "run", "--config", "study.yaml", "--cores", "2"]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.source)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def scores(self):
        return (self.out / "scores.csv").read_text()

    def _written(self) -> dict[Path, bytes]:
        """Records and folds hold their own timings, so a job that runs or a new fit shows."""
        work = self.out / "work"
        files = [*work.glob("records/**/*.json"), *work.glob("folds/**/*.npz")]
        return {file.relative_to(work): file.read_bytes() for file in files}
