"""What a protocol is given to fit a fold, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ordcore.datasets.dataset import Dataset
from ordcore.folds import stream
from ordcore.solvers.arrays import Floats
from ordcore.storage import Arrays, pack, unpack, write_bytes
from ordcore.studies.methods import build
from ordcore.studies.steps import FORMAT, Step

# Works out an array, or recalls it by name from an earlier job that was cut short.
Memo = Callable[[str, Callable[[], Floats]], Floats]


@dataclass
class Task:
    dataset: Dataset
    split: Arrays
    method: Mapping[str, Any]
    settings: Mapping[str, Any]
    seed: int
    name: str
    memo: Memo = lambda name, compute: compute()

    @classmethod
    def of(cls, step: Step, out: Path) -> "Task":
        method = step.params["method"] | {"folder": step.context["config_folder"]}
        dataset = Dataset.read(out / step.inputs["data"][0])
        split = unpack(out / step.inputs["split"][0], "split", FORMAT)[1]
        params = step.params
        return cls(dataset, split, method, params["settings"], params["seed"], params["dataset"])

    def stream(self, fold: int, purpose: str) -> Any:
        return stream(self.seed, self.name, fold, purpose)

    def memo_at(self, point: object) -> Memo:
        """For one of several searches in a fold."""
        return lambda name, compute: self.memo(f"{point}-{name}", compute)

    def model(self, fold: int) -> Any:
        return build(self.method, int(self.stream(fold, "model").integers(2**31)))


@dataclass
class FoldResult:
    # Rows of scores.csv: a measure, its value, and whatever the study varies.
    scores: list[dict[str, Any]] = field(default_factory=list)
    # Small facts for the summaries, such as the chosen parameters.
    details: dict[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)

    def absorb(self, part: "FoldResult", name: str, varied: Mapping[str, Any]) -> None:
        """Add the result at one point of a study that varies something."""
        self.scores += [row | dict(varied) for row in part.scores]
        self.details.setdefault("chosen", {})[name] = part.details.get("chosen")
        self.arrays |= {f"{key}/at{name}": array for key, array in part.arrays.items()}


def write_split(step: Step, arrays: Arrays) -> None:
    write_bytes(Path(step.outputs[0]), pack("split", FORMAT, {}, arrays))
