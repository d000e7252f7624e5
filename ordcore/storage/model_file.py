"""A fitted model with its encoding, as an archive of arrays and JSON. Opening one runs no code."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ordcore import __version__
from ordcore.core.errors import InputError
from ordcore.core.files import DamagedFile, pack, unpack
from ordcore.features.encoding import Encoding
from ordcore.models.registry import METHODS
from ordcore.storage import estimators as stored

# Format 1 had no limits for outliers, and its Fusion had strengths where it now has predictions.
# Format 2 had no measures of text, no pictures and no encoders.
FORMAT = 3


@dataclass
class SavedModel:
    method: str
    # Fitted on positions.
    estimator: Any
    encoding: Encoding
    grades: list[str]
    label_column: str | None
    id_column: str | None
    # For each item whose own votes the model remembers, a signature of its features.
    signatures: dict[str, float]
    # Format 1 had none of these.
    group_column: str | None = None
    is_by_group: bool = False
    # The MAE, the ends of its interval, and the share of wrong grades.
    error_on_new: list[float] | None = None
    review_cutoff: float | None = None
    # For each item whose given grade seemed unlikely: its signature, and that grade's position.
    unlikely_labels: dict[str, list[float]] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        meta, arrays = self.encoding.stored()
        meta |= {
            "method": self.method,
            "grades": self.grades,
            "label_column": self.label_column,
            "id_column": self.id_column,
            "signatures": self.signatures,
            "group_column": self.group_column,
            "ids_by_group": self.is_by_group,
            "error_on_new": self.error_on_new,
            "review_cutoff": self.review_cutoff,
            "unlikely_labels": self.unlikely_labels,
            "ordcore": __version__,
        }
        return pack("model", FORMAT, meta, arrays | stored.to_arrays(self.estimator))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            meta, arrays = unpack(path, "model", FORMAT)
        except FileNotFoundError:
            raise InputError(f"There is no model file {path}.") from None
        try:
            encoding, kind = Encoding.restored(meta, arrays), METHODS[meta["method"]]
            sizes = len(meta["grades"]), len(encoding.scaling.mean)
            estimator = stored.from_arrays(kind.estimator_class(), *sizes, arrays)
            names = meta["grades"], meta["label_column"], meta["id_column"]
            return cls(
                meta["method"],
                estimator,
                encoding,
                *names,
                meta["signatures"],
                meta.get("group_column"),
                meta.get("ids_by_group", False),
                meta.get("error_on_new"),
                meta.get("review_cutoff"),
                meta.get("unlikely_labels", {}),
            )
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise DamagedFile(f"{path} is not a whole model: {error!r}.") from None
