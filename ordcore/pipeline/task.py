"""What a study's protocol is given to fit a fold, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.randomness import stream
from ordcore.core.storage import Arrays, unpack
from ordcore.datasets.dataset import Dataset
from ordcore.pipeline.estimators import build
from ordcore.pipeline.layout import FORMAT

# Takes a name and a function. It gives the function's array, or the one that an interrupted job
# saved under that name.
Memo = Callable[[str, Callable[[], Floats]], Floats]


@dataclass
class Task:
    dataset: Dataset
    split: Arrays
    # The method's entry in the config.
    method: Mapping[str, Any]
    settings: Mapping[str, Any]
    seed: int
    # The dataset's name.
    name: str
    memo: Memo = lambda name, compute: compute()

    @classmethod
    def of(cls, params: Mapping[str, Any], data: Path, split: Path, estimator_folder: str) -> Self:
        """From a training job's parameters and inputs."""
        method = params["method"] | {"folder": estimator_folder}
        names = params["settings"], params["seed"], params["dataset"]
        return cls(Dataset.read(data), read_split(split), method, *names)

    def stream(self, fold: int, purpose: str) -> np.random.Generator:
        return stream(self.seed, self.name, fold, purpose)

    def memo_at(self, point: object) -> Memo:
        """The memo for one of several grid searches in a fold."""
        return lambda name, compute: self.memo(f"{point}-{name}", compute)

    def model(self, fold: int) -> Any:
        """A new estimator, seeded for this fold."""
        return build(self.method, int(self.stream(fold, "model").integers(2**31)))


@dataclass
class FoldResult:
    # Rows of scores.csv: a measure, its value, and whatever the study varies.
    scores: list[dict[str, Any]] = field(default_factory=list)
    # Small facts for the summaries, such as the chosen parameters.
    details: dict[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)

    def add_point(self, part: "FoldResult", name: str, varied: Mapping[str, Any]) -> None:
        """Add the result at one point of a study that varies something."""
        self.scores += [row | dict(varied) for row in part.scores]
        self.details.setdefault("chosen", {})[name] = part.details.get("chosen")
        self.arrays |= {f"{key}/at{name}": array for key, array in part.arrays.items()}


def read_split(file: Path) -> Arrays:
    return unpack(file, "split", FORMAT)[1]
