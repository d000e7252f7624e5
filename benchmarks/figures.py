"""`make figures`: measure what the docs quote, and write it between their marks.

A step that has finished on the present code is skipped. A stopped one goes on where it was.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from benchmarks.arena_rank import VARIABLE as ARENA_RANK
from benchmarks.marks import MARK
from ordcore.core.code_hashes import closure_hashes, syntax_hash, users_own
from ordcore.core.files import file_hash, value_hash, write_bytes

ROOT = Path(__file__).resolve().parents[1]
DATA = "--data"


class Step(NamedTuple):
    name: str
    # A module of this folder, and its arguments.
    command: str
    # Of CPU time, roughly.
    minutes: float
    # The marks that it prints and the images that it writes, if not just the mark of its name.
    gives: str = ""
    needs: tuple[str, ...] = ()
    # It is timed, or uses every core.
    alone: bool = False

    @property
    def outputs(self) -> list[str]:
        return (self.gives or self.name).split()


# fmt: off
STEPS = [
    Step("picked-labels", "picked_labels", 35, "picked-labels unlike-batches"),
    Step("texts", "encoders texts", 18, needs=(DATA,)),
    Step("pictures", "encoders pictures", 7),
    Step("privileged-fusion", "privileged_features", 3, needs=(DATA,)),
    Step("late-items", "late_items", 5, needs=(DATA,)),
    Step("group-means", "group_means", 7, needs=(DATA,)),
    Step("honest-doubt", "honest_doubt", 3),
    Step("ablation", "ablation", 5, needs=(DATA,)),
    Step("intervals", "intervals", 3),
    Step("judges", "judges", 3, "proxies mtbench", (DATA, ARENA_RANK)),
    Step("ranks", "ranks", 2, "ranks ranks-peers", (DATA,)),
    Step("budget-advice", "budget_advice", 2),
    Step("stated-groups", "stated_groups", 1),
    Step("effects", "effects", 12),
    Step("examples", "examples", 1, "focus.png report.png"),
    Step("illustrations", "illustrations", 1, "figure1_boundaries.png figure2_direction.png "
         "figure3_metric.png figure4_split.png"),
    Step("comparisons", "studies comparisons", 35, "comparisons comparisons-tests fusion-averages "
         "figure5_differences.png", alone=True),
    Step("baselines", "studies baselines", 7, "baselines headline", alone=True),
    Step("subset-sizes", "studies subset_sizes", 7, "amount cost entropy figure7_amount.png "
         "figure8_cost.png figure9_equal_cost.png figure10_entropy.png", alone=True),
    Step("privileged", "studies privileged", 25, "privileged privileged-default "
         "privileged_differences.png", alone=True),
    Step("noise", "studies noise", 3, alone=True),
    Step("active", "studies active", 14, "active active.png", alone=True),
    Step("real-votes", "studies real_votes", 4, "real-votes real-ranges", (DATA,), alone=True),
    Step("new-items", "studies new_items", 6, needs=(DATA,), alone=True),
    Step("speed-commands", "__main__ commands", 18, alone=True),
    Step("speed-explain", "__main__ explain", 1, alone=True),
    Step("speed-report", "__main__ report", 3, alone=True),
    Step("speed-ranking", "__main__ ranking", 5, needs=(ARENA_RANK,), alone=True),
    Step("speed-solvers", "__main__ solvers", 12, "speed-solvers speed.png", alone=True),
    Step("speed-pipeline", "__main__ pipeline", 22, alone=True),
    Step("speed-growth", "__main__ growth", 15, alone=True),
]
# fmt: on
# Besides its script, these decide what a step gives.
PRODUCT = (
    "ordcore/**/*",
    "benchmarks/*.R",
    "workflow/**/*",
    "profiles/**/*",
    "Snakefile",
    "config.yaml",
)
MARKED = re.compile(rf"^({MARK.format('(?P<name>[^ ]+)')})\n(?:.*?\n)??\1$", re.M | re.S)
ONE_THREAD = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL", "ORDCORE")}


@dataclass
class Run:
    """The code and the docs are those of the checkout `root`. The outputs are kept in `out`."""

    root: Path
    out: Path
    data: Path | None = None
    mirror: Path | None = None
    cores: int = 1

    @cached_property
    def product(self) -> dict[str, str | None]:
        files = (file for each in PRODUCT for file in self.root.glob(each) if file.is_file())
        return {
            file.relative_to(self.root).as_posix(): (
                syntax_hash(file) if file.suffix == ".py" else file_hash(file)
            )
            for file in files
            if "__pycache__" not in file.parts and not file.name.startswith(".")
        }

    def folder(self, step: Step) -> Path:
        """It is named by the code, so other code never finds its content."""
        script = self.root / "benchmarks" / f"{step.command.split()[0]}.py"
        code = [step.command, users_own(closure_hashes([script], self.root)), self.product]
        return self.out / f"{step.name}-{value_hash(code)[:12]}"

    def state(self, step: Step) -> str:
        folder, has = self.folder(step), {DATA: self.data, ARENA_RANK: os.environ.get(ARENA_RANK)}
        if (folder / "output.md").exists():
            return "done"
        if lacking := [need for need in step.needs if not has[need]]:
            return f"needs {' and '.join(lacking)}"
        return "begun" if folder.exists() else "to do"

    def measure(self, steps: Sequence[Step]) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        with FileLock(self.out / "lock"):  # A second run would spoil the times of the first.
            waiting = [step for step in steps if self.state(step) in ("to do", "begun")]
            together = sorted((s for s in waiting if not s.alone), key=lambda s: -s.minutes)
            cores = max(1, self.cores // max(1, len(together)))
            with ThreadPoolExecutor(self.cores) as pool:
                list(pool.map(lambda step: self._measure(step, cores), together))
            for step in waiting:
                if step.alone:
                    self._measure(step, self.cores)

    def _measure(self, step: Step, cores: int) -> None:
        folder, started = self.folder(step), time.monotonic()
        given = {"keep": folder, "cores": cores, "data": self.data, "mirror": self.mirror}
        options = [f"--{key}={value}" for key, value in given.items() if value]
        folder.mkdir(exist_ok=True)
        print(f"{step.name}: started", flush=True)
        with (folder / "log").open("w") as log:
            ended = subprocess.run(
                [sys.executable, "-m", *f"benchmarks.{step.command}".split(), *options],
                cwd=self.root,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": str(self.root)},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            output = ended.stdout
            made = {*marked(output), *(image.name for image in folder.glob("*.png"))}
            if ended.returncode or made != set(step.outputs):
                print(output, f"It gave {sorted(made)}, of {step.outputs}.", file=log)
                print(f"{step.name}: failed. See {log.name}", flush=True)
                return
        write_bytes(folder / "output.md", output.encode())
        print(f"{step.name}: done in {(time.monotonic() - started) / 60:.1f} min", flush=True)

    def write(self, steps: Sequence[Step]) -> list[str]:
        """Put the finished steps into the docs, and return the marks that no page has."""
        blocks: dict[str, str] = {}
        for folder in (self.folder(step) for step in steps if self.state(step) == "done"):
            blocks |= marked((folder / "output.md").read_text())
            for image in folder.glob("*.png"):
                shutil.copy(image, self.root / "docs" / "images")
        placed: set[str] = set()
        for page in pages(self.root):
            text = page.read_text()
            placed.update(marked(text))
            if (new := MARKED.sub(lambda old: blocks.get(old["name"], old[0]), text)) != text:
                write_bytes(page, new.encode())
        return sorted(blocks.keys() - placed)


def pages(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def marked(text: str) -> dict[str, str]:
    """Each block with its two marks, by their name."""
    return {block["name"]: block[0] for block in MARKED.finditer(text)}


def show_states(run: Run, steps: Sequence[Step]) -> None:
    print(f"{'Step':20}{'CPU minutes':>11}  {'Runs':7}State")
    for step in steps:
        how = "alone" if step.alone else ""
        print(f"{step.name:20}{step.minutes:11g}  {how:7}{run.state(step)}")
    left = sum(step.minutes for step in steps if run.state(step) != "done")
    print(f"About {left:g} CPU minutes are left. The outputs are in {run.out}.")


def main() -> None:
    def full(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STEP", help="only these steps")
    parser.add_argument(DATA, type=full, help="a folder of the tables that are not downloaded")
    parser.add_argument("--mirror", type=full, help="a folder of the raw downloads")
    parser.add_argument("--out", type=full, default=ROOT / "measured", help="keeps the outputs")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--list", action="store_true", help="only show each step's state")
    parser.add_argument("--write", action="store_true", help="only write the finished steps")
    given = parser.parse_intermixed_args()
    if unknown := set(given.names) - {step.name for step in STEPS}:
        parser.error(f"unknown steps: {', '.join(sorted(unknown))}. --list shows them all")
    for folder in filter(None, (given.data, given.mirror)):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    steps = [step for step in STEPS if step.name in given.names or not given.names]
    run = Run(ROOT, given.out, given.data, given.mirror, given.cores)
    if not (given.list or given.write):
        run.measure(steps)
    unplaced = [] if given.list else run.write(steps)
    show_states(run, steps)
    if unplaced:
        sys.exit(f"No page has the marks of {', '.join(unplaced)}.")
    if not given.list and any(run.state(step) != "done" for step in steps):
        sys.exit("The docs keep their earlier figures for the steps that are not done.")


if __name__ == "__main__":
    main()
