"""The measure step: score the stored predictions of a study's folds. It fits nothing."""

import json
from collections.abc import Iterable
from pathlib import Path

from packaging.utils import canonicalize_name

from ordcore.core.errors import InputError
from ordcore.core.files import write_json
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.training.fold_result import find_measures
from ordcore.pipeline.training.scoring import measured_folds


def run(job: Job) -> None:
    _refuse_mixed_versions(job.inputs.fits, job.config.get("ignore_versions", []))
    measures = find_measures(job.params["measures"], job.functions())
    folds = measured_folds(job.inputs.fits, Path, measures, job.params["main"])
    write_json(job.outputs[0], {"format": FORMAT, "folds": folds}, indent=None)


def _refuse_mixed_versions(manifests: Iterable[Path], ignored: Iterable[str]) -> None:
    """A file may be edited, or a package upgraded, between two jobs of one method."""
    seen: dict[tuple[str, str, str], str | None] = {}
    allowed = {("packages", canonicalize_name(name)) for name in ignored}
    for manifest in (json.loads(file.read_bytes()) for file in manifests):
        for kind in ("files", "packages"):
            for name, version in manifest["made_from"][kind].items():
                first = seen.setdefault((manifest["method"], kind, name), version)
                if first != version and (kind, name) not in allowed:
                    raise InputError(
                        f"The jobs of {manifest['method']} found different versions of {name}. If "
                        "it changed during the run, run it again."
                    )
