"""Spare local jobs the import of the libraries, which takes longer than most of them do.

A server imports the libraries once, and forks for each job. The process that Snakemake started
lends the fork its arguments, folder, environment and log, and ends as it does. The server loads
nothing of ordcore's, not even through this file, so each job still loads that afresh.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ADDRESS_VARIABLE = "ORDCORE_JOB_SERVER"
SERVE = "--serve"
PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")
STANDARD_STREAMS = [0, 1, 2]
# The longest path of a socket, on Linux.
MAX_ADDRESS = 107


@contextmanager
def serving(environment: dict[str, str]) -> Iterator[dict[str, str]]:
    """Run a server, and give the environment in which jobs will find it."""
    with tempfile.TemporaryDirectory(prefix="ordcore-") as folder:
        address = os.path.join(folder, "jobs")
        # On macOS, the system's libraries are not safe in a fork.
        if sys.platform != "linux" or len(os.fsencode(address)) > MAX_ADDRESS:
            yield environment
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            launch = Path(__file__).with_name("launch.py")
            server = subprocess.Popen(
                [sys.executable, "-P", launch, SERVE, str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment,
                pass_fds=[listener.fileno()],
            )
        with server:  # Leaving closes its input, which ends it.
            yield environment | {ADDRESS_VARIABLE: address}


def run_on_server(arguments: list[str]) -> int | None:
    """The job's exit status. None if no server took it, so that it is still to be run."""
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(os.environ[ADDRESS_VARIABLE])
            socket.send_fds(server, [b"."], STANDARD_STREAMS)
            job = [sys.executable, arguments, os.getcwd(), dict(os.environ)]
            server.sendall(json.dumps(job).encode() + b"\n")
            if not server.recv(1):
                return None
        except (KeyError, OSError):
            return None
        return (server.recv(1) or b"\1")[0]  # Without an answer, the fork was killed.


def serve(listener: socket.socket, run_job: Callable[[list[str]], int]) -> int:
    """Fork for each job until the input closes. In a fork, this gives the job's exit status."""
    _import_libraries()
    gc.freeze()  # Otherwise a fork's garbage collector would touch, and so copy, all of them.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client = listener.accept()[0]
        if os.fork() == 0:
            listener.close()
            return _run_for(client, run_job)
        client.close()
        _reap(os.WNOHANG)
    listener.close()
    _reap(0)
    return 0


def _import_libraries() -> None:
    import numba
    import sklearn.model_selection  # noqa: F401

    numba.njit(lambda: 0)()  # Numba sets itself up at its first call.


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _run_for(client: socket.socket, run_job: Callable[[list[str]], int]) -> int:
    import numpy as np

    streams = socket.recv_fds(client, 1, len(STANDARD_STREAMS))[1]
    python, arguments, folder, environment = json.loads(client.makefile("rb").readline())
    # As under conda, a job may have a Python or libraries of its own.
    if python != sys.executable or any(environment.get(name) != os.getenv(name) for name in PATHS):
        return 0
    for theirs, ours in zip(streams, STANDARD_STREAMS, strict=True):
        os.dup2(theirs, ours)
        os.close(theirs)
    os.chdir(folder)
    os.environ.update(environment)
    np.random.seed()  # Or every job would draw the same numbers from NumPy's global generator.
    client.sendall(b".")
    finished, status = threading.Event(), 1
    threading.Thread(target=_end_with, args=(client, finished), daemon=True).start()
    try:
        status = run_job(arguments)
    except Exception:
        sys.excepthook(*sys.exc_info())
    # The log must be whole before Snakemake hears that the job has ended.
    sys.stdout.flush()
    sys.stderr.flush()
    finished.set()
    client.sendall(bytes([status]))
    return status


def _end_with(client: socket.socket, finished: threading.Event) -> None:
    """To stop a job, Snakemake or a user stops the process that Snakemake started."""
    with suppress(OSError):
        client.recv(1)
    if not finished.is_set():
        os.kill(os.getpid(), signal.SIGKILL)
