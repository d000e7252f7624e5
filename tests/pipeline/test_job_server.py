import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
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
    if arguments == ["method"]:
        print("ordcore.method" in sys.modules)
        from ordcore import method
        return method.run()
    if arguments == ["wait"]:
        time.sleep(600)
    return int(arguments[0])
"""
METHOD = r"""
import atexit, ctypes
def run():
    atexit.register(print, "last words")
    ctypes.CDLL(None).printf(b"from C\n")
    return 0
"""


@contextmanager
def server_for(package):
    """Gives a function that starts a job, and returns its process and its facts."""
    (jobs := package / "pipeline/jobs").mkdir(parents=True)
    for name in ("launch.py", "job_server.py"):
        (jobs / name).write_text((ROOT / "ordcore/pipeline/jobs" / name).read_text())
    (package / "__init__.py").touch()
    (jobs / "run_job.py").write_text(JOB)
    (package / "method.py").write_text(METHOD)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ordcore.pipeline.jobs.job_server.__file__", str(jobs / "job_server.py"))
        patch.delenv("PYTHONUNBUFFERED", raising=False)
        with serving(dict(os.environ), ["ordcore.method", "ordcore.absent"]) as environment:

            def start(argument, cwd=None, **variables):
                command = [sys.executable, "-P", jobs / "launch.py", argument]
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
                job = subprocess.Popen(command, cwd=cwd, env=environment | variables, **pipes)
                return job, json.loads(job.stdout.readline())

            yield start


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    with server_for(tmp_path_factory.mktemp("source") / "ordcore") as start:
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


def test_a_served_job_runs_its_exit_handlers_and_loses_no_output(start):
    job, _ = start("method")
    assert (sorted(job.stdout), job.wait()) == (["True\n", "from C\n", "last words\n"], 0)


def test_a_module_that_was_edited_after_the_server_loaded_it_is_loaded_again(tmp_path):
    with server_for(tmp_path / "ordcore") as start:
        assert start("method")[0].wait() == 0
        (tmp_path / "ordcore/method.py").write_text("def run(): return 3")
        assert start("method")[0].wait() == 3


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
