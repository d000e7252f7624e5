"""A shell command as an estimator. It is given its rows in files, and writes its predictions."""

import csv
import json
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.data.votes import Comparisons
from ordcore.pipeline.jobs.processes import descendants, signal_each
from ordcore.pipeline.methods.entries import EXTRAS, PLACEHOLDER, Method, tuned_values
from ordcore.pipeline.methods.environments import start
from ordcore.pipeline.methods.errors import JobMustStop, MethodFailed

FILES = ("train", "test", "predictions", "params", *EXTRAS)
NUMBERS = ("seed", "grades")
# How long one call may take, if the method's `resources` state no `runtime`.
DEFAULT_MINUTES = 60


class Command:
    """One call both fits and predicts, so `fit` only keeps its rows until `predict` is called."""

    def __init__(self, method: Method, seed: int, n_grades: int) -> None:
        self._method, self._numbers = method, {"seed": seed, "grades": n_grades}
        self._params = dict(method.get("params", {}))
        self._rows: dict[str, Any] = {}
        self._asked: Floats | None = None
        self._answer = np.empty((0, 1))
        _check_placeholders(method)

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(self._method, *self._numbers.values())
        return twin.set_params(**self._params)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict.fromkeys(tuned_values(self._method)) | self._params

    def set_params(self, **params: Any) -> Self:
        self._params |= params
        return self

    def fit(
        self,
        X: Floats,
        y: Ints,
        comparisons: Comparisons | None = None,
        privileged: Floats | None = None,
        unlabelled: Floats | None = None,
    ) -> Self:
        self._rows = {"X": X, "y": y, "comparisons": comparisons, "privileged": privileged}
        self._rows["unlabelled"], self._asked = unlabelled, None
        return self

    def predict(self, X: Floats) -> Floats:
        return self._output(X)[:, 0]

    @property
    def predict_proba(self) -> Callable[[Floats], Floats]:
        if not self._method.get("probabilities"):
            raise AttributeError("A command gives probabilities only with `probabilities: true`.")
        return lambda X: self._output(X)[:, 1:]

    def _output(self, X: Floats) -> Floats:
        if self._asked is None or not np.array_equal(X, self._asked):
            with tempfile.TemporaryDirectory(prefix="ordcore-") as scratch:
                files = {name: Path(scratch, f"{name}.csv") for name in FILES}
                files["params"] = Path(scratch, "params.json")
                self._write(files, X)
                self._run(files)
                n_columns = 1 + self._numbers["grades"] * bool(self._method.get("probabilities"))
                self._answer = _read_predictions(files["predictions"], len(X), n_columns)
            self._asked = X.copy()
        return self._answer

    def _write(self, files: Mapping[str, Path], X_test: Floats) -> None:
        X, grades, others = self._rows["X"], list(self._rows["y"]), self._rows["unlabelled"]
        named = PLACEHOLDER.findall(self._method["command"])
        if "unlabelled" in named:
            _write_table(files["unlabelled"], _columns("x", X[:0] if others is None else others))
        elif others is not None:
            X, grades = np.vstack([X, others]), grades + [""] * len(others)
        _write_table(files["train"], _columns("x", X) | {"grade": grades})
        _write_table(files["test"], _columns("x", X_test))
        if "comparisons" in named:
            no_votes = Comparisons(X, [], [])
            _write_table(files["comparisons"], _vote_columns(self._rows["comparisons"] or no_votes))
        if self._rows["privileged"] is not None:
            _write_table(files["privileged"], _columns("z", self._rows["privileged"]))
        files["params"].write_text(json.dumps(self._params))

    def _run(self, files: Mapping[str, Path]) -> None:
        values = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in (self.get_params() | self._numbers).items()
        }
        line = filled(self._method["command"], values | {n: str(f) for n, f in files.items()})
        minutes = self._method.get("resources", {}).get("runtime", DEFAULT_MINUTES)
        scratch = files["train"].parent
        with tempfile.TemporaryFile() as errors:
            process = start(self._method, ["sh", "-c", line], [scratch], stderr=errors)
            try:
                status = process.wait(60 * minutes)
            except subprocess.TimeoutExpired:
                raise JobMustStop(
                    f"its command had not ended after {minutes:g} minutes, and was stopped. "
                    "If it needs longer, raise `runtime` in its `resources`."
                ) from None
            finally:
                _stop(process)
                errors.seek(0)
                sys.stderr.write(said := errors.read().decode(errors="replace"))
        if status < 0 or status == 128 + 9:  # As when the system runs out of memory.
            raise JobMustStop(f"its command was killed by signal {abs(status) % 128}.")
        if status:
            ending = " ".join(" ".join(said.strip().splitlines()[-3:]).split())[-300:]
            raise MethodFailed(f"its command ended with status {status}. {ending}".strip())


def filled(command: str, values: Mapping[str, str]) -> str:
    """The shell takes each value for plain text, whether or not it stands within quotes."""
    # The open quote, if any, outside and within each pair of parentheses, as in "$(...)".
    line, quotes, at = "", [""], 0
    while at < len(command):
        quote = quotes[-1]
        if (found := PLACEHOLDER.match(command, at)) and found[1] in values:
            line, at = line + quote + shlex.quote(values[found[1]]) + quote, found.end()
            continue
        part = command[at : at + 1 + (command[at] == "\\" and quote != "'")]
        if part in ("'", '"') and quote in ("", part):
            quotes[-1] = "" if quote else part
        elif part == "(" and (not quote or (quote == '"' and line.endswith("$"))):
            quotes.append("")
        elif part == ")" and not quote and len(quotes) > 1:
            quotes.pop()
        line, at = line + part, at + len(part)
    return line


def _check_placeholders(method: Method) -> None:
    named = PLACEHOLDER.findall(method["command"])
    params = [*method.get("params", {}), *tuned_values(method)]
    for name in set(params) & {*FILES, *NUMBERS}:
        raise InputError(f"{{{name}}} has a meaning of its own in a command. Rename the parameter.")
    known = [*FILES, *NUMBERS, *params]
    for name in (name for name in named if name not in known):
        raise InputError(
            f"its command has {{{name}}}, which is none of {listing(known, 30)}. "
            "To keep braces for the shell, put a space inside them."
        )
    needed = ["test", "predictions", *filter(method.get, ("comparisons", "privileged"))]
    for name in (name for name in needed if name not in named):
        raise InputError(f"its command must name the file {{{name}}}.")
    for name in [] if "params" in named else (name for name in params if name not in named):
        raise InputError(f"its command would not get {name}. Add {{{name}}} or {{params}} to it.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With all the processes that it started."""
    if process.poll() is None:
        signal_each(descendants(process.pid), signal.SIGKILL)
        process.kill()
        process.wait()


def _columns(prefix: str, X: Floats) -> dict[str, list[Any]]:
    return {f"{prefix}{at}": column for at, column in enumerate(X.T.tolist(), 1)}


def _vote_columns(votes: Comparisons) -> dict[str, list[Any]]:
    columns = _columns("first_x", votes.items[votes.first])
    columns |= _columns("second_x", votes.items[votes.second])
    return columns | {"outcome": votes.outcome.tolist(), "weight": votes.weight.tolist()}


def _write_table(file: Path, columns: Mapping[str, list[Any]]) -> None:
    with file.open("w", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _read_predictions(file: Path, n_rows: int, n_columns: int) -> Floats:
    if not file.is_file():
        raise MethodFailed("its command wrote no file at {predictions}.")
    lines = file.read_text("utf-8-sig", "replace").replace('"', "").splitlines()
    rows = [cells for line in lines if (cells := line.replace(",", " ").split())]
    has_header = bool(rows) and not any(map(_is_number, rows[0]))
    for number, cells in list(enumerate(rows, 1))[has_header:]:
        if len(cells) != n_columns or not all(map(_is_number, cells)):
            wanted = "one number, with no row name and no decimal comma"
            if n_columns > 1:
                wanted = f"a prediction and {n_columns - 1} probabilities"
            raise MethodFailed(
                f"its command wrote {listing(cells, 4)} in line {number} of its predictions. Each "
                f"line must have {wanted}."
            )
    if len(rows := rows[has_header:]) != n_rows:
        hint = " A header must not be a number." if len(rows) == n_rows + 1 else ""
        raise MethodFailed(
            f"its command wrote {len(rows)} predictions for {n_rows} test rows.{hint}"
        )
    return np.array(rows, float)


def _is_number(cell: str) -> bool:
    try:
        return bool(np.isfinite(float(cell)))
    except ValueError:
        return False
