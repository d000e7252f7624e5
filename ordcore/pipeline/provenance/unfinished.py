"""The part of a run that is done, while it goes on or after some of its jobs have failed."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from ordcore.pipeline.layout import rule_of
from ordcore.pipeline.progress import Progress
from ordcore.pipeline.provenance.finished import RecordedRun, read_scores
from ordcore.pipeline.provenance.records import read_records
from ordcore.pipeline.reruns.triggers import read_recipe
from ordcore.pipeline.training.fold_result import find_measures
from ordcore.pipeline.training.scoring import measured_folds, scores_csv
from ordcore.pipeline.user_functions import load_functions


class UnfinishedRun(RecordedRun):
    """It has no record that the plan found stale, so it never shows a result of an older config."""

    def __init__(self, out: Path) -> None:
        progress = Progress.of(out)
        jobs, plan = progress.jobs(progress.is_running()), progress.plan
        # The jobs that are not done, each with its state.
        self.missing = {job: each for job, each in jobs.items() if each.state != "done"}
        done = plan.jobs.keys() - self.missing.keys()
        records = {job: each for job, each in read_records(out).items() if job in done}
        super().__init__(out, records, plan.config)

    def scoring(self, study: str) -> dict[str, Any]:
        return read_recipe(self.out, f"measure/{study}").params

    def scores(self) -> pd.DataFrame:
        folds = []
        for study in self.config["studies"]:
            recipe = read_recipe(self.out, f"measure/{study}")
            functions = load_functions(recipe.locations.function_folders)
            measures = find_measures(recipe.params["measures"], functions)
            manifests = [
                self.file(file)
                for job, record in self.records.items()
                if rule_of(job) == "train" and record["params"]["study"] == study
                for file in record["outputs"]
            ]
            folds += measured_folds(manifests, self.file, measures, recipe.params["main"])
        return read_scores(io.BytesIO(scores_csv(folds)))
