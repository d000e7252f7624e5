"""The findings and tables of the study of privileged features."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.arrays import Ints
from ordcore.core.errors import listing
from ordcore.evaluation.measures import MEASURES, Predictions
from ordcore.evaluation.significance import wilcoxon
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.pipeline.training.fold_result import read_fold
from ordcore.pipeline.training.splits import read_split
from ordcore.studies.shared.averages import STANDARD_ERROR, fold_means
from ordcore.studies.shared.contrasts import Contrast, contrast, judge
from ordcore.studies.shared.fold_tables import chosen_table, confusion_table

# The paper has no C-index.
SHOWN = ("mze", "mae", "mmae")
PUBLISHED = {"svorim": "SVORIM (paper)", "svorim_plus": "SVORIM+ (paper)", "p_value": "p (paper)"}
TRIAL_WORDS = {
    "folds": "k-fold",
    "rolling": "rolling",
    "rolling_months": "rolling by month",
    "blocks": "blocks, with an ensemble",
}


def summarise(results: StudyResults) -> Summary:
    folds, params = results.folds, results.params
    designs, methods = params["designs"], params["methods"]
    frame = results.scores()
    scores = frame.pivot(index=["dataset", "measure", "fold"], columns="method", values="value")
    scores = scores[methods].sort_index()
    table = partial(_scores_table, results, scores)
    series = [name for name in params["datasets"] if designs[name]["window"]]
    others = [name for name in params["datasets"] if name not in series]
    overlap = (
        " Neighbouring windows overlap, so the scores of k-fold trials are optimistic; that is the "
        "paper's protocol."
    )
    from_paper = {
        "privileged_table1_benchmarks": table("The paper's tests on benchmarks", others, ""),
        "privileged_table2_series": _series_table(results, series),
        "privileged_table3_series": table("The paper's tests on series", series, overlap),
    }
    differences = [
        {"dataset": name, "measure": MEASURES[measure].title, "method": method, "difference": value}
        for name in params["datasets"]
        for measure in SHOWN
        for method in methods[1:]
        for value in (scores[method] - scores[methods[0]]).loc[name, measure]
    ]
    caption = f"Each trial's error minus that of {methods[0]}. Left of zero is a gain."
    verdict, tests = judge(_contrasts(results), MEASURES["mae"])
    means = fold_means(frame, ["method"], with_average=False).drop(columns=STANDARD_ERROR)
    note = "Mean and standard deviation over the trials."
    tables = {
        "privileged_scores": Table.of("Error with privileged features", means, note),
        "privileged_tests": tests,
        "privileged_confusion": confusion_table(folds, results.datasets, "MAE"),
        "privileged_chosen_parameters": chosen_table(folds, params["grids"], "MAE"),
    }
    return Summary(
        "Privileged features",
        _findings(scores, params["datasets"]),
        tables | from_paper,
        {"privileged_differences": caption},
        plotted={"differences": differences, "baseline": methods[0]},
        verdict=verdict,
        from_paper=list(from_paper),
    )


def _contrasts(results: StudyResults) -> Iterator[Contrast]:
    baseline, *others = results.params["methods"]
    groups = results.scores("mae").groupby(["dataset", "method"])
    for dataset, method in product(results.params["datasets"], others):
        rows = (groups.get_group((dataset, each)) for each in (method, baseline))
        yield contrast(results, f"{method} against {baseline}", *rows)


def _published(paper: pd.DataFrame | None, dataset: str, measure: str) -> list[Any]:
    if paper is None or (dataset, measure) not in paper.index:
        return [None] * len(PUBLISHED)
    return [paper.at[(dataset, measure), column] for column in PUBLISHED]


def _score_rows(dataset: str, scores: pd.DataFrame, paper: pd.DataFrame | None) -> list[list[Any]]:
    rows, (baseline, *others) = [], scores.columns
    for measure in SHOWN:
        trials = scores.loc[dataset, measure]
        p_values = [
            wilcoxon(trials[m], trials[baseline], "two-sided", "trials", "auto") for m in others
        ]
        cells = [*trials.mean(), *trials.std(), *p_values, *_published(paper, dataset, measure)]
        rows.append([dataset, MEASURES[measure].title, *cells])
    return rows


def lower_median(predictions: Ints) -> Ints:
    """The vote of models (rows) on each item (columns)."""
    return np.sort(predictions, axis=0)[(len(predictions) - 1) // 2]


def _ensemble_rows(
    dataset: str, folds: list[dict[str, Any]], methods: list[str], paper: pd.DataFrame
) -> list[list[Any]]:
    by_method = []
    for method in methods:
        files = [f["file"] for f in folds if (f["dataset"], f["method"]) == (dataset, method)]
        arrays = [read_fold(Path(file))[1] for file in files]
        true, vote = arrays[0]["true"], lower_median(np.array([a["predicted/mae"] for a in arrays]))
        voted = Predictions(true, vote, max(true.max(), vote.max()) + 1)
        by_method.append({measure: MEASURES[measure].value(voted) for measure in SHOWN})
    return [
        [f"{dataset} (ensemble)", MEASURES[measure].title, *(each[measure] for each in by_method)]
        + [None] * (2 * len(methods) - 1)
        + _published(paper, dataset, measure)
        for measure in SHOWN
    ]


def _scores_table(
    results: StudyResults, scores: pd.DataFrame, title: str, datasets: list[str], note: str
) -> Table:
    methods, rows = results.params["methods"], []
    paper = results.published_scores().set_index(["dataset", "measure"])
    for name in datasets:
        together = results.params["designs"][name]["kind"] == "blocks"
        rows += _score_rows(name, scores, None if together else paper)
        rows += _ensemble_rows(name, results.folds, methods, paper) if together else []
    tests = ["p"] if len(methods) == 2 else [f"p, {name}" for name in methods[1:]]
    header = ["Dataset", "Measure", *methods, *(f"sd, {name}" for name in methods), *tests]
    note = (
        f"Means and standard deviations over the trials. p is a two-sided Wilcoxon test against "
        f"{methods[0]}, which takes the trials for independent though they overlap, and so is too "
        f"small. The least error is in bold.{note}"
    )
    empty = "Empty, since the study has no dataset of this kind."
    table = Table(title, [*header, *PUBLISHED.values()], rows, note if rows else empty)
    return table.mark_best(range(2, 2 + len(methods)))


def _series_table(results: StudyResults, series: list[str]) -> Table:
    rows = []
    for name in series:
        design, split = results.params["designs"][name], read_split(results.split_files[name])
        sizes = [
            round(np.mean([len(split[f"{at}/{part}"]) for at in range(design["trials"])]))
            for part in ("train", "test")
        ]
        rows.append([name, *sizes, design["window"], design["trials"], TRIAL_WORDS[design["kind"]]])
    header = ["Dataset", "Training rows", "Test rows", "Window", "Trials", "Design"]
    note = "Rows are means over the trials." if rows else "Empty, since the study has no series."
    return Table("The series", header, rows, note)


def _findings(scores: pd.DataFrame, datasets: list[str]) -> list[str]:
    baseline, findings = scores.columns[0], []
    trials = [scores.loc[name, "mae"] for name in datasets]
    for method in scores.columns[1:]:
        wins = [
            f"{(each[method] < each[baseline]).sum()} of {len(each)} trials on {name}"
            for name, each in zip(datasets, trials, strict=True)
        ]
        findings.append(f"{method} has a lower MAE than {baseline} in {listing(wins)}.")
    return findings or [f"{baseline} has a mean MAE of {np.mean([t.mean() for t in trials]):.3f}."]
