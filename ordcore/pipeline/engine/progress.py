"""How far a run has come, read from the records and logs that its jobs write."""

from pathlib import Path

from ordcore.pipeline.jobs.run_job import FINISHED, MISTAKE
from ordcore.pipeline.layout import log_file, record_file
from ordcore.pipeline.run import Run


class Progress:
    """Make it before Snakemake starts, so that it can tell new files from an earlier run's."""

    def __init__(self, run: Run) -> None:
        self._run = run
        files = [name(job) for job in run.plan.jobs for name in (record_file, log_file)]
        self._before = {file: _written(run.out / file) for file in files}

    def unfinished(self) -> list[str]:
        return [job for job in self._run.stale.reasons if not self._is_new(record_file(job))]

    def running(self) -> list[str]:
        return [job for job in self.unfinished() if self._is_new(log_file(job))]

    def failures(self) -> dict[str, str]:
        """Once Snakemake has ended: each job that began and did not finish, with the cause."""
        causes = {}
        for job in self._run.plan.jobs:
            if self._is_new(log_file(job)):
                log = (self._run.out / log_file(job)).read_text(errors="replace")
                lines = log.strip().splitlines() or [""]
                explained = lines[-1].startswith(MISTAKE) or "Traceback" in log
                if FINISHED not in lines:
                    causes[job] = lines[-1] if explained else "It was stopped before it finished."
        return causes

    def _is_new(self, file: str) -> bool:
        return _written(self._run.out / file) not in (None, self._before[file])


def _written(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except FileNotFoundError:
        return None
