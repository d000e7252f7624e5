"""From a sheet to a model's input, in a form that a model file can hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, listing
from ordcore.core.files import Arrays
from ordcore.core.outliers import are_outliers, is_missing_code, ordinary_range
from ordcore.features.blocks import Encoded, Feature, describe_outliers, encode_features
from ordcore.features.reading import (
    OPTIONS,
    PICTURE,
    ContentBlock,
    Stated,
    apply_content,
    fit_content,
)
from ordcore.features.scaling import Scaling
from ordcore.features.words import TextFeatures, describe_blank_texts
from ordcore.inputs.embeddings import ARRAY, Embedding, embeddings_in, read_array
from ordcore.inputs.tables.sheet import Sheet

Part = Feature | TextFeatures | Embedding | ContentBlock
# The mean distance of the measures, in standard deviations. Under 1% of real items are beyond it.
UNUSUAL = 2.0


def _is_far(scaled: Floats) -> bool:
    """Whether a new column is far from its training mean of 0 and spread of 1."""
    shifted = abs(scaled.mean()) > 1.5 + 8 / np.sqrt(len(scaled))
    squeezed = len(scaled) >= 10 and 0 < scaled.std() < 0.05 and abs(scaled.mean()) > 0.5
    return bool(np.abs(scaled).max() > 50 + np.sqrt(len(scaled)) or shifted or squeezed)


def _well_beyond(X: Floats, limits: Floats) -> Floats:
    """For each column, the range of its ordinary values, widened by its length on each side."""
    ordinary = ~np.isnan(X) & ~are_outliers(X, limits)
    low, high = (
        X.min(axis=0, where=ordinary, initial=np.inf),
        X.max(axis=0, where=ordinary, initial=-np.inf),
    )
    return np.column_stack([2 * low - high, 2 * high - low])


@dataclass
class Encoding:
    features: list[Feature]
    texts: list[TextFeatures]
    scaling: Scaling
    # For each feature but the texts', the limits beyond which a value counts as a blank.
    limits: Floats
    # And those beyond which a code such as -999 does, though training had none.
    code_limits: Floats
    embeddings: list[Embedding] = field(default_factory=list)
    # Formats 1 and 2 had none.
    content: list[ContentBlock] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        sheet: Sheet,
        features: list[Feature],
        text_columns: Sequence[str],
        as_given: Collection[str] = (),
        vectors: Mapping[str, Any] | None = None,
        images: str | None = None,
        encoders: Stated | None = None,
    ) -> tuple[Self, Encoded]:
        """From every item's features, graded or not. It never sees a grade.

        Outliers count as blanks, except in the columns `as_given`. `vectors` are embeddings, by
        their column.
        """
        encoded = encode_features(
            sheet, features, " If it holds categories, name it in --categorical."
        )
        texts = [TextFeatures.fit(name, sheet.columns[name]) for name in text_columns]
        limits = ordinary_range(encoded.X)
        unscaled = Scaling(np.empty(0), np.empty(0))
        encoding = cls(features, texts, unscaled, limits, _well_beyond(encoded.X, limits))
        vectors = vectors or {}
        encoding.embeddings = [Embedding.fit(name, each) for name, each in vectors.items()]
        content = fit_content(sheet, text_columns, images, encoders or {})
        encoding.content = [block for block, _ in content]
        for part, at in encoding.parts():
            if isinstance(part, Feature) and part.column in as_given:
                encoding.limits[at] = encoding.code_limits[at] = -np.inf, np.inf
        if found := encoding._blank_outliers(sheet, encoded.X):
            sheet.notes.append(f"{found} They count as blanks, unless --numeric names the column.")
        raw = encoding._joined(sheet, encoded, vectors, [values for _, values in content])
        scaled_with = np.arange(raw.shape[1])
        for part, at in encoding.parts()[len(features) :]:
            if not isinstance(part, ContentBlock) or part.embedding is not None:
                scaled_with[at] = at.start  # The later components are mostly noise.
        encoding.scaling = Scaling.fit(raw).together(scaled_with)
        encoded.X = encoding.scaling.apply(raw)
        return encoding, encoded

    def apply(self, sheet: Sheet, array: Any = None, encoders: Stated | None = None) -> Encoded:
        """`array` is that of --features. `encoders` say where the model's own now are."""
        encoders, used = encoders or {}, {each.kind for each in self.content if each.encoder}
        for kind, name in encoders.items():
            if name and kind not in used:
                raise InputError(f"The model was fitted without {OPTIONS[kind]}, so it takes none.")
        if (array is None) == any(each.column == ARRAY for each in self.embeddings):
            need = "with {}, so it needs that" if array is None else "without {}, so it takes none"
            raise InputError(f"The model was fitted {need.format(ARRAY)}.")
        if missing := [name for name in self.columns if sheet.get(name) is None]:
            raise InputError(
                f"{sheet.name} lacks {listing(map(repr, missing))}, which the model needs. "
                f"It has: {listing(sheet.columns, 30)}."
            )
        encoded = encode_features(sheet, self.features)
        if found := self._blank_outliers(sheet, encoded.X):
            encoded.warnings.append(f"{found} They count as blanks.")
        vectors = {
            name: read_array(array, sheet)
            if name == ARRAY
            else embeddings_in(sheet, sheet.find(name))
            for name in (each.column for each in self.embeddings)
        }
        for text in self.texts:
            sheet.notes += describe_blank_texts(sheet, sheet.find(text.column))
        content = apply_content(self.content, sheet, encoders)
        encoded.X = self.scaling.apply(self._joined(sheet, encoded, vectors, content))
        for feature, (_, block) in zip(self.features, self.parts(), strict=False):
            values = encoded.X[:, block.start]
            if encoded.blanks.get(sheet.find(feature.column)) == len(values):
                encoded.warnings.append(f"Column {feature.column!r} is blank in every row.")
            elif feature.levels is None and _is_far(values):
                encoded.warnings.append(
                    f"Column {feature.column!r} is far outside what training saw, most of all in "
                    f"row {sheet.lines[int(np.abs(values).argmax())]}. Are the units the same?"
                )
        return encoded

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(part.column for part, _ in self.parts() if part.column != ARRAY))

    @property
    def picture_column(self) -> str | None:
        return next((each.column for each in self.content if each.kind == PICTURE), None)

    def parts(self) -> list[tuple[Part, slice]]:
        """Each part, with the features that it became. A column of text has several."""
        parts: list[Part] = [*self.features, *self.texts, *self.embeddings, *self.content]
        ends = np.cumsum([len(part.names) for part in parts]).tolist()
        return [
            (part, slice(end - len(part.names), end)) for part, end in zip(parts, ends, strict=True)
        ]

    def blocks(self) -> Ints:
        """As `Fusion` takes them: the block of each feature, or -1 for a number or a category."""
        blocks = np.full(len(self.scaling.mean), -1)
        for number, (_, at) in enumerate(self.parts()[len(self.features) :]):
            blocks[at] = number
        return blocks

    def signatures(self, X: Floats) -> Floats:
        """A number for each row, which almost any change to the row changes.

        An encoder has no part in it, since its last digits differ from one machine to another.
        """
        weights = np.sin(1.0 + np.arange(X.shape[1]))
        for part, at in self.parts():
            if isinstance(part, ContentBlock) and part.encoder:
                weights[at] = 0.0
        return np.asarray((X * weights).sum(axis=1))

    def are_unusual(self, X: Floats) -> NDArray[np.bool_]:
        """Which rows have a text or picture whose measures are far from those in training."""
        found = np.zeros(len(X), bool)
        for part, at in self.parts():
            if isinstance(part, ContentBlock) and not part.encoder:
                found |= np.abs(X[:, at]).mean(axis=1) > UNUSUAL
        return found

    def _blank_outliers(self, sheet: Sheet, X: Floats) -> str | None:
        """In place. Says which they were."""
        outliers = are_outliers(X, self.limits)
        outliers |= are_outliers(X, self.code_limits) & is_missing_code(X, 3)
        names = [name for feature in self.features for name in feature.names]
        found = describe_outliers(sheet, names, X, outliers)
        X[outliers] = np.nan
        return found

    def _joined(
        self, sheet: Sheet, encoded: Encoded, vectors: Mapping[str, Any], content: list[Floats]
    ) -> Floats:
        """The features of all the parts, in their order. It counts blank embeddings."""
        parts = [text.apply(sheet.columns[sheet.find(text.column)]) for text in self.texts]
        for each in self.embeddings:
            parts.append(each.apply(vectors[each.column]))
            if blanks := int(np.isnan(parts[-1][:, 0]).sum()):
                encoded.blanks[sheet.find(each.column)] = blanks
        return np.hstack([encoded.X, *parts, *content]) if parts or content else encoded.X

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        meta: dict[str, Any] = {
            "features": [{"column": each.column, "levels": each.levels} for each in self.features],
            "texts": [{"column": each.column, "terms": each.terms} for each in self.texts],
        }
        arrays = {"scaling/mean": self.scaling.mean, "scaling/factor": self.scaling.factor}
        arrays |= {"limits": self.limits, "code_limits": self.code_limits}
        for at, text in enumerate(self.texts):
            arrays |= {f"text/{at}/rarity": text.rarity, f"text/{at}/components": text.components}
        for at, each in enumerate(self.embeddings):
            meta.setdefault("embeddings", []).append({"column": each.column})
            arrays[f"embedding/{at}/mean"] = each.mean
            arrays[f"embedding/{at}/components"] = each.components
        for at, block in enumerate(self.content):
            its_meta, its_arrays = block.stored(f"content/{at}")
            meta.setdefault("content", []).append(its_meta)
            arrays |= its_arrays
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
        width = sum(len(feature.names) for feature in features)
        # Format 1 had no limits.
        none = np.tile([-np.inf, np.inf], (width, 1))
        limits, code_limits = (
            arrays.get(key, none).reshape(width, 2) for key in ("limits", "code_limits")
        )
        embeddings = [
            Embedding(
                each["column"], arrays[f"embedding/{at}/mean"], arrays[f"embedding/{at}/components"]
            )
            for at, each in enumerate(meta.get("embeddings", []))
        ]
        content = [
            ContentBlock.restored(each, arrays, f"content/{at}")
            for at, each in enumerate(meta.get("content", []))
        ]
        return cls(features, texts, scaling, limits, code_limits, embeddings, content)
