"""What a person sees before, during and after `ordcore run`."""

import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from ordcore.fingerprint import PACKAGE
from ordcore.solvers.cache_folder import compiled_folder
from ordcore.studies.job import MISTAKE
from ordcore.studies.manifests import folds_of
from ordcore.studies.session import Session
from ordcore.studies.steps import Step
from ordcore.studies.summary import Summary

SNAKEMAKE_LOG = "work/logs/snakemake.log"
# Where the output is not a terminal, a line of progress at most this often.
LINE_SECONDS = 10
# Every use of a solver compiles one of these files.
ENTRY_KERNELS = ("solvers/interior.py", "solvers/neighbours.py")


def show_plan(session: Session) -> None:
    if not session.stale:
        print(f"Nothing to do: {_short(session.out)} is up to date.")
        return
    print(f"{len(session.stale)} of {len(session.plan.steps)} steps would run:")
    width = max(map(len, session.stale))
    for id, reason in session.stale.items():
        print(f"  {id:<{width}}  {reason}")
    if any(id.startswith("train/") for id in session.stale):
        print("A train step refits only the folds whose data, split, code or parameters changed.")


@contextmanager
def progress(session: Session) -> Iterator[None]:
    """Show the steps as they finish, while Snakemake's own output goes to a log."""
    steps = [session.plan.steps[id] for id in session.stale]
    print(f"Running {len(steps)} of {len(session.plan.steps)} steps in {_short(session.out)}.")
    solvers = {file for step in steps for file in step.code if file.endswith(ENTRY_KERNELS)}
    if any(not any(compiled_folder(PACKAGE.parent / file).glob("*.nbi")) for file in solvers):
        print("The first jobs compile the solvers. That takes up to a minute, once.")
    (session.out / SNAKEMAKE_LOG).parent.mkdir(parents=True, exist_ok=True)
    with _output_to(session.out / SNAKEMAKE_LOG) as screen:
        stop = threading.Event()
        watcher = threading.Thread(target=_watch, args=(session, steps, screen, stop), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()


@contextmanager
def _output_to(log: Path) -> Iterator[TextIO]:
    def point(descriptors: list[int]) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        for standard, descriptor in enumerate(descriptors, 1):
            os.dup2(descriptor, standard)

    with open(os.dup(1), "w") as screen, open(os.dup(2), "w") as errors, log.open("w") as file:
        point([file.fileno()] * 2)
        try:
            yield screen
        finally:
            point([screen.fileno(), errors.fileno()])


def _watch(session: Session, steps: list[Step], screen: TextIO, stop: threading.Event) -> None:
    console, waiting, last_line = Console(file=screen), steps, time.monotonic()
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(
        *columns,
        console=console,
        disable=not console.is_terminal,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=2,
    ) as bar:
        task, told = bar.add_task("", total=len(steps)), ""
        while not stop.wait(0.5):
            if not session.begun:
                continue
            waiting = [step for step in waiting if not (session.out / step.record).exists()]
            running = ", ".join([s.id for s in waiting if (session.out / s.log).exists()][-2:])
            bar.update(task, completed=len(steps) - len(waiting), description=running)
            line = f"{len(steps) - len(waiting)} of {len(steps)} steps done. {running}"
            if (
                not console.is_terminal
                and line != told
                and time.monotonic() > last_line + LINE_SECONDS
            ):
                print(line, file=screen, flush=True)
                told, last_line = line, time.monotonic()


def show_failures(session: Session) -> int:
    """Name each job that failed and its log. Return the exit status."""
    unfinished = [
        step
        for step in map(session.plan.steps.__getitem__, session.stale)
        if not (session.out / step.record).exists()
    ]
    failed = [step for step in unfinished if session.begun and (session.out / step.log).exists()]
    causes: dict[str, list[Step]] = defaultdict(list)
    for step in failed:
        lines = (session.out / step.log).read_text(errors="replace").strip().splitlines()
        explained = lines and (lines[-1].startswith(MISTAKE) or "Traceback" in "".join(lines))
        causes[lines[-1] if explained else "It was stopped before it finished."].append(step)
    for cause, steps in causes.items():
        print(f"Error: {cause.removeprefix(MISTAKE)}", file=sys.stderr)
        for step in steps:
            print(f"  job {step.id}, log {_short(session.out / step.log)}", file=sys.stderr)
    log = session.out / SNAKEMAKE_LOG
    if not failed and log.exists() and "--" not in sys.argv:
        tail = log.read_text(errors="replace").strip().splitlines()[-15:]
        print(
            f"Error: Snakemake stopped. The end of {_short(log)}:",
            *tail,
            sep="\n  ",
            file=sys.stderr,
        )
    if session.begun:
        done = len(session.plan.steps) - len(unfinished)
        print(f"{done} finished steps are kept; the same command resumes.", file=sys.stderr)
    return 2 if causes and all(cause.startswith(MISTAKE) for cause in causes) else 1


def show_summary(session: Session) -> None:
    out, steps = session.out, session.plan.steps.values()
    if not session.stale:
        print(f"Nothing to do: {_short(out)} is up to date.")
        return
    for step in steps:
        if step.rule == "standardize" and step.id in session.stale:
            for line in (out / step.log).read_text(errors="replace").splitlines():
                if line.startswith("Note: "):
                    print(f"Dataset {step.name}: {line.removeprefix('Note: ')}")
        if step.rule == "statistics":
            summary = Summary.read(out / step.outputs[0])
            print(f"\n{summary.title}", *summary.findings, sep="\n  ")
    trained = [step for step in steps if step.rule == "train" and step.id in session.stale]
    warned = [s for s in trained if any(f["warnings"] for f in folds_of([out / s.outputs[0]]))]
    if warned:
        print(f"\n{len(warned)} training jobs had warnings; see {_short(out / warned[0].log)}.")
    print(f"\nIn {_short(out)}: report.html, scores.csv, tables/, figures/ and provenance.json.")


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path
