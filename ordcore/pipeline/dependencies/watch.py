"""Find out what a user's code depends on, by watching it while it runs.

A file is a dependency if the code reads it, imports it, or names it to another program, and does
not write it. A child process or a C library writes unseen. So a file that is made during the very
call that reads it is taken for the code's own, and so is a named file that changes in every fit.
"""

import os
import re
import sys
import sysconfig
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from ordcore.core.code_hashes import PACKAGE, closure_hashes, imported_modules
from ordcore.pipeline.dependencies import audit, packages
from ordcore.pipeline.dependencies.recorded import (
    Dependencies,
    content_hash,
    joined,
    places_of,
    tree,
)

# Unless the project itself lies there, files in these belong to the machine and not to a method.
_MACHINE_FOLDERS = {
    Path(folder)
    for folder in (
        *("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr"),
        *("/Library", "/System", "/private/etc"),
        *(sys.prefix, sys.base_prefix, user_cache_path()),
        *(os.environ.get("NUMBA_CACHE_DIR"), os.environ.get("HF_HOME")),
    )
    if folder
}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
SCRIPTS = (".awk", ".jl", ".js", ".m", ".pl", ".py", ".r", ".sh")
# A file's time is taken from a clock that can lag by this much.
CLOCK_LAG_NS = 20_000_000
# In place of the hash of a file that was edited after it was read. It matches no file.
EDITED = "edited"


class Watch:
    """The dependencies of one method, measure or sampler, so far."""

    def __init__(
        self,
        folder: str,
        sources: Iterable[Path] = (),
        declared: Collection[str] = (),
        named: Iterable[str] = (),
        scratch: Iterable[str] = (),
        modules: Iterable[str] | None = (),
    ) -> None:
        """Make it in the results folder. `declared` and `named` are from the project's `folder`.

        `sources` are the files that the recipe hashes already. `declared` are dependencies in any
        case, and `scratch` in none. `named` are the words of the config that may be paths.
        `modules` are those that the code is known to use, or None if it runs with other packages
        than this process has.
        """
        self._folder = os.path.abspath(folder)
        is_among_results = Path(self._folder).is_relative_to(Path.cwd())
        self._results = Path.cwd() / "work" if is_among_results else Path.cwd()
        self._sources, self._declared = set(map(str, sources)), list(declared)
        self._uses_packages, self._modules = modules is not None, set(modules or ())
        self._hashes: dict[str, str | None] = {}
        self._kept = {path for each in declared for path in tree(joined(folder, each).rstrip("/"))}
        # Each dependency's change time when it was hashed.
        self._times: dict[str, int | None] = {}
        self._add(self._kept)
        self._named = {path for word in named if (path := self._named_path(word))}
        self._written = {joined(folder, each).rstrip("/") for each in scratch}
        # For each named file that has changed during every call so far, the number of those calls.
        # After only one, it may have been the user who changed it.
        self._changing: Counter[str] = Counter()
        self._found: Dependencies | None = None
        self._adopted: list[Dependencies] = []

    @contextmanager
    def watching(self, is_fit: bool = False) -> Iterator[None]:
        """Put this round each call of the user's code. A fit counts as touching the named files."""
        started, before = time.time_ns() - CLOCK_LAG_NS, len(sys.modules)
        paths = self._named if is_fit else ()
        named = {(audit.NAMED, path): _change_time(audit.NAMED, path) for path in paths}
        try:
            with audit.recording() as touches:
                yield
        finally:
            if len(sys.modules) != before:
                self._add_modules(list(sys.modules)[before:])
            self._judge(named | touches, started)

    def add_code_of(self, other: "Watch") -> None:
        """A module that the other has loaded is not opened again when this one imports it."""
        self._add(path for path in list(other._hashes) if path.endswith(".py"))

    def adopt(self, dependencies: Dependencies) -> None:
        """Take on those of a cached fit, whose files are known to be unchanged."""
        if dependencies not in self._adopted:
            self._adopted.append(dependencies)

    def seen(self) -> Dependencies:
        """What the calls in this process depended on. It is the same object until that grows."""
        if self._found is None:
            hashes = self._hashes | dict.fromkeys(self._doubtful(), EDITED)
            files = {self._name(path): sha for path, sha in sorted(hashes.items())}
            versions = packages.versions_behind(self._imports()) if self._uses_packages else {}
            self._found = Dependencies(
                folder=self._folder, files=files, declared=self._declared, packages=versions
            )
        return self._found

    def with_adopted(self) -> Dependencies:
        files, versions = dict(self.seen()["files"]), dict(self.seen()["packages"])
        for other in self._adopted:
            for name, sha256 in other["files"].items():
                files.setdefault(self._name(places_of(name, other, self._folder)[0]), sha256)
            for name, version in other["packages"].items():
                # An old version stays on record, in case it is taken out of `ignore_versions`.
                if versions.get(name) in (None, packages.installed_version(name)):
                    versions[name] = version
        return self.seen() | {"files": dict(sorted(files.items())), "packages": versions}

    def edited(self, has_ended: bool = True) -> list[str]:
        """The files that are no longer as the code found them. More calls may clear a doubt."""
        return self._doubtful() * has_ended + [
            path
            for path, sha256 in self._hashes.items()
            if sha256 == EDITED
            or (audit.change_time(path) != self._times[path] and content_hash(path) != sha256)
        ]

    def _doubtful(self) -> list[str]:
        once = (path for path, count in self._changing.items() if count == 1)
        return [path for path in once if path not in self._written and path not in self._hashes]

    def _add_modules(self, names: Iterable[str]) -> None:
        self._modules |= {name.partition(".")[0] for name in names}
        self._found = None

    def _imports(self) -> set[str]:
        """The code's own statements show the modules that were loaded before it ran."""
        stated: set[str] = set()
        for path in (each for each in (*self._sources, *self._hashes) if each.endswith(".py")):
            with suppress(OSError, SyntaxError, ValueError):
                stated |= imported_modules(Path(path))
        return self._modules | (stated & sys.modules.keys())

    def _judge(self, touches: Mapping[tuple[str, str], int | None], started: int) -> None:
        read: set[str] = set()
        for (kind, path), then in touches.items():
            if kind == audit.WRITTEN:
                self._note_written(path, was_read=path in read)
            is_rewritten = kind == audit.READ and then and (audit.WRITTEN, path) in touches
            if is_rewritten and not self._is_left_out(kind, path):
                read.add(path)
        for (kind, path), then in touches.items():
            entry = os.path.join(path, "") if kind == audit.LISTED else path
            if entry in self._hashes or entry in self._sources or self._is_left_out(kind, path):
                continue
            is_fresh = then is not None and started <= then <= time.time_ns()
            now = _change_time(kind, path)
            if (
                kind == audit.NAMED
                and now
                and (now != then or (is_fresh and path in self._changing))
            ):
                # One that was made during this call, or that the call reads back, is no edit.
                is_own = is_fresh or touches.get((audit.READ, path), then) != then
                self._changing[path] += 1 + is_own
                self._found = None
            elif is_fresh:
                continue
            elif now == then:
                self._add_touched(kind, entry)
            elif kind == audit.READ and None not in (then, now):
                self._add([path], EDITED)

    def _note_written(self, path: str, was_read: bool) -> None:
        """A file that is read and then saved as it was, such as settings, is still an input."""
        now = content_hash(path) if was_read else None
        if now and self._hashes.get(path, now) == now:
            self._add([path])
            return
        self._written.add(path)
        for own in {path, os.path.dirname(path) + "/"} - self._kept:
            if self._hashes.pop(own, "") != "" or own in self._changing:
                self._found = None

    def _add_touched(self, kind: str, path: str) -> None:
        if kind == audit.NAMED:
            self._named.discard(path)
            # This call left it as it is, so the user may have changed it during an earlier one.
            self._add(tree(path), EDITED if path in self._changing else None)
            self._add(self._scripts_behind(path))
        elif kind == audit.LISTED or os.path.isfile(path) or not os.path.exists(path):
            self._add([path])

    def _scripts_behind(self, path: str) -> set[str]:
        """Those that a script imports or names, which the program that runs it will open unseen."""
        found: set[str] = set()
        waiting = [path]
        while waiting:
            script = Path(waiting.pop())
            if str(script) in found or script.suffix.lower() not in SCRIPTS or not script.is_file():
                continue
            if self._is_left_out(audit.READ, str(script)):
                continue
            found.add(str(script))
            for folder in (script.parent, Path(self._folder)):
                names: Iterable[str] = []
                if script.suffix != ".py":
                    names = re.findall(r"[\w./-]+", script.read_text(errors="replace"))
                elif script.is_relative_to(folder):
                    with suppress(SyntaxError, ValueError):
                        names = closure_hashes([script], folder.resolve())
                waiting += [
                    os.path.abspath(folder / name.lstrip("/"))
                    for name in set(names)
                    if len(name) < 255
                ]
        return found

    def _add(self, paths: Iterable[str], sha256: str | None = None) -> None:
        for path in set(paths) - self._hashes.keys() - self._sources:
            self._times[path] = audit.change_time(path)
            self._hashes[path] = sha256 or content_hash(path)
            self._found = None

    def _is_left_out(self, kind: str, path: str) -> bool:
        if kind == audit.WRITTEN or "__pycache__" in path:
            return True
        places = {Path(path), *Path(path).parents}
        if not self._written.isdisjoint(map(str, places)):
            return True
        if kind != audit.READ and any(each.startswith(f"{path}/") for each in self._written):
            return True
        if places & {self._results, PACKAGE, _STANDARD_LIBRARY} or packages.is_installed(
            Path(path)
        ):
            return True
        # The more specific folder decides, as a project can lie in /usr, and a venv in a project.
        system = [each for each in places if each in _MACHINE_FOLDERS]
        project = Path(self._folder)
        return any(project not in places or project in each.parents for each in system)

    def _named_path(self, word: str) -> str | None:
        """A file anywhere, or a folder within the project. Any other may be a place for scratch."""
        with suppress(OSError, ValueError):
            path = os.path.abspath(os.path.join(self._folder, os.path.expanduser(word)))
            is_inner = Path(self._folder) in Path(path).parents and "/" in word
            if os.path.isfile(path) or (is_inner and os.path.isdir(path)):
                return path
        return None

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self._folder) + ("/" if path.endswith("/") else "")


def _change_time(kind: str, path: str) -> int | None:
    """A named folder changes with anything in it."""
    paths = tree(path) if kind == audit.NAMED else [path]
    return max(filter(None, map(audit.change_time, paths)), default=None)
