"""Spare local jobs the import of the libraries, which takes longer than most of them do.

A server imports the libraries and the modules that train once, and forks for each job. The process
that Snakemake started lends the fork its arguments, folder, environment and log. With no server,
that process forks. It loads nothing else of ordcore's, and as little else as it can.

Either way, if one of the two is killed, the other ends the job and every process that it started.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

ADDRESS_VARIABLE = "ORDCORE_JOB_SERVER"
SERVE = "--serve"
# These take effect when the libraries are loaded, so a job must have the same as its server.
SETTINGS = ("PYTHONPATH", "LD_LIBRARY_PATH", "OMP_NUM_THREADS")
STANDARD_STREAMS = [0, 1, 2]
# The longest path of a socket, on Linux.
MAX_ADDRESS = 107
PID_BYTES = 8


@contextmanager
def serving(environment: dict[str, str], modules: Iterable[str] = ()) -> Iterator[dict[str, str]]:
    """Run a server that has our `modules`, and give the environment in which jobs will find it."""
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory(prefix="ordcore-") as folder:
        address = os.path.join(folder, "jobs")
        # On macOS, the system's libraries are not safe in a fork.
        if sys.platform != "linux" or len(os.fsencode(address)) > MAX_ADDRESS:
            yield environment
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(socket.SOMAXCONN)
            launch = os.path.join(os.path.dirname(__file__), "launch.py")
            server = subprocess.Popen(
                [sys.executable, "-P", launch, SERVE, str(listener.fileno()), *modules],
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
            group = server.recv(PID_BYTES, socket.MSG_WAITALL)
        except (KeyError, OSError):
            return None
        return _wait_for(server, int.from_bytes(group)) if group else None


def run_in_fork(arguments: list[str], run_job: Callable[[list[str]], int]) -> int:
    """The job's exit status, in both processes."""
    ours, theirs = socket.socketpair()
    if (fork := os.fork()) == 0:
        ours.close()
        return _work(theirs, arguments, run_job)
    theirs.close()
    ours.recv(PID_BYTES, socket.MSG_WAITALL)
    status = _wait_for(ours, fork)
    os.waitpid(fork, 0)
    return status


def _wait_for(worker: socket.socket, group: int) -> int:
    answer = b""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        answer = worker.recv(1)
    finally:
        if answer != b"\0":
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)
        if not answer:
            # This file cannot import the same words from layout.py and progress.py.
            print("\n[ordcore] Failed: It was stopped before it finished.", file=sys.stderr)
    return answer[0] if answer else 1


def serve(
    listener: socket.socket, preload: Callable[[], object], run_job: Callable[[list[str]], int]
) -> int:
    """Fork for each job until the input closes. In a fork, this gives the job's exit status."""
    atexit.register(_exit_at_once)  # The first to be registered is the last to run.
    _import_libraries()
    with suppress(Exception):  # The job that needs a broken module will say what is wrong.
        preload()
    loaded = _our_files()
    gc.freeze()  # Otherwise a fork's garbage collector would touch, and so copy, all of them.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client = listener.accept()[0]
        if os.fork() == 0:
            listener.close()
            # A job checks the files on disk against its recipe, so it must run what they now hold.
            return _run_for(client, run_job) if _our_files() == loaded else 0
        client.close()
        _reap(os.WNOHANG)
    listener.close()
    _reap(0)
    return 0


def _import_libraries() -> None:
    import numba
    import sklearn.model_selection  # noqa: F401

    numba.njit(lambda: 0)()  # Numba sets itself up at its first call.


def _our_files() -> dict[str, int | None]:
    """When the file of each loaded module of ordcore's last changed."""
    ours = [module for name, module in sys.modules.items() if name.split(".")[0] == "ordcore"]
    times: dict[str, int | None] = dict.fromkeys(filter(None, (each.__file__ for each in ours)))
    for file in times:
        with suppress(OSError):
            times[file] = os.stat(file).st_ctime_ns
    return times


def _exit_at_once() -> None:
    """To free the libraries' objects, a fork would copy them all. That takes as long as a job."""
    import ctypes

    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    ctypes.CDLL(None).fflush(None)  # For what a method's C library has printed.
    os._exit(0)  # A job's status has gone through its socket.


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _run_for(client: socket.socket, run_job: Callable[[list[str]], int]) -> int:
    import numpy as np

    streams = socket.recv_fds(client, 1, len(STANDARD_STREAMS))[1]
    python, arguments, folder, environment = json.loads(client.makefile("rb").readline())
    # As under conda, a job may have a Python or libraries of its own.
    if python != sys.executable or any(
        environment.get(name) != os.getenv(name) for name in SETTINGS
    ):
        return 0
    for theirs, ours in zip(streams, STANDARD_STREAMS, strict=True):
        os.dup2(theirs, ours)
        os.close(theirs)
    os.chdir(folder)
    os.environ.update(environment)
    np.random.seed()  # Or every job would draw the same numbers from NumPy's global generator.
    return _work(client, arguments, run_job)


def _work(client: socket.socket, arguments: list[str], run_job: Callable[[list[str]], int]) -> int:
    os.setsid()  # So that one signal reaches the job and all that it starts.
    # A method's worker processes must not keep the connection open after the job has died.
    os.register_at_fork(after_in_child=client.close)
    atexit.register(_end_leftovers, os.getpid())
    client.sendall(os.getpid().to_bytes(PID_BYTES))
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


def _end_leftovers(job: int) -> None:
    """Any processes that a method left running in the background."""
    if os.getpid() == job:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(job, signal.SIGTERM)


def _end_with(client: socket.socket, finished: threading.Event) -> None:
    """To stop a job, Snakemake or a user stops the process that Snakemake started."""
    with suppress(OSError):
        client.recv(1)
    if not finished.is_set():
        os.killpg(os.getpid(), signal.SIGKILL)
