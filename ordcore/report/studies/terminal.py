"""What a person sees before, during and after `ordcore run`."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
from rich.console import Console

from ordcore.core.code_hashes import PACKAGE
from ordcore.pipeline.engine.call import Progress
from ordcore.pipeline.jobs.run_job import MISTAKE
from ordcore.pipeline.layout import log_file, rule_of
from ordcore.pipeline.run import Run
from ordcore.pipeline.summary import Summary
from ordcore.pipeline.training.scoring import folds_of
from ordcore.solvers.cache_folder import compiled_folder

# Where the output is not a terminal: the seconds between lines, with news and without.
LINE_SECONDS, QUIET_SECONDS = 10, 60
# Every use of a solver compiles one of these files.
ENTRY_KERNELS = ("threshold/interior.py", "metric_learning/neighbours.py")


def show_plan(run: Run) -> None:
    reasons = run.stale.reasons
    if not reasons:
        print(f"Nothing to do: {_short(run.out)} is up to date.")
        return
    print(f"{len(reasons)} of {len(run.recipes)} steps would run:")
    width = max(map(len, reasons))
    for job, reason in reasons.items():
        print(f"  {job:<{width}}  {reason}")
    if "train" in map(rule_of, reasons):
        print("A train step refits only the folds whose data, split, code or parameters changed.")
    for file in run.stale.damaged_intermediates:
        print(f"{file} is damaged, and would be made again if a step needs it.")


def show_unused_keys(run: Run) -> None:
    for note in run.notes:
        print(f"Warning: {note}", file=sys.stderr)


def show_waiting(out: Path) -> None:
    print(f"Another run, or a job of one, is using {out}. Waiting.", flush=True)


@contextmanager
def showing_progress(run: Run, progress: Progress) -> Iterator[None]:
    jobs = run.stale.reasons
    print(f"Running {len(jobs)} of {len(run.recipes)} steps in {_short(run.out)}.", flush=True)
    code = {file for job in jobs for file in run.recipes[job].code.hashes}
    folders = [compiled_folder(PACKAGE.parent / f) for f in code if f.endswith(ENTRY_KERNELS)]
    if not all(any(folder.glob("*.nbc")) for folder in folders):
        print("The first jobs compile the solvers. That takes up to a minute, once.", flush=True)
    stop = threading.Event()
    watcher = threading.Thread(target=_watch, args=(progress, len(jobs), stop), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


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
            done, running = total - len(progress.unfinished()), ", ".join(progress.running()[-2:])
            bar.update(task, completed=done, description=running)
            line = f"{done} of {total} steps done. {running}"
            is_due = line != told or time.monotonic() > last_line + QUIET_SECONDS
            if is_due and not console.is_terminal:
                print(line, flush=True)
                told, last_line = line, time.monotonic()


def show_failures(run: Run, progress: Progress, snakemake_log: Path | None) -> int:
    """Name each job that failed and its log. Returns the exit status."""
    jobs_by_cause: dict[str, list[str]] = defaultdict(list)
    for job, cause in progress.failures().items():
        jobs_by_cause[cause].append(job)
    for cause, jobs in jobs_by_cause.items():
        print(f"Error: {cause.removeprefix(MISTAKE)}", file=sys.stderr)
        for job in jobs:
            print(f"  job {job}, log {_short(run.out / log_file(job))}", file=sys.stderr)
    if not jobs_by_cause and snakemake_log is not None:
        tail = snakemake_log.read_text(errors="replace").strip().splitlines()[-15:]
        opening = f"Error: Snakemake stopped. The end of {_short(snakemake_log)}:"
        print(opening, *tail, sep="\n  ", file=sys.stderr)
    if jobs_by_cause:
        done = len(run.recipes) - len(progress.unfinished())
        print(f"{done} finished steps are kept; the same command resumes.", file=sys.stderr)
    return 2 if jobs_by_cause and all(cause.startswith(MISTAKE) for cause in jobs_by_cause) else 1


def show_summary(run: Run) -> None:
    out, ran = run.out, run.stale.reasons
    for dataset in run.plan.raw_files:
        if (job := f"standardize/{dataset}") in ran:
            for line in (out / log_file(job)).read_text(errors="replace").splitlines():
                if line.startswith("Note: "):
                    print(f"Dataset {dataset}: {line.removeprefix('Note: ')}")
    # An intermediate that was deleted and not needed is still absent.
    for file in filter(Path.exists, (out / f"work/statistics/{s}.json" for s in run.plan.studies)):
        summary = Summary.read(file)
        warnings = [f"Warning: {each}" for each in summary.warnings]
        print(f"\n{summary.title}", *warnings, *summary.verdict, *summary.findings, sep="\n  ")
    warned = [
        f"train/{fit}"
        for study in run.plan.studies.values()
        for fit in study.fits
        if f"train/{fit}" in ran
        and any(fold["warnings"] for fold in folds_of([out / f"work/fits/{fit}.json"]))
    ]
    if warned:
        log = _short(out / log_file(warned[0]))
        print(f"\n{len(warned)} training jobs had warnings; see {log}.")
    print(f"\nIn {_short(out)}: report.html, scores.csv, tables/, figures/ and provenance.json.")


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path
