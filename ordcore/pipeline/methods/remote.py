"""An estimator that lives in a method's own environment, behind one that stands for it here."""

import json
import os
import subprocess
import sys
import weakref
from collections.abc import Mapping
from functools import cache, partial
from inspect import Parameter, Signature
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ordcore.core.code_hashes import PACKAGE
from ordcore.data.votes import Comparisons
from ordcore.pipeline.dependencies import audit
from ordcore.pipeline.methods import worker
from ordcore.pipeline.methods.entries import Method
from ordcore.pipeline.methods.environments import start
from ordcore.pipeline.methods.errors import JobMustStop, MethodFailed

_numbers = count()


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
        weakref.finalize(self, self._process.communicate)

    def ask(self, request: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        forgotten, self.forgotten[:] = self.forgotten[:], []
        try:
            worker.send(self._process.stdin, (request, forgotten, arguments))
            answer, failure, touches = worker.receive(self._process.stdout)
        except (EOFError, BrokenPipeError):
            worker_for.cache_clear()
            raise JobMustStop(
                f"the Python of its environment ended with status {self._process.wait()}. That "
                "environment needs Python 3.8 or later, and NumPy."
            ) from None
        audit.add_touches(touches)
        if failure is not None:
            sys.stderr.write(failure[1])
            raise MethodFailed(failure[0])
        return answer


@cache
def worker_for(method_json: str) -> Worker:
    """A worker keeps the code that it has loaded, so clear this cache after an edit."""
    return Worker(json.loads(method_json))


class RemoteEstimator(BaseEstimator):
    """It has the functions that the real one has, with their signatures."""

    def __init__(
        self, served_by: Worker, recipe: Mapping[str, Any], facts: Mapping[str, Any]
    ) -> None:
        """`recipe` is how the worker builds it, and `facts` are what the worker says of it."""
        self._worker, self._recipe, self._facts = served_by, recipe, facts
        self._point: dict[str, Any] = {}
        self._number = next(_numbers)

    @classmethod
    def of(cls, method: Method, module: str, name: str, folder: Path | None, seed: int) -> Self:
        served_by = worker_for(json.dumps(method, sort_keys=True))
        recipe: dict[str, Any] = {
            "module": module,
            "name": name,
            "folder": str(folder or os.getcwd()),
        }
        recipe |= {"params": method.get("params", {}), "seed": seed, "point": {}}
        return cls(served_by, recipe, served_by.ask("describe", recipe))

    def __sklearn_clone__(self) -> Self:
        return type(self)(self._worker, self._recipe, self._facts).set_params(**self._point)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self._facts["is_regressor"] else None
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict.fromkeys(self._facts["params"]) | self._point

    def set_params(self, **params: Any) -> Self:
        self._point |= params
        return self

    def _fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        if isinstance(votes := arguments.get("comparisons"), Comparisons):
            arguments["comparisons"] = SimpleNamespace(**vars(votes), sided=votes.sided)
        recipe = {**self._recipe, "point": self._point}
        weakref.finalize(self, self._worker.forgotten.append, self._number)
        self.__dict__.update(self._worker.ask("fit", self._number, recipe, X, y, arguments))
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in worker.FUNCTIONS or name not in self._facts["signatures"]:
            raise AttributeError(f"{name} cannot be read from another environment.")
        function: Any = partial(self._fit) if name == "fit" else partial(self._call, name)
        function.__signature__ = Signature(
            [
                Parameter(argument, kind, default=None if has_default else Parameter.empty)
                for argument, kind, has_default in self._facts["signatures"][name]
            ]
        )
        return function

    def _call(self, function: str, X: Any, **arguments: Any) -> Any:
        return self._worker.ask("call", self._number, function, X, arguments)

    def __repr__(self) -> str:
        return f"{self._facts['name']}, in its own environment"
