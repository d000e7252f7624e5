"""The comparison study's tables of data, scores, ranks and times."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.measures import MEASURES, described
from ordcore.evaluation.significance import PLACES, mean_ranks
from ordcore.features.blocks import Embedding, is_of_pictures
from ordcore.features.words import Words
from ordcore.pipeline.summary import Table
from ordcore.studies.comparisons.pairwise import Means, as_published
from ordcore.studies.shared.averages import with_deviations
from ordcore.studies.shared.fold_tables import Folds


def datasets_table(datasets: Mapping[str, Dataset], sizes: Mapping[str, tuple[int, int]]) -> Table:
    rows, notes = [], []
    for name, data in datasets.items():
        shown = np.arange(len(data.items))
        if data.partitions is not None:
            shown = np.concatenate(next(iter(data.partitions.rows().values())))
            notes.append(f"{name}: the counts are of its first partition.")
        blocks = data.features.blocks
        if any(isinstance(each, Words) for each in blocks):
            notes.append(f"{name}: each fold adds features made from its training texts.")
        if any(map(is_of_pictures, blocks)):
            notes.append(f"{name}: each fold adds features made from the pictures.")
        if any(isinstance(each, Embedding) for each in blocks):
            notes.append(f"{name}: those include the components of an encoder's vectors.")
        if data.votes is not None:
            notes.append(f"{name}: the comparisons are its own votes.")
        grade, X = data.grades.position[shown], data.features.tabular().table()[shown]
        counts = ", ".join(map(str, np.bincount(grade[grade >= 0], minlength=data.grades.size)))
        rows.append(
            [name, *X.shape, data.grades.size, counts, int(np.isnan(X).sum()), *sizes[name]]
        )
        notes += [f"{name}: {note}" for note in data.notes]
    header = ["Dataset", "Examples", "Features", "Grades", "Examples per grade", "Blanks filled"]
    kind = "" if all(data.votes for data in datasets.values()) else "simulated "
    opening = f"Labels and {kind}comparisons are means over the folds."
    return Table("Datasets", [*header, "Labels", "Comparisons"], rows, " ".join([opening, *notes]))


def scores_table(means: Means, name: str) -> Table:
    measure, by_dataset = described(name), means.with_reported(name)
    published = list(map(as_published, means.reported))
    # An average over fewer datasets could not be set beside the others.
    averages = by_dataset.mean().mask(
        by_dataset[published].isna().any().reindex(by_dataset.columns, fill_value=False)
    )
    deviations = means.by_fold[name].groupby("dataset").std().reindex(means.datasets)
    wins = {
        method: (measure.sign * (by_dataset[method] - by_dataset[plain])).round(PLACES) < 0
        for method, plain in means.twins()
    }
    rows: list[list[Any]] = [
        [dataset, *by_dataset.loc[dataset], sum(int(won[dataset]) for won in wins.values())]
        for dataset in by_dataset.index
    ]
    rows.append(["Average", *averages, None])
    rows.append(["Wins", *(int(wins[m].sum()) if m in wins else None for m in by_dataset), None])
    best = "highest" if measure.higher_is_better else "lowest"
    notes = [f"Mean and standard deviation over the folds, the {best} mean in bold."]
    if marks := [method for method in means.methods if method not in means.rivals]:
        notes.append(f"{', '.join(marks)} had all the labels, and is no rival.")
    if wins:
        notes.append("A win is a -R method that beats its plain form.")
    if published:
        notes.append("Published scores were not made on these folds, and are in no test or rank.")
    if means.tables[name].isna().any().any():
        why = "no test fold had two grades"
        if measure.needs_probabilities:
            why = "a method gives no probabilities"
        notes.append(f"A cell is empty where {why}.")
    header = ["Dataset", *by_dataset.columns, "Wins"]
    title = f"{measure.title}, {measure.meaning}" if name in MEASURES else f"The error {name}"
    table = Table(title, header, rows, " ".join(notes))
    table.deviations = [
        (row, column, None if np.isnan(value) else float(value))
        for row, values in enumerate(deviations.to_numpy())
        for column, value in enumerate(values, 1)
    ]
    if not wins:
        table.csv_only_rows, table.csv_only_columns = [len(rows) - 1], [len(header) - 1]
    if len(means.datasets) == 1:
        table.csv_only_rows.append(len(rows) - 2)
    competing = [1 + means.methods.index(method) for method in means.rivals]
    return table.mark_best(competing, range(len(rows) - 1), measure.sign)


def ranks_table(means: Means) -> Table:
    ranks = []
    for name, table in means.tables.items():
        errors = described(name).sign * table[means.rivals].dropna(axis=1, how="all")
        found = mean_ranks(errors.to_numpy()) if errors.size else np.empty(0)
        ranks.append(pd.Series(found, errors.columns, float).reindex(means.rivals).to_numpy())
    rows = [list(row) for row in zip(means.rivals, *ranks, strict=True)]
    header = ["Method", *(described(name).title for name in means.tables)]
    table = Table("Mean ranks", header, rows, "Rank 1 is the best.")
    for column, rank in enumerate(ranks, 1):
        table.marked += [
            (int(row), column) for row in np.flatnonzero(rank == pd.Series(rank).min())
        ]
    return table


def time_table(means: Means, folds: Folds, measure: str) -> Table:
    frame = pd.DataFrame(folds)
    medians = frame.groupby(["method", "dataset"])[["seconds", "wall_seconds"]].median()
    seconds, wall = (each for _, each in medians.groupby("method").mean().items())
    memory = frame.groupby("method")["peak_memory_mb"].max()
    rows = [
        [name, seconds[name], round(memory[name]), means.tables[measure][name].mean(), wall[name]]
        for name in means.methods
    ]
    note = (
        "Tuning, refits, prediction and probabilities: the median over folds, which leaves out "
        "compilation, averaged over datasets. CPU time includes any processes that a method starts."
    )
    header = [
        "Method",
        "CPU seconds a fold",
        "Peak MiB",
        described(measure).title,
        "Wall seconds a fold",
    ]
    return Table("Training time", header, rows, note)


def log_loss_table(means: Means, folds: Folds, tuned_on: str) -> Table:
    """Of the methods with `probabilities: true`, where log loss is not among the measures."""
    found = [{**fold, **fold["details"]} for fold in folds if "log_loss" in fold["details"]]
    if not found:
        note = "Empty, since no method has `probabilities: true`."
        return Table("Log loss", ["Dataset"], [], note)
    losses = pd.DataFrame(found).groupby(["dataset", "method"])["log_loss"]
    methods = [name for name in means.methods if any(fold["method"] == name for fold in found)]
    mean, sd = (
        each.unstack().loc[means.datasets, methods] for each in (losses.mean(), losses.std())
    )
    mean.loc["Average"] = mean.mean()
    note = (
        f"Mean and standard deviation over the folds, of the model tuned for {tuned_on}. A "
        "probability of 0, as for an absent grade, counts as 1e-15."
    )
    frame = mean.join(sd.add_prefix("sd, ")).reset_index(names="Dataset")
    return Table.of("Log loss", frame, note).mark_best(range(1, len(methods) + 1))


def learning_curves_table(
    scores: pd.DataFrame, sizes: Mapping[float, Mapping[str, tuple[int, int]]]
) -> Table:
    """`sizes` has a fold's numbers of labels and comparisons, by label share and dataset."""
    keys = ["dataset", "method", "label_share"]
    in_order = scores.sort_values("label_share", kind="stable")
    trials = in_order.groupby([*keys, "trial", "measure"], sort=False)["value"].mean()
    values = trials.unstack(sort=False).groupby(keys, sort=False)
    frame = with_deviations(values.mean(), values.std()).reset_index()
    frame = frame.iloc[np.argsort(frame.groupby(keys[:2], sort=False).ngroup(), kind="stable")]
    places = zip(frame["label_share"], frame["dataset"], strict=True)
    frame.insert(3, "Labels", [sizes[share][dataset][0] for share, dataset in places])
    frame["label_share"] = frame["label_share"].map("{:g}".format)
    frame.columns = ["Dataset", "Method", "Label share", *frame.columns[3:]]
    return Table.of("Learning curves", frame, "Mean and standard deviation over the folds.")
