"""The script that holds an estimator in a method's own environment, and does as it is asked.

That environment needs only Python 3.8 and NumPy, so this imports nothing of ours.
"""

from __future__ import annotations

import copy
import importlib
import inspect
import io
import os
import pickle
import sys
import traceback
from typing import IO, Any

import numpy as np

# The functions that a study may call, and the attributes that it may read after a fit.
FUNCTIONS = ("fit", "predict", "predict_proba", "predict_range")
ATTRIBUTES = ("classes_", "best_params_")


class _Sender(pickle.Pickler):
    """One version of NumPy cannot read another's pickles, but all read its .npy format."""

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, (np.ndarray, np.generic)):
            return None
        if value.dtype == object:
            return "objects", value.tolist()
        np.save(buffer := io.BytesIO(), value)
        return "npy", buffer.getvalue()


class _Receiver(pickle.Unpickler):
    def persistent_load(self, stored: Any) -> Any:
        kind, content = stored
        return np.array(content, object) if kind == "objects" else np.load(io.BytesIO(content))[()]


def send(stream: IO[bytes], message: Any) -> None:
    _Sender(buffer := io.BytesIO(), protocol=4).dump(message)
    stream.write(buffer.getvalue())
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return _Receiver(stream).load()


class Models:
    """Each public function is a request."""

    def __init__(self) -> None:
        self._fitted: dict[int, Any] = {}

    def describe(self, recipe: dict[str, Any]) -> dict[str, Any]:
        model = _build(**recipe)
        functions = {name: getattr(model, name) for name in FUNCTIONS if hasattr(model, name)}
        return {
            "name": type(model).__name__,
            "params": list(model.get_params()),
            "is_regressor": _is_regressor(model),
            "signatures": {name: _signature(function) for name, function in functions.items()},
        }

    def fit(self, number: int, recipe: dict[str, Any], X: Any, y: Any, arguments: Any) -> Any:
        model = self._fitted[number] = _build(**recipe)
        model.fit(X, y, **arguments)
        found = {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
        if "best_params_" in found:  # Its values may be of classes that the other side lacks.
            plain = (str, int, float, type(None), np.generic)
            chosen = dict(found["best_params_"]).items()
            found["best_params_"] = {k: v if isinstance(v, plain) else repr(v) for k, v in chosen}
        return found

    def call(self, number: int, function: str, X: Any, arguments: Any) -> Any:
        return np.asarray(getattr(self._fitted[number], function)(X, **arguments))

    def forget(self, numbers: list[int]) -> None:
        for number in numbers:
            self._fitted.pop(number, None)


def _is_regressor(model: Any) -> bool:
    base = sys.modules.get("sklearn.base")
    return base is not None and isinstance(model, base.BaseEstimator) and base.is_regressor(model)


def _signature(function: Any) -> list[tuple[str, int, bool]]:
    """Each parameter's name and kind, and whether it has a default."""
    parameters = inspect.signature(function).parameters.values()
    return [(each.name, int(each.kind), each.default is not each.empty) for each in parameters]


def _build(module: str, name: str, folder: str, params: Any, seed: int, point: Any) -> Any:
    if folder not in sys.path:
        sys.path.insert(0, folder)
    maker = getattr(importlib.import_module(module), name)
    model = maker(**params) if callable(maker) else copy.deepcopy(maker).set_params(**params)
    if not all(hasattr(model, needed) for needed in ("fit", "predict", "get_params")):
        raise TypeError(f"{name} lacks fit, predict or get_params.")
    unset = (key for key, value in model.get_params().items() if value is None)
    seeds = {key: seed for key in unset if key.rpartition("__")[2] == "random_state"}
    return model.set_params(**{**seeds, **point}) if seeds or point else model


def serve() -> None:
    # The method's own prints go to the log, and not among the answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.register_at_fork(after_in_child=answers.close)
    # In place of this folder, whose modules would hide a user's of the same names.
    sys.path[0] = os.path.join(sys.path[0], os.pardir, "dependencies")
    audit = importlib.import_module("audit")
    del sys.path[0], sys.modules["audit"]
    models, own = Models(), tuple(os.path.join(each, "") for each in (sys.prefix, sys.base_prefix))
    while requests.peek(1):
        request, forgotten, arguments = receive(requests)
        models.forget(forgotten)
        answer = failure = None
        with audit.recording() as touches:
            try:
                answer = getattr(models, request)(*arguments)
            except Exception as error:  # A user's estimator can raise anything.
                failure = f"{type(error).__name__}: {error}", traceback.format_exc()
        outside = {key: time for key, time in touches.items() if not key[1].startswith(own)}
        send(answers, (answer, failure, outside))


if __name__ == "__main__":
    serve()
