"""Start a one-node SLURM on loopback, run a small study through it, and stop it again.

It needs root, and Debian's slurm-wlm and munge. `make test-cluster` runs it.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ordcore.pipeline.workflow_files import PROFILES

# The executor plugin's jobs look for it here and nowhere else.
SLURM_CONF = Path("/etc/slurm/slurm.conf")
SETTINGS = """ClusterName=ordcore
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket
SlurmUser=root
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=none
GresTypes=gpu
MinJobAge=600
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1
PartitionName=tiny Nodes=localhost State=UP
"""
STUDY = {
    "studies": ["comparisons"],
    "comparisons": {"datasets": ["BS", "LE"], "methods": ["POM", "LDLOR", "DMLNN-R"], "folds": 2},
}
RUN = [sys.executable, "-m", "ordcore", "run", "--config", "study.yaml"]
OUT = "on cluster"
BROKEN = """
from sklearn.dummy import DummyClassifier

class Broken(DummyClassifier):
    def fit(self, X, y):
        raise RuntimeError("out of cheese")
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(0.3)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(log, *command):
    """A child process, which is stopped by its id."""
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, cwd=log.parent)
    try:
        yield process
    except BaseException:
        print(f"--- {log.name}\n{log.read_text()[-1500:]}")
        raise
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def cluster(home):
    with ExitStack() as stack:
        with SLURM_CONF.open("x") as file:
            stack.callback(SLURM_CONF.unlink)
            file.write(SETTINGS.format(home=home, ports=[free_port(), free_port()]))
        # SLURM hands out a GPU only if a device's file stands for it.
        with SLURM_CONF.with_name("gres.conf").open("x") as file:
            stack.callback(SLURM_CONF.with_name("gres.conf").unlink)
            file.write("Name=gpu File=/dev/null\n")
        for folder in ("state", "spool"):
            (home / folder).mkdir()
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed")]
        stack.enter_context(
            running(
                home / "munged.log",
                "munged",
                "--foreground",
                f"--socket={home}/munge.socket",
                *files,
            )
        )
        wait_for((home / "munge.socket").exists, "munged")
        for daemon in ("slurmctld", "slurmd"):
            stack.enter_context(running(home / f"{daemon}.log", daemon, "-D"))
        stack.callback(subprocess.run, ["scancel", "--partition=tiny"])
        wait_for(lambda: output_of("sinfo", "-h", "-o", "%t") == "idle", "the node")
        yield


def submission(profile, *snakemake_arguments):
    quick = [
        "--slurm-init-seconds-before-status-checks",
        "3",
        "--seconds-between-status-checks",
        "3",
    ]
    partition = ["--default-resources", "slurm_partition=tiny"]
    options = ["--out", OUT, "--profile", profile, "--cores", "50"]
    return [*RUN, *options, "--", *quick, *partition, *snakemake_arguments]


def check_a_cancelled_job(home):
    (home / "study.yaml").write_text(json.dumps(STUDY))
    submit = submission("slurm")
    with running(home / "ordcore.log", *submit) as study:
        cancelled = wait_for(lambda: output_of("squeue", "-h", "-o", "%i").split(), "a job")[0]
        subprocess.run(["scancel", cancelled], check=True)
        if study.wait(900) != 0:
            logs = (home / OUT).glob(".snakemake/slurm_logs/**/*.log")
            raise SystemExit(
                "\n".join(["The study failed.", *(f.read_text()[-2500:] for f in logs)])
            )
    listed = output_of("squeue", "-h", "--states=all", "--sort=i", "-o", "%i %T %m %l %P")
    print(listed)
    subprocess.run([*RUN, "--out", "local"], cwd=home, check=True)
    jobs = {id: rest for id, *rest in map(str.split, listed.splitlines())}
    assert (home / OUT / "scores.csv").read_text() == (home / "local/scores.csv").read_text()
    assert jobs[cancelled][0] == "CANCELLED" and all(job[-1] == "tiny" for job in jobs.values())

    provenance = json.loads((home / OUT / "provenance.json").read_text())
    where = {
        id: provenance["environments"][step["environment"]]["slurm_job"]
        for id, step in provenance["steps"].items()
    }
    assert all((job is None) == id.startswith("download/") for id, job in where.items()), where
    assert len({job for id, job in where.items() if id.startswith("train/")}) < 6, "not grouped"
    retried = jobs[where["split/comparisons/BS"]]
    assert int(retried[1].rstrip("M")) > 1.9 * int(jobs[cancelled][1].rstrip("M")), "no more memory"
    print("The cluster's scores equal the local ones, and the cancelled job was retried.")


def check_a_failure_in_a_group(home):
    """With a copy of the profile, under another name."""
    profile = shutil.copytree(PROFILES / "slurm", home / "our-profile")
    (home / "mine.py").write_text(BROKEN)
    neighbours = ["LDLOR-R", "DMLNN", "SVORIM"]
    section = STUDY["comparisons"] | {"datasets": ["BS"], "methods": ["broken", *neighbours]}
    methods = {"broken": {"estimator": "mine.py:Broken"}}
    (home / "study.yaml").write_text(
        json.dumps(STUDY | {"comparisons": section, "methods": methods})
    )
    submit = submission(profile, "--retries", "0")
    done = subprocess.run(submit, cwd=home, capture_output=True, text=True, timeout=900)
    blamed = [line.split()[1] for line in done.stderr.splitlines() if line.startswith("  job ")]
    assert done.returncode == 1 and "Error: RuntimeError: out of cheese" in done.stderr, done.stderr
    assert blamed == ["train/comparisons/BS/broken/0,"], done.stderr
    assert "Error in group small" in done.stderr, "not grouped"
    for method in neighbours:
        assert (home / OUT / f"work/fits/comparisons/BS/{method}/0.json").exists(), method
    assert set(output_of("squeue", "-h", "--states=all", "-o", "%C").split()) == {"1"}
    print("The failed method was named, its neighbours finished, and each job had one CPU.")


def check_a_command_with_its_own_resources(home):
    """The example of the docs, which here asks for a GPU too."""
    page = (Path(__file__).parents[2] / "docs/any_method.md").read_text()
    for name, text in re.findall(r"```\w+\n# (\w+\.\w+)\n(.*?)```", page, re.S):
        (home / name).write_text(text.replace("threads: 2", "threads: 2, gpu: 1"))
    subprocess.run(submission("slurm"), cwd=home, check=True, capture_output=True, timeout=900)
    table = (home / OUT / "tables/table3_mae.md").read_text()
    assert table in page, table
    record = json.loads(
        (home / OUT / "work/records/train/comparisons/BS/nearby/0.json").read_text()
    )
    shown = output_of("scontrol", "show", "job", record["environment"]["slurm_job"])
    for granted in ("TimeLimit=00:07:00", "MinMemoryNode=1234M", "NumCPUs=2", "gpu:1"):
        assert granted in shown, shown
    print("SLURM gave the command its memory, its time, two CPUs and a GPU.")


def main():
    os.environ["PATH"] += os.pathsep + "/usr/sbin"
    configured = [
        SLURM_CONF,
        Path("/etc/slurm-llnl/slurm.conf"),
        Path("/run/slurm/conf/slurm.conf"),
    ]
    if any(map(os.path.lexists, configured)) or {"SLURM_CONF", "SLURM_CONF_SERVER"} & set(
        os.environ
    ):
        raise SystemExit("This machine already has a SLURM configuration, so it is left alone.")
    if os.geteuid() != 0 or not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        raise SystemExit("Run this as root, after: apt-get install slurm-wlm munge")
    with tempfile.TemporaryDirectory(prefix="ordcore-slurm-") as scratch:
        Path(scratch).chmod(0o755)
        with cluster(Path(scratch)):
            check_a_cancelled_job(Path(scratch))
            check_a_failure_in_a_group(Path(scratch))
            check_a_command_with_its_own_resources(Path(scratch))


if __name__ == "__main__":
    main()
