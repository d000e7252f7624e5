"""Vectors that are slow to compute, kept by what they were computed from.

Each has a file of its own, written by rename, so a killed run or a second one at the same time
loses nothing.
"""

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, pack, unpack, write_bytes
from ordcore.inputs.pictures import Picture

FORMAT = 1
BATCH = 16


def cache_folder() -> Path:
    return Path(os.environ.get("ORDCORE_CACHE") or user_cache_path("ordcore")) / "embeddings"


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def picture_hash(picture: Picture) -> str:
    try:
        found = file_hash(picture.path)
    except OSError as error:
        raise InputError(f"{picture.name} cannot be read: {error.strerror}.") from None
    if found is None:
        raise InputError(f"{picture.name} is missing.")
    return found


def cached_vectors(
    maker: str, hashes: Sequence[str], compute: Callable[[Sequence[int]], Floats], title: str
) -> NDArray[np.float32]:
    """A vector for each hash. `compute` gives those of the places that the cache lacks.

    `maker` must change whenever the vectors would. `title` heads the progress bar.
    """
    files = {each: cache_folder() / maker / each[:2] / f"{each}.npz" for each in hashes}
    found = {each: vector for each, file in files.items() if (vector := _read(file)) is not None}
    wanted = list({each: at for at, each in enumerate(hashes) if each not in found}.values())
    with progress.stage(title, len(files)) as counter:
        counter.done = len(found)
        for start in range(0, len(wanted), BATCH):
            places = wanted[start : start + BATCH]
            for at, vector in zip(places, compute(places).astype(np.float32), strict=True):
                found[hashes[at]] = vector
                _write(files[hashes[at]], vector)
            counter.done += len(places)
    return np.array([found[each] for each in hashes])


def _read(file: Path) -> NDArray[np.float32] | None:
    """None if it is absent or damaged."""
    try:
        return unpack(file, "embedding", FORMAT)[1]["vector"]
    except (InputError, OSError):
        return None


def _write(file: Path, vector: NDArray[np.float32]) -> None:
    try:
        write_bytes(file, pack("embedding", FORMAT, {}, {"vector": vector}))
    except OSError as error:
        warnings.warn(
            f"Nothing can be kept in {cache_folder()} ({error.strerror}), so the next run will "
            "encode again. ORDCORE_CACHE names another folder.",
            stacklevel=1,
        )
