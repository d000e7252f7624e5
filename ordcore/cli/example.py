"""`ordcore example`."""

from pathlib import Path
from typing import Annotated

import typer

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.terminal import show

EXAMPLE = Path(__file__).parents[1] / "example"


JOBS = ("cheeses", "essays", "outputs", "tasting", "leaderboard", "exam", "trial")


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the files.")],
    job: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(JOBS)}.")] = JOBS[0],
) -> None:
    """Copy the files of a simulated example."""
    from ordcore.api import outputs

    if job not in JOBS:
        raise unknown_name("job", job, JOBS)
    source = EXAMPLE if job == JOBS[0] else EXAMPLE / job
    files = {folder / file.name: file.read_bytes() for file in sorted(source.glob("*.*"))}
    for path, content in files.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise InputError(f"{path} exists, and would be overwritten. Choose another folder.")
    outputs.write_all(files)
    show(f"Wrote {' and '.join(map(str, files))}.")
