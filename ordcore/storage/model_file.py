"""A fitted model with its encoding, as an archive of arrays and JSON. Opening one runs no code."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from ordcore import __version__
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays, DamagedFile, pack, under, unpack
from ordcore.core.likeness import Profile
from ordcore.features.encoders.source import EncoderIdentity
from ordcore.features.encoding import Encoding
from ordcore.features.scaling import Scaling
from ordcore.models.fusion import stored as stored_fusion
from ordcore.models.fusion.late_items import FrozenScale
from ordcore.models.fusion.predictor import Predictor
from ordcore.models.registry import METHODS
from ordcore.storage.blocks import restored_blocks, stored_blocks
from ordcore.storage.earlier.fusion import predictor_of_any_format
from ordcore.storage.earlier.model_files import upgrade_model

FORMAT = 4


@dataclass
class SavedModel:
    """The fields from `method` on are stored under their names."""

    # Fusion's `Predictor`, or an estimator that was fitted to positions.
    model: Any
    encoding: Encoding
    # By the option that names each.
    encoders: Mapping[str, EncoderIdentity]
    # Of the features and the scores of the items that `grade` had, to compare a new batch with.
    profile: Profile
    score_profile: Profile
    # For late items. None unless Fusion had votes, and in the formats of earlier releases.
    frozen: FrozenScale | None
    method: str
    grades: list[str]
    label_column: str | None
    id_column: str | None
    group_column: str | None
    ids_by_group: bool
    # For each item whose own votes the model remembers, a signature of its features.
    signatures: dict[str, float]
    # For each item whose given grade seemed unlikely: its signature, and that grade's position.
    unlikely_labels: dict[str, list[float]]
    # The MAE, the ends of its interval, and the share of wrong grades. It is empty if the labels
    # could not show those, and None in format 1.
    error_on_new: list[float] | None
    review_cutoff: float | None
    # As `GradedItems` has it.
    has_optional_answers: bool

    def to_bytes(self) -> bytes:
        blocks, arrays = stored_blocks(self.encoding.blocks)
        arrays |= {f"scaling/{key}": each for key, each in self.encoding.scaling._asdict().items()}
        for name in ("profile", "score_profile"):
            arrays |= {f"{name}/{key}": a for key, a in getattr(self, name)._asdict().items()}
        if self.frozen is not None:
            arrays |= {
                f"frozen/{key}": a for key, a in stored_fusion.to_arrays(self.frozen).items()
            }
        meta = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        meta["encoders"] = {
            option: {key.name: getattr(each, key.name) for key in fields(EncoderIdentity)}
            for option, each in self.encoders.items()
        }
        meta |= {"blocks": blocks, "ordcore": __version__}
        return pack("model", FORMAT, meta, arrays | _arrays_of(self.model))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            meta, arrays = unpack(path, "model", FORMAT)
        except FileNotFoundError:
            raise InputError(f"There is no model file {path}.") from None
        if meta["format"] == 2:
            raise InputError(
                f"{path} has format 2, which no release wrote. Run `ordcore grade` again."
            )
        try:
            if meta["format"] < FORMAT:
                meta, arrays = upgrade_model(meta, arrays)
            scaling, frozen = Scaling(**under("scaling", arrays)), under("frozen", arrays)
            return cls(
                _model_of(meta["method"], len(meta["grades"]), len(scaling.mean), arrays),
                Encoding(restored_blocks(meta["blocks"], arrays), scaling),
                {option: EncoderIdentity(**each) for option, each in meta["encoders"].items()},
                Profile(**under("profile", arrays)),
                Profile(**under("score_profile", arrays)),
                stored_fusion.scale_from_arrays(frozen) if frozen else None,
                **{name: meta[name] for name in _PLAIN_FIELDS},
            )
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise DamagedFile(f"{path} is not a whole model: {error!r}.") from None


_FIELDS = [each.name for each in fields(SavedModel)]
_PLAIN_FIELDS = _FIELDS[_FIELDS.index("method") :]


def _arrays_of(model: Any) -> Arrays:
    if isinstance(model, Predictor):
        return {f"model/{name}": each for name, each in stored_fusion.to_arrays(model).items()}
    from ordcore.storage import estimators  # scikit-learn is slow to import, and Fusion needs none.

    return estimators.to_arrays(model)


def _model_of(method: str, n_grades: int, n_features: int, arrays: Arrays) -> Any:
    if method == "FUSION":
        return predictor_of_any_format(under("model", arrays))
    from ordcore.storage import estimators

    return estimators.from_arrays(METHODS[method].estimator_class(), n_grades, n_features, arrays)
