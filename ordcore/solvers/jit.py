"""The decorator that compiles a kernel and caches it on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import _CacheLocator

from ordcore.solvers.cache_folder import compiled_folder

Function = TypeVar("Function", bound=Callable[..., Any])


class HashLocator(_CacheLocator):
    """Tells Numba to cache by the hash of the code, and not by file times or line numbers."""

    def __init__(self, source: str) -> None:
        self._py_file = source
        self._folder = compiled_folder(Path(source))

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "HashLocator":
        return cls(source)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return "0"


def kernel(function: Function) -> Function:
    """Compile with sums free to vectorise. Infinities and NaN keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def strict_kernel(function: Function) -> Function:
    """Compile with arithmetic exactly as written, where equal inputs must give equal bits."""
    return _compile(function, fastmath=False)


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    config: Any = numba.config
    config.reload_config()  # Otherwise Numba may do so below, and undo the setting.
    others = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.{HashLocator.__name__}"
    try:
        options: dict[str, Any] = {"fastmath": fastmath, "no_cfunc_wrapper": True}
        compiler = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        return cast(Function, compiler(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = others
