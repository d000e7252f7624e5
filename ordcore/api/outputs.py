"""Write a command's files all together or not at all, and only over our own earlier outputs."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, stage
from ordcore.inputs.output_files import NotAnOutput, header_of, require_output
from ordcore.report.grading.sheets import check_kind

PAGES = (".html", ".htm")
# No output is so large, and a file must fit in memory to be checked.
MAX_BYTES = 2**32


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> dict[Path, list[str]]:
    """Refuse an output that cannot or must not be written, before any work is done.

    It gives the columns of each earlier output that may not be ours, for `check_columns`.
    """
    taken, doubtful = dict.fromkeys(inputs, "an input"), {}
    for path in filter(None, outputs):
        if path.suffix.lower() == ".pdf":
            raise InputError(f"Cannot write {path}. For a PDF, write a .html report and print it.")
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
        doubtful[path] = _check_earlier(path)
        taken[path] = "another output"
    return doubtful


def check_destination(path: Path, n_raters: int, inputs: Sequence[Path]) -> list[Path]:
    """The file of each rater's questions, once it is known that all may be written."""
    if path.suffix.lower() not in PAGES:
        check_kind(path)
    paths = [path]
    if n_raters > 1 and not path.is_dir():
        paths = [path.with_stem(f"{path.stem}-{at + 1}") for at in range(n_raters)]
    check_outputs(paths, inputs)
    return paths


def check_columns(files: Mapping[Path, bytes], doubtful: Mapping[Path, list[str]]) -> None:
    """A column that --by or --group gave looks like one that a person added, so it must recur."""
    for path, content in files.items():
        for name in doubtful[path]:
            if name not in header_of(content):
                raise _refusal(path, f"has a column {name!r} that the new output lacks")
        if doubtful[path]:
            _require_unedited(path)


def _check_earlier(path: Path) -> list[str]:
    """Refuse a file that is not ours to replace. It gives the columns that may not be ours."""
    if not path.exists():
        return []
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NotAnOutput
        doubtful = require_output(content := path.read_bytes())
    except NotAnOutput as reason:
        raise _refusal(path, str(reason)) from None
    if content.strip() and not doubtful:  # Otherwise `check_columns` may name a better reason.
        _require_unedited(path)
    return doubtful


def remember(files: Mapping[Path, bytes]) -> None:
    """Note what was written where, since nothing else would show an edited cell."""
    for path, content in files.items():
        with suppress(OSError):
            _record(path).parent.mkdir(parents=True, exist_ok=True)
            with _record(path).open("a") as record:
                record.write(hashlib.sha256(content).hexdigest() + "\n")


def _back_up(files: Mapping[Path, bytes]) -> list[Path]:
    """Copy each earlier output that has no record, since an edit to it would not show."""
    copies = []
    for path, new in files.items():
        is_unknown = path.exists() and not os.path.exists(_record(path))
        if is_unknown and (old := path.read_bytes()).strip() and old != new:
            name = f"{path.name}.{hashlib.sha256(old).hexdigest()[:8]}.bak"
            copies.append(Path(shutil.copy2(path, path.with_name(name))))
    return copies


def _require_unedited(path: Path) -> None:
    with suppress(OSError):  # There is no record.
        if str(file_hash(path)) not in _record(path).read_text():
            raise _refusal(path, "has been changed since ordcore wrote it")


def _record(path: Path) -> Path:
    folder = Path(os.environ.get("ORDCORE_CACHE") or user_cache_path("ordcore")) / "outputs"
    return folder / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _refusal(path: Path, reason: str) -> InputError:
    return InputError(f"{path} {reason}, so it is not replaced. Choose another name, or remove it.")


def write_all(files: Mapping[Path, bytes]) -> list[Path]:
    """It returns the copies that were kept of earlier outputs."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            staged[path] = stage(path.resolve(), content)
            if path.exists():
                shutil.copymode(path, staged[path])
        copies = _back_up(files)
        for path, temporary in staged.items():
            os.replace(temporary, path.resolve())
        return copies
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
