"""What fitting a fold gives (predictions, not yet scores), and the file that holds it."""

import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays, DamagedFile, pack, unpack, value_hash, write_bytes
from ordcore.evaluation.measures import MEASURES, Measure, Predictions, user_measure
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.user_functions import Functions
from ordcore.storage.earlier.results import upgrade_fold

# The name of the only point of a fold whose study varies nothing.
WHOLE = ""
# A fold that took longer is kept when it is superseded, in case its config comes back.
SLOW_FOLD_SECONDS = 10
# An inner fold that took longer is saved, in case the job is interrupted.
SLOW_INNER_SECONDS = 1


@dataclass
class FoldResult:
    """The predictions at each point. A study that varies something has several points in a fold.

    A point's arrays are `rows` and `true` of the test rows, `predicted/MEASURE` for each measure
    that was aimed for, and `probabilities/MEASURES` and `model/MEASURES/...` for each winner.
    """

    # For each point's name, what the study varied. These become columns of scores.csv.
    points: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Small facts for the summaries, such as the chosen parameters.
    details: dict[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)
    # At each point, the fitted estimator for each measure. These are never stored.
    models: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    # At each point, the test rows and the other arguments of `predict`. Nor are these.
    asked: dict[str, tuple[Floats, Mapping[str, Any]]] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> Self:
        meta, arrays = read_fold(file)
        return cls(meta["points"], meta["details"], arrays)

    def add_point(self, part: "FoldResult", name: str, varied: Mapping[str, Any]) -> None:
        """Add the result at one point of a study that varies something."""
        self.points[name], self.models[name] = dict(varied), part.models[WHOLE]
        self.asked[name] = part.asked[WHOLE]
        self.details.setdefault("chosen", {})[name] = part.details.get("chosen")
        self.arrays |= {f"{key}/at{name}": array for key, array in part.arrays.items()}

    def arrays_at(self, point: str) -> Arrays:
        end = f"/at{point}" if point != WHOLE else ""
        return {key.removesuffix(end): a for key, a in self.arrays.items() if key.endswith(end)}

    def chosen_at(self, point: str) -> dict[str, dict[str, Any]]:
        """For each measure that was aimed for, the parameters that won."""
        return dict(self.details["chosen"] if point == WHOLE else self.details["chosen"][point])

    def aim_for(self, point: str, name: str, measure: Measure) -> str:
        """Whose predictions a measure scores: its own, or the only ones, or the most alike."""
        aims = [
            key.partition("/")[2] for key in self.arrays_at(point) if key.startswith("predicted/")
        ]
        return name if name in aims else aims[0] if len(aims) == 1 else measure.decision

    def predictions(self, point: str, aim: str, n_grades: int) -> Predictions:
        arrays = self.arrays_at(point)
        chances = [
            array
            for key, array in arrays.items()
            if key.startswith("probabilities/") and aim in key.partition("/")[2].split("+")
        ]
        return Predictions(arrays["true"], arrays[f"predicted/{aim}"], n_grades, *chances)


class CachedFold:
    """A fitted fold's file, named by the hash of all that made it.

    Snakemake deletes a job's outputs before it reruns it, so the folds are not among them. They
    outlive a killed job, and a rerun fits only those that are not there.
    """

    def __init__(self, folder: Path, fold: int, made_from: Mapping[str, Any]) -> None:
        self._fold, self._made_from = fold, made_from
        self._key = value_hash([made_from, fold])
        self.file = folder / f"{fold}-{self._key[:16]}.npz"
        self._inner_folder = self.file.with_suffix(".inner")
        # The time that an interrupted job spent on the inner folds that `memo` has given back.
        self.recalled_seconds = 0.0

    def read(self) -> dict[str, Any] | None:
        """The fold's metadata, if it is cached and whole."""
        meta = _meta(self.file)
        return meta if meta.get("key") == self._key else None

    def write(self, meta: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
        """Returns the metadata as it was stored."""
        stored = {**meta, "key": self._key, "fold": self._fold, "made_from": self._made_from}
        write_bytes(self.file, pack("fold", FORMAT, stored, arrays))
        shutil.rmtree(self._inner_folder, ignore_errors=True)
        return stored

    def remove_superseded(self) -> None:
        for old in set(self.file.parent.glob(f"{self._fold}-*")) - {self.file, self._inner_folder}:
            if old.is_dir():
                shutil.rmtree(old)
            elif _meta(old).get("seconds", 0) <= SLOW_FOLD_SECONDS:
                old.unlink(missing_ok=True)

    def memo(self, name: str, compute: Callable[[], Floats]) -> Floats:
        file = self._inner_folder / f"{name}.npz"
        try:
            meta, arrays = unpack(file, "inner fold", FORMAT)
        except (FileNotFoundError, DamagedFile):
            started = time.process_time()
            value = compute()
            if (seconds := time.process_time() - started) > SLOW_INNER_SECONDS:
                meta, arrays = {"seconds": seconds}, {"value": value}
                write_bytes(file, pack("inner fold", FORMAT, meta, arrays))
            return value
        self.recalled_seconds += meta["seconds"]
        return arrays["value"]


def measure_name(reference: str) -> str:
    """A user's measure goes by its function's name."""
    return reference.rpartition(":")[2]


def find_measures(references: Iterable[str], functions: Functions) -> dict[str, Measure]:
    return {
        measure_name(each): MEASURES.get(each) or user_measure(measure_name(each), functions[each])
        for each in references
    }


def read_fold(file: Path) -> tuple[dict[str, Any], Arrays]:
    return upgrade_fold(*unpack(file, "fold", FORMAT))


def _meta(file: Path) -> dict[str, Any]:
    try:
        return read_fold(file)[0]
    except (FileNotFoundError, DamagedFile):
        return {}
