"""Where the user's code goes in an archive, with the files that it read."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.pipeline.provenance.archive_index import PROJECT
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.pipeline.provenance.user_code import UserCode, UserPart

# By job, and then by the estimator, command or function.
Places = dict[str, dict[str, str]]
# A hidden file or folder, or one with such a word in its name.
SECRET = re.compile(
    r"(^|/)\.[^./]|(?<![a-z])(token|secret|credential|password|(api)?key)s?(?![a-z])", re.IGNORECASE
)


@dataclass
class ArchivedCode:
    # By their names in the archive.
    files: dict[str, Path] = field(default_factory=dict)
    # The files that are given by their hashes alone, each with the reason.
    withheld: dict[str, str] = field(default_factory=dict)
    # The folder that each module is imported from, and the folder that each part runs in.
    folders: Places = field(default_factory=dict)
    projects: Places = field(default_factory=dict)


def archived_code(run: FinishedRun, private: Collection[str]) -> ArchivedCode:
    """A part's files keep their places relative to one another, so that it still finds them.

    `private` are the hashes of the data files of which only some columns may be archived.
    """
    code, user_code = ArchivedCode(), UserCode(run.out)
    roots: dict[Path, str] = {}
    for job, record in run.records.items():
        for part in user_code.parts(job, record):
            sources, others = [part.folder / name for name in part.hashes], part.files()
            if not (sources or others):
                continue
            _refuse_secrets(part, [*sources, *others.values()])
            # A module with a dotted name is imported from the folder that its method runs in.
            project = part.project if others and not _is_dotted(part) else part.folder
            kept = {
                name: file for name, file in others.items() if not _why_not(part, name, private)
            }
            root = Path(
                os.path.commonpath([project, part.folder, *(f.parent for f in kept.values())])
            )
            place = roots.setdefault(root, f"{PROJECT}/code{len(roots) + 1 if roots else ''}")

            def name_of(path: Path, place: str = place, root: Path = root) -> str:
                return os.path.normpath(Path(place, os.path.relpath(path, root)))

            code.files |= {name_of(file): file for file in (*sources, *kept.values())}
            for name in others.keys() - kept.keys():
                code.withheld[name_of(others[name])] = _why_not(part, name, private)
            code.folders.setdefault(job, {})[part.reference] = name_of(part.folder)
            code.projects.setdefault(job, {})[part.reference] = name_of(project)
    return code


def _refuse_secrets(part: UserPart, files: list[Path]) -> None:
    """Code cannot be left out as other files are, since nothing could be imported without it."""
    declared = part.dependencies["declared"] if part.dependencies else []
    named = {(part.project / each).resolve() for each in declared}
    for file in (each for each in files if each.suffix == ".py" and SECRET.search(each.name)):
        if named.isdisjoint([file.resolve(), *file.resolve().parents]):
            raise InputError(
                f"{part.reference} uses {file.name}, which may hold a password. Read that from an "
                "environment variable; or if the file has none, rename it or name it in `inputs`."
            )


def _is_dotted(part: UserPart) -> bool:
    return bool(part.module) and ".py:" not in part.reference


def _why_not(part: UserPart, name: str, private: Collection[str]) -> str:
    """Why a file that was read stays out of the archive. Empty if it goes in."""
    assert part.dependencies
    if part.dependencies["files"][name] in private:
        return "it is one of your data files, whole"
    declared = {Path(os.path.normpath(each)) for each in part.dependencies["declared"]}
    may_be_secret = SECRET.search(name) and not name.endswith(".py")
    if may_be_secret and declared.isdisjoint([Path(name), *Path(name).parents]):
        return "it may hold a password. Name it in `inputs` to archive it"
    return ""
