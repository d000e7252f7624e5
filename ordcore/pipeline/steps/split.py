"""The split step: a dataset's folds, labels and pairs, as its study draws them."""

from ordcore.core.storage import pack, write_bytes
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.job import Job
from ordcore.pipeline.layout import FORMAT


def run(job: Job) -> None:
    arrays = job.module().make_split(Dataset.read(job.inputs.data[0]), job.params)
    write_bytes(job.outputs[0], pack("split", FORMAT, {}, arrays))
