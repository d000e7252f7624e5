"""Pinned downloads: from the cache, else a mirror folder, else the network."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import requests
from platformdirs import user_cache_path
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from ordcore.core.errors import InputError
from ordcore.core.files import write_bytes

ATTEMPTS = 4
TIMEOUT_SECONDS = 30
# A server that asks for a longer pause than this is reported, and not waited for.
LONGEST_WAIT_SECONDS = 600


class DownloadError(Exception):
    """The message completes a sentence that begins with the URL."""


def cached_path(file: str, sha256: str) -> Path:
    return cache_folder() / f"{sha256[:16]}-{file}"


def cache_folder() -> Path:
    return Path(os.environ.get("ORDCORE_CACHE") or user_cache_path("ordcore") / "downloads")


def fetch(dataset: str, file: str, url: str, sha256: str, mirror: Path | None = None) -> bytes:
    """The content of the file with exactly this hash."""
    cached = cached_path(file, sha256)
    with suppress(OSError):  # It is absent, or a colleague's that we may not read.
        if _hash(content := cached.read_bytes()) == sha256:
            return content
    way_out = (
        f"Put the original {file} (SHA-256 {sha256}) in a folder and pass it as --mirror, "
        f"or take {dataset} out of the config."
    )
    if mirror is not None and (mirror / file).is_file():
        content = (mirror / file).read_bytes()
        if (found := _hash(content)) != sha256:
            raise InputError(f"Dataset {dataset}: {mirror / file} has SHA-256 {found}. {way_out}")
    else:
        try:
            content = _download(url, sha256)
        except DownloadError as error:
            places = f"the cache or in {mirror}" if mirror else "the cache"
            raise InputError(
                f"Dataset {dataset}: {file} is not in {places}, and {url} {error}. {way_out}"
            ) from None
    with suppress(OSError):  # The run does not need the cache.
        write_bytes(cached, content)
    return content


def _download(url: str, sha256: str) -> bytes:
    wait, cause = 0.0, ""
    for attempt in range(1, ATTEMPTS + 1):
        if wait > LONGEST_WAIT_SECONDS:
            raise DownloadError(f"answered {cause}, and asks for a wait of {wait:,.0f} seconds")
        time.sleep(wait)
        wait = attempt
        try:
            response = requests.get(url, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            cause = type(error).__name__
            continue
        if response.ok and _hash(response.content) == sha256:
            return response.content
        status = f"HTTP {response.status_code} {response.reason}"
        cause = "it served a file with the wrong SHA-256" if response.ok else status
        with suppress(KeyError, InvalidHeader):
            wait = max(wait, Retry().parse_retry_after(response.headers["Retry-After"]))
    raise DownloadError(f"failed {ATTEMPTS} times ({cause})")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
