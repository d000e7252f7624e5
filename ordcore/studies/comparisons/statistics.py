"""The statistics step of the comparison study."""

from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordcore.studies.comparisons import paper_tables as paper
from ordcore.studies.comparisons.paper_tables import FEW_DATASETS, MEASURE_HEADER, NO_PAIRS
from ordcore.studies.comparisons.results import PAPER_MEASURES, Results
from ordcore.studies.manifests import folds_of, score_rows
from ordcore.studies.significance import critical_difference, holm, mean_ranks, wilcoxon
from ordcore.studies.steps import Step
from ordcore.studies.summary import Summary, Table

CAPTIONS = {
    "figure5_differences": "Figure 5. Each method's error minus its baseline's, times 100. "
    "Blue is a gain.",
    "figure6_relative_differences": "Figure 6. The same differences, as a percentage of the "
    "baseline's error. A cell is empty where that error is 0.",
    "critical_difference": "Mean ranks over the datasets. A bar joins methods that Nemenyi's test "
    "cannot tell apart at the 5% level.",
    "time_against_error": "CPU time for a fold, tuning included, against mean MAE.",
    "reliability": "Stated probabilities against how often they came true, over all test folds.",
}


def run(step: Step) -> None:
    folds, params = list(folds_of(step.inputs["fits"])), step.params
    roles = {name: params["roles"][name] for name in params["methods"]}
    results = Results.of(pd.DataFrame(score_rows(folds)), params["datasets"], roles)
    averages, cells = paper.beside_published(results, pd.read_csv(step.inputs["published"][0]))
    unlike = params["unlike_paper"] if averages.rows else []
    for table in (averages, cells) if unlike else ():
        table.note += f" Not like for like, since the config changes {', '.join(unlike)}."
    gains = results.pairs(paper_tests_only=True)
    tables = {
        "table1_datasets": paper.datasets_table(
            params["datasets"], step.inputs["data"], step.inputs["splits"]
        ),
        "table2_mze": paper.scores_table(results, "mze", "Table 2. Mean zero-one error (MZE)"),
        "table3_mae": paper.scores_table(results, "mae", "Table 3. Mean absolute error (MAE)"),
        "table4_c_error": paper.scores_table(results, "c_error", "Table 4. 1 minus the C-index"),
        "mmae": paper.scores_table(results, "mmae", "Macro-averaged MAE (MMAE)"),
        "friedman": paper.friedman_table(results),
        "table5_wilcoxon_methods": paper.wilcoxon_table(
            results, paper.rivals(results), "Table 5. Wilcoxon tests between methods"
        ),
        "table6_median_differences": paper.median_differences_table(results),
        "table7_wilcoxon_gain": paper.wilcoxon_table(
            results, gains, "Table 7. Wilcoxon tests of each method against its baseline"
        ),
        "mean_ranks": _ranks_table(results),
        "holm": _holm_table(results),
        "training_time": _time_table(results, folds),
        "log_loss": _log_loss_table(results, folds),
        "published_averages": averages,
        "published_datasets": cells,
    }
    plotted = {
        "differences": _differences(results),
        "critical_difference": {
            name: critical_difference(results.means[measure].to_numpy())
            for measure, name in zip(PAPER_MEASURES, MEASURE_HEADER, strict=True)
        },
        "reliability": _reliability(folds),
    }
    findings = _findings(results, [] if unlike else averages.records())
    Summary("Labels plus comparisons", findings, tables, CAPTIONS, plotted).write(step.outputs[0])


def _findings(results: Results, beside_paper: list[dict[str, Any]]) -> list[str]:
    mae = results.means["mae"]
    average, n = mae.mean(), len(results.datasets)
    over = f"over {n} datasets" if n > 1 else f"on {results.datasets[0]}"
    findings = [f"{average.idxmin()} has the lowest mean MAE {over}: {average.min():.3f}."]
    if twins := results.twins():
        change = np.array([average[name] - average[plain] for name, plain in twins])
        tests = [
            wilcoxon(mae[name], mae[plain], "less", method=_method(results))
            for name, plain in twins
        ]
        p_values = [p for p in tests if isinstance(p, float)]
        verdict = (
            f"significant at 5% for {sum(p < 0.05 for p in p_values)}"
            if p_values
            else str(tests[0])
        )
        findings.append(
            f"Simulated, noise-free comparisons lower the mean MAE of {(change < 0).sum()} of "
            f"{len(twins)} methods ({verdict}); the average change is {change.mean():+.3f}."
        )
    if rows := beside_paper:
        ours, theirs = (np.mean([row[key] for row in rows]) for key in ("MAE", "MAE (paper)"))
        findings.append(
            f"On the paper's own methods and datasets, MAE averages {ours:.3f} here "
            f"and {theirs:.3f} there."
        )
    return findings


def _method(results: Results) -> Literal["auto", "asymptotic"]:
    """On a few datasets the paper's normal approximation finds what no exact test could."""
    return "auto" if len(results.datasets) < FEW_DATASETS else "asymptotic"


def _ranks_table(results: Results) -> Table:
    ranks = [mean_ranks(results.means[measure].to_numpy()) for measure in PAPER_MEASURES]
    rows = [list(row) for row in zip(results.methods, *ranks, strict=True)]
    table = Table("Mean ranks", ["Method", *MEASURE_HEADER], rows, "Rank 1 is the least error.")
    for column, rank in enumerate(ranks, 1):
        table.marked += [(int(row), column) for row in np.flatnonzero(rank == rank.min())]
    return table


def _holm_table(results: Results) -> Table:
    order = results.means["mae"].mean().sort_values(kind="stable").index
    pairs = list(combinations(order, 2))
    columns = [
        holm(
            [
                wilcoxon(means[name], means[other], "two-sided", method=_method(results))
                for name, other in pairs
            ]
        )
        for means in (results.means[measure] for measure in PAPER_MEASURES)
    ]
    rows = [[*pair, *p_values] for pair, *p_values in zip(pairs, *columns, strict=True)]
    note = (
        f"Two-sided Wilcoxon p-values, corrected by Holm's method for the {len(pairs)} pairs; "
        "below 0.05 in bold. The first method has the lower mean MAE."
    )
    header = ["Method", "Against", *MEASURE_HEADER]
    table = Table("Holm-corrected tests", header, rows, note if rows else NO_PAIRS)
    return table.mark_significant(range(2, 5))


def _time_table(results: Results, folds: list[dict[str, Any]]) -> Table:
    frame = pd.DataFrame(folds)
    seconds = frame.groupby(["method", "dataset"])["seconds"].median().groupby("method").mean()
    memory = frame.groupby("method")["peak_memory_mb"].max()
    rows = [
        [name, seconds[name], round(memory[name]), results.means["mae"][name].mean()]
        for name in results.methods
    ]
    note = (
        "Tuning, refits and prediction: the median over folds, which leaves out compilation, "
        "averaged over datasets."
    )
    return Table("Training time", ["Method", "CPU seconds a fold", "Peak MiB", "MAE"], rows, note)


def _log_loss_table(results: Results, folds: list[dict[str, Any]]) -> Table:
    found = [fold | fold["details"] for fold in folds if "log_loss" in fold["details"]]
    if not found:
        return Table(
            "Log loss", ["Dataset"], [], "Empty, since no method has `probabilities: true`."
        )
    means = pd.DataFrame(found).pivot_table("log_loss", "dataset", "method")
    means = means.loc[results.datasets, [name for name in results.methods if name in means]]
    rows = [[dataset, *row] for dataset, row in means.iterrows()] + [["Average", *means.mean()]]
    note = (
        "Of the model tuned for MAE. A probability of 0, as for an absent grade, counts as 1e-15."
    )
    table = Table("Log loss", ["Dataset", *means.columns], rows, note)
    return table.mark_least(range(1, means.shape[1] + 1))


def _differences(results: Results) -> dict[str, Any]:
    twins = results.twins()
    labels = [
        name if (name, base) in twins else f"{name} vs {base}" for name, base in results.pairs()
    ]
    names, baselines = ([pair[side] for pair in results.pairs()] for side in (0, 1))
    plotted: dict[str, Any] = {"datasets": results.datasets, "methods": labels}
    plotted |= {"absolute": {}, "relative": {}}
    for measure, title in zip(PAPER_MEASURES, MEASURE_HEADER, strict=True):
        base = results.means[measure][baselines].to_numpy()
        change = 100 * (results.means[measure][names].to_numpy() - base)
        share = change / np.where(base > 0, base, np.nan)
        for kind, values in (("absolute", change), ("relative", share)):
            plotted[kind][title] = np.ma.masked_invalid(values).tolist()
    return plotted


def _reliability(folds: list[dict[str, Any]]) -> dict[str, list[list[float]]]:
    """For each method, the mean stated probability in each band and the share that came true."""
    totals: dict[str, Any] = {}
    for fold in folds:
        if "reliability" in fold["details"]:
            bands = np.array(fold["details"]["reliability"])
            totals[fold["method"]] = totals.get(fold["method"], 0.0) + bands
    return {name: (t[1:, t[0] > 0] / t[0, t[0] > 0]).tolist() for name, t in totals.items()}
