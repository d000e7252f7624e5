"""`make bench`: time the cases of docs/speed.md, beside peers and earlier commits."""

import os

for library in ("OMP", "OPENBLAS", "MKL", "ORDCORE"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import warnings

from benchmarks import commands, data, draws, peers, pipeline, rank_speed, report, scaling
from benchmarks.explain_speed import beside_clm
from benchmarks.marks import machine, show
from benchmarks.timing import Row, beside_peers, page_tables
from ordcore.report.figures.canvas import COLOURS, image_bytes, panels, theme

# The tables of docs/speed.md, with the cases of each.
TABLES = {
    "commands": (commands.grading,),
    "explain": (beside_clm,),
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


@theme()
def main() -> None:
    parser = draws.parser(__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"only these tables ({', '.join(TABLES)}), or these cases ({', '.join(CASES)})",
    )
    given = parser.parse_args()
    if unknown := set(given.names) - {*CASES, *TABLES}:
        parser.error(f"unknown names: {', '.join(unknown)}")
    data.mirror = given.mirror
    warnings.simplefilter("ignore")
    for name in given.names or TABLES:
        results = []
        for case in TABLES.get(name) or [CASES[name]]:
            for result in draws.kept(given.keep, case.__name__, lambda case=case: list(case())):
                results.append(result)
                print(result if isinstance(result, str) else result.markdown(), flush=True)
        if given.keep:
            rows = [result for result in results if isinstance(result, Row)]
            texts = [result for result in results if isinstance(result, str)]
            show(f"speed-{name}", *page_tables(rows), *texts, f"Measured on {machine()}.")
            if name == "solvers":
                (given.keep / "speed.png").write_bytes(plot(beside_peers(rows)))


main()
