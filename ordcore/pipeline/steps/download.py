"""The download step: bring one raw file into the results folder."""

import hashlib
from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.core.files import write_bytes
from ordcore.datasets.download import fetch
from ordcore.pipeline.jobs.job import Job


def run(job: Job) -> None:
    sha256, where = job.params["sha256"], job.recipe.locations
    if where.source_file is None:
        url, mirror = job.params["url"], Path(where.mirror) if where.mirror else None
        # In a mirror, a user's download goes by the last part of its URL.
        file = url.partition("?")[0].rpartition("/")[2] if "/" in job.name else job.name
        content = fetch(where.dataset, file, url, sha256, mirror)
    else:
        content = Path(where.source_file).read_bytes()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise InputError(f"{where.source_file} was edited after the run began. Run it again.")
    write_bytes(job.outputs[0], content)
