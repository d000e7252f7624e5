"""The statistics step: a study's verdict and tables, from the scores of its folds."""

from ordcore.evaluation.measures import MEASURES, described
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Table
from ordcore.pipeline.training.manifests import scored_folds

MAX_CAUTIONS = 10


def run(job: Job) -> None:
    results = StudyResults(
        job.params,
        scored_folds(job.inputs.scores),
        {file.stem: file for file in job.inputs.data},
        {file.stem: file for file in job.inputs.splits},
        next(iter(job.inputs.published), None),
    )
    summary = job.module().summarise(results)
    for name, dataset in results.datasets.items():
        summary.warnings += [f"Dataset {name}: {warning}" for warning in dataset.warnings]
    cautions = (f"Method {f['method']}: {text}" for f in results.folds for text in f["cautions"])
    summary.warnings += list(dict.fromkeys(cautions))[:MAX_CAUTIONS]
    for measure in map(described, results.scores()["measure"].unique()):
        better = "higher" if measure.higher_is_better else "lower"
        summary.measures.append(f"{measure.title} is {measure.meaning}; {better} is better.")
    for table in summary.tables.values():
        _say_which_mmae(table)
    summary.write(job.outputs[0])


def _say_which_mmae(table: Table) -> None:
    """Other authors use the name for the maximum."""
    mmae = MEASURES["mmae"]
    if any(mmae.title in row for row in (table.header, *table.rows)):
        table.note = f"{table.note} {mmae.title} is {mmae.meaning}.".strip()
