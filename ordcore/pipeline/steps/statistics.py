"""The statistics step: a study's findings and tables, from the scores of its folds."""

from ordcore.pipeline.job import Job
from ordcore.pipeline.manifests import folds_of
from ordcore.pipeline.study_results import StudyResults


def run(job: Job) -> None:
    results = StudyResults(
        job.params,
        list(folds_of(job.inputs.fits)),
        {file.stem: file for file in job.inputs.data},
        {file.stem: file for file in job.inputs.splits},
        next(iter(job.inputs.published), None),
    )
    job.module().summarise(results).write(job.outputs[0])
