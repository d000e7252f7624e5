import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from problems import ROOT

from ordcore.pipeline.jobs.job_server import ADDRESS_VARIABLE, serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a server of jobs.")

# Stands in for the pipeline's run_job, in a package of the same name.
JOB = """
import json, os, sys, time
def main(arguments):
    preloaded = "sklearn" in sys.modules
    import numpy as np
    facts = [os.getpid(), preloaded, os.getcwd(), os.getenv("MARK"), np.random.rand()]
    print(json.dumps(facts), flush=True)
    if arguments == ["wait"]:
        time.sleep(600)
    return int(arguments[0])
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    package = tmp_path_factory.mktemp("source") / "ordcore"
    (jobs := package / "pipeline/jobs").mkdir(parents=True)
    for name in ("launch.py", "job_server.py"):
        (jobs / name).write_text((ROOT / "ordcore/pipeline/jobs" / name).read_text())
    (package / "__init__.py").touch()
    (jobs / "run_job.py").write_text(JOB)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ordcore.pipeline.jobs.job_server.__file__", str(jobs / "job_server.py"))
        with serving(dict(os.environ)) as environment:

            def start(argument, cwd=None, **variables):
                command = [sys.executable, "-P", jobs / "launch.py", argument]
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
                job = subprocess.Popen(command, cwd=cwd, env=environment | variables, **pipes)
                return job, json.loads(job.stdout.readline())

            yield start


def test_a_served_job_has_its_own_folder_environment_status_and_random_numbers(start, tmp_path):
    (one, first), (two, second) = start("0", tmp_path, MARK="a"), start("2")
    assert first[1:4] == [True, str(tmp_path), "a"] and second[3] is None and first[4] != second[4]
    assert (one.wait(), two.wait()) == (0, 2)


def test_a_failure_leaves_its_traceback_in_the_log(start):
    job, _ = start("no number")
    assert "ValueError" in job.stderr.read().splitlines()[-1] and job.wait() == 1


@pytest.mark.parametrize("variable", [ADDRESS_VARIABLE, "PYTHONPATH"])
def test_a_job_that_no_server_suits_runs_by_itself(start, tmp_path, variable):
    job, (_, preloaded, *_) = start("0", **{variable: str(tmp_path / "other")})
    assert (preloaded, job.wait()) == (False, 0)


def test_a_job_and_its_fork_end_together(start):
    job, (fork, *_) = start("wait")
    os.kill(fork, signal.SIGKILL)
    assert job.wait(30) == 1
    job, (fork, *_) = start("wait")
    job.kill()
    deadline, state = time.monotonic() + 30, Path(f"/proc/{fork}/stat")
    while state.read_text().split()[2] != "Z":
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert job.wait() == -signal.SIGKILL
