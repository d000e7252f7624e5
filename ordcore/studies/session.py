"""One run: the plan, what is stale in it, and the care of the results folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from ordcore.errors import InputError
from ordcore.storage import file_hash
from ordcore.studies.config import Config
from ordcore.studies.locks import lock_run
from ordcore.studies.plan import make_plan
from ordcore.studies.staleness import stale_steps
from ordcore.studies.steps import PROVENANCE_FILE, Plan, read_record


class Session:
    def __init__(
        self, config: Config, chosen: Sequence[str] = (), config_folder: Path | None = None
    ) -> None:
        self.out = Path(config.get("out", "results")).resolve()
        self._arguments = config, self.out, chosen, config_folder
        self._lock: IO[str] | None = None
        self.begun = False
        if "mirror" in config and not Path(config["mirror"]).is_dir():
            raise InputError(f"The mirror {config['mirror']} is not a folder.")
        self.refresh()
        self._require_our_folder()

    def refresh(self) -> None:
        """Plan afresh, as another run may have changed the folder."""
        self.plan = make_plan(*self._arguments)
        self.stale = stale_steps(self.plan, self.out)

    def check_methods(self) -> None:
        if steps := [self.plan.steps[id] for id in self.stale if id.startswith("train/")]:
            from ordcore.studies.preflight import check_methods  # Slow to import.

            check_methods(steps)

    def lock(self, wait: bool) -> bool:
        try:
            self._lock = self._lock or lock_run(self.out, wait)
        except OSError as error:
            raise InputError(f"Cannot write in {self.out}: {error.strerror}.") from None
        return self._lock is not None

    def begin(self) -> None:
        """Clear away what is stale, so that a run which fails leaves none of it behind."""
        earlier = Plan.read(self.out)
        doomed = set(earlier.results() if earlier else []) - set(self.plan.results())
        for id in self.stale:
            step = self.plan.steps[id]
            folds = (read_record(self.out, step) or {}).get("folds", {})
            doomed |= {file for file, sha in folds.items() if file_hash(self.out / file) != sha}
            doomed |= {step.record, step.log, *step.outputs}
        files = [self.out / file for file in doomed]
        for folder in ("work", "tables", "figures"):
            files += (self.out / folder).rglob(".*.partial")
        for file in [*files, *self.out.glob(".*.partial")]:
            if file.parent.resolve().is_relative_to(self.out):
                file.unlink(missing_ok=True)
        self.plan.write(self.out)
        self.begun = True

    def _require_our_folder(self) -> None:
        if self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file, so it cannot hold the results.")
        Plan.read(self.out)  # Refuses a folder of a later format.
        if not any((self.out / mark).exists() for mark in ("work/run.lock", PROVENANCE_FILE)):
            for file in self.plan.producers():
                if (self.out / file).exists():
                    raise InputError(
                        f"{self.out / file} was not made by ordcore, and would be overwritten. "
                        "Choose another folder with --out."
                    )
        produced = {self.out / file for file in self.plan.producers()}
        for step in self.plan.steps.values():
            if Path(step.context.get("path", "")) in produced:
                raise InputError(f"{step.context['path']} is both an input and a result. Move it.")
