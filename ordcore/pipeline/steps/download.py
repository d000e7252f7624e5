"""The download step: bring one raw file into the results folder."""

import hashlib
from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.core.files import write_bytes
from ordcore.datasets.download import fetch
from ordcore.datasets.partition_files import bundle
from ordcore.pipeline.jobs.job import Job


def run(job: Job) -> None:
    sha256, where = job.params["sha256"], job.recipe.locations
    if where.members:
        hashes = job.params["members"]
        content = bundle({name: _read(path, hashes[name]) for name, path in where.members.items()})
    elif where.source_file is None:
        url, mirror = job.params["url"], Path(where.mirror) if where.mirror else None
        # In a mirror, a user's download goes by the last part of its URL.
        file = url.partition("?")[0].rpartition("/")[2] if "/" in job.name else job.name
        content = fetch(where.dataset, file, url, sha256, mirror)
    else:
        content = _read(where.source_file, sha256)
    write_bytes(job.outputs[0], content)


def _read(path: str, sha256: str) -> bytes:
    content = Path(path).read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{path} was edited after the run began. Run it again.")
    return content
