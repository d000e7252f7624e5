"""A folder that a user gives in place of a file."""

import os
from pathlib import Path
from typing import TypeGuard

from ordcore.inputs.output_files import is_result

# In a folder, these are the files of votes.
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl")


def is_folder(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def visible_files(folder: Path) -> list[Path]:
    """In it or below, but for hidden ones and the locks that Excel keeps beside an open file."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if not file.is_dir()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]


def may_have_votes(file: Path) -> bool:
    """Any table but one that an earlier run wrote there."""
    return file.suffix.lower() in TABLES and not is_result(file)
