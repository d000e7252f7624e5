"""The script that a rule runs: `python -P launch.py MODULE --recipe FILE ...`.

It loads the ordcore beside it and nothing else from there, so any environment's Python will do.
"""

import gc
import os
import socket
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

# More threads would crowd out other jobs, and could change the last bits of a sum.
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "ORDCORE")
HERE = os.path.dirname(os.path.realpath(__file__))
PACKAGE = os.path.dirname(os.path.dirname(HERE))
RUNNER = "ordcore.pipeline.jobs.run_job"


def _load(name: str, file: str) -> ModuleType:
    spec = spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import(name: str) -> ModuleType:
    if "ordcore" not in sys.modules:
        _load("ordcore", os.path.join(PACKAGE, "__init__.py"))
    return import_module(name)


def run_job(arguments: list[str]) -> int:
    return int(_import(RUNNER).main(arguments))


def main(arguments: list[str]) -> int:
    server = _load("ordcore_job_server", os.path.join(HERE, "job_server.py"))
    if arguments[:1] == [server.SERVE]:
        listener, modules = socket.socket(fileno=int(arguments[1])), [RUNNER, *arguments[2:]]
        return int(server.serve(listener, lambda: list(map(_import, modules)), run_job))
    status = server.run_on_server(arguments)
    return int(server.run_in_fork(arguments, run_job) if status is None else status)


if __name__ == "__main__":
    threads = os.environ.pop("ORDCORE_JOB_THREADS", "1")  # The `threads` of a method's resources.
    os.environ.update({f"{library}_NUM_THREADS": threads for library in THREAD_SETTINGS})
    gc.set_threshold(200_000)  # Importing makes many objects and no garbage.
    status = main(sys.argv[1:])
    gc.freeze()  # Nor is there any need to search for garbage on the way out.
    sys.exit(status)
