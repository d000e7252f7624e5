"""`make bench`: time every case, and rewrite the tables and the plot in docs/speed.md."""

import os

for library in ("OMP", "OPENBLAS", "MKL", "ORDCORE"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import argparse  # noqa: E402
import platform  # noqa: E402
import re  # noqa: E402
import warnings  # noqa: E402
from pathlib import Path  # noqa: E402

from benchmarks import commands, data, peers, pipeline, rank_speed, report, scaling  # noqa: E402
from benchmarks.timing import Row  # noqa: E402
from ordcore.report.figures.canvas import COLOURS, image_bytes, panels, theme  # noqa: E402

DOCS = Path(__file__).parents[1] / "docs"
# The tables of docs/speed.md, by the name between their marks, with the cases of each.
TABLES = {
    "commands": (commands.grading, commands.default_studies),
    "report": (report.first_search,),
    "ranking": (
        rank_speed.beside_arena_rank,
        rank_speed.beside_evalica,
        rank_speed.growth_of_ranking,
    ),
    "solvers": (
        *(peers.linear_models, peers.svlor, peers.pom, peers.svorim, peers.svorim_plus),
        *(peers.dmlnn, scaling.threads, scaling.passes, scaling.compilation),
    ),
    "pipeline": (pipeline.partitions, pipeline.planning, pipeline.default_run),
    "growth": (scaling.largest_job, scaling.growth),
}
CASES = {case.__name__: case for cases in TABLES.values() for case in cases}
HEADER = "| Work | Beside | Ours | Theirs | Ratio | Check |\n" + "|---" * 6 + "|"


def plot(rows: list[Row]) -> bytes:
    figure, [[axes]] = panels(1, 1, 10, 1 + 0.32 * len(rows))
    places = range(len(rows))
    axes.barh(places, [row.ratio - 1 for row in rows], left=1, color=COLOURS[0])
    axes.set_yticks(
        places, [f"{row.work} ({row.beside.partition(',')[0]})" for row in rows], fontsize=8.5
    )
    axes.set(xscale="log", xlabel="times faster", ylim=(len(rows) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}")
    return image_bytes(figure)


def rewrite(table: str, results: list[Row | str]) -> None:
    rows = [result for result in results if isinstance(result, Row)]
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    processor, python = model[1] if model else platform.machine(), platform.python_version()
    parts = [
        "\n".join([HEADER, *(row.markdown() for row in rows)]),
        *(result for result in results if isinstance(result, str)),
        f"Measured on {os.cpu_count()} cores of {processor}, with Python {python}.",
    ]
    mark, measured = f"<!-- make bench: {table} -->", "\n\n".join(parts)
    before, _, after = (DOCS / "speed.md").read_text().split(mark)
    (DOCS / "speed.md").write_text(f"{before}{mark}\n{measured}\n{mark}{after}")
    if table == "solvers":
        (DOCS / "images" / "speed.png").write_bytes(plot(rows))


@theme()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"only these tables ({', '.join(TABLES)}); or these cases, which leave the docs "
        f"alone ({', '.join(CASES)})",
    )
    parser.add_argument("--mirror", type=Path, help="a folder of the raw downloads")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*CASES, *TABLES}:
        parser.error(f"unknown names: {', '.join(unknown)}")
    data.mirror = arguments.mirror
    warnings.simplefilter("ignore")
    for name in arguments.names or TABLES:
        results = []
        for case in TABLES.get(name) or [CASES[name]]:
            for result in case():
                results.append(result)
                print(result if isinstance(result, str) else result.markdown(), flush=True)
        if name in TABLES:
            rewrite(name, results)


main()
