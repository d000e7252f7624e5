"""Where compiled code is kept."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from ordcore.core.code_hashes import closure_hash


@cache
def compiled_folder(source: Path) -> Path:
    """The folder for the kernels of one file, named by the hash of all that the file imports.

    Numba's own check looks at one file only, and would keep stale machine code after an edit to
    a kernel that is called from another.
    """
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen) / "ordcore" if chosen else user_cache_path("ordcore") / "numba"
    return root / f"{source.stem}-{closure_hash(source)[:16]}"
