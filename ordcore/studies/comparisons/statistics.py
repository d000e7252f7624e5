"""Put together the summary of the comparison study, at each of its label shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.errors import listing
from ordcore.evaluation.measures import described
from ordcore.evaluation.significance import critical_difference
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import LineChart, Summary, Table
from ordcore.pipeline.training.splits import read_split
from ordcore.studies.comparisons import PAPER_FIGURES, PAPER_TABLES, SWEEP, score_tables, verdict
from ordcore.studies.comparisons import paper_tables as paper
from ordcore.studies.comparisons.across_datasets import bayesian_table, ratios_table
from ordcore.studies.comparisons.pairwise import Means, PairwiseTests, as_published
from ordcore.studies.shared.fold_tables import Folds, chosen_table, confusion_table, confusions

MAX_PANELS = 3


class AtShare:
    """The results at one label share."""

    def __init__(self, results: StudyResults, scores: pd.DataFrame, share: float) -> None:
        params = results.params
        self.folds = [f for f in results.folds if f["place"].get("label_share", share) == share]
        rows = scores[scores["label_share"] == share] if "label_share" in scores else scores
        roles = {name: params["roles"][name] for name in params["methods"]}
        means = Means(rows, params["datasets"], roles, params["reported"])
        self.pairwise = PairwiseTests(
            means, params["main_measure"], params["focus"], results.test_ratios
        )
        # For each dataset, its mean numbers of labels and of comparisons in a fold.
        self.sizes: dict[str, tuple[int, int]] = {}
        for name, dataset in results.datasets.items():
            split, votes = read_split(results.split_files[name]), dataset.votes
            folds = {each["fold"] for each in self.folds if each["dataset"] == name}
            n_labels = [len(split[f"{at}/labelled"]) for at in folds]
            if votes is None:
                n_votes = [len(split[f"{at}/pairs"]) for at in folds]
            else:
                n_votes = [len(votes.among(split[f"{at}/train"]).first) for at in folds]
            self.sizes[name] = round(np.mean(n_labels)), round(np.mean(n_votes))


def summarise(results: StudyResults) -> Summary:
    params, scores = results.params, results.scores()
    is_sweep = isinstance(params["label_share"], list)
    shares = sorted(params["label_share"]) if is_sweep else [params["label_share"]]
    parts = {share: AtShare(results, scores, share) for share in shares}
    # A figure that has room for one share shows the largest.
    last, title = parts[shares[-1]], described(params["main_measure"]).title
    summary = Summary("Labels plus comparisons", from_paper=[*PAPER_TABLES, *PAPER_FIGURES])
    tables = {share: _tables(results, part) for share, part in parts.items()}
    if is_sweep:
        sizes = {share: part.sizes for share, part in parts.items()}
        summary.tables[SWEEP] = score_tables.learning_curves_table(scores, sizes)
        summary.captions[SWEEP] = f"Mean {title} as more training rows keep their label."
        summary.charts[SWEEP] = LineChart(
            SWEEP, "Labels", title, line="Method", panel="Dataset", log_x=True
        )
    for name, only in tables[shares[0]].items():
        by_share = {f"{share:g}": each[name] for share, each in tables.items()}
        summary.tables[name] = Table.stacked("Label share", by_share) if is_sweep else only
    if len({part.pairwise.leader for part in parts.values()}) > 1:
        for table in (summary.tables["focus"], summary.tables["focus_datasets"]):
            table.title = f"The best method {table.title.partition(' ')[2]}"
            table.csv_only_columns = []
    for share, part in parts.items():
        opening = f"With {100 * share:g}% of the labels: " if is_sweep else ""
        summary.verdict.append(opening + verdict.leader_sentences(part.pairwise))
        has_votes = any(n_votes for _, n_votes in part.sizes.values())
        findings = verdict.findings(part.pairwise, results.datasets, has_votes)
        summary.findings += [opening + each for each in findings]
        summary.warnings += _warnings(results, part, share, part is last)
    for name, published in params["reported"].items():
        found = published.get(params["main_measure"], {})
        if lacking := [each for each in params["datasets"] if each not in found]:
            summary.warnings.append(f"The scores of {name} have no {title} for {listing(lacking)}.")
    summary.verdict += verdict.sentences_on_the_test(last.pairwise)
    if not params["unlike_paper"]:
        summary.findings += paper.finding(summary.tables["published_averages"])
    at_share = f" At a label share of {shares[-1]:g}." if is_sweep else ""
    summary.captions |= _captions(last.pairwise, at_share)
    summary.plotted = _plotted(results, last, tables[shares[-1]])
    summary.plotted["focus"] = {
        f"{100 * share:g}% of the labels" if is_sweep else "": verdict.plotted(part.pairwise)
        for share, part in parts.items()
    }
    return summary


def _tables(results: StudyResults, part: AtShare) -> dict[str, Table]:
    params, pairwise, means = results.params, part.pairwise, part.pairwise.means
    aim = described(params["tuned_on"] or pairwise.main).title
    measures = sorted(params["measures"], key=lambda name: name != pairwise.main)
    tables = {
        "focus": verdict.focus_table(pairwise),
        "focus_datasets": verdict.focus_datasets_table(pairwise),
    }
    for name in measures:
        tables[params["score_tables"][name]] = score_tables.scores_table(means, name)
    if "log_loss" not in tables:
        tuned_on = described(params["tuned_on"] or "mae").title
        tables["log_loss"] = score_tables.log_loss_table(means, part.folds, tuned_on)
    reference = params["reference"]
    grids = {name: role["grid"] for name, role in means.roles.items()}
    return tables | {
        "holm": verdict.holm_table(pairwise),
        "mean_ranks": score_tables.ranks_table(means),
        "bayesian": bayesian_table(pairwise, params["rope"]),
        "ratios": ratios_table(
            means, as_published(reference) if reference in means.reported else reference
        ),
        "confusion": confusion_table(part.folds, results.datasets, aim),
        "chosen_parameters": chosen_table(part.folds, grids, aim),
        "training_time": score_tables.time_table(means, part.folds, pairwise.main),
        "table1_datasets": score_tables.datasets_table(results.datasets, part.sizes),
        **paper.tables(means, results.published_scores(), params["unlike_paper"]),
    }


def _warnings(
    results: StudyResults, part: AtShare, share: float, is_largest: bool
) -> Iterator[str]:
    means, measure = part.pairwise.means, part.pairwise.main
    voters = [name for name, role in means.roles.items() if role["comparisons"]]
    asked, n_folds = results.params["pair_count"], means.by_fold[measure].groupby("dataset").size()
    for name, dataset in results.datasets.items():
        (n_labels, n_votes), n_scored = part.sizes[name], means.n_scored(measure)[name]
        at = f"Dataset {name}, at a label share of {share:g}"
        if (dataset.grades.position < 0).any() and is_largest and share < 1:
            yield (
                f"{at}: it is only partly graded, and a fold keeps just {n_labels} of those "
                "labels. To use them all, set comparisons.label_share to 1."
            )
        if voters and not n_votes:
            why = "Pairs are simulated among the unlabelled training rows only."
            why = why if dataset.votes is None else "No vote is between two training items."
            yield f"{at}: there are no comparisons for {listing(voters, 3)}. {why}"
        elif voters and dataset.votes is None and n_votes < (asked or 0):
            yield f"{at}: a fold has only {n_votes} of the {asked} pairs asked for."
        if n_scored < n_folds[name] and is_largest:
            yield (
                f"Dataset {name}: {described(measure).title} is undefined on "
                f"{n_folds[name] - n_scored} of its {n_folds[name]} test folds, which are left out."
            )


def _captions(pairwise: PairwiseTests, at_share: str) -> dict[str, str]:
    measure = described(pairwise.main)
    side = "Right" if measure.higher_is_better else "Left"
    captions = {
        "confusion": f"The confusion matrices of {pairwise.leader}, over all test folds. The shade "
        "is the share of the true grade.",
        "time_against_error": "CPU time for a fold, with tuning and probabilities, against mean "
        f"{measure.title}.",
        "reliability": "Stated probabilities against how often they came true, in all test folds.",
        "figure5_differences": "Each method's score minus its baseline's, times 100. "
        "Blue is a gain.",
        "figure6_relative_differences": "Each method's score minus its baseline's, as a percentage "
        "of the baseline's. Blue is a gain. A cell is empty where that score is not above 0.",
        "critical_difference": "Demšar's diagram of the mean ranks over the datasets. "
        "A thick bar joins methods that Nemenyi's test cannot tell apart at the 5% level, as their "
        "ranks differ by less than the critical difference, CD.",
    }
    who = pairwise.leader if pairwise.has_focus else "the best method"
    lead = (
        f"The {measure.title} of {who} minus each rival's, with its 95% interval. {side} of zero, "
        "the rival is worse. A filled mark is significant after Holm's correction, which the "
        "intervals do not have."
    )
    return {"focus": lead} | {name: text + at_share for name, text in captions.items()}


def _plotted(results: StudyResults, part: AtShare, tables: dict[str, Table]) -> dict[str, Any]:
    means, main, leader = part.pairwise.means, part.pairwise.main, part.pairwise.leader
    shown = list(means.tables)[:MAX_PANELS]
    shown = shown if main in shown else [main, *shown[:-1]]
    errors = {
        described(m).title: means.tables[m][means.rivals].dropna(axis=1, how="all") for m in shown
    }
    matrices = confusions(part.folds)
    return {
        "measure": described(main).title,
        "confusion": {
            name: {"grades": dataset.grades.scale, "counts": matrices[name, leader].tolist()}
            for name, dataset in results.datasets.items()
        },
        "differences": _differences(means, shown),
        "ranks": tables["mean_ranks"].records(),
        "n_datasets": {title: len(each.dropna()) for title, each in errors.items()},
        "critical_difference": {t: critical_difference(e.to_numpy()) for t, e in errors.items()},
        "times": tables["training_time"].records(),
        "reliability": _reliability(part.folds),
    }


def _differences(means: Means, measures: list[str]) -> dict[str, Any]:
    twins = means.twins()
    labels = [
        name if (name, base) in twins else f"{name} vs {base}" for name, base in means.pairs()
    ]
    names, baselines = ([pair[side] for pair in means.pairs()] for side in (0, 1))
    plotted: dict[str, Any] = {"datasets": means.datasets, "methods": labels}
    plotted |= {"absolute": {}, "relative": {}, "higher_is_better": {}}
    for name in measures:
        measure, base = described(name), means.tables[name][baselines].to_numpy()
        change = 100 * (means.tables[name][names].to_numpy() - base)
        share = change / np.where(base > 0, base, np.nan)
        for kind, values in (("absolute", change), ("relative", share)):
            plotted[kind][measure.title] = np.ma.masked_invalid(values).tolist()
        plotted["higher_is_better"][measure.title] = measure.higher_is_better
    return plotted


def _reliability(folds: Folds) -> dict[str, list[list[float]]]:
    """For each method, the mean stated probability in each band and the share that came true."""
    totals: dict[str, Any] = {}
    for fold in folds:
        if "reliability" in fold["details"]:
            bands = np.array(fold["details"]["reliability"])
            totals[fold["method"]] = totals.get(fold["method"], 0.0) + bands
    return {name: (t[1:, t[0] > 0] / t[0, t[0] > 0]).tolist() for name, t in totals.items()}
