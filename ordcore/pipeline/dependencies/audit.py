"""Note the files that Python code touches, from the interpreter's audit events.

A method's own environment loads this file too. So it needs only Python 3.8, and nothing of ours.
"""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from typing import Any

# How a file was touched. A file is *named* if another program is given its path, since that
# program may then read it or write it.
READ, NAMED, LISTED, WRITTEN = "read", "named", "listed", "written"
WRITING_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND

_open_records: list[Any] = []
_is_hooked = False


@contextmanager
def recording() -> Iterator[dict[tuple[str, str], int | None]]:
    """For each kind of touch and each path, the file's `change_time` at the first such touch."""
    global _is_hooked
    if not _is_hooked:  # A hook cannot be removed again.
        sys.addaudithook(_on_event)
        _is_hooked = True
    _open_records.append({})
    try:
        yield _open_records[-1]
    finally:
        _open_records.pop()


def add_touches(touches: dict[tuple[str, str], int | None]) -> None:
    """Those that another process recorded count as this one's."""
    for key, time in touches.items() if _open_records else []:
        _open_records[-1].setdefault(key, time)


def change_time(path: str) -> int | None:
    """When the file last changed, in nanoseconds. None if there is none."""
    try:
        return os.stat(path).st_ctime_ns
    except (OSError, ValueError):
        return None


def words_of(text: str) -> set[str]:
    """Whatever may be a path in an argument or a shell command, from where that starts.

    A file to which the shell sends output is left out.
    """
    split: list[str] = []
    with suppress(ValueError):  # A quote is not closed.
        lexer = shlex.shlex(
            os.path.expandvars(re.sub(r"\$\{?PWD\b\}?", ".", text)),
            posix=True,
            punctuation_chars=True,
        )
        lexer.whitespace_split = True
        split = list(lexer)
    words, folder = {text}, ""
    for before, word in zip(["", *split], split):  # noqa: B905  Python 3.8 has no `strict`.
        if before == "cd":
            folder = os.path.join(folder, word)
        elif before == "-m":
            words.add(os.path.join(folder, word.replace(".", "/") + ".py"))
        if ">" not in before:
            inner = words_of(word) if len(word) < len(text) else {word}
            words |= {os.path.join(folder, each) for each in (*inner, word.partition("=")[2])}
    return words - {"", os.path.join(folder, "")}


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _open_records and event in _HANDLERS:
        # An error here would reach the user's code, as if its own call had failed.
        with suppress(OSError, TypeError, ValueError):
            _HANDLERS[event](*arguments)


def _note(kind: str, path: Any, folder: Any = None) -> None:
    path = os.path.join(os.fsdecode(folder or ""), os.fsdecode(path))
    path = os.path.realpath(path) if ".." in path else os.path.abspath(path)
    if kind != NAMED or os.path.isfile(path):
        _open_records[-1].setdefault((kind, path), change_time(path))


def _on_open(path: Any, mode: Any, flags: int) -> None:
    if flags & WRITING_FLAGS:
        if not os.path.isdir(path):  # `tempfile` names only the folder of its file.
            _note(WRITTEN, path)
    elif os.fsdecode(path).endswith(".pyc"):  # An import need not open the source itself.
        _note(READ, source_from_cache(os.fsdecode(path)))
    else:
        _note(READ, path)


def _on_listing(path: Any) -> None:
    caller = sys._getframe(2).f_globals.get("__name__", "")
    if "importlib" not in caller and "pkg_resources" not in caller:  # Those look for modules.
        _note(LISTED, "." if path is None else path)


def _on_program(arguments: Any, folder: Any = None) -> None:
    for argument in arguments if isinstance(arguments, (list, tuple)) else [arguments]:
        for word in words_of(os.fsdecode(argument)):
            _note(NAMED, word, folder)


_HANDLERS: dict[str, Any] = {
    "open": _on_open,
    "import": lambda module, file, *_: _note(READ, file),  # Only a compiled module has a file here.
    "os.listdir": _on_listing,
    "os.scandir": _on_listing,
    "os.mkdir": lambda path, *_: None if os.path.exists(path) else _note(WRITTEN, path),
    "os.rename": lambda source, target, *_: _note(WRITTEN, target),
    "os.system": _on_program,
    "os.posix_spawn": lambda program, arguments, _: _on_program(arguments),
    "subprocess.Popen": lambda program, arguments, folder, _: _on_program(arguments, folder),
    "ctypes.dlopen": lambda path: _note(NAMED, path),
    "sqlite3.connect": lambda path: _note(NAMED, path),
}
