"""An estimator that lives in a method's own environment, behind one that stands for it here."""

import atexit
import os
import subprocess
import sys
import weakref
from collections.abc import Mapping
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from ordcore.core.code_hashes import PACKAGE
from ordcore.data.votes import Comparisons
from ordcore.pipeline.dependencies import audit
from ordcore.pipeline.methods import worker
from ordcore.pipeline.methods.entries import Method
from ordcore.pipeline.methods.environments import start
from ordcore.pipeline.methods.errors import JobMustStop, MethodFailed

_numbers = count()
_workers: dict[str, "Worker"] = {}


class Worker:
    """One process serves all fits of a method, since its imports may take longer than a fit."""

    def __init__(self, method: Method) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # The shell says so if the environment has no Python. One outside it must not serve.
        python = '"$CONDA_PREFIX/bin/python3"' if "conda" in method else "python3"
        command = ["sh", "-c", f'exec {python} "$0"', worker.__file__]
        self._process = start(method, command, [PACKAGE], **pipes)
        # The models that are no longer wanted, and still take up the worker's memory.
        self.forgotten: list[int] = []
        atexit.register(self._process.communicate)

    def ask(self, request: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        forgotten, self.forgotten[:] = self.forgotten[:], []
        try:
            worker.send(self._process.stdin, (request, forgotten, arguments))
            answer, failure, touches = worker.receive(self._process.stdout)
        except (EOFError, BrokenPipeError):
            raise JobMustStop(
                f"the Python of its environment ended with status {self._process.wait()}. That "
                "environment needs Python 3.8 or later, and NumPy."
            ) from None
        audit.add_touches(touches)
        if failure is not None:
            sys.stderr.write(failure[1])
            raise MethodFailed(failure[0])
        return answer


class RemoteEstimator:
    def __init__(
        self, served_by: Worker, recipe: Mapping[str, Any], facts: Mapping[str, Any]
    ) -> None:
        """`recipe` is how the worker builds it, and `facts` are what the worker says of it."""
        self._worker, self._recipe, self._facts = served_by, recipe, facts
        self._point: dict[str, Any] = {}
        self._number = next(_numbers)
        # For each function, the names of its arguments.
        self.arguments_taken = facts["arguments"]

    @classmethod
    def of(cls, method: Method, module: str, name: str, folder: Path | None, seed: int) -> Self:
        if (key := repr(sorted(method.items()))) not in _workers:
            _workers[key] = Worker(method)
        recipe: dict[str, Any] = {
            "module": module,
            "name": name,
            "folder": str(folder or os.getcwd()),
        }
        recipe |= {"params": method.get("params", {}), "seed": seed, "point": {}}
        return cls(_workers[key], recipe, _workers[key].ask("describe", recipe))

    def __sklearn_clone__(self) -> Self:
        return type(self)(self._worker, self._recipe, self._facts).set_params(**self._point)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict.fromkeys(self._facts["params"]) | self._point

    def set_params(self, **params: Any) -> Self:
        self._point |= params
        return self

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        if isinstance(votes := arguments.get("comparisons"), Comparisons):
            arguments["comparisons"] = SimpleNamespace(**vars(votes), sided=votes.sided)
        recipe = {**self._recipe, "point": self._point}
        weakref.finalize(self, self._worker.forgotten.append, self._number)
        vars(self).update(self._worker.ask("fit", self._number, recipe, X, y, arguments))
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in worker.FUNCTIONS or name not in self.arguments_taken:
            raise AttributeError(f"{name} cannot be read from another environment.")
        return partial(self._call, name)

    def _call(self, function: str, X: Any, **arguments: Any) -> Any:
        return self._worker.ask("call", self._number, function, X, arguments)

    def __repr__(self) -> str:
        return f"{self._facts['name']}, in its own environment"
