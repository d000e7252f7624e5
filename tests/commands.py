"""Run the real command line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from problems import ROOT

TINY = {
    "studies": ["comparisons"],
    "comparisons": {"datasets": ["BS"], "methods": ["POM", "SVORIM-R", "DMLNN"], "folds": 2},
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


class Lab:
    """A copy of the source that may be edited, with a config and a results folder."""

    def __init__(self, folder):
        self.folder, self.source, self.out = folder, folder / "source", folder / "results"

    @classmethod
    def new(cls, folder, config=TINY):
        lab = cls(folder)
        for name in ("ordcore", "workflow", "envs"):
            shutil.copytree(ROOT / name, lab.source / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, lab.source)
        (folder / "study.yaml").write_text(yaml.safe_dump(config))
        return lab

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Lab(folder)

    def configure(self, **changes):
        from ordcore.studies.config import merged

        file = self.folder / "study.yaml"
        file.write_text(yaml.safe_dump(merged(yaml.safe_load(file.read_text()), changes)))

    def edit(self, file, old, new):
        path = self.source / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def command(self, *arguments, **options):
        return ordcore(*arguments, cwd=self.folder, source=self.source, **options)

    def run(self, *arguments, **options):
        """The finished command, with the `steps` that ran and the `fits` that were made."""
        before = self._written()
        done = self.command("run", "--config", "study.yaml", "--cores", 2, *arguments, **options)
        new = [file for file, stamp in self._written().items() if before.get(file) != stamp]
        done.steps = {"/".join(f.with_suffix("").parts[1:]) for f in new if f.parts[0] == "records"}
        done.fits = sorted("/".join(f.parts[2:4]) for f in new if f.parts[0] == "folds")
        return done

    def plain_snakemake(self, **options):
        arguments = "--snakefile", self.source / "Snakefile", "--configfile", "study.yaml"
        return self.command(*arguments, "--cores", 1, module="snakemake", **options)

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

    def _written(self) -> dict[Path, int]:
        work = self.out / "work"
        files = [*work.glob("records/**/*.json"), *work.glob("folds/**/*.npz")]
        return {file.relative_to(work): file.stat().st_mtime_ns for file in files}
