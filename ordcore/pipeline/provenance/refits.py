"""Fit a recorded fold again, with today's code."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path

from threadpoolctl import threadpool_limits

from ordcore.pipeline.fold_result import FoldResult
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.provenance.user_code import UserCode, UserModule
from ordcore.pipeline.study import Studies
from ordcore.pipeline.task import Task
from ordcore.pipeline.user_functions import load_functions

# The hash that each of the users' files had when a refit last imported it.
_imported: dict[Path, str] = {}


def recorded_task(out: Path, job: str, record: Record) -> Task:
    """What the training job was given."""
    data, split = (out / name for name in sorted(record["inputs"]))  # work/data, work/splits
    code = UserCode(out)
    for module in code.modules(job, record):
        _prefer(module)
    task = Task.of(record["params"], data, split, ".")
    task.method = code.method(job, record)
    task.functions = load_functions(code.function_folders(job, record))
    return task


def refit(task: Task, record: Record, fold: int, studies: Studies) -> FoldResult:
    protocol = import_module(studies[record["params"]["study"]].protocol)
    with _as_in_a_job():
        result: FoldResult = protocol.fit_fold(task, fold)
    return result


def _prefer(module: UserModule) -> None:
    """Have Python import this copy of a user's code, in place of another run's or an older one."""
    folder = str(module.folder)
    sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
    files = {name: module.folder / name for name in module.hashes}
    names = {".".join(Path(n).with_suffix("").parts).removesuffix(".__init__"): n for n in files}
    is_stale = False
    for name, file in names.items():
        loaded = getattr(sys.modules.get(name), "__file__", None) or files[file]
        is_edited = _imported.get(files[file], module.hashes[file]) != module.hashes[file]
        is_stale = is_stale or is_edited or Path(loaded).resolve() != files[file]
        _imported[files[file]] = module.hashes[file]
    if is_stale:
        for name in names:
            sys.modules.pop(name, None)
    invalidate_caches()


@contextmanager
def _as_in_a_job() -> Iterator[None]:
    """On one thread, as more could change the last bits of a sum. The job logged any warnings."""
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        yield
