"""Where compiled code is kept."""

import os
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from ordcore.fingerprint import closure_hash


@cache
def compiled_folder(source: Path) -> Path:
    """The folder for the kernels of one file, named by the hash of all that the file imports.

    Numba's own check looks at one file only, and would keep stale machine code after an edit to
    a kernel that is called from another.
    """
    return _root() / f"{source.stem}-{closure_hash(source)[:16]}"


@cache
def _root() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen) / "ordcore" if chosen else user_cache_path("ordcore") / "numba"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # A read-only home costs a compilation in each process, and nothing else.
        return Path(tempfile.mkdtemp(prefix="ordcore-"))
    return root
