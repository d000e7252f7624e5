"""The decorator that compiles a kernel and caches it on disk."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import _CacheLocator
from numba.core.compiler_lock import global_compiler_lock

from ordcore.solvers.cache_folder import compiled_folder
from ordcore.solvers.kernel_files import KernelFiles
from ordcore.solvers.linking import KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
FREE_SUMS = {"reassoc", "contract", "nsz"}
_held: set[Path] = set()


class HashLocator(_CacheLocator):
    """Tells Numba to cache by the hash of the code, and not by file times or line numbers."""

    def __init__(self, source: str) -> None:
        self._py_file = source
        self._folder = compiled_folder(Path(source))

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "HashLocator":
        return cls(source)

    def ensure_cache_path(self) -> None:
        """KernelFiles makes the folder when it writes, and copes if it cannot."""

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return "0"


def kernel(function: Function) -> Function:
    """Compile with sums free to vectorise. Infinities and NaN keep their meaning."""
    return _compile(function, FREE_SUMS, makes_arrays=True)


def in_place_kernel(function: Function) -> Function:
    """A `kernel` that makes no array, and calls nothing that returns one.

    Numba then counts no references to its arrays and their views, so it compiles and runs sooner.
    """
    return _compile(function, FREE_SUMS, makes_arrays=False)


def strict_kernel(function: Function) -> Function:
    """Compile with arithmetic exactly as written, where equal inputs must give equal bits."""
    return _compile(function, fastmath=False, makes_arrays=True)


def _compile(function: Function, fastmath: set[str] | bool, makes_arrays: bool) -> Function:
    config: Any = numba.config
    config.reload_config()  # Otherwise Numba may do so below, and undo the setting.
    others = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.{HashLocator.__name__}"
    try:
        options: dict[str, Any] = {"fastmath": fastmath, "_nrt": makes_arrays}
        options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
        compiler = numba.njit(cache=True, nogil=True, pipeline_class=KernelCompiler, **options)
        return cast(Function, _with_shared_cache(compiler(function)))
    finally:
        config.CACHE_LOCATOR_CLASSES = others


def _with_shared_cache(dispatcher: Any) -> Any:
    """Cache in KernelFiles, and let processes take turns, so that only one of them compiles."""
    if not hasattr(dispatcher, "_cache"):  # NUMBA_DISABLE_JIT
        return dispatcher
    load_or_compile, compile_now = dispatcher.compile, dispatcher._compiler.compile
    folder = Path(dispatcher._cache.cache_path)
    dispatcher._cache._cache_file = KernelFiles(folder, dispatcher._cache._impl.filename_base)

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock, _turn(folder):
            return load_or_compile(signature)

    def announced(*arguments: Any) -> Any:
        _announce()
        return compile_now(*arguments)

    dispatcher.compile, dispatcher._compiler.compile = in_turn, announced
    return dispatcher


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if folder not in _held:
            _held.add(folder)
            stack.callback(_held.remove, folder)
            with suppress(NotImplementedError, OSError):  # Without locks, work is only repeated.
                stack.enter_context(FileLock(folder / "lock", fallback_to_soft=False))
        yield


@cache
def _announce() -> None:
    print("ordcore is compiling its solvers, once; it takes up to a minute.", file=sys.stderr)
