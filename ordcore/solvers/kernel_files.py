"""The files of the compile cache: one for each kernel, signature and processor.

Numba numbers its files and lists them in an index that it writes apart. Where locks do not reach
across a cluster's nodes, two writers can then make a later process load the wrong kernel. Here a
file is named by the hash of its key, so there is no index to disagree with.
"""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

from ordcore.core.files import write_bytes

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelFiles:
    """Stands in for Numba's IndexDataCacheFile. A fault costs a compilation, and nothing else."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder, self._kernel = folder, kernel

    def load(self, key: Any) -> Any:
        """None if the file is absent, unreadable or damaged."""
        try:
            content = self._file(key).read_bytes()
        except OSError:
            return None
        checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(pickled).digest():
            return None
        stored_key, compiled = pickle.loads(pickled)
        return compiled if stored_key == key else None

    def save(self, key: Any, compiled: Any) -> None:
        pickled = dumps((key, compiled))
        with suppress(OSError):  # Such as a full disk, or a read-only home.
            write_bytes(self._file(key), hashlib.sha256(pickled).digest() + pickled)

    def flush(self) -> None:
        for file in self._folder.glob(f"{self._kernel}-*.nbc"):
            file.unlink(missing_ok=True)

    def _file(self, key: Any) -> Path:
        digest = hashlib.sha256(repr((numba.__version__, key)).encode()).hexdigest()
        return self._folder / f"{self._kernel}-{digest[:24]}.nbc"
