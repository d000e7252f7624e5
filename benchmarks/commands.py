"""Whole commands, beside the first release or a peer."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.job_files import OPTIONS, error_of, write_job
from benchmarks.processes import RELEASE, ROOT, command, in_turns, source_at
from benchmarks.timing import Row

GRADE = ("grade", *OPTIONS, "--out", "grades.csv")
BUDGET = ("budget", *OPTIONS, "--spend", 1000, "--label-cost", 10, "--comparison-cost", 1)
SMALL, LARGE = (1000, 50, 5000), (20_000, 200, 200_000)
# Ten columns of numbers and a text, and votes with ties and three raters.
RICH, TEXT = (10, True), ("--text", "notes")
# The work, the arguments of `write_job`, the command, and how often to run it.
JOBS = [
    ("`grade`: 1,000 items, 50 labels, 5,000 votes", SMALL, GRADE, 7),
    ("`grade`: 20,000 items, 200 labels, 200,000 votes", LARGE, GRADE, 3),
    ("`grade`: the same with a text, ties and three raters", (*LARGE, *RICH), (*GRADE, *TEXT), 3),
    (
        "`grade --report`: 400 items, 768 columns, 50 labels, 2,000 votes",
        (400, 50, 2000, 768),
        (*GRADE, "--report", "report.html"),
        1,
    ),
    ("`budget`: 1,000 items, 50 labels, 5,000 votes", SMALL, BUDGET, 3),
    ("`budget`: the same with a text, ties and three raters", (*SMALL, *RICH), (*BUDGET, *TEXT), 3),
]
README_GRADE = (
    *("grade", "demo/items.csv", "--label", "grade", "--order", "poor,fair,good", *TEXT),
    *("--comparisons", "demo/votes.csv", "--out", "demo/grades.csv"),
    *("--report", "demo/grades.html"),
)


def grading() -> Iterator[Row]:
    with source_at() as release, tempfile.TemporaryDirectory() as name:
        trees, folder = (ROOT, release), Path(name)
        write_job(folder, *SMALL)
        for arguments in ((*GRADE, "--report", "report.html"), BUDGET):  # To compile.
            in_turns(trees, folder, arguments, 1)
        with (folder / "votes.csv").open("a") as votes:
            votes.write("item1,no such item\n")
        times = in_turns(trees, folder, GRADE, 7, exit_code=2)
        yield Row("`grade`, to report an unknown id in the last of 5,000 votes", RELEASE, *times)
        yield _first_grade(trees, folder)
        for work, sizes, arguments, repeats in JOBS:
            write_job(folder, *sizes)
            yield _beside_release(work, trees, folder, arguments, repeats)


def _first_grade(trees: Sequence[Path], folder: Path) -> Row:
    command(ROOT, folder, ("example", "demo"))
    cache = folder / "compiled"
    forget = partial(shutil.rmtree, cache, ignore_errors=True)
    times = in_turns(trees, folder, README_GRADE, 3, 0, forget, NUMBA_CACHE_DIR=str(cache))
    return Row("The README's `grade`, with nothing compiled yet", RELEASE, *times)


def _beside_release(
    work: str, trees: Sequence[Path], folder: Path, arguments: Sequence[object], repeats: int
) -> Row:
    if arguments[0] != "grade":
        return Row(work, RELEASE, *in_turns(trees, folder, arguments, repeats))
    errors: list[float] = []
    times = in_turns(trees, folder, arguments, repeats, 0, lambda: errors.append(error_of(folder)))
    return Row(work, RELEASE, *times, f"MAE {errors[0]:.3f} / {errors[1]:.3f}")
