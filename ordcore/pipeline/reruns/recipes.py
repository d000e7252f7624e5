"""A job's recipe: the parameters and code that decide its outputs, beside its input files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ordcore.core.code_hashes import bytes_hash, closure_hashes, module_file, users_own
from ordcore.core.errors import InputError
from ordcore.core.files import value_hash


@dataclass(frozen=True)
class Code:
    """Some modules, and all that they import from ordcore or from a user's `folder`."""

    modules: list[str]
    folder: str | None
    # The hash of each file's syntax tree.
    hashes: dict[str, str]
    # One hash of the files' bytes, with which a job can tell quickly that none was edited.
    bytes_hash: str

    @classmethod
    def of(cls, modules: Sequence[str], folder: Path | None = None) -> Self:
        files = filter(None, (module_file(module, folder) for module in modules))
        try:
            hashes = closure_hashes(files, folder)
        except SyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
        return cls(
            list(modules), str(folder) if folder else None, hashes, bytes_hash(hashes, folder)
        )

    def users_files(self) -> list[Path]:
        return [Path(self.folder, name) for name in users_own(self.hashes)] if self.folder else []

    def require_unchanged(self) -> None:
        """Stop a job whose result would be filed under the hash of code that did not make it."""
        folder = Path(self.folder) if self.folder else None
        if bytes_hash(self.hashes, folder) == self.bytes_hash:
            return
        now = self.of(self.modules, folder).hashes
        for file in now | self.hashes:
            if now.get(file) != self.hashes.get(file):
                raise InputError(f"{file} was edited after the run began. Run it again.")


@dataclass(frozen=True)
class Locations:
    """Where a job finds things. Moving them changes no output, so it reruns nothing."""

    # The module that a general step hands its work to: a dataset's loader, or a part of a study.
    module: str = ""
    # For a download: the local file to copy, or a mirror; and the dataset to name in a message.
    source_file: str | None = None
    # Or the files to copy into one, by their names there.
    members: dict[str, str] = field(default_factory=dict)
    mirror: str | None = None
    dataset: str = ""
    # For training: the folder that a user's method is named from, and its `resources`.
    estimator_folder: str = "."
    resources: dict[str, Any] = field(default_factory=dict)
    # Other results folders to take fits from; and the folds that the user deleted, to fit afresh.
    reuse: list[str] = field(default_factory=list)
    deleted_folds: list[int] = field(default_factory=list)
    # The file or the address of a method's environment.
    environment: str = ""
    # The folder of each of the user's functions. Their hashes are in the params, as `functions`.
    function_folders: dict[str, str] = field(default_factory=dict)
    # For encoding: each encoder that is a folder, by its file's name under work/encoders; and for
    # each table, the folder that its pictures' paths start from.
    encoder_folders: dict[str, str] = field(default_factory=dict)
    picture_folders: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Recipe:
    params: dict[str, Any]
    code: Code
    locations: Locations

    @property
    def digest(self) -> str:
        return value_hash([self.params, self.code.hashes])
