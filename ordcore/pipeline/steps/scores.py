"""The scores step: every fold's scores in one sorted table."""

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.training.scoring import scored_folds, scores_csv


def run(job: Job) -> None:
    write_bytes(job.outputs[0], scores_csv(scored_folds(job.inputs.scores)))
