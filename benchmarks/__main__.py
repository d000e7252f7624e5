"""`make bench`: time every case, and rewrite the table and the plot in docs/speed.md."""

import os

for library in ("OMP", "OPENBLAS", "MKL", "ORDCORE"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import argparse  # noqa: E402
import platform  # noqa: E402
import re  # noqa: E402
import warnings  # noqa: E402
from pathlib import Path  # noqa: E402

from benchmarks import data, peers, scaling  # noqa: E402
from benchmarks.timing import Row  # noqa: E402
from ordcore.report.figures.canvas import COLOURS, image_bytes, panels, theme  # noqa: E402

DOCS = Path(__file__).parents[1] / "docs"
CASES = {
    case.__name__: case
    for case in (
        scaling.threads,
        *(
            peers.linear_models,
            peers.svlor,
            peers.pom,
            peers.svorim,
            peers.svorim_plus,
            peers.dmlnn,
        ),
        *(scaling.growth, scaling.grading, scaling.job_overhead),
        *(scaling.passes, scaling.compilation),
    )
}
HEADER = (
    "| Work | Beside | Ours | Theirs | Ratio | Target | Objective, ours / theirs |\n"
    + "|---" * 7
    + "|"
)


def plot(rows: list[Row]) -> bytes:
    figure, [[axes]] = panels(1, 1, 10, 1 + 0.32 * len(rows))
    places = range(len(rows))
    axes.barh(places, [row.ratio - 1 for row in rows], left=1, color=COLOURS[0], label="measured")
    axes.plot(
        [row.target for row in rows],
        places,
        "|",
        color="black",
        markersize=16,
        mew=2,
        label="target",
    )
    axes.set_yticks(
        places, [f"{row.work} ({row.beside.partition(',')[0]})" for row in rows], fontsize=8.5
    )
    axes.set(xscale="log", xlabel="times faster", ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right")
    return image_bytes(figure)


@theme()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", help=f"only these, leaving the docs alone: {', '.join(CASES)}"
    )
    parser.add_argument("--mirror", type=Path, help="a folder of the raw downloads")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    data.mirror = arguments.mirror
    warnings.simplefilter("ignore")
    results: list[Row | str] = []
    for name in arguments.cases or CASES:
        for result in CASES[name]():
            results.append(result)
            print(result if isinstance(result, str) else result.markdown(), flush=True)
    if arguments.cases:
        return
    rows = [result for result in results if isinstance(result, Row)]
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    processor, python = model[1] if model else platform.machine(), platform.python_version()
    machine = f"Measured on {os.cpu_count()} cores of {processor}, with Python {python}."
    table = "\n".join([HEADER, *(row.markdown() for row in rows)])
    measured = "\n\n".join(
        [machine, table, *(result for result in results if isinstance(result, str))]
    )
    before, _, after = (DOCS / "speed.md").read_text().split("<!-- make bench -->")
    (DOCS / "speed.md").write_text(
        f"{before}<!-- make bench -->\n{measured}\n<!-- make bench -->{after}"
    )
    (DOCS / "images" / "speed.png").write_bytes(plot([row for row in rows if not row.is_limit]))


main()
