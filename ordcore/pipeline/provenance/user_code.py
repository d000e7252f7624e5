"""Find the user's own code and files that a job used, for `verify`, `archive` and refits."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import module_file, users_own
from ordcore.core.errors import InputError
from ordcore.pipeline.dependencies.recorded import Dependencies, content_hash, places_of
from ordcore.pipeline.methods.entries import reference_of
from ordcore.pipeline.methods.estimators import locate
from ordcore.pipeline.provenance.archive_index import read_index
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.reruns.recipes import Code
from ordcore.pipeline.user_functions import parts


@dataclass(frozen=True)
class UserPart:
    """A method or a function of the user's that a job ran, as it lies today."""

    # The estimator, the command or the function, as the record names it.
    reference: str
    # The folder that it runs in, and from which its `dependencies` are named.
    project: Path
    # Whether that lies with the results, and not at the path where they were made.
    came_along: bool
    # Its module, and the folder to import that from. A command or an installed estimator has none.
    module: str
    folder: Path
    # The recorded hash of that module's file, and of each file in `folder` that it imported.
    hashes: Mapping[str, str]
    dependencies: Dependencies | None

    def files(self) -> dict[str, Path]:
        """The other files that it read, by their recorded names."""
        return {name: Path(path) for name, path, sha in self._used() if sha and name[-1] != "/"}

    def exists(self) -> bool:
        if self.module:
            return module_file(self.module, self.folder) is not None
        return any(map(Path.exists, self.files().values()))

    def problems(self) -> list[str]:
        try:
            now = Code.of([self.module], self.folder).hashes if self.module else {}
        except InputError as error:
            return [str(error).rstrip(".")]
        changed = [self.folder / file for file, sha in self.hashes.items() if now.get(file) != sha]
        changed += [Path(path) for _, path, sha in self._used() if content_hash(path) != sha]
        return list(map(_problem, changed))

    def _used(self) -> Iterator[tuple[str, str, str | None]]:
        """Each dependency's recorded name, its path today, and its recorded hash."""
        if used := self.dependencies:
            for name, sha256 in used["files"].items():
                yield name, places_of(name, used, self.project)[0], sha256


class UserCode:
    """An archive says where its code is. Elsewhere, a copy near the results is preferred."""

    def __init__(self, out: Path) -> None:
        self._out, self._index = out, read_index(out)

    def parts(self, job: str, record: Record) -> Iterator[UserPart]:
        """One that cannot be found is given where it should be."""
        params = record["params"]
        if users_own(record["code"]) or "estimator_folders" in record:
            yield self._method(job, record)
        for reference, folders in record.get("function_folders", {}).items():
            hashes = users_own(params["functions"][reference])
            yield self._find(job, record, reference, folders, parts(reference)[0].stem, hashes)

    def method(self, job: str, record: Record) -> dict[str, Any]:
        """A training job's method, naming its code where that lies today."""
        method = record["params"]["method"] | {"resources": record.get("resources", {})}
        for each in self.parts(job, record):
            if each.reference == reference_of(method):
                if ".py:" in each.reference and each.module:
                    method["estimator"] = (
                        f"{each.folder / each.module}.py:{parts(each.reference)[1]}"
                    )
                return method | {"folder": str(each.project)}
        return method | {"folder": str(self._out.resolve())}

    def function_folders(self, job: str, record: Record) -> dict[str, str]:
        wanted = record.get("function_folders", {})
        return {
            p.reference: str(p.folder) for p in self.parts(job, record) if p.reference in wanted
        }

    def _method(self, job: str, record: Record) -> UserPart:
        method, hashes = record["params"]["method"], users_own(record["code"])
        reference, folders = reference_of(method), record.get("estimator_folders", ["."])
        if not hashes:
            return self._find(job, record, reference, folders, "", {})
        if ".py:" in reference:
            file = parts(reference)[0]
            return self._find(job, record, reference, folders, file.stem, hashes, file.parent)
        module = reference.replace(":", ".").rpartition(".")[0]
        found = self._find(job, record, reference, folders, module, hashes)
        if not self._index and not found.exists():
            with suppress(InputError):  # An editable install is wherever Python finds it.
                folder = locate(method | {"folder": str(found.folder)})[2]
                return replace(found, folder=folder or found.folder, came_along=False)
        return found

    def _find(
        self,
        job: str,
        record: Record,
        reference: str,
        folders: list[str],
        module: str,
        hashes: Mapping[str, str],
        below: Path = Path(),
    ) -> UserPart:
        """`folders` are from the results folder, in order of preference. `module` lies `below`."""
        used = record.get("dependencies", {}).get(reference)

        def part(project: str, folder: str | Path) -> UserPart:
            came_along = not os.path.isabs(folder)
            places = (self._out / project).resolve(), (self._out / folder).resolve()
            return UserPart(reference, places[0], came_along, module, places[1], hashes, used)

        if self._index:
            folder = self._index["code"].get(job, {}).get(reference, ".")
            found = part(self._index["projects"].get(job, {}).get(reference, folder), folder)
            return replace(found, dependencies=used and self._as_archived(used, found.project))
        candidates = [part(each, Path(each, below)) for each in folders]
        return next(filter(UserPart.exists, candidates), candidates[0])

    def _as_archived(self, used: Dependencies, project: Path) -> Dependencies:
        """An archive has only the files that were read, so its folders list fewer names."""
        files = {name: sha for name, sha in used["files"].items() if not name.endswith("/")}
        return used | {"files": files, "folder": str(project)}


def _problem(path: Path) -> str:
    if not path.exists():
        return f"{path} is missing"
    if path.is_dir():
        return f"{path}, which a method lists, has gained or lost files since the run"
    kind = "code" if path.suffix == ".py" else "file"
    return f"{path} is not the {kind} that made the results"
