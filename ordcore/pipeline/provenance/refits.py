"""Fit a recorded fold again, with today's code."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from ordcore.pipeline.fold_result import FoldResult
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.provenance.user_code import UserCode
from ordcore.pipeline.study import Studies
from ordcore.pipeline.task import Task
from ordcore.pipeline.user_functions import load_functions


def recorded_task(out: Path, job: str, record: Record) -> Task:
    """What the training job was given."""
    data, split = (out / name for name in sorted(record["inputs"]))  # work/data, work/splits
    code = UserCode(out)
    task = Task.of(record["params"], data, split, ".")
    task.method = code.method(job, record)
    task.functions = load_functions(code.function_folders(job, record))
    return task


def refit(task: Task, record: Record, fold: int, studies: Studies) -> FoldResult:
    protocol = import_module(studies[record["params"]["study"]].protocol)
    with _as_in_a_job():
        result: FoldResult = protocol.fit_fold(task, fold)
    return result


@contextmanager
def _as_in_a_job() -> Iterator[None]:
    """On one thread, as more could change the last bits of a sum. The job logged any warnings."""
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        yield
