"""A user's own functions, such as a measure, which a config names as "file.py:function".

The config holds the file's whole path. A recipe holds its name, so moving it reruns nothing.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import module_file
from ordcore.core.errors import InputError, unknown_name
from ordcore.pipeline.reruns.recipes import Code

Functions = Mapping[str, Callable[..., Any]]
# For each function's short form, the hash of each file of its code.
FunctionHashes = Mapping[str, Mapping[str, str]]
# Gives the context for each call of a function, from its short form.
Watching = Callable[[str], AbstractContextManager[Any]]
# Where each method or function last stood, by its own folder and its name.
_working_folders: dict[tuple[str, str], str] = {}


@contextmanager
def in_folder(folder: str, name: str) -> Iterator[None]:
    """A user's code runs in its own folder, or wherever it has moved to since. We stay put."""
    ours = os.getcwd()
    for place in (folder, _working_folders.get((folder, name), ".")):
        with suppress(OSError):  # The code may have deleted it.
            os.chdir(place)
    try:
        yield
    finally:
        with suppress(OSError):
            _working_folders[folder, name] = os.getcwd()
        os.chdir(ours)


def is_function(reference: Any) -> bool:
    return isinstance(reference, str) and bool(re.fullmatch(r".+\.py:\w+", reference))


def parts(reference: str) -> tuple[Path, str]:
    file, _, name = reference.rpartition(":")
    return Path(file), name


def short_form(reference: str) -> str:
    """Without the file's folder. A name that is not a function's stays as it is."""
    file, name = parts(reference)
    return f"{file.name}:{name}" if is_function(reference) else reference


def code_hashes(reference: str, folder: Path) -> dict[str, str]:
    """Of the function's file in `folder`, and of the files there that it imports."""
    file = folder / parts(reference)[0].name
    if not file.is_file():
        raise InputError(f"Function {short_form(reference)}: there is no file {file}.")
    hashes = Code.of([file.stem], folder).hashes
    if not hashes:
        raise InputError(f"Python cannot import a file called {file.name}. Rename it.")
    return hashes


def load_functions(
    folders: Mapping[str, str],
    hashes: FunctionHashes | None = None,
    watching: Watching = nullcontext,
) -> Functions:
    """`folders` says where each function is. With `hashes`, its code must still be that."""
    for reference, folder in folders.items():
        if hashes is not None and code_hashes(reference, Path(folder)) != hashes[reference]:
            raise InputError(f"{parts(reference)[0]} was edited after the run began. Run it again.")
    return {each: _load(each, Path(folder), watching) for each, folder in folders.items()}


def _load(reference: str, folder: Path, watching: Watching) -> Callable[..., Any]:
    file, name = parts(reference)
    with watching(reference), in_folder(str(folder), reference):
        function = import_name(file.stem, name, folder, f"Function {reference}")
    if not callable(function):
        raise InputError(f"{reference} is not a function.")

    def call(*arguments: Any) -> Any:
        with watching(reference), in_folder(str(folder), reference):
            return function(*arguments)

    return call


def import_name(module: str, name: str, folder: Path | None, what: str) -> Any:
    """A name from an installed module, or from one in a user's `folder`. `what` opens a message."""
    if folder is not None and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        home = import_module(module)
    except Exception as error:  # A user's file can raise anything.
        raise InputError(f"{what} cannot be imported: {error!r}.") from error
    if folder is not None and Path(home.__file__ or "").resolve() != module_file(module, folder):
        raise InputError(f"{what}: {module!r} is another module's name. Rename it.")
    if not hasattr(home, name):
        raise unknown_name(f"name in {module}:", name, (n for n in dir(home) if n[0] != "_"))
    return getattr(home, name)
