"""Hashes of code that follow imports and ignore comments, docstrings and layout.

They key both the cached results and Numba's compiled code. Imports are found by reading the
source, so nothing is executed.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from ordcore.core.files import read_json, write_json

PACKAGE = Path(__file__).resolve().parents[1]
_THIS_FILE = Path(__file__).read_bytes()


def module_file(name: str, folder: Path | None = None) -> Path | None:
    """The source of a module of ours, or of one that lies in a user's `folder`."""
    root = PACKAGE.parent if name.partition(".")[0] == PACKAGE.name else folder
    if root is None:
        return None
    stem = root.joinpath(*name.split("."))
    candidates = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
    return next((file for file in candidates if file.is_file()), None)


def closure_hashes(files: Iterable[Path], folder: Path | None = None) -> dict[str, str]:
    """The hash of each of `files` and of all that they import from ordcore or from `folder`."""
    hashes: dict[str, str] = {}
    waiting = [file.resolve() for file in files]
    while waiting:
        file = waiting.pop()
        ours = file.is_relative_to(PACKAGE)
        root = PACKAGE.parent if ours else folder or file.parent
        name = file.relative_to(root).as_posix() if file.is_relative_to(root) else file.name
        if name not in hashes:
            hashes[name], imports = _read(file, file.read_bytes())
            waiting.extend(_imported_files(imports, file, None if ours else root))
            if file == PACKAGE / "__init__.py":  # It loads any model, by name.
                waiting.extend((PACKAGE / "models").rglob("*.py"))
            if not ours:  # Importing a module runs its packages' code too.
                packages = (each for each in file.parents if root in each.parents)
                waiting.extend(filter(Path.is_file, (each / "__init__.py" for each in packages)))
    return dict(sorted(hashes.items()))


def users_own(hashes: Mapping[str, str]) -> dict[str, str]:
    """Those of `closure_hashes` that are not of ordcore's files."""
    return {name: each for name, each in hashes.items() if not is_our_file(name)}


def is_our_file(name: str) -> bool:
    return name.startswith(f"{PACKAGE.name}/")


def bytes_hash(names: Iterable[str], folder: Path | None = None) -> str:
    """One hash of the raw bytes of the files that `closure_hashes` named. It is far quicker."""
    digest = hashlib.sha256()
    for name in names:
        file = (PACKAGE.parent if is_our_file(name) else folder or Path()) / name
        digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()


def closure_hash(file: Path) -> str:
    """One hash for `file` and all that it imports from ordcore."""
    return hashlib.sha256(repr(closure_hashes([file])).encode()).hexdigest()


def syntax_hash(file: Path) -> str:
    """Of one file alone."""
    return _read(file, file.read_bytes())[0]


def imported_modules(file: Path) -> set[str]:
    """The top-level modules that a file's import statements name."""
    imports = _read(file, file.read_bytes())[1]
    return {(each.module or each.name).partition(".")[0] for each in imports if not each.level}


class Import(NamedTuple):
    """`from MODULE import NAME`, after so many dots. For `import NAME`, the module is None."""

    module: str | None
    name: str
    level: int


@cache
def _read(file: Path, source: bytes) -> tuple[str, list[Import]]:
    """Parsing our own files takes longer than a small job does, so the result is kept on disk."""
    if not file.is_relative_to(PACKAGE):
        return _parse(file, source)
    key = hashlib.sha256(_THIS_FILE + bytes(file.relative_to(PACKAGE)) + source).hexdigest()
    kept = user_cache_path("ordcore") / "syntax" / f"{key[:32]}.json"
    if (found := read_json(kept)) is None:
        found = _parse(file, source)
        with suppress(OSError):
            write_json(kept, found)
    return found[0], [Import(*each) for each in found[1]]


def _parse(file: Path, source: bytes) -> tuple[str, list[Import]]:
    tree = ast.parse(source, filename=str(file))
    imports: list[Import] = []
    # The top package names its lazily loaded modules under TYPE_CHECKING.
    text = _dump(tree, imports, keep_typing=file == PACKAGE / "__init__.py")
    return hashlib.sha256(text.encode()).hexdigest()[:20], imports


def _dump(node: object, imports: list[Import], keep_typing: bool) -> str:
    """Like `ast.dump`, but the same in every Python version, since empty fields are left out."""
    if isinstance(node, list):
        kept = (each for each in node if not _has_no_effect(each, keep_typing))
        return "[" + ",".join(_dump(each, imports, keep_typing) for each in kept) + "]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Import):
        imports += [Import(None, alias.name, 0) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        imports += [Import(node.module or "", alias.name, node.level) for alias in node.names]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    fields = (
        f"{name}={_dump(value, imports, keep_typing)}"
        for name, value in sorted(ast.iter_fields(node))
        if value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _has_no_effect(node: object, keep_typing: bool) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    if isinstance(node, ast.If) and isinstance(node.test, ast.Name) and not node.orelse:
        return node.test.id == "TYPE_CHECKING" and not keep_typing
    return False


def _imported_files(imports: list[Import], file: Path, folder: Path | None) -> Iterator[Path]:
    for module, name, level in imports:
        names = [name] if module is None else [f"{module}.{name}".lstrip("."), module or "__init__"]
        root = file.parents[level - 1] if level else folder
        if found := next(filter(None, (module_file(each, root) for each in names)), None):
            yield found
