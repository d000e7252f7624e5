"""The download step: bring one raw file into the results folder."""

import hashlib
from pathlib import Path

from ordcore.datasets.download import fetch
from ordcore.errors import InputError
from ordcore.storage import write_bytes
from ordcore.studies.steps import Step


def run(step: Step) -> None:
    sha256, context = step.params["sha256"], step.context
    if "url" in step.params:
        url, mirror = step.params["url"], context["mirror"] and Path(context["mirror"])
        own = step.name.startswith("own/")
        file = url.partition("?")[0].rpartition("/")[2] if own else step.name
        content = fetch(context["dataset"], file, url, sha256, mirror)
    else:
        content = Path(context["path"]).read_bytes()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise InputError(f"{context['path']} was edited after the run began. Run it again.")
    write_bytes(Path(step.outputs[0]), content)
