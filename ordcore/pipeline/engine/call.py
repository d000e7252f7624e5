"""Call Snakemake for `ordcore run`, and follow its jobs."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from ruamel.yaml import YAMLError

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.files import write_json
from ordcore.core.yaml_files import parse_yaml
from ordcore.pipeline.engine import slurm
from ordcore.pipeline.jobs.job_server import serving
from ordcore.pipeline.jobs.locks import PREPARED_VARIABLE
from ordcore.pipeline.layout import SNAKEMAKE_CONFIG, SNAKEMAKE_LOG, rule_of
from ordcore.pipeline.progress import Progress
from ordcore.pipeline.reruns.triggers import delete_listed
from ordcore.pipeline.run import Run
from ordcore.pipeline.workflow_files import DEFAULT_PROFILE, PROFILES, SNAKEFILE

# Snakemake's options that `ordcore run` sets, and what to give it instead.
RESERVED = dict.fromkeys(("--config", "-C", "--configfile", "--configfiles"), "--config FILE")
RESERVED |= dict.fromkeys(("--directory", "-d"), "--out DIR")
# Their values are paths, which a user means from where they stand.
PATH_OPTIONS = ("--report", "--conda-prefix")
DEPLOYMENT_OPTIONS = ("sdm", "software-deployment-method", "deployment-method", "deployment")
UNGROUPED = ("--group-components", "prepare=1", "small=1", "summaries=1")
# The rules whose jobs can share a group with unrelated ones.
GROUPED_RULES = ({"standardize", "split"}, {"train"}, {"statistics", "tables", "figures"})
# A server of jobs takes about as long to start as one training job does.
MIN_TRAININGS_FOR_SERVER = 2


class SnakemakeCall:
    def __init__(self, profile: str, cores: int | None, extra: Sequence[str]) -> None:
        """`profile` is the name of one of ours, or a folder. `extra` are the user's arguments."""
        known = {folder.name: folder for folder in PROFILES.iterdir()}
        folder = known.get(profile, Path(profile).resolve())
        if not folder.is_dir():
            raise unknown_name("profile", profile, known)
        settings = _profile_settings(folder) | _options(extra)
        arguments = [*_with_absolute_paths(extra), "--profile", str(folder)]
        if "workflow-profile" not in settings:
            arguments += ["--workflow-profile", str(DEFAULT_PROFILE)]
        executor = settings.get("executor") or settings.get("e") or "local"
        if executor == "slurm":
            status = slurm.status_command(settings.get("slurm-status-command"))
            arguments += ["--slurm-status-command", status]
        self.on_cluster = executor not in ("local", "dryrun", "touch")
        self._runs_jobs_here = executor == "local" and not {"n", "dry-run"} & settings.keys()
        deployment = [settings.get(key) for key in DEPLOYMENT_OPTIONS]
        self.uses_conda = "use-conda" in settings or "conda" in str(deployment)
        if cores is not None:
            arguments += ["--jobs" if self.on_cluster else "--cores", str(cores)]
        self.arguments = arguments

    def execute(self, run: Run, progress: Progress, output: IO[str] | None = None) -> bool:
        """Whether Snakemake succeeded. Its own messages go to `output`, or to the screen."""
        succeeded = self._call(run, [], output)
        if succeeded or not self.on_cluster or not (failed := progress.failures()):
            return succeeded
        # Snakemake stops a group at its first failure. Give the other members a job each.
        others = set(map(rule_of, set(progress.unfinished()) - failed.keys()))
        if any(rules & others and rules & set(map(rule_of, failed)) for rules in GROUPED_RULES):
            Run(run.request).prepare()
            return self._call(run, UNGROUPED, output)
        return False

    def execute_all(self, run: Run, progress: Progress) -> bool:
        """Whether every stale job has now run. Snakemake's own messages go to a log."""
        delete_listed(run.out)
        (run.out / SNAKEMAKE_LOG).parent.mkdir(parents=True, exist_ok=True)
        with (run.out / SNAKEMAKE_LOG).open("w") as log:
            # First and alone, so that a misspelt model stops the run before any training.
            must_fetch = "fetch_encoder" in map(rule_of, run.stale.reasons)
            if must_fetch and not self._call(run, ["--until", "fetch_encoder"], log):
                return False
            return self.execute(run, progress, log) and not progress.unfinished()

    def _call(self, run: Run, more: Sequence[str], output: IO[str] | None) -> bool:
        # In a file, a path passes unchanged through YAML and a cluster's shells.
        write_json(run.out / SNAKEMAKE_CONFIG, {"out": str(run.out)})
        command = [sys.executable, "-P", "-m", "snakemake"]
        command += [_as_target(argument, run) for argument in self.arguments]
        command += [*more, "--snakefile", SNAKEFILE, "--directory", str(run.out)]
        command += ["--configfile", str(run.out / SNAKEMAKE_CONFIG)]
        # Snakemake starts its own helpers by name.
        path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
        environment = os.environ | {"PATH": path, PREPARED_VARIABLE: "1"}
        trainings = [run.recipes[job] for job in run.stale.reasons if rule_of(job) == "train"]
        has_server = len(trainings) >= MIN_TRAININGS_FOR_SERVER and self._runs_jobs_here
        modules = {name for recipe in trainings for name in recipe.code.modules}
        ours = sorted(name for name in modules if name.startswith("ordcore."))
        with (
            serving(environment, ours) if has_server else nullcontext(environment) as for_jobs,
            subprocess.Popen(command, stdout=output, stderr=output, env=for_jobs) as snakemake,
        ):
            return _wait(snakemake) == 0


def _wait(snakemake: subprocess.Popen[bytes]) -> int:
    """Pass on a request to stop, and let Snakemake cancel its jobs before we go."""

    def stop(number: int, frame: object) -> None:
        from ordcore.pipeline.jobs.processes import descendants, signal_each  # Slow to import.

        # As Ctrl-C does. Snakemake cancels a cluster's jobs, and waits for those that run here.
        jobs = descendants(snakemake.pid)
        snakemake.send_signal(signal.SIGINT)
        signal_each(jobs, signal.SIGTERM)
        sys.exit(128 + number)

    before = signal.signal(signal.SIGTERM, stop)
    try:
        return snakemake.wait()
    except KeyboardInterrupt:  # The terminal has told Snakemake too.
        snakemake.wait()
        raise
    finally:
        signal.signal(signal.SIGTERM, before)


def _profile_settings(folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for file in sorted(folder.glob("config*.yaml"), reverse=True):
        try:
            settings |= parse_yaml(file.read_text()) or {}
        except (YAMLError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"The profile {file} is not a YAML mapping: {cause}") from None
    return settings


def _options(extra: Sequence[str]) -> dict[str, str]:
    """Each option, without its dashes, and the word that follows it."""
    options = {}
    for argument, following in zip(extra, [*extra[1:], ""], strict=False):
        option, _, value = argument.partition("=")
        if option in RESERVED:
            raise InputError(
                f"In place of Snakemake's {option}, give ordcore run {RESERVED[option]}."
            )
        if option.startswith("-"):
            options[option.lstrip("-")] = value or following
    return options


def _with_absolute_paths(extra: Sequence[str]) -> list[str]:
    passed = list(extra)
    for at, argument in enumerate(extra):
        if at and extra[at - 1] in PATH_OPTIONS and not argument.startswith("-"):
            passed[at] = os.path.abspath(argument)
        elif argument == "--report" and "".join(extra[at + 1 : at + 2])[:1] in "-":
            passed[at] = "--report=snakemake_report.html"  # Its default name is our own report's.
    return passed


def _as_target(argument: str, run: Run) -> str:
    """A file of the run may be named from the current folder, or from the results folder."""
    for file in (os.path.relpath(Path(argument).resolve(), run.out), argument):
        if file.startswith("work/") or file in run.plan.results():
            return str(run.out / file)
    return argument
