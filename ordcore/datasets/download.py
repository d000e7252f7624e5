"""Pinned downloads: from the cache, else a mirror folder, else the network."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ordcore.errors import InputError
from ordcore.storage import file_hash, write_bytes

RETRIES = 3


def cached_path(file: str, sha256: str) -> Path:
    return cache_folder() / f"{sha256[:16]}-{file}"


def cache_folder() -> Path:
    return Path(os.environ.get("ORDCORE_CACHE") or user_cache_path("ordcore") / "downloads")


def fetch(dataset: str, file: str, url: str, sha256: str, mirror: Path | None = None) -> bytes:
    """The content of the file with exactly this hash."""
    cached = cached_path(file, sha256)
    if file_hash(cached) == sha256:
        return cached.read_bytes()
    way_out = (
        f"Put the original {file} (SHA-256 {sha256}) in a folder and pass it as --mirror, "
        f"or take {dataset} out of the config."
    )
    if mirror is not None and (mirror / file).is_file():
        content = (mirror / file).read_bytes()
        if (found := hashlib.sha256(content).hexdigest()) != sha256:
            raise InputError(f"Dataset {dataset}: {mirror / file} has SHA-256 {found}. {way_out}")
        with suppress(OSError):  # The mirror will serve again.
            write_bytes(cached, content)
        return content

    import pooch  # Slow to import, and seldom needed.
    import requests

    source = pooch.create(
        cached.parent,
        "",
        registry={cached.name: f"sha256:{sha256}"},
        urls={cached.name: url},
        retry_if_failed=RETRIES,
    )
    try:
        return Path(source.fetch(cached.name)).read_bytes()
    except requests.RequestException as error:
        places = f"the cache or in {mirror}" if mirror else "the cache"
        raise InputError(
            f"Dataset {dataset}: {file} is not in {places}, and {url} failed {RETRIES + 1} times "
            f"({type(error).__name__}). {way_out}"
        ) from None
    except ValueError:
        raise InputError(
            f"Dataset {dataset}: {url} served a file with the wrong SHA-256. {way_out}"
        ) from None
