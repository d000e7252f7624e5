"""What a person sees before, during and after `ordcore run`."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
from rich.console import Console

from ordcore.core.code_hashes import PACKAGE
from ordcore.core.terminal import show
from ordcore.pipeline.layout import MISTAKE, log_file, rule_of
from ordcore.pipeline.progress import Progress
from ordcore.pipeline.provenance.records import read_record
from ordcore.pipeline.run import Run
from ordcore.pipeline.summary import Summary
from ordcore.pipeline.training.scoring import folds_of
from ordcore.report.studies.status import describe_cost, duration, short_path, time_left
from ordcore.solvers.cache_folder import compiled_folder

# Where the output is not a terminal: the seconds between lines, with news and without.
LINE_SECONDS, QUIET_SECONDS = 10, 60
# Every use of a solver compiles one of these files.
ENTRY_KERNELS = ("threshold/interior.py", "metric_learning/neighbours.py")


def show_plan(run: Run) -> None:
    reasons = run.stale.reasons
    if not reasons:
        show(f"Nothing to do: {short_path(run.out)} is up to date.")
        return
    show(f"{len(reasons)} of {len(run.recipes)} steps would run:")
    width = max(map(len, reasons))
    for job, reason in reasons.items():
        show(f"  {job:<{width}}  {reason}")
    if "train" in map(rule_of, reasons):
        show("", *describe_cost(run.plan.to_do, _must_compile(run)))
    for file in run.stale.damaged_intermediates:
        show(f"{file} is damaged, and would be made again if a step needs it.")


def show_notes(run: Run) -> None:
    for note in run.notes:
        show(f"Warning: {note}", stderr=True)


def show_waiting(out: Path) -> None:
    show(f"Another run, or a job of one, is using {out}. Waiting.")


@contextmanager
def showing_progress(run: Run, progress: Progress) -> Iterator[None]:
    jobs = run.stale.reasons
    show(f"Running {len(jobs)} of {len(run.recipes)} steps in {short_path(run.out)}.")
    if _must_compile(run):
        show("The first jobs compile the solvers. That takes up to a minute, once.")
    stop = threading.Event()
    watcher = threading.Thread(target=_watch, args=(progress, len(jobs), stop), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def _must_compile(run: Run) -> bool:
    code = {file for job in run.stale.reasons for file in run.recipes[job].code.hashes}
    folders = [compiled_folder(PACKAGE.parent / f) for f in code if f.endswith(ENTRY_KERNELS)]
    return not all(any(folder.glob("*.nbc")) for folder in folders)


def _watch(progress: Progress, total: int, stop: threading.Event) -> None:
    console, last_line, told = Console(), time.monotonic(), ""
    with rich.progress.Progress(
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        "{task.description}",
        console=console,
        disable=not console.is_terminal,
        transient=True,
        refresh_per_second=2,
    ) as bar:
        task = bar.add_task("", total=total)
        while not stop.wait(0.5 if console.is_terminal else LINE_SECONDS):
            jobs = progress.jobs()
            done = sum(each.state == "done" for each in jobs.values())
            running = ", ".join([job for job in jobs if jobs[job].state == "running"][-2:])
            left = f"About {duration(time_left(progress, jobs))} left."
            bar.update(task, completed=done, description=f"{left} {running}")
            line = f"{done} of {total} steps done. {running}"
            is_due = line != told or time.monotonic() > last_line + QUIET_SECONDS
            if is_due and not console.is_terminal:
                show(line.replace("done.", f"done. {left}", 1))
                told, last_line = line, time.monotonic()


def show_failures(run: Run, progress: Progress, snakemake_log: Path | None) -> int:
    """Name each job that failed and its log. Returns the exit status."""
    jobs_by_cause: dict[str, list[str]] = defaultdict(list)
    for job, cause in progress.failures().items():
        jobs_by_cause[cause].append(job)
    for cause, jobs in jobs_by_cause.items():
        show(f"Error: {cause.removeprefix(MISTAKE)}", stderr=True)
        for job in jobs:
            show(f"  job {job}, log {short_path(run.out / log_file(job))}", stderr=True)
    if not jobs_by_cause and snakemake_log is not None:
        tail = snakemake_log.read_text(errors="replace").strip().splitlines()[-15:]
        opening = f"Error: Snakemake stopped. The end of {short_path(snakemake_log)}:"
        show(opening, *(f"  {line}" for line in tail), stderr=True)
    if jobs_by_cause:
        done = len(run.recipes) - len(progress.unfinished())
        show(f"{done} finished steps are kept; the same command resumes.", stderr=True)
        show("ordcore.open_results reads the scores of the methods that finished.", stderr=True)
    return 2 if jobs_by_cause and all(cause.startswith(MISTAKE) for cause in jobs_by_cause) else 1


def show_summary(run: Run) -> None:
    out, ran = run.out, run.stale.reasons
    for dataset in run.plan.raw_files:
        if (job := f"standardize/{dataset}") in ran:
            for line in (out / log_file(job)).read_text(errors="replace").splitlines():
                if line.startswith("Note: "):
                    show(f"Dataset {dataset}: {line.removeprefix('Note: ')}")
    # An intermediate that was deleted and not needed is still absent.
    for file in filter(Path.exists, (out / f"work/statistics/{s}.json" for s in run.plan.studies)):
        summary = Summary.read(file)
        warnings = [f"Warning: {each}" for each in summary.warnings]
        lines = [*warnings, *summary.verdict, *summary.findings]
        show(f"\n{summary.title}", *(f"  {line}" for line in lines))
    warned = [
        f"train/{fit}"
        for study in run.plan.studies.values()
        for fit in study.fits
        if f"train/{fit}" in ran
        and any(fold["warnings"] for fold in folds_of([out / f"work/fits/{fit}.json"]))
    ]
    if warned:
        log = short_path(out / log_file(warned[0]))
        show(f"\n{len(warned)} training jobs had warnings; see {log}.")
    _show_fits(run)
    show(f"\nIn {short_path(out)}: report.html, scores.csv, tables/, figures/ and provenance.json.")


def _show_fits(run: Run) -> None:
    records = (read_record(run.out, job) for job in run.stale.reasons if rule_of(job) == "train")
    n_all, n_new, reused = 0, 0, Counter[str]()
    for record in filter(None, records):
        n_new += record["n_new_fits"]
        for fold in record["folds"].values():
            n_all += fold["n_fits"]
            reused.update(fold.get("reused", {}))
    if n_new < n_all or (n_all and "reuse" in run.request.config):
        origins = "".join(f" {n:,} came from {short_path(Path(at))}." for at, n in reused.items())
        if "reuse" in run.request.config and not reused:
            origins = " None came from another folder: `ordcore diff` shows how two runs differ."
        show(f"\nOf the {n_all:,} fits in the jobs that ran, {n_new:,} were new.{origins}")
