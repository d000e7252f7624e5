"""Write a command's files all together or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from ordcore.errors import InputError
from ordcore.storage import stage


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before any work is done."""
    taken = dict.fromkeys(inputs, "an input")
    for path in filter(None, outputs):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file, so it cannot be an output.")
        for other, role in taken.items():
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(
                    f"{path} is also {role}, and would be overwritten. Choose another name."
                )
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
            raise InputError(f"Cannot write {path}.")
        taken[path] = "another output"


def write_all(files: Mapping[Path, bytes]) -> None:
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            staged[path] = stage(path.resolve(), content)
            if path.exists():
                shutil.copymode(path, staged[path])
        for path, temporary in staged.items():
            os.replace(temporary, path.resolve())
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
