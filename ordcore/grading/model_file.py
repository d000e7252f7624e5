"""A fitted model with its encoding, as an archive of arrays and JSON. Opening one runs no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore import __version__
from ordcore.errors import InputError
from ordcore.grading.encoding import Encoding
from ordcore.grading.learner import estimator_class
from ordcore.models.calibration import Calibration
from ordcore.models.link import Link
from ordcore.solvers.arrays import Floats
from ordcore.storage import DamagedFile, pack, unpack

FORMAT = 1


@dataclass
class SavedModel:
    method: str
    # Fitted on positions.
    estimator: Any
    encoding: Encoding
    grades: list[str]
    label_column: str
    id_column: str | None
    # For each item whose own votes the model remembers, a signature of its features.
    signatures: dict[str, float]

    def to_bytes(self) -> bytes:
        meta, arrays = self.encoding.stored()
        arrays |= {f"model/{name}": array for name, array in self.estimator._arrays().items()}
        if hasattr(self.estimator, "_calibration"):
            link = self.estimator._calibration.link()
            arrays |= {"link/slope": np.array(link.slope), "link/cuts": link.cuts}
        plain = ("method", "grades", "label_column", "id_column", "signatures")
        meta |= {name: getattr(self, name) for name in plain} | {"ordcore": __version__}
        return pack("model", FORMAT, meta, arrays)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            meta, arrays = unpack(path, "model", FORMAT)
        except FileNotFoundError:
            raise InputError(f"There is no model file {path}.") from None
        try:
            encoding, estimator = Encoding.restored(meta, arrays), estimator_class(meta["method"])()
            estimator.classes_, estimator.objective_ = np.arange(len(meta["grades"])), np.nan
            estimator.n_features_in_ = len(encoding.scaling.mean)
            estimator._restore(
                {n.removeprefix("model/"): a for n, a in arrays.items() if n.startswith("model/")}
            )
            if "link/cuts" in arrays:
                link = Link(float(arrays["link/slope"]), arrays["link/cuts"])
                estimator._calibration = Calibration(None, None, link)
            names = meta["grades"], meta["label_column"], meta["id_column"]
            return cls(meta["method"], estimator, encoding, *names, meta["signatures"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise DamagedFile(f"{path} is not a whole model: {error!r}.") from None


def signatures(X: Floats) -> Floats:
    """A number for each row, which almost any change to the row changes."""
    return np.asarray((X * np.sin(1.0 + np.arange(X.shape[1]))).sum(axis=1))
