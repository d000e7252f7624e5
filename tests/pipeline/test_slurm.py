"""The arguments for a cluster, with scripts in place of SLURM. tests/cluster runs a real one."""

import shutil

import pytest

from ordcore.core.errors import InputError
from ordcore.pipeline.engine.call import SnakemakeCall
from ordcore.pipeline.workflow_files import PROFILES


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    def set_up(accounting, min_job_age=300):
        scripts = {
            "sbatch": "exit 1",
            "sacct": "exit 0" if accounting else "exit 1",
            "scontrol": f"echo 'MinJobAge               = {min_job_age} sec'",
        }
        for name, line in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
            (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("ordcore.pipeline.engine.slurm.find_spec", lambda name: name)
    return set_up


def line(profile="slurm", cores=None, extra=()):
    return " ".join(SnakemakeCall(profile, cores, extra).arguments)


def test_cores_are_jobs_under_any_name_of_the_profile(cluster, tmp_path):
    cluster(accounting=True)
    copy = shutil.copytree(PROFILES / "slurm", tmp_path / "our-cluster")
    for profile in ("slurm", str(copy)):
        assert line(profile, 50).endswith("--jobs 50")
    assert line("local", 50, ["--executor", "slurm"]).endswith("--jobs 50")
    assert line("local", 50).endswith("--cores 50")


def test_sacct_is_used_wherever_it_answers(cluster):
    cluster(accounting=True, min_job_age=2)
    assert "--slurm-status-command sacct" in line()
    squeue = ["--slurm-status-command", "squeue"]
    assert line(extra=squeue).endswith("sacct")
    cluster(accounting=True)
    assert line(extra=squeue).endswith("squeue")
    cluster(accounting=False)
    assert "--slurm-status-command squeue" in line()


def test_a_cluster_on_which_the_run_could_never_end_is_refused(cluster):
    cluster(accounting=False, min_job_age=2)
    with pytest.raises(InputError, match="MinJobAge is 2 seconds"):
        line()
