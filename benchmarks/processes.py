"""What a whole process costs, for this code or for a release."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
RELEASE = "41beb1b"


class Usage(NamedTuple):
    # Of CPU time, with that of the processes that it started.
    seconds: float
    peak_mib: float


def usage(*arguments: object, exit_code: int = 0, **options: Any) -> Usage:
    """Run Python with these arguments."""
    with tempfile.TemporaryFile() as log:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        _, status, used = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) != exit_code:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} ended so:\n{log.read().decode()[-3000:]}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / unit)


def command(
    code: Path, folder: Path, arguments: Sequence[object], exit_code: int = 0, **variables: str
) -> Usage:
    """Run `ordcore` in `folder`, from the source tree `code`, with these environment variables."""
    environment = os.environ | variables | {"PYTHONPATH": str(code)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    return usage("-m", "ordcore", *arguments, exit_code=exit_code, cwd=folder, env=environment)


def in_turns(
    trees: Sequence[Path],
    folder: Path,
    arguments: Sequence[object],
    repeats: int,
    exit_code: int = 0,
    after_each: Callable[[], object] = lambda: None,
    **variables: str,
) -> list[float]:
    """The median seconds for each source tree. They take turns, so a busy spell slows all alike."""
    seconds: dict[Path, list[float]] = {code: [] for code in trees}
    outputs = [name for flag, name in pairwise(arguments) if flag in ("--out", "--report")]
    for code in [*trees] * repeats:
        # ordcore would not replace a file that the other tree has changed.
        for file in filter(Path.is_file, (folder / str(name) for name in outputs)):
            file.unlink()
        seconds[code].append(command(code, folder, arguments, exit_code, **variables).seconds)
        after_each()
    return list(map(statistics.median, seconds.values()))


@contextmanager
def source_at(commit: str = RELEASE) -> Iterator[Path]:
    """The source tree of an earlier commit, from the git history."""
    found = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if found.returncode:
        sys.exit(f"This benchmark needs a git clone that has commit {commit}.")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(found.stdout)) as archive:
            archive.extractall(folder, filter="data")
        yield Path(folder)
