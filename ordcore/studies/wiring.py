"""What the rules ask of the plan: each job's inputs, command and resources."""

import math
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.settings import DeploymentMethod

from ordcore.errors import InputError
from ordcore.studies.config import load_config
from ordcore.studies.session import Session
from ordcore.studies.steps import Plan, Step

# Training jobs expected to be shorter than this share a cluster job.
SMALL_SECONDS = 60
# The session of `ordcore run`, which has planned and locked before it calls Snakemake.
prepared: Session | None = None


class Wiring:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._session: Session | None = None
        self._stale: dict[str, str] = {}
        if not workflow.is_main_process:  # On a compute node, follow the plan as it was saved.
            self.out = Path(os.fsdecode(bytes.fromhex(config["results"][1:])))
            plan = Plan.read(self.out)
            assert plan is not None, f"{self.out} has no plan"
        else:
            self._session = prepared or _session_of(workflow)
            self.out, plan, self._stale = self._session.out, self._session.plan, self._session.stale
            self._take_over_reruns(workflow, plan)
        self.plan, self._producers = plan, plan.producers()
        conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        python = "python" if conda else sys.executable
        self._launch = [python, "-P", str(Path(__file__).with_name("launch.py"))]

    def _take_over_reruns(self, workflow: Any, plan: Plan) -> None:
        """Snakemake's own records can be lost, and its lock outlives a killed run."""
        # For the compute nodes. In hex, a path passes unchanged through a shell and YAML.
        workflow.config_settings.config_args = [f"results=x{os.fsencode(self.out).hex()}"]
        execute, stale = workflow.execute, {plan.steps[id].outputs[0] for id in self._stale}

        def execute_by_our_records(*arguments: Any, **options: Any) -> Any:
            # Snakemake attaches these settings only after it has read the Snakefile.
            graph, execution = workflow.dag_settings, workflow.execution_settings
            graph.rerun_triggers, graph.force_incomplete = frozenset(), True
            graph.forcerun = {*graph.forcerun, *stale}
            execution.lock, execution.keep_going = False, True
            return execute(*arguments, **options)

        workflow.execute = execute_by_our_records

    def begin(self) -> None:
        if self._session is not None:
            if not self._session.lock(wait=False):
                raise WorkflowError(f"Another run is using {self.out}. Try again when it ends.")
            self._session.begin()

    def studies(self) -> list[str]:
        return list(self.plan.config["studies"])

    def outputs(self, step_id: str) -> list[str]:
        return self.plan.steps[step_id].outputs

    def inputs(self, pattern: str) -> Callable[[Any], list[Any]]:
        def of(wildcards: Any) -> list[Any]:
            step = self._step(pattern, wildcards)
            if self._session is None or step.id in self._stale:
                return step.input_files
            # Neither a newer input nor one that is rebuilt as it was may rerun a sound step.
            sound = [f for f in step.input_files if self._producers[f].id not in self._stale]
            return [ancient(file) for file in sound]

        return of

    def command(self, pattern: str) -> Callable[[Any], str]:
        return lambda wildcards: shlex.join([*self._launch, self._step(pattern, wildcards).id])

    def memory_mb(self, pattern: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: self._step(pattern, wildcards).memory_mb << attempt - 1

    def minutes(self, pattern: str) -> Callable[[Any, int], int]:
        """Four times the estimate, with time to compile; doubled on each retry."""

        def of(wildcards: Any, attempt: int) -> int:
            return (5 + math.ceil(self._step(pattern, wildcards).seconds / 15)) << attempt - 1

        return of

    def group(self, pattern: str) -> Callable[[Any], str | None]:
        return lambda wildcards: (
            "small" if self._step(pattern, wildcards).seconds < SMALL_SECONDS else None
        )

    def _step(self, pattern: str, wildcards: Any) -> Step:
        id = pattern.format_map(dict(wildcards.items()))
        if id not in self.plan.steps:
            raise WorkflowError(f"The config has no step {id}.")
        return self.plan.steps[id]


def _session_of(workflow: Any) -> Session:
    files = [Path(file) for file in workflow.overwrite_configfiles or []]
    overrides = dict(workflow.config_settings.config or {})
    try:
        config = load_config(overrides.pop("preset", None), files, overrides)
        session = Session(config, (), files[-1].parent if files else None)
        session.check_methods()
    except InputError as error:
        raise WorkflowError(str(error)) from None
    return session
