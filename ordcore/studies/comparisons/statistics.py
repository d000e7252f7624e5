"""The findings and tables of the comparison study."""

from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from ordcore.evaluation.significance import critical_difference, holm, mean_ranks, wilcoxon
from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.comparisons import paper_tables as paper
from ordcore.studies.comparisons.means import PAPER_MEASURES, Means
from ordcore.studies.comparisons.paper_tables import FEW_DATASETS, MEASURE_HEADER, NO_PAIRS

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


def summarise(results: StudyResults) -> Summary:
    folds, params = results.folds, results.params
    roles = {name: params["roles"][name] for name in params["methods"]}
    means = Means.of(results.scores(), params["datasets"], roles)
    averages, cells = paper.beside_published(means, pd.read_csv(results.published))
    unlike = params["unlike_paper"] if averages.rows else []
    for table in (averages, cells) if unlike else ():
        table.note += f" Not like for like, since the config changes {', '.join(unlike)}."
    gains = means.pairs(paper_tests_only=True)
    tables = {
        "table1_datasets": paper.datasets_table(results.data_files, results.split_files),
        **{name: paper.scores_table(means, key) for key, name in params["score_tables"].items()},
        "friedman": paper.friedman_table(means),
        "table5_wilcoxon_methods": paper.wilcoxon_table(
            means, paper.rivals(means), "Table 5. Wilcoxon tests between methods"
        ),
        "table6_median_differences": paper.median_differences_table(means),
        "table7_wilcoxon_gain": paper.wilcoxon_table(
            means, gains, "Table 7. Wilcoxon tests of each method against its baseline"
        ),
        "mean_ranks": _ranks_table(means),
        "holm": _holm_table(means),
        "training_time": _time_table(means, folds),
        "log_loss": _log_loss_table(means, folds),
        "published_averages": averages,
        "published_datasets": cells,
    }
    plotted = {
        "differences": _differences(means),
        "critical_difference": {
            name: critical_difference(means.tables[measure].to_numpy())
            for measure, name in zip(PAPER_MEASURES, MEASURE_HEADER, strict=True)
        },
        "reliability": _reliability(folds),
    }
    findings = _findings(means, [] if unlike else averages.records())
    return Summary("Labels plus comparisons", findings, tables, CAPTIONS, plotted=plotted)


def _findings(means: Means, beside_paper: list[dict[str, Any]]) -> list[str]:
    mae = means.tables["mae"]
    average, n = mae.mean(), len(means.datasets)
    over = f"over {n} datasets" if n > 1 else f"on {means.datasets[0]}"
    findings = [f"{average.idxmin()} has the lowest mean MAE {over}: {average.min():.3f}."]
    if twins := means.twins():
        change = np.array([average[name] - average[plain] for name, plain in twins])
        tests = [
            wilcoxon(mae[name], mae[plain], "less", method=_method(means)) for name, plain in twins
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


def _method(means: Means) -> Literal["auto", "asymptotic"]:
    """How to get Wilcoxon's p. On few datasets the paper's normal approximation is too bold."""
    return "auto" if len(means.datasets) < FEW_DATASETS else "asymptotic"


def _ranks_table(means: Means) -> Table:
    ranks = [mean_ranks(means.tables[measure].to_numpy()) for measure in PAPER_MEASURES]
    rows = [list(row) for row in zip(means.methods, *ranks, strict=True)]
    table = Table("Mean ranks", ["Method", *MEASURE_HEADER], rows, "Rank 1 is the least error.")
    for column, rank in enumerate(ranks, 1):
        table.marked += [(int(row), column) for row in np.flatnonzero(rank == rank.min())]
    return table


def _holm_table(means: Means) -> Table:
    order = means.tables["mae"].mean().sort_values(kind="stable").index
    pairs = list(combinations(order, 2))
    columns = [
        holm(
            [
                wilcoxon(by_dataset[name], by_dataset[other], "two-sided", method=_method(means))
                for name, other in pairs
            ]
        )
        for by_dataset in (means.tables[measure] for measure in PAPER_MEASURES)
    ]
    rows = [[*pair, *p_values] for pair, *p_values in zip(pairs, *columns, strict=True)]
    note = (
        f"Two-sided Wilcoxon p-values, corrected by Holm's method for the {len(pairs)} pairs; "
        "below 0.05 in bold. The first method has the lower mean MAE."
    )
    header = ["Method", "Against", *MEASURE_HEADER]
    table = Table("Holm-corrected tests", header, rows, note if rows else NO_PAIRS)
    return table.mark_significant(range(2, 5))


def _time_table(means: Means, folds: list[dict[str, Any]]) -> Table:
    frame = pd.DataFrame(folds)
    seconds = frame.groupby(["method", "dataset"])["seconds"].median().groupby("method").mean()
    memory = frame.groupby("method")["peak_memory_mb"].max()
    rows = [
        [name, seconds[name], round(memory[name]), means.tables["mae"][name].mean()]
        for name in means.methods
    ]
    note = (
        "Tuning, refits and prediction: the median over folds, which leaves out compilation, "
        "averaged over datasets."
    )
    return Table("Training time", ["Method", "CPU seconds a fold", "Peak MiB", "MAE"], rows, note)


def _log_loss_table(means: Means, folds: list[dict[str, Any]]) -> Table:
    found = [fold | fold["details"] for fold in folds if "log_loss" in fold["details"]]
    if not found:
        return Table(
            "Log loss", ["Dataset"], [], "Empty, since no method has `probabilities: true`."
        )
    by_dataset = pd.DataFrame(found).pivot_table("log_loss", "dataset", "method")
    by_dataset = by_dataset.loc[
        means.datasets, [name for name in means.methods if name in by_dataset]
    ]
    rows = [[dataset, *row] for dataset, row in by_dataset.iterrows()] + [
        ["Average", *by_dataset.mean()]
    ]
    note = (
        "Of the model tuned for MAE. A probability of 0, as for an absent grade, counts as 1e-15."
    )
    table = Table("Log loss", ["Dataset", *by_dataset.columns], rows, note)
    return table.mark_least(range(1, by_dataset.shape[1] + 1))


def _differences(means: Means) -> dict[str, Any]:
    twins = means.twins()
    labels = [
        name if (name, base) in twins else f"{name} vs {base}" for name, base in means.pairs()
    ]
    names, baselines = ([pair[side] for pair in means.pairs()] for side in (0, 1))
    plotted: dict[str, Any] = {"datasets": means.datasets, "methods": labels}
    plotted |= {"absolute": {}, "relative": {}}
    for measure, title in zip(PAPER_MEASURES, MEASURE_HEADER, strict=True):
        base = means.tables[measure][baselines].to_numpy()
        change = 100 * (means.tables[measure][names].to_numpy() - base)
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
