"""What fitting a fold gives (predictions, not yet scores), and the file that holds it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ordcore.core.arrays import Floats
from ordcore.core.files import Arrays, unpack
from ordcore.evaluation.measures import MEASURES, Measure, Predictions, user_measure
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.user_functions import Functions
from ordcore.storage.earlier.results import upgrade_fold

# The name of the only point of a fold whose study varies nothing.
WHOLE = ""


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
    # At each point, the `Fit` for each measure. These are never stored.
    fits: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    # At each point, the test rows and the other arguments of `predict`. Nor are these.
    asked: dict[str, tuple[Floats, Mapping[str, Any]]] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> Self:
        meta, arrays = read_fold(file)
        return cls(meta["points"], meta["details"], arrays)

    def add_point(self, part: "FoldResult", name: str, varied: Mapping[str, Any]) -> None:
        """Add the result at one point of a study that varies something."""
        self.points[name], self.fits[name] = dict(varied), part.fits[WHOLE]
        self.asked[name] = part.asked[WHOLE]
        self.details.setdefault("chosen", {})[name] = part.details.get("chosen")
        if "own_choices" in part.details:
            self.details.setdefault("own_choices", {})[name] = part.details["own_choices"]
        if "passed_over" in part.details:
            self.details.setdefault("passed_over", {}).update(part.details["passed_over"])
        self.arrays |= {f"{key}/at{name}": array for key, array in part.arrays.items()}

    def arrays_at(self, point: str) -> Arrays:
        end = f"/at{point}" if point != WHOLE else ""
        return {key.removesuffix(end): a for key, a in self.arrays.items() if key.endswith(end)}

    def chosen_at(self, point: str) -> dict[str, dict[str, Any]]:
        """For each measure that was aimed for, the parameters that won."""
        return dict(self.details["chosen"] if point == WHOLE else self.details["chosen"][point])

    def own_choice_at(self, point: str, aim: str) -> dict[str, Any]:
        """The `best_params_` of an estimator that tunes itself."""
        choices = self.details.get("own_choices", {})
        return dict((choices if point == WHOLE else choices.get(point, {})).get(aim, {}))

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
