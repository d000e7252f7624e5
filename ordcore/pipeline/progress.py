"""How far a run has come, read from its plan and from the records and logs that its jobs write."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ordcore.core.files import read_json
from ordcore.pipeline.jobs.locks import is_busy
from ordcore.pipeline.layout import (
    FAILED,
    FINISHED,
    FOLD_LINE,
    MARK,
    MISTAKE,
    PLAN_FILE,
    log_file,
    method_of,
    record_file,
)
from ordcore.pipeline.plan import Plan

State = Literal["done", "running", "failed", "waiting"]
STOPPED = "It was stopped before it finished."
# A method's own pace counts as much as that of all the others once its jobs took this long.
TRUSTED_SECONDS = 5.0
_FOLD_PATTERN = re.compile(r"([\d.]+)".join(map(re.escape, re.split(r"\{.*?\}", FOLD_LINE))))


@dataclass(frozen=True)
class JobProgress:
    state: State
    # The share of its work that is done, and the time that this took.
    share: float = 0.0
    seconds: float = 0.0
    # Why it failed. A mistake in the input begins with MISTAKE.
    cause: str = ""


class Progress:
    def __init__(self, out: Path, plan: Plan) -> None:
        self.out, self.plan = out, plan
        # An older log is an earlier run's.
        self._since = (out / PLAN_FILE).stat().st_mtime_ns
        self._done: dict[str, JobProgress] = {}
        # When each record of an earlier run was written, so that it is read only once.
        self._earlier: dict[str, int | None] = {}

    @classmethod
    def of(cls, out: Path) -> Self:
        return cls(out, Plan.read(out))

    def is_running(self) -> bool:
        return is_busy(self.out)

    def jobs(self, is_running: bool = True) -> dict[str, JobProgress]:
        """Those that the run set out to do. Once it has ended, no job can be running."""
        return {job: self._job(job, is_running) for job in self.plan.to_do}

    def unfinished(self) -> list[str]:
        return [job for job in self.plan.to_do if not self._is_done(job)]

    def failures(self) -> dict[str, str]:
        """Once Snakemake has ended: each job that began and did not finish, with the cause."""
        logged = {job: self._logged(job, False) for job in self.plan.jobs}
        return {job: each.cause for job, each in logged.items() if each.state == "failed"}

    def seconds_left(self, jobs: dict[str, JobProgress]) -> dict[str, float]:
        """For each job that may still run, on one core. The estimates follow the pace so far."""
        # By method, the time that its work has taken and the time that it was expected to take.
        sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        overall = [TRUSTED_SECONDS, TRUSTED_SECONDS]
        for job, each in jobs.items():
            estimate = self.plan.to_do[job]
            for total in (sums[method_of(job)], *([] if estimate.is_guess else [overall])):
                total[:] = total[0] + each.seconds, total[1] + each.share * estimate.seconds
        left = {}
        for job, each in jobs.items():
            estimate, (taken, expected) = self.plan.to_do[job], sums[method_of(job)]
            weight = 0 if estimate.is_guess and expected else TRUSTED_SECONDS
            pace = (taken + weight * overall[0] / overall[1]) / (expected + weight)
            if each.state in ("running", "waiting"):
                left[job] = pace * (1 - each.share) * estimate.seconds
        return left

    def _job(self, job: str, is_running: bool) -> JobProgress:
        return self._done[job] if self._is_done(job) else self._logged(job, is_running)

    def _is_done(self, job: str) -> bool:
        file = self.out / record_file(job)
        if job not in self._done and (written := _written_at(file)) != self._earlier.get(job):
            record = read_json(file)
            if isinstance(record, dict) and record.get("run") == self.plan.run:
                seconds = record["seconds"] - record.get("compile_seconds", 0)
                self._done[job] = JobProgress("done", 1, seconds)
            elif record is not None:
                self._earlier[job] = written
        return job in self._done

    def _logged(self, job: str, is_running: bool) -> JobProgress:
        log, content = self.out / log_file(job), None
        with suppress(FileNotFoundError):
            if log.stat().st_mtime_ns >= self._since:
                content = log.read_bytes().strip()
        if content is None or (state := _last_line(content, MARK)) == FINISHED:
            return JobProgress("waiting")
        if state.startswith((MISTAKE, FAILED)):
            return JobProgress("failed", cause=state.removeprefix(FAILED))
        if not is_running:
            # A job that cannot even load its libraries ends with Python's own message.
            last = content.rpartition(b"\n")[2].decode(errors="replace")
            return JobProgress("failed", cause=last if re.match(r"\w+Error: ", last) else STOPPED)
        found = _FOLD_PATTERN.match(state)
        n_done, n_folds, seconds = map(float, found.groups()) if found else (0, 1, 0)
        return JobProgress("running", n_done / n_folds, seconds)


def _written_at(file: Path) -> int | None:
    with suppress(FileNotFoundError):
        return file.stat().st_mtime_ns
    return None


def _last_line(content: bytes, start: str) -> str:
    """From the last `start` to the end of its line. Empty if there is none."""
    at = content.rfind(start.encode())
    return "" if at < 0 else content[at:].partition(b"\n")[0].decode(errors="replace")
