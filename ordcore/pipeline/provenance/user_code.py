"""Find the user's own code that a job ran, for `verify`, `archive` and refits."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from os.path import isabs
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import module_file
from ordcore.core.errors import InputError
from ordcore.pipeline.provenance.finished import read_index
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.reruns.recipes import Code
from ordcore.pipeline.training.estimators import locate
from ordcore.pipeline.user_functions import parts


@dataclass(frozen=True)
class UserModule:
    """A module of the user's that a job imported, as it lies today."""

    # The estimator or the function, as the record names it.
    reference: str
    module: str
    folder: Path
    # Whether it lies with the results, and not at the path where they were made.
    came_along: bool
    # The recorded hash of its file, and of each file in `folder` that it imported.
    hashes: Mapping[str, str]

    def exists(self) -> bool:
        return module_file(self.module, self.folder) is not None

    def problems(self) -> list[str]:
        try:
            now = Code.of([self.module], self.folder).hashes
        except InputError as error:
            return [str(error).rstrip(".")]
        return [
            f"{self.folder / file} is "
            + ("not the code that made the results" if (self.folder / file).exists() else "missing")
            for file, recorded in self.hashes.items()
            if now.get(file) != recorded
        ]


class UserCode:
    """An archive says where its code is. Elsewhere, a copy near the results is preferred."""

    def __init__(self, out: Path) -> None:
        self._out, self._index = out, read_index(out)

    def modules(self, job: str, record: Record) -> Iterator[UserModule]:
        """One that cannot be found is given where it should be."""
        params = record["params"]
        if hashes := _users(record["code"]):
            reference = params["method"]["estimator"]
            file = parts(reference)[0] if ".py:" in reference else None
            module = file.stem if file else reference.replace(":", ".").rpartition(".")[0]
            below = file.parent if file else Path()
            stated = [str(Path(each, below)) for each in record.get("estimator_folders", ["."])]
            found = self._find(job, reference, module, stated, hashes)
            if not file and not self._index and found.problems():
                with suppress(InputError):  # An editable install is wherever Python finds it.
                    folder = locate(params["method"] | {"folder": str(found.folder)})[2]
                    found = UserModule(reference, module, folder or found.folder, False, hashes)
            yield found
        for reference, folders in record.get("function_folders", {}).items():
            hashes = _users(params["functions"][reference])
            yield self._find(job, reference, parts(reference)[0].stem, folders, hashes)

    def method(self, job: str, record: Record) -> dict[str, Any]:
        """A training job's method, naming its estimator where that lies today."""
        method = dict(record["params"]["method"])
        for each in self.modules(job, record):
            if each.reference == method["estimator"]:
                name = f"{each.module}.py:{parts(each.reference)[1]}"
                estimator = name if ".py:" in each.reference else each.reference
                return method | {"estimator": estimator, "folder": str(each.folder)}
        return method | {"folder": str(self._out)}

    def function_folders(self, job: str, record: Record) -> dict[str, str]:
        wanted = record.get("function_folders", {})
        return {
            m.reference: str(m.folder) for m in self.modules(job, record) if m.reference in wanted
        }

    def _find(
        self, job: str, reference: str, module: str, folders: list[str], hashes: Mapping[str, str]
    ) -> UserModule:
        """`folders` are from the results folder, in order of preference."""
        if self._index:
            folders = [self._index["code"].get(job, {}).get(reference, ".")]
        existing = (each for each in folders if module_file(module, self._out / each))
        folder = next(existing, folders[0])
        return UserModule(
            reference, module, (self._out / folder).resolve(), not isabs(folder), hashes
        )


def _users(hashes: Mapping[str, str]) -> dict[str, str]:
    return {file: sha for file, sha in hashes.items() if not file.startswith("ordcore/")}
