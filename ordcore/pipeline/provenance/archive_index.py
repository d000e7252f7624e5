"""The file by which ordcore knows an unpacked archive, and what it holds."""

from pathlib import Path
from typing import TypedDict, cast

from ordcore.core.errors import InputError
from ordcore.core.files import check_version, read_json

INDEX_FILE = "archive.json"
FORMAT = 1


class Index(TypedDict):
    """These keys are stored, so they never change. Paths are from the archive's top."""

    format: int
    # The SHA-256 of each file that was added to the results.
    files: dict[str, str]
    # For each job, the folder of each estimator and function of the user's.
    code: dict[str, dict[str, str]]
    # The files that were left out for want of a licence, each with the URL that it comes from.
    left_out: dict[str, str]


def read_index(out: Path) -> Index | None:
    """None if the folder is not an archive."""
    if not (file := out / INDEX_FILE).exists():
        return None
    content = read_json(file)
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        check_version(file, content["format"], FORMAT)
        if Index.__required_keys__ <= content.keys():
            return cast(Index, content)
    raise InputError(f"{file} is damaged. Unpack the archive again.")
