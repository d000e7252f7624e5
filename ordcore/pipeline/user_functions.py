"""A user's own functions, such as a measure, which a config names as "file.py:function".

The config holds the file's whole path. A recipe holds its name, so moving it reruns nothing.
"""

import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import module_file
from ordcore.core.errors import InputError, unknown_name
from ordcore.pipeline.reruns.recipes import Code

Functions = Mapping[str, Callable[..., Any]]
# For each function's short form, the hash of each file of its code.
FunctionHashes = Mapping[str, Mapping[str, str]]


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


def load_functions(folders: Mapping[str, str], hashes: FunctionHashes | None = None) -> Functions:
    """`folders` says where each function is. With `hashes`, its code must still be that."""
    functions = {}
    for reference, folder in folders.items():
        file, name = parts(reference)
        functions[reference] = import_name(file.stem, name, Path(folder), f"Function {reference}")
        if not callable(functions[reference]):
            raise InputError(f"{reference} is not a function.")
        if hashes is not None and code_hashes(reference, Path(folder)) != hashes[reference]:
            raise InputError(f"{file} was edited after the run began. Run it again.")
    return functions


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
