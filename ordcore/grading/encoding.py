"""From a sheet to a model's input, in a form that a model file can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.core.storage import Arrays
from ordcore.inputs.features import Encoded, Feature, encode_features
from ordcore.inputs.scaling import Scaling
from ordcore.inputs.sheet import Sheet
from ordcore.inputs.text import TextFeatures


def _is_far(scaled: Floats) -> bool:
    """Whether a new column is far from its training mean of 0 and spread of 1."""
    shifted = abs(scaled.mean()) > 1.5 + 8 / np.sqrt(len(scaled))
    squeezed = len(scaled) >= 10 and 0 < scaled.std() < 0.05 and abs(scaled.mean()) > 0.5
    return bool(np.abs(scaled).max() > 50 + np.sqrt(len(scaled)) or shifted or squeezed)


@dataclass
class Encoding:
    features: list[Feature]
    texts: list[TextFeatures]
    scaling: Scaling

    @classmethod
    def fit(
        cls, sheet: Sheet, features: list[Feature], text_columns: Sequence[str]
    ) -> tuple[Self, Encoded]:
        """From every item's features, graded or not. It never sees a grade."""
        encoded = encode_features(
            sheet, features, " If it holds categories, name it in --categorical."
        )
        texts = [TextFeatures.fit(name, sheet.columns[name]) for name in text_columns]
        encoding = cls(features, texts, Scaling(np.empty(0), np.empty(0)))
        raw = encoding._with_text(sheet, encoded.X)
        block = np.arange(raw.shape[1])
        for text in texts:  # A text's later components are mostly noise.
            block[encoding.blocks()[text.column]] = encoding.blocks()[text.column].start
        encoding.scaling = Scaling.fit(raw).together(block)
        encoded.X = encoding.scaling.apply(raw)
        return encoding, encoded

    def apply(self, sheet: Sheet) -> Encoded:
        if missing := [name for name in self.blocks() if sheet.get(name) is None]:
            raise InputError(
                f"{sheet.name} lacks {listing(map(repr, missing))}, which the model needs. "
                f"It has: {listing(sheet.columns, 30)}."
            )
        encoded = encode_features(sheet, self.features)
        encoded.X = self.scaling.apply(self._with_text(sheet, encoded.X))
        for feature, block in zip(self.features, self.blocks().values(), strict=False):
            values = encoded.X[:, block.start]
            if encoded.blanks.get(sheet.find(feature.column)) == len(values):
                encoded.warnings.append(f"Column {feature.column!r} is blank in every row.")
            elif feature.levels is None and _is_far(values):
                encoded.warnings.append(
                    f"Column {feature.column!r} is far outside what training saw, most of all in "
                    f"row {sheet.lines[int(np.abs(values).argmax())]}. Are the units the same?"
                )
        return encoded

    def blocks(self) -> dict[str, slice]:
        """The features that each column became."""
        parts: list[Feature | TextFeatures] = [*self.features, *self.texts]
        ends = np.cumsum([len(part.names) for part in parts]).tolist()
        return {
            part.column: slice(end - len(part.names), end)
            for part, end in zip(parts, ends, strict=True)
        }

    def _with_text(self, sheet: Sheet, X: Floats) -> Floats:
        words = [text.apply(sheet.columns[sheet.find(text.column)]) for text in self.texts]
        return np.hstack([X, *words]) if words else X

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        meta = {
            "features": [{"column": each.column, "levels": each.levels} for each in self.features],
            "texts": [{"column": each.column, "terms": each.terms} for each in self.texts],
        }
        arrays = {"scaling/mean": self.scaling.mean, "scaling/factor": self.scaling.factor}
        for at, text in enumerate(self.texts):
            arrays |= {f"text/{at}/rarity": text.rarity, f"text/{at}/components": text.components}
        return meta, arrays

    @classmethod
    def restored(cls, meta: Mapping[str, Any], arrays: Arrays) -> Self:
        texts = [
            TextFeatures(
                text["column"],
                text["terms"],
                arrays[f"text/{at}/rarity"],
                arrays[f"text/{at}/components"],
            )
            for at, text in enumerate(meta["texts"])
        ]
        features = [Feature(each["column"], each["levels"]) for each in meta["features"]]
        scaling = Scaling(arrays["scaling/mean"], arrays["scaling/factor"])
        return cls(features, texts, scaling)
