"""The file that says what an archive adds to its results, and what it changes in them."""

from pathlib import Path
from typing import Any, TypedDict, cast

from ordcore.core.errors import InputError
from ordcore.core.files import check_version, read_json
from ordcore.storage.earlier.results import upgrade_index

# The file by which ordcore knows an unpacked archive.
INDEX_FILE = "archive.json"
ARCHIVE_FORMAT = 2
# In an archive, the folder of the config, the user's code and the user's data.
PROJECT = "project"


class Index(TypedDict):
    """These keys are stored, so they never change. Paths are from the archive's top."""

    format: int
    # The SHA-256 of each file that was added to the results.
    files: dict[str, str]
    # For each job: the folder of each module of the user's, and the folder that its code runs in.
    code: dict[str, dict[str, str]]
    projects: dict[str, dict[str, str]]
    # The SHA-256 of each file of the results that was cut down, and for each dataset the keys of
    # its entry that change with that.
    replaced: dict[str, str]
    entries: dict[str, dict[str, Any]]
    # The files that the user's code read and that are not here, each with the reason.
    withheld: dict[str, str]
    # The files that were left out for want of a licence, each with the URL that it comes from.
    left_out: dict[str, str]


def read_index(out: Path) -> Index | None:
    """None if the folder is not an archive."""
    if not (file := out / INDEX_FILE).exists():
        return None
    content = read_json(file)
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        check_version(file, content["format"], ARCHIVE_FORMAT)
        content = upgrade_index(content)
        if Index.__required_keys__ <= content.keys():
            return cast(Index, content)
    raise InputError(f"{file} is damaged. Unpack the archive again.")
