"""The split step: a dataset's folds, labels and pairs, as its study draws them."""

from ordcore.core.errors import errors_about
from ordcore.core.files import pack, write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.training.splits import with_components
from ordcore.storage.dataset_file import read_dataset_file


def run(job: Job) -> None:
    dataset, module = read_dataset_file(job.inputs.data[0]), job.module()
    params = job.params | {"functions": job.functions()}
    with errors_about(f"Dataset {job.name.partition('/')[2]}"):
        arrays = with_components(module.make_split(dataset, params), dataset.features)
    write_bytes(job.outputs[0], pack("split", FORMAT, {}, arrays))
