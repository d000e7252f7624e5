"""The pictures that an archive holds, each beside the table that names it."""

import posixpath
from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash
from ordcore.inputs.pictures import stored_path
from ordcore.pipeline.provenance.archive_config import PROJECT, data_folder
from ordcore.pipeline.provenance.finished import FinishedRun


def archived_pictures(run: FinishedRun) -> tuple[dict[str, tuple[Path, str]], list[str]]:
    """Each file and its hash, by its name in the archive; and the paths that can have no place.

    Those lead out of their table's folder, or are another partition's path for another picture.
    """
    placed: dict[str, tuple[Path, str]] = {}
    unplaced = []
    for job, record in run.records.items():
        for table in record.get("pictures", []):
            place = f"{PROJECT}/{data_folder(run, job.partition('/')[2])}"
            for cell, sha256 in table["files"].items():
                path = posixpath.normpath(cell.replace("\\", "/"))
                name = f"{place}/{path}"
                if path.startswith(("/", "../")) or (name in placed and placed[name][1] != sha256):
                    unplaced.append(cell)
                elif name not in placed:
                    files = [stored_path(run.out / folder, cell) for folder in table["folders"]]
                    placed[name] = _unchanged(files, sha256), sha256
    return placed, list(dict.fromkeys(unplaced))


def _unchanged(files: list[Path], sha256: str) -> Path:
    for file in files:
        if file_hash(file) == sha256:
            return file.resolve()
    raise InputError(
        f"The picture {files[0].resolve()} is missing, or has changed since the run. Put it back, "
        "or run the study again."
    )
