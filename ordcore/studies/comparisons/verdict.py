"""What the comparison study concludes, in words and in the tables of its tests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordcore.core.errors import listing
from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.measures import described
from ordcore.evaluation.significance import ALPHA, ENOUGH_DATASETS, PLACES
from ordcore.pipeline.summary import Table
from ordcore.studies.comparisons.pairwise import PairwiseTests
from ordcore.studies.comparisons.paper_tables import NO_PAIRS
from ordcore.studies.shared.contrasts import FOLD_TEST, OUTCOMES, cells, differences_table, outcome

MAX_NAMES = 20
WORDING = (
    "It is significantly better than {}.",
    "It is significantly worse than {}.",
    "It cannot be told apart from {}.",
    "It could not be tested against {}.",
)


def leader_sentences(pairwise: PairwiseTests) -> str:
    """How the leader does against its rivals."""
    measure, datasets = described(pairwise.main), pairwise.means.datasets
    where = f"over {len(datasets)} datasets" if len(datasets) > 1 else f"on {datasets[0]}"
    mean = pairwise.average[pairwise.leader]
    if np.isnan(mean):
        return f"{pairwise.leader} has no {measure.title} {where}, so there is no verdict."
    best = "a" if pairwise.has_focus or not pairwise.rivals else "the best"
    sentences = [f"{pairwise.leader} has {best} mean {measure.title} of {mean:.3f} {where}."]
    tests = pairwise.overall[pairwise.main]
    for kind, wording in zip(OUTCOMES, WORDING, strict=True):
        names = [r for r in pairwise.rivals if outcome(tests[pairwise.leader, r], measure) == kind]
        if kind == OUTCOMES[-1] and names:
            reasons = {str(tests[pairwise.leader, r].p).removeprefix("no test: ") for r in names}
            sentences.append(wording.format(f"{listing(names)} ({listing(sorted(reasons))})"))
        elif len(names) == len(pairwise.rivals) > 3:
            sentences.append(wording.format(f"all {len(names)} rivals"))
        elif names:
            sentences.append(wording.format(listing(names, MAX_NAMES)))
    return " ".join(sentences)


def sentences_on_the_test(pairwise: PairwiseTests) -> list[str]:
    """Which test was made, and how far its answer reaches."""
    tests, n_scored = pairwise.overall[pairwise.main], pairwise.means.n_scored(pairwise.main)
    if all(isinstance(tests[pairwise.leader, rival].p, str) for rival in pairwise.rivals):
        return []
    left_out = list(n_scored.index[n_scored < (1 if pairwise.is_across_datasets else 2)])
    n_pairs, n_datasets = len(pairwise.pairs), len(n_scored) - len(left_out)
    correction = f", with Holm's correction for {n_pairs} pairs" if n_pairs > 1 else ""
    sentences = [f"The test is {pairwise.test}; two-sided at 5%{correction}."]
    if left_out:
        sentences.append(f"It leaves out {listing(left_out)}, for want of scored folds.")
    if not pairwise.is_across_datasets:
        these = (
            f"these {n_datasets} datasets, which are" if n_datasets > 1 else "one dataset, which is"
        )
        wider = f"{n_pairs} tests across datasets"
        if n_datasets < ENOUGH_DATASETS:
            wider = "Friedman's test or any other across datasets"
        sentences.append(f"It speaks only of {these} too few for {wider}.")
    return sentences


def findings(
    pairwise: PairwiseTests, datasets: Mapping[str, Dataset], has_votes: bool
) -> list[str]:
    """What comparisons add, and what all the labels would."""
    means, measure, average = pairwise.means, described(pairwise.main), pairwise.average
    found = []
    twins = [pair for pair in means.twins() if average[list(pair)].notna().all()]
    if twins and has_votes:
        change = np.array([average[name] - average[plain] for name, plain in twins])
        tests = {name: pairwise.between(name, plain) for name, plain in twins}
        sure = [
            name for name, test in tests.items() if test and outcome(test, measure) == OUTCOMES[0]
        ]
        how_sure = f" (significantly for {listing(sure, MAX_NAMES) or 'none'})"
        found.append(
            f"{_kind_of_votes(datasets)} improve the mean {measure.title} of "
            f"{(measure.sign * change < 0).sum()} of {len(twins)} methods"
            f"{how_sure if all(tests.values()) else ''}; "
            f"the average change is {change.mean():+.3f}."
        )
    for name in means.methods:
        if name not in means.rivals:
            found.append(f"{name}, which is given every label, reaches {average[name]:.3f}.")
    return found


def focus_table(pairwise: PairwiseTests) -> Table:
    rows = []
    for name, tests in pairwise.overall.items():
        measure, by_dataset = described(name), pairwise.means.tables[name]
        for rival in pairwise.rivals:
            worse_by = measure.sign * (by_dataset[pairwise.leader] - by_dataset[rival]).round(
                PLACES
            )
            record = f"{(worse_by < 0).sum()}/{(worse_by == 0).sum()}/{(worse_by > 0).sum()}"
            test = tests[pairwise.leader, rival]
            rows.append([measure.title, pairwise.leader, rival, record, *cells(test)])
    untied = " that do not tie" if pairwise.is_across_datasets else ""
    estimate = "Hodges-Lehmann estimate" if pairwise.is_across_datasets else "mean"
    note = (
        f"The method's score minus the rival's: the {estimate} over the datasets{untied}, by "
        f"{pairwise.test}. W/T/L counts the datasets won, tied and lost."
    )
    keys = ["Measure", "Method", "Rival", "W/T/L"]
    return _tests_table("against each rival", pairwise, keys, rows, note)


def focus_datasets_table(pairwise: PairwiseTests) -> Table:
    rows = []
    for dataset in pairwise.means.datasets:
        tests = pairwise.on_dataset(dataset)
        rows += [
            [dataset, pairwise.leader, r, *cells(tests[pairwise.leader, r])]
            for r in pairwise.rivals
        ]
    note = (
        f"The method's {described(pairwise.main).title} minus the rival's: the mean over the "
        f"folds, by {FOLD_TEST}. Each dataset is corrected on its own."
    )
    keys = ["Dataset", "Method", "Rival"]
    return _tests_table("against each rival, by dataset", pairwise, keys, rows, note)


def holm_table(pairwise: PairwiseTests) -> Table:
    tests = pairwise.overall
    rows = [[*pair, *(each[pair].p for each in tests.values())] for pair in pairwise.pairs]
    note = (
        f"Two-sided p-values by {pairwise.test}. Each column is corrected by Holm's method for the "
        f"{len(rows)} pairs; below 0.05 in bold."
    )
    if not pairwise.has_focus:
        note += f" The first method has the better mean {described(pairwise.main).title}."
    header = ["Method", "Against", *(described(name).title for name in tests)]
    table = Table("Holm-corrected tests", header, rows, note if rows else NO_PAIRS)
    return table.mark_significant(range(2, len(header)), ALPHA)


def plotted(pairwise: PairwiseTests) -> dict[str, Any]:
    """The lead figure's numbers."""
    tests = pairwise.overall[pairwise.main]
    rivals = {}
    for rival in pairwise.rivals:
        found = tests[pairwise.leader, rival]
        span = np.ma.masked_invalid([found.estimate, found.low, found.high]).tolist()
        rivals[rival] = [*span, found.is_significant]
    return {"leader": pairwise.leader, "rivals": rivals}


def _tests_table(
    title: str, pairwise: PairwiseTests, keys: list[str], rows: list[list[Any]], note: str
) -> Table:
    table = differences_table(f"{pairwise.leader} {title}", keys, rows, note if rows else NO_PAIRS)
    table.csv_only_columns = [keys.index("Method")]
    return table


def _kind_of_votes(datasets: Mapping[str, Dataset]) -> str:
    real = [name for name, dataset in datasets.items() if dataset.votes is not None]
    if not real:
        return "Simulated, noise-free comparisons"
    if len(real) == len(datasets):
        return "The votes"
    return f"Comparisons (the given votes on {listing(real)}, and simulated ones elsewhere)"
