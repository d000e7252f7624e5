"""Files that are either whole or absent, and archives of arrays that hold no code."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.errors import InputError

Arrays = dict[str, NDArray[Any]]
MAX_UNPACKED_BYTES = 2**32
# Beyond this size, a file may unpack to only so many times its own. Real arrays hardly shrink.
LARGE_BYTES, MAX_RATIO = 2**29, 100


class DamagedFile(InputError):
    """A stored file is not what was written."""


def write_bytes(path: Path, content: bytes, sync: bool = True) -> None:
    """Write by rename, so that a crash or a full disk leaves any earlier file as it was.

    With no `sync` it does not wait for the disk, and a power cut may then leave the file empty.
    """
    os.replace(stage(path, content, sync), path)


def stage(path: Path, content: bytes, sync: bool = True) -> Path:
    """Write `content` to a temporary file beside `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[:100]}.{os.urandom(6).hex()}.partial")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """With no `indent` it is several times as quick."""
    write_bytes(path, (json.dumps(value, indent=indent) + "\n").encode())


def read_json(path: Path) -> Any:
    """None if the file is absent or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def file_hash(path: Path) -> str | None:
    """The SHA-256, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def value_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def pack(kind: str, version: int, meta: Mapping[str, Any], arrays: Mapping[str, Any]) -> bytes:
    """An .npz archive with a member meta.json. Equal content gives equal bytes."""
    members = {"meta.json": json.dumps({"kind": kind, "format": version, **meta}).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        file.comment = _digest(members)
    return archive.getvalue()


def unpack(path: Path, kind: str, newest_version: int) -> tuple[dict[str, Any], Arrays]:
    try:
        with zipfile.ZipFile(path) as file:
            _check_size(path, sum(member.file_size for member in file.infolist()))
            members = {name: file.read(name) for name in file.namelist()}
            meta = json.loads(members["meta.json"])
            if meta["kind"] != kind:
                raise ValueError(f"it is a {meta['kind']} file")
            check_version(path, meta["format"], newest_version)
            if file.comment != _digest(members):
                raise ValueError("its content does not match its checksum")
        return meta, {
            name.removesuffix(".npy"): np.load(io.BytesIO(content), allow_pickle=False)
            for name, content in members.items()
            if name.endswith(".npy")
        }
    except (InputError, FileNotFoundError):
        raise
    except MemoryError:
        raise InputError(f"{path} unpacks to more than the memory that is free.") from None
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise DamagedFile(f"{path} is damaged, or is not an ordcore {kind} file: {error}") from None


def under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays called PREFIX/NAME, by NAME."""
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def _check_size(path: Path, unpacked: int) -> None:
    if unpacked > min(max(LARGE_BYTES, MAX_RATIO * path.stat().st_size), MAX_UNPACKED_BYTES):
        raise DamagedFile(
            f"{path} would unpack to {unpacked // 2**20:,} MiB. The limit is 512 MiB, or "
            f"{MAX_RATIO} times the file's size up to 4 GiB."
        )


def check_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} has format {version}, and this ordcore reads up to {newest}. Upgrade ordcore."
        )


def _digest(members: Mapping[str, bytes]) -> bytes:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    return value_hash(hashes).encode()
