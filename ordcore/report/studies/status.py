"""What `ordcore status` prints, and the cost that a dry run estimates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from tabulate import tabulate

from ordcore.core.errors import InputError
from ordcore.pipeline.cost import COMPILE_SECONDS
from ordcore.pipeline.layout import MISTAKE, PROVENANCE_FILE, is_results_folder, log_file, method_of
from ordcore.pipeline.plan import Estimate
from ordcore.pipeline.progress import JobProgress, Progress, State

OTHER_STEPS = "(other steps)"
MAX_LISTED = 20


def describe_cost(to_do: Mapping[str, Estimate], must_compile: bool) -> Iterator[str]:
    rows: list[list[Any]] = []
    for method, jobs in _by_method(to_do).items():
        estimates = [to_do[job] for job in jobs]
        n_fits, seconds = sum(e.n_fits for e in estimates), sum(e.seconds for e in estimates)
        is_guess = n_fits and any(each.is_guess for each in estimates)
        rows.append(
            [method, n_fits, seconds, "a guess, as it has not run here yet" * bool(is_guess)]
        )
    if must_compile:
        rows.append(["(compiling)", 0, COMPILE_SECONDS, ""])
    rows.append(["Total", sum(row[1] for row in rows), sum(row[2] for row in rows), ""])
    yield "The fits that are not cached, and their time on one core, are about:"
    cells = [
        [name, "" if name[0] == "(" else f"{n_fits:,}", duration(seconds), note]
        for name, n_fits, seconds, note in rows
    ]
    yield from _table(cells, ["Method", "Fits", "Time", ""])


def describe_status(out: Path) -> Iterator[str]:
    if not is_results_folder(out):
        raise InputError(f"{out} is not a results folder: no run has begun there.")
    try:
        progress = Progress.of(out)
    except InputError:  # As in an archive, or a folder of an earlier release.
        if not (out / PROVENANCE_FILE).exists():
            raise
        yield f"The run in {out} has finished."
        return
    is_running = progress.is_running()
    to_do = progress.jobs(is_running)
    jobs = {job: to_do.get(job, JobProgress("done")) for job in progress.plan.jobs}
    counts = Counter(each.state for each in jobs.values())
    if counts["done"] == len(jobs):
        yield f"The run in {out} has finished: all {len(jobs)} steps are done."
        return
    tally = ", ".join(f"{counts[state]} {state}" for state in get_args(State))
    yield f"The run in {out} is {'going on' if is_running else 'not going on'}. Steps: {tally}."
    left = progress.seconds_left(to_do)
    if is_running:
        yield f"About {duration(time_left(progress, to_do))} left, with this many jobs at once."
    else:
        yield "`ordcore run` resumes it."
    rows = []
    for method, own in _by_method(jobs).items():
        states = Counter(jobs[job].state for job in own)
        seconds = sum(left.get(job, 0) for job in own)
        rows.append(
            [method, *(states[s] for s in get_args(State)), duration(seconds) * bool(seconds)]
        )
    yield from _table(rows, ["Method", *map(str.capitalize, get_args(State)), "Left, on one core"])
    for state in ("running", "failed"):
        names = [job for job in jobs if jobs[job].state == state]
        for job in names[:MAX_LISTED]:
            if state == "running":
                yield f"Running: {job}" + f", {jobs[job].share:.0%} done" * bool(jobs[job].share)
            else:
                yield f"Failed: {job}, log {short_path(out / log_file(job))}"
                yield f"  {jobs[job].cause.removeprefix(MISTAKE)}"
        if len(names) > MAX_LISTED:
            yield f"And {len(names) - MAX_LISTED} more."


def time_left(progress: Progress, jobs: dict[str, JobProgress]) -> float:
    """In seconds. One job cannot be shared among cores, so the longest may decide."""
    left = progress.seconds_left(jobs).values()
    n_running = sum(each.state == "running" for each in jobs.values())
    return max([sum(left) / max(n_running, 1), *left])


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return (
                f"{seconds / size:.1f} {unit}"
                if seconds < 10 * size
                else f"{seconds / size:.0f} {unit}"
            )
    return f"{max(seconds, 1):.0f} s"


def short_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path


def _by_method(jobs: Mapping[str, Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for job in sorted(jobs, key=lambda job: not method_of(job)):
        found[method_of(job) or OTHER_STEPS].append(job)
    return found


def _table(rows: list[list[Any]], header: list[str]) -> Iterator[str]:
    sides = ["left", *("right" if name else "left" for name in header[1:])]
    text = tabulate(rows, header, "plain", disable_numparse=True, colalign=sides)
    return (f"  {line}".rstrip() for line in text.splitlines())
