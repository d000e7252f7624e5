"""The split step: a dataset's folds, labels and pairs, as its study draws them."""

from ordcore.core.errors import InputError
from ordcore.core.storage import pack, write_bytes
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.splits import with_text_features


def run(job: Job) -> None:
    dataset, module = Dataset.read(job.inputs.data[0]), job.module()
    params = job.params | {"functions": job.functions()}
    try:
        arrays = with_text_features(module.make_split(dataset, params), dataset)
    except InputError as error:
        raise InputError(f"Dataset {params['dataset']}: {error}") from None
    write_bytes(job.outputs[0], pack("split", FORMAT, {}, arrays))
