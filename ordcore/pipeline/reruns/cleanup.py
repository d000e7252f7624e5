"""Stale files are listed when a run is planned, and deleted when its first job starts.

So a job that fails leaves no stale result behind, while a dry run or --touch loses nothing.
"""

from collections.abc import Iterable
from pathlib import Path

from ordcore.core.files import read_json, write_json
from ordcore.pipeline.jobs.locks import file_lock
from ordcore.pipeline.layout import STALE_LIST


def list_for_deletion(out: Path, files: Iterable[str]) -> None:
    half_written = [*out.glob(".*.partial")]
    for folder in ("work", "tables", "figures"):
        half_written += (out / folder).rglob(".*.partial")
    names = {*files, *(file.relative_to(out).as_posix() for file in half_written)}
    write_json(out / STALE_LIST, sorted(names))


def delete_listed(out: Path) -> None:
    # Under a lock, or a slow job could delete what a quick one has just made again.
    with file_lock(out / f"{STALE_LIST}.lock"):
        for name in read_json(out / STALE_LIST) or []:
            if (out / name).parent.resolve().is_relative_to(out.resolve()):
                (out / name).unlink(missing_ok=True)
        (out / STALE_LIST).unlink(missing_ok=True)
