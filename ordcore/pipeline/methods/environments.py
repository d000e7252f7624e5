"""A method's own conda environment or container: making it, and starting a program in it.

Snakemake's `conda:` and `container:` put a whole job there, so every environment would need
ordcore's libraries. Here the job stays outside, and only the method runs within.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path

from ordcore.core.errors import InputError, listing
from ordcore.core.files import file_hash, value_hash
from ordcore.pipeline.dependencies import audit
from ordcore.pipeline.jobs.locks import file_lock
from ordcore.pipeline.methods.entries import Method

# For each key of a method, the programs that can serve it, in order of preference.
PROGRAMS = {"conda": ("mamba", "micromamba", "conda"), "container": ("apptainer", "singularity")}
FOR_PIP = re.compile(rb"""(?:-[rc]|--requirement|--constraint)[ =]+(?:file:)?([^\s"',\]}]+)""")


@dataclass(frozen=True)
class Environment:
    # A key of PROGRAMS.
    kind: str
    # The path of conda's YAML file or of an image; or an image's address, such as docker://r-base.
    source: str

    @classmethod
    def of(cls, method: Method) -> Self | None:
        for kind in filter(method.get, PROGRAMS):
            if kind == "container" and "://" in method[kind]:
                return cls(kind, method[kind])
            file = Path(method.get("folder", "."), os.path.expanduser(method[kind])).absolute()
            if not file.is_file():
                raise InputError(f"Its `{kind}` names {file}, but there is no such file.")
            return cls(kind, str(file))
        return None

    @property
    def name(self) -> str:
        """It follows from the content, so that methods and projects share one copy."""
        sources = self.files if self.kind == "conda" else [self.source]
        return f"{self.kind}-{value_hash(list(map(_source_hash, sources)))[:16]}"

    @property
    def files(self) -> list[str]:
        """conda's YAML file and those that it gives to pip, as in `-r requirements.txt`."""
        found = [Path(self.source)] if self.kind == "conda" else []
        for file in found:  # It grows, since requirements may name further ones.
            for name in FOR_PIP.findall(file.read_bytes()):
                named = Path(os.path.abspath(file.parent / os.fsdecode(name)))
                if named.is_file() and named not in found:
                    found.append(named)
        return list(map(str, found))

    @property
    def place(self) -> Path:
        if self.kind == "container" and "://" not in self.source:
            return Path(self.source)
        name = self.name if self.kind == "conda" else f"{self.name}.sif"
        return user_cache_path("ordcore") / "environments" / name

    def is_made(self) -> bool:
        return (self.place / "ordcore-finished" if self.kind == "conda" else self.place).is_file()

    def contents(self) -> list[str] | None:
        """The installed packages, or the image's hash. None if it has not been made."""
        if not self.is_made():
            return None
        if self.kind == "container":
            return [_source_hash(str(self.place))]
        patterns = "conda-meta/*.json", "lib/python*/site-packages/*.dist-info"
        return sorted({file.stem for pattern in patterns for file in self.place.glob(pattern)})

    def make(self) -> list[str]:
        """Unless it is there already. It returns the `contents`."""
        if not self.is_made():
            with file_lock(Path(f"{self.place}.lock")):
                if not self.is_made():  # Another run may have made it meanwhile.
                    self._build()
        return self.contents() or []

    def program(self) -> str:
        if found := next(filter(None, map(shutil.which, PROGRAMS[self.kind])), None):
            return found
        raise InputError(f"`{self.kind}` needs one of {listing(PROGRAMS[self.kind])} on the PATH.")

    def _build(self) -> None:
        if self.kind == "conda":
            shutil.rmtree(self.place, ignore_errors=True)
            self._call("env", "create", "--yes", "--prefix", self.place, "--file", self.source)
            (self.place / "ordcore-finished").touch()
        else:
            self._call("pull", "--force", partial := f"{self.place}.partial", self.source)
            os.replace(partial, self.place)

    def _call(self, *arguments: Any) -> str:
        command = [self.program(), *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            print(done.stdout, done.stderr, file=sys.stderr)
            ending = " ".join((done.stderr or done.stdout).strip().splitlines()[-6:])
            raise InputError(f"{Path(command[0]).name} could not use {self.source}: {ending}")
        return done.stdout

    @cache  # noqa: B019  An environment is only two strings.
    def variables(self) -> dict[str, str]:
        """Those that activating a conda environment sets. That takes too long for every call."""
        script = "import json, os; print(json.dumps(dict(os.environ)))"
        said = self._call("run", "--prefix", self.place, sys.executable, "-I", "-c", script)
        variables: dict[str, str] = json.loads(said.strip().splitlines()[-1])
        return variables


@audit.recording()  # Into a record of its own, since none of these files is the method's.
def start(
    method: Method, command: Sequence[str], folders: Iterable[Path], **streams: Any
) -> subprocess.Popen[bytes]:
    """Start a program where the method runs. A container sees its project, and `folders`."""
    variables, environment = dict(os.environ), Environment.of(method)
    if environment is not None:
        if not environment.is_made():
            raise InputError(
                f"The environment of {environment.source} is not in {environment.place.parent}. "
                "Set XDG_CACHE_HOME to a folder that the submitting host and the nodes share."
            )
        if environment.kind == "conda":
            variables = dict(environment.variables())
        else:
            seen = dict.fromkeys(map(str, [*folders, method.get("folder", Path.cwd()), Path.cwd()]))
            options = [f"--bind={folder}" for folder in seen] + [f"--pwd={Path.cwd()}"]
            options += ["--nv"] if method.get("resources", {}).get("gpu") else []
            command = [environment.program(), "exec", *options, str(environment.place), *command]
        # Or the packages outside would take the place of those within.
        variables.pop("PYTHONPATH", None)
        variables["PYTHONNOUSERSITE"] = "1"
    streams.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(command, env=variables, **streams)


def _source_hash(source: str) -> str:
    return value_hash(source) if "://" in source else _hash_at(source, os.stat(source).st_ctime_ns)


@cache
def _hash_at(file: str, changed: int) -> str:
    """An image is large, so it is read again only if it has changed."""
    return file_hash(Path(file)) or ""
