"""The findings and tables of the votes study."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.errors import counted
from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.averages import fold_means
from ordcore.studies.shared.contrasts import Contrast, contrast, judge
from ordcore.studies.votes import ALL_VOTES, BASELINE, NO_VOTES

KEYS = ["Dataset", "Items", "Method", "Votes"]


def summarise(results: StudyResults) -> Summary:
    scores = _with_votes_named(results.scores())
    means, findings = fold_means(scores, ["items", "method", "votes"], with_average=False), []
    ranges, first = _ranges(results), means["Method"].iloc[0]
    means = means.merge(ranges.drop(columns="Width"), "left", KEYS)
    for dataset, rows in means[means["Method"] == first].groupby("Dataset", sort=False):
        parts = [
            f"on {items} items " + ", ".join(_error_and_coverage(row) for row in group.itertuples())
            for items, group in rows.groupby("Items", sort=False)
        ]
        findings.append(f"On {dataset}, {first}'s MAE is {'; '.join(parts)}.")
    note = (
        "Mean and standard deviation over the draws. Any new items were held out with their votes; "
        "compared ones were not. Held is the share of items whose grade lay in its 90% range."
    )
    caption = "MAE with and without people's real votes, with one standard error."
    verdict, tests = judge(_contrasts(results, scores), MEASURES["mae"])
    tables = {"votes": Table.of("Error with real votes", means, note), "votes_tests": tests}
    note = "The share of items whose grade lay in the range, and the mean number of grades in it."
    tables["votes_ranges"] = Table.of(
        "90% ranges of grades", ranges, note if len(ranges) else "No method here gives ranges."
    )
    if BASELINE in set(means["Method"]):
        ratios = _against_baseline(means)
        note = "For compared items. Bradley-Terry knows nothing of new ones."
        tables["votes_baseline"] = Table.of(f"MAE against {BASELINE}", ratios, note)
        findings += [
            f"On compared items, {method}'s MAE is on average {rows.mean():.3f} times that of "
            f"{BASELINE}, and at most {rows.max():.3f} times."
            for method, rows in ratios.groupby("Method", sort=False)["Ratio"]
        ]
    return Summary("Real votes", findings, tables, {"votes": caption}, verdict=verdict)


def _with_votes_named(rows: pd.DataFrame) -> pd.DataFrame:
    rows["votes"] = np.where(rows["n_comparisons"] > 0, ALL_VOTES, NO_VOTES)
    if "votes_per_item" in rows:
        thin = rows["votes_per_item"].dropna()
        rows.loc[thin.index, "votes"] = [f"{counted(each, 'vote')} an item" for each in thin]
    return rows


def _error_and_coverage(row: Any) -> str:
    held = "" if pd.isna(row.Held) else f"; 90% ranges held {row.Held:.0%}"
    return f"{row.MAE:.3f} ({row.Votes}{held})"


def _ranges(results: StudyResults) -> pd.DataFrame:
    found = [
        {"dataset": fold["dataset"], "method": fold["method"], **each}
        for fold in results.folds
        for each in fold["details"].get("ranges", [])
    ]
    if not found:
        return pd.DataFrame(columns=[*KEYS, "Held", "Width"])
    rows = _with_votes_named(pd.DataFrame(found)).rename(columns=str.capitalize)
    return rows.groupby(KEYS, sort=False)[["Held", "Width"]].mean().reset_index()


def _against_baseline(means: pd.DataFrame) -> pd.DataFrame:
    voted = means[(means["Items"] == "compared") & (means["Votes"] != NO_VOTES)]
    is_baseline, keys = voted["Method"] == BASELINE, ["Dataset", "Votes"]
    theirs = voted.loc[is_baseline, [*keys, "MAE"]].rename(columns={"MAE": BASELINE})
    table = voted.loc[~is_baseline, [*keys, "Method", "MAE"]].merge(theirs, on=keys)
    return table.assign(Ratio=table["MAE"] / table[BASELINE].where(table[BASELINE] > 0))


def _contrasts(results: StudyResults, scores: pd.DataFrame) -> Iterator[Contrast]:
    compared = {fold["dataset"]: fold["details"]["compared_share"] for fold in results.folds}
    groups = scores[scores["measure"] == "mae"].groupby(["dataset", "items"], sort=False)
    for (dataset, items), rows in groups:
        # Most items are compared in every draw, so those scores overlap far more.
        share = compared[dataset]
        ratio = None if items == "new" else share / (1 - share)
        of = dict(list(rows.groupby(["method", "votes"], sort=False)))
        for (method, votes), mine in of.items():
            if votes == ALL_VOTES and (method != BASELINE or items == "compared"):
                name = f"{method} {ALL_VOTES} against {NO_VOTES}, for {items} items"
                yield contrast(results, name, mine, of[method, NO_VOTES], ratio)
            is_rival = method != BASELINE and votes != NO_VOTES and items == "compared"
            if is_rival and (BASELINE, votes) in of:
                name = f"{method} against {BASELINE} ({votes}), for compared items"
                yield contrast(results, name, mine, of[BASELINE, votes], ratio)
