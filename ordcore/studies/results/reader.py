"""What `open_results` returns."""

import warnings
from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.core.files import Arrays
from ordcore.evaluation.measures import described
from ordcore.models.interface import decision_for, takes
from ordcore.pipeline.layout import MISTAKE, PLAN_FILE, PROVENANCE_FILE, rule_of
from ordcore.pipeline.methods.estimators import in_its_folder
from ordcore.pipeline.provenance.finished import FinishedRun, RecordedRun
from ordcore.pipeline.provenance.refits import (
    earlier_models,
    recorded_task,
    refit,
    was_revised_since,
)
from ordcore.pipeline.provenance.unfinished import UnfinishedRun
from ordcore.pipeline.provenance.user_code import UserCode
from ordcore.storage.estimators import borrow_calibration
from ordcore.studies.registry import STUDIES
from ordcore.studies.results.fold_model import FoldFeatures, FoldModel
from ordcore.studies.results.stored_folds import StoredFolds, StoredPoint

NAMES = ("study", "dataset", "method")


class Results:
    """A run, as far as it has come. Every file is checked against its recorded hash as it is read.

    Attributes
    ----------
    missing : a row for each training job that has no results yet: its study, dataset and method,
        its `state` (running, failed or waiting), and the `cause` of a failure
    """

    def __init__(self, folder: Path) -> None:
        self._run: RecordedRun
        rows = []
        if (folder / PLAN_FILE).exists() and not (folder / PROVENANCE_FILE).exists():
            self._run = run = UnfinishedRun(folder)
            rows = [
                [*job.split("/")[1:4], each.state, each.cause.removeprefix(MISTAKE)]
                for job, each in run.missing.items()
                if rule_of(job) == "train"
            ]
        else:
            self._run = FinishedRun(folder)
        self.missing = pd.DataFrame(rows, columns=[*NAMES, "state", "cause"])
        if rows:
            names = dict.fromkeys(f"{row[2]} on {row[1]} ({row[3]})" for row in rows)
            warnings.warn(
                f"The run in {folder} has not finished. It lacks {listing(names, 5)}. "
                "See `missing`.",
                stacklevel=3,
            )

    def __repr__(self) -> str:
        lacks = f", without {len(self.missing)} training jobs" if len(self.missing) else ""
        return f"Results({str(self._run.out)!r}{lacks})"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """scores.csv: a row for each fold and measure."""
        return self._run.scores()

    def predictions(
        self, study: str | None = None, dataset: str | None = None, method: str | None = None
    ) -> pd.DataFrame:
        """A row for each test item of each fold, and for each measure that picked a model.

        The columns are study, dataset, method, fold, item, true, predicted, tuned_on, p_<grade> for
        a method that has probabilities, and those of `scores` for what the study varies.
        """
        tables = []
        for names, jobs in self._jobs(study, dataset, method).items():
            folds = StoredFolds(self._run, jobs)
            table = pd.concat(map(folds.table, folds.points()), ignore_index=True)
            tables.append(
                pd.DataFrame(dict(zip(NAMES, names, strict=True)), table.index).join(table)
            )
        return pd.concat(tables, ignore_index=True)

    def model(self, study: str, dataset: str, method: str, fold: int, **which: Any) -> FoldModel:
        """A fold's estimator, fitted again with the parameters that its tuning chose.

        `which` are further columns of `predictions`, such as `repeat`, `label_share` or `tuned_on`.
        By default it is the first repeat, and the model of the study's main measure. If the
        method has been revised since and a refit differs, it is the model that the fold stored.
        """
        [jobs] = self._jobs(study, dataset, method).values()
        folds = StoredFolds(self._run, jobs)
        stored = self._one(list(folds.points()), {"fold": fold, **which}, study)
        record = self._run.records[stored.job]
        for part in UserCode(self._run.out).parts(stored.job, record):
            if problems := part.problems():
                raise InputError(f"The model cannot be fitted again: {problems[0]}.")
        chosen = stored.result.chosen_at(stored.point)[stored.aim]
        task = recorded_task(self._run.out, stored.job, record)
        task.method = {**task.method, "grid": {name: [value] for name, value in chosen.items()}}
        result = refit(task, record, stored.fold, STUDIES)
        now, then = result.arrays_at(stored.point), stored.result.arrays_at(stored.point)
        estimator = result.fits[stored.point][stored.aim].model
        repeats = np.array_equal(now[f"predicted/{stored.aim}"], then[f"predicted/{stored.aim}"])
        if was_revised_since(record, task, stored.fold):
            earlier = earlier_models(task, stored.fold, stored.result, result)
            kept = earlier.get((stored.point, stored.aim))
            if kept is None and not repeats:
                raise InputError(
                    f"{method} has been revised since this run, and the fold stored no model at "
                    "this point. `predictions` still has what it predicted."
                )
            if kept is not None and not (repeats and _repeats_probabilities(now, then)):
                borrow_calibration(kept, estimator)
                estimator = kept
        elif not repeats:
            raise InputError(
                f"Fitted again, {method} does not repeat its recorded predictions. It draws random "
                "numbers that no random_state fixes, or a package has changed."
            )
        if estimator is None:
            raise InputError("This fold's labels have one grade, so it fitted no model.")
        decision = decision_for(estimator, described(stored.aim).decision)
        encoding = self._run.records.get(f"encode/{dataset}")
        encoders = encoding.get("encoders", {}) if encoding else {}
        features = FoldFeatures(task, stored.fold, encoders, self._run.out)
        chosen = stored.result.own_choice_at(stored.point, stored.aim) | chosen
        calling = partial(in_its_folder, task.method)
        model = FoldModel.of(estimator, chosen, folds.grades, features, decision, calling)
        if task.dataset.votes is not None and takes(task.model(stored.fold), "fit", "ids"):
            model.item_ids_ = dict(zip(folds.item_names, task.dataset.items.ids, strict=True))
        return model

    def _jobs(self, *wanted: str | None) -> dict[tuple[str, ...], list[str]]:
        """The training jobs of each study, dataset and method. None stands for all."""
        jobs = defaultdict(list)
        for job in self._run.records:
            if rule_of(job) == "train":
                jobs[tuple(job.split("/")[1:4])].append(job)
        found, lacking = dict(jobs), self.missing
        for kind, name in zip(NAMES, wanted, strict=True):
            lacking = lacking if name is None else lacking[lacking[kind] == name]
        is_found = any(
            all(w in (None, n) for w, n in zip(wanted, names, strict=True)) for names in found
        )
        for _, dataset, method, state, cause in [] if is_found else lacking.to_numpy():
            raise InputError(
                f"{method} has no results on {dataset}: its job's state is {state}. {cause}".strip()
            )
        for at, (kind, name) in enumerate(zip(NAMES, wanted, strict=True)):
            known = [names[at] for names in found]
            if name is not None and name not in known:
                raise unknown_name(kind, name, known)
            found = {names: each for names, each in found.items() if name in (None, names[at])}
        return found

    def _one(self, points: list[StoredPoint], which: dict[str, Any], study: str) -> StoredPoint:
        scoring = self._run.scoring(study)
        main = scoring["main"] if scoring else "mae"
        # The votes study scores one model on two sets of items.
        defaults = {"repeat": 0, "tuned_on": main, "items": "new"}
        for key, value in (defaults | which).items():
            known = list(dict.fromkeys(each.place[key] for each in points if key in each.place))
            if value in known:
                points = [each for each in points if each.place.get(key) == value]
            elif key in which and known:
                raise InputError(
                    f"There is no model with {key}={value!r}. There is: {listing(known)}."
                )
            elif key in which and value != defaults.get(key):
                raise unknown_name("column", key, {name for each in points for name in each.place})
        if len(points) > 1:
            columns = pd.DataFrame([each.place for each in points])
            varied = columns.loc[:, columns.nunique(dropna=False) > 1]
            choices = [
                f"{name}= one of {listing(varied[name].dropna().unique())}" for name in varied
            ]
            raise InputError(f"This fold has several models. Choose with {'; '.join(choices)}.")
        return points[0]


def _repeats_probabilities(now: Arrays, then: Arrays) -> bool:
    """Whether the refit's are among any that the fold stored, for one of its winners."""
    ours, theirs = (
        [array for key, array in each.items() if key.startswith("probabilities/")]
        for each in (now, then)
    )
    return not theirs or any(np.allclose(a, b, atol=1e-3) for a in ours for b in theirs)
