"""The docs' tables and images of the pipeline's studies.

    python -m benchmarks.studies NAME [--data DIR] [--mirror DIR]

The papers' studies share one results folder, and so one cache of fits. The others share a second.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import draws
from benchmarks.data import REAL_VOTES
from benchmarks.marks import machine, markdown, plus_or_minus, show
from ordcore.core.files import read_json, write_json
from ordcore.studies.votes import ALL_VOTES, NO_VOTES

MEASURES = {"MZE": "table2_mze", "MAE": "table3_mae", "1 - C": "table4_c_error"}
PLAIN = ["DMLNN", "POM", "SVLOR", "SVOREX", "SVORIM", "LDLOR"]
VOTING = [f"{method}-R" for method in PLAIN]
STANDARD, ALL_LABELS = ["DECOMP", "KDLOR", "ORBOOST", "NNOP"], "GB-ALL"
ENCODER = "intfloat/e5-base-v2"


class Results:
    """Of `ordcore run` with these options, and this config on top."""

    def __init__(self, given: argparse.Namespace, options: str, **config: Any) -> None:
        self.images: Path = given.keep or Path()
        self.out = self.images.parent / f"results-{'paper' if 'paper' in options else 'other'}"
        write_json(file := self.images / "config.json", config)
        stated = {"config": file, "out": self.out, "mirror": given.mirror, "cores": given.cores}
        more = [f"--{key}={value}" for key, value in stated.items() if value]
        command = [sys.executable, "-m", "ordcore", "run", *options.split(), *more]
        subprocess.run(command, check=True, stdout=sys.stderr)

    def table(self, name: str, *index: str) -> pd.DataFrame:
        return pd.read_csv(self.out / "tables" / f"{name}.csv").set_index(list(index))

    def averages(self) -> pd.DataFrame:
        """The comparison study's, with a row for each method."""
        by_measure = {title: self.table(name, "Dataset") for title, name in MEASURES.items()}
        return pd.DataFrame({title: each.loc["Average"] for title, each in by_measure.items()})

    def copy(self, *figures: str) -> None:
        self.images.mkdir(parents=True, exist_ok=True)
        for name in figures:
            shutil.copy(self.out / "figures" / f"{name}.png", self.images)

    def cost(self, studies: Iterable[str], methods: Iterable[str] = ()) -> str:
        """A fit counts with the time that it first took, even if it came from the cache."""
        folds = pd.DataFrame(
            {"study": job.split("/")[1], "method": job.split("/")[3], **fold}
            for job, record in read_json(self.out / "provenance.json")["steps"].items()
            for fold in record["folds"].values()
        )
        folds = folds[
            folds["study"].isin(studies) & folds["method"].isin(methods or folds["method"])
        ]
        return (
            f"The {folds['n_fits'].sum():,} fits take {folds['cpu_seconds'].sum() / 60:.1f} "
            f"CPU-minutes, and no job holds more than {folds['peak_memory_mb'].max():.0f} MiB. "
            f"Measured on {machine()}."
        )


def comparisons(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --study comparisons")
    results.copy("figure5_differences")
    means = results.table("published_averages", "Method").map("{:.3f}".format)
    beside = pd.DataFrame({m: means[m] + " (" + means[f"{m} (paper)"] + ")" for m in MEASURES})
    show("comparisons", markdown(beside), results.cost(["comparisons"], PLAIN + VOTING))
    show("comparisons-tests", *_paper_tests(results))

    averages, losses = results.averages(), results.table("log_loss", "Dataset").loc["Average"]
    rows = {
        "FUSION": [*averages.loc["FUSION"], f"{losses['FUSION']:.3f}"],
        "The best of the twelve methods here, for each measure": [
            *averages.loc[PLAIN + VOTING].min(),
            f"{losses['POM-R']:.3f} (POM-R)",
        ],
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=[*MEASURES, "Log loss"])
    show("fusion-averages", markdown(table.rename_axis("Method")))


def _paper_tests(results: Results) -> tuple[str, str]:
    wins = pd.DataFrame(results.table(name, "Dataset").loc["Wins"] for name in MEASURES.values())
    rivals = results.table("table5_wilcoxon_methods", "Method")
    table = pd.DataFrame(index=pd.Index(VOTING, name="Method"))
    table["Datasets won: MZE, MAE, 1 - C"] = wins[VOTING].map("{:.0f}".format).agg(", ".join)
    gains = results.table("table7_wilcoxon_gain", "Method")
    table["Largest p"] = gains[list(MEASURES)].max(axis=1)
    table["Median gain in MAE"] = results.table("table6_median_differences", "Method")["MAE"]
    for measure in ("MAE", "1 - C"):
        beaten = rivals["Against"][rivals[measure] < 0.05]
        table[f"Rivals beaten at 5%: {measure}"] = beaten.groupby("Method").agg(", ".join)
    friedman = results.table("friedman", "Group")[list(MEASURES)].max(axis=None)
    return markdown(table, {"Largest p": ".2g"}), f"The largest Friedman p-value is {friedman:.2g}."


def baselines(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --preset baselines --study comparisons")
    errors = results.table("table3_mae", "Dataset").drop(["Average", "Wins"])
    averages, methods = results.averages(), [*STANDARD, ALL_LABELS]
    table = pd.DataFrame({m: plus_or_minus(errors[m], errors[f"sd, {m}"]) for m in methods})
    for measure in ("MAE", "MZE", "1 - C"):
        table.loc[f"**Average {measure}**"] = averages[measure][methods]
    won = errors[methods].gt(errors["FUSION"], axis=0)
    wins = (
        "Fusion, with simulated comparisons, beats all of the first four on "
        f"{won[STANDARD].all(axis=1).sum()} of the {len(won)} datasets, and {ALL_LABELS} on "
        f"{won[ALL_LABELS].sum()}."
    )
    show("baselines", markdown(table), wins, results.cost(["comparisons"], methods))

    ours, theirs = averages["MAE"], results.table("published_averages", "Method")["MAE (paper)"]
    rows = {
        "As published": (theirs[PLAIN].min(), theirs[VOTING].min()),
        "The same twelve methods, solved exactly": (ours[PLAIN].min(), ours[VOTING].min()),
        "Four standard methods from skordinal": (ours[STANDARD].min(), None),
        "`Fusion`, our own": (None, f"**{ours['FUSION']:.3f}**"),
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["Labels alone", "With comparisons"])
    show("headline", markdown(table.rename_axis("Best method")))


def subset_sizes(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --study amount --study cost --study entropy")
    results.copy("figure7_amount", "figure8_cost", "figure9_equal_cost", "figure10_entropy")

    errors = results.table("amount", "Method", "Dataset", "Share")["1 - C"].loc[VOTING]
    table = errors[errors.index.isin([0, 0.25, 1], "Share")].unstack(["Dataset", "Share"])
    table.columns = [f"{dataset}, {share:.0%}" for dataset, share in table.columns]
    table.loc["Mean"] = table.mean()
    show("amount", markdown(table), results.cost(["amount"]))

    errors = results.table("cost", "Method", "Labels", "Comparisons")["1 - C"]
    voted = errors["DMLNN-R"].unstack()
    won = voted.drop(columns=0).lt(errors["DMLNN"].droplevel("Comparisons"), axis=0)
    table = voted.iloc[::3].filter([0, 100, 400, 1000]).rename(columns="{:,} comparisons".format)
    wins = f"DMLNN-R beats DMLNN at {won.to_numpy().sum()} of the {won.size} points."
    show("cost", markdown(table), f"{wins} {results.cost(['cost'])}")

    table = results.table("entropy", "Bits", "Label share")["1 - C"].unstack().dropna()
    table = table.rename(index="{:g}".format, columns="{:.0%} in labels".format)
    table.loc["Mean"] = table.mean()
    show("entropy", markdown(table), results.cost(["entropy"]))


def privileged(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --study privileged")
    results.copy("privileged_differences")
    names = "privileged_table1_benchmarks", "privileged_table3_series"
    table = pd.concat(results.table(name, "Dataset", "Measure") for name in names)
    change = results.table("privileged_tests", "Dataset")["Difference"]
    wins = (
        f"SVORIM+ has the lower MAE on {(change < 0).sum()} of the {len(change)} datasets, and "
        f"the average change is {change.mean():+.3f}."
    )
    cost = results.cost(["privileged"])
    show("privileged", markdown(table.filter(regex="^(?!sd, )")), f"{wins} {cost}")

    results = Results(given, "--study privileged")
    scores = pd.read_csv(results.out / "scores.csv").query("study == 'privileged'")
    trials = scores.query("measure == 'mae'").pivot(
        index=["dataset", "fold"], columns="method", values="value"
    )
    table, tests = trials.groupby("dataset").mean(), results.table("privileged_tests", "Dataset")
    table["Difference, with its 95% interval"] = tests.apply(
        "{0[Difference]:+.3f} ({0[95% low]:.3f} to {0[95% high]:.3f})".format, axis=1
    )
    table["Trials won"] = (trials["SVORIM+"] < trials["SVORIM"]).groupby("dataset").sum()
    show("privileged-default", markdown(table.rename("`{}`".format).rename_axis("Dataset")))


def noise(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --study noise", noise={"methods": ["FUSION"]})
    errors = results.table("noise", "Dataset", "Method", "Flipped")["MAE"]["Average"]
    table = errors.unstack(sort=False)
    table.columns = ["No votes", *(f"{float(share):.0%}" for share in table.columns[1:])]
    show("noise", markdown(table))


def active(given: argparse.Namespace) -> None:
    results = Results(given, "--preset paper --study active")
    results.copy("active")
    table = results.table("active_savings", "Dataset").drop(columns="Cost to match random")
    savings = pd.to_numeric(table.pop("Saving"), errors="coerce")
    shown = savings.map("{:.0%}".format).where(savings.notna(), "not reached")
    table["Cost saved in reaching random's final MAE"] = shown
    reached = savings.drop("Average").dropna()
    mean = f"The mean of the {len(reached)} datasets' savings is {reached.mean():.0%}."
    show("active", markdown(table.rename({"Average": "The averaged curves"})), mean)


def real_votes(given: argparse.Namespace) -> None:
    section = {"folder": str(given.data.resolve()), "datasets": REAL_VOTES}
    results = Results(given, "--preset votes --study votes", votes=section)
    errors = results.table("votes_baseline", "Dataset", "Votes")
    ranges = results.table("votes_ranges", "Method", "Dataset", "Votes").loc["FUSION"]
    kinds = {"All votes": ALL_VOTES, "Thin votes": "2 votes an item"}

    def side_by_side(table: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
        cells = {
            f"{kind}: {title}": table.xs(votes, level="Votes")[column]
            for kind, votes in kinds.items()
            for column, title in columns.items()
        }
        return pd.DataFrame(cells).rename("`{}`".format)

    ratios = errors["Ratio"]
    mean = (
        f"The mean ratio is {ratios.mean():.3f}, or {ratios.drop('lightfield').mean():.3f} "
        "without `lightfield`."
    )
    table = side_by_side(errors, {"BT": "BT", "MAE": "Fusion", "Ratio": "ratio"})
    show("real-votes", markdown(table), mean)
    table = side_by_side(ranges, {"Held": "held", "Width": "width"})
    table.insert(0, "Grades", [_n_grades(given.data, name.strip("`")) for name in table.index])
    formats = {column: ".0%" if "held" in column else ".1f" for column in table.columns[1:]}
    show("real-ranges", markdown(table, formats))


def _n_grades(folder: Path, name: str) -> int:
    return int(pd.read_csv(folder / f"{name}_items.csv")["target"].nunique())


def new_items(given: argparse.Namespace) -> None:
    section = {"folder": str(given.data.resolve()), "methods": ["FUSION"]}
    encoded = {"datasets": ["movie_reviews"], "columns": {"movie_reviews": {"encoder": ENCODER}}}
    parts = []
    for more, name in (({}, "`{}`"), (encoded, f"`{{}}`, with `encoder: {ENCODER}`")):
        results, keys = Results(given, "--study votes", votes=section | more), ("Dataset", "Votes")
        errors = results.table("votes", "Items", *keys)
        cells = plus_or_minus(errors["MAE"], errors["Standard error of MAE"])
        ranges = results.table("votes_ranges", "Items", *keys).loc["new", ["Held", "Width"]]
        part = {"New items": cells["new"], "Compared items": cells["compared"]}
        parts.append(pd.DataFrame(part).join(ranges).rename(name.format, level="Dataset"))
    table = pd.concat(parts).rename({NO_VOTES: "no", ALL_VOTES: "yes"}, level="Votes")
    show("new-items", markdown(table, {"Held": ".0%", "Width": ".1f"}))


STUDIES = (comparisons, baselines, subset_sizes, privileged, noise, active, real_votes, new_items)


def main() -> None:
    by_name, parser = {each.__name__: each for each in STUDIES}, draws.parser(__doc__)
    parser.add_argument("name", choices=by_name)
    given = parser.parse_args()
    if by_name[given.name] in (real_votes, new_items) and not given.data:
        parser.error(f"{given.name} needs --data")
    by_name[given.name](given)


if __name__ == "__main__":
    main()
