"""The blocks of features that come from an item's text or picture, beside TF-IDF."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.core.messages import announced
from ordcore.features import picture_measures, text_measures
from ordcore.features.encoders import pictures as picture_encoders
from ordcore.features.encoders import texts as text_encoders
from ordcore.features.encoders.source import Encoder, describe_encoder, find_encoder, require_extra
from ordcore.inputs.embeddings import Embedding
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.tables.sheet import Sheet

# The kinds of content. Model files hold these words.
TEXT, PICTURE = "text", "picture"
OPTIONS = {TEXT: "--encoder", PICTURE: "--image-encoder"}
# How the features are computed, by their kind and whether an encoder makes them.
VERSIONS = {
    (TEXT, False): text_measures.VERSION,
    (TEXT, True): text_encoders.VERSION,
    (PICTURE, False): picture_measures.VERSION,
    (PICTURE, True): picture_encoders.VERSION,
}
# For each kind, an encoder as the user named it, or None.
Stated = Mapping[str, str | None]


class SavedEncoder(NamedTuple):
    """What a model file keeps of an `Encoder`."""

    name: str
    revision: str
    fingerprint: str

    def __str__(self) -> str:
        return describe_encoder(*self)

    def find(self, stated: str | None, option: str) -> Encoder:
        """That very encoder, from where it was or from where the user now says that it is."""
        if stated is None and not self.revision and not os.path.isdir(self.name):
            raise InputError(
                f"The model was fitted with the encoder in {self.name}, which is not there. Name "
                f"its folder in {option}."
            )
        if stated in (None, self.name):
            stated = f"{self.name}@{self.revision}" if self.revision else self.name
        found = find_encoder(str(stated))
        if found.fingerprint != self.fingerprint:
            raise InputError(
                f"The model was fitted with the encoder {self}, and {found} is another. Name the "
                f"same one in {option}, or run `ordcore grade` again with the new one."
            )
        return found


@dataclass(frozen=True)
class ContentBlock:
    """A column's plain measures; or with an `encoder`, the components of its embedding."""

    column: str
    kind: str
    encoder: SavedEncoder | None = None
    embedding: Embedding | None = None
    # Which of an image encoder's layers it is, or "".
    layer: str = ""

    @property
    def names(self) -> list[str]:
        if self.embedding is not None:
            return self.embedding.names
        return list(text_measures.NAMES if self.kind == TEXT else picture_measures.NAMES)

    @property
    def title(self) -> str:
        encoded = f"encoder's {self.layer}" if self.layer else "encoder"
        return f"{self.column} ({encoded if self.encoder else 'measures'})"

    def stored(self, prefix: str) -> tuple[dict[str, Any], Arrays]:
        meta: dict[str, Any] = {"column": self.column, "kind": self.kind}
        meta["version"] = VERSIONS[self.kind, self.encoder is not None]
        if self.encoder is None or self.embedding is None:
            return meta, {}
        name, revision, fingerprint = self.encoder
        meta["encoder"] = {"name": name, "revision": revision, "fingerprint": fingerprint}
        meta["layer"] = self.layer
        arrays = {"mean": self.embedding.mean, "components": self.embedding.components}
        return meta, {f"{prefix}/{key}": array for key, array in arrays.items()}

    @classmethod
    def restored(cls, meta: Mapping[str, Any], arrays: Arrays, prefix: str) -> Self:
        block = cls(meta["column"], meta["kind"])
        if meta["version"] != VERSIONS[block.kind, "encoder" in meta]:
            raise InputError(
                f"The model has features of column {block.column!r} that this release cannot "
                "compute. Upgrade ordcore."
            )
        if (kept := meta.get("encoder")) is None:
            return block
        record = SavedEncoder(kept["name"], kept["revision"], kept["fingerprint"])
        parts = arrays[f"{prefix}/mean"], arrays[f"{prefix}/components"]
        embedding = Embedding(block.column, *parts)
        return replace(block, encoder=record, embedding=embedding, layer=meta["layer"])


def check_encoders(stated: Stated, has_texts: bool, has_pictures: bool) -> None:
    if stated.get(TEXT) and not has_texts:
        raise InputError("--encoder reads texts, so say which columns have them: --text COL.")
    if stated.get(PICTURE) and not has_pictures:
        raise InputError("--image-encoder needs pictures: --images COL, or a folder as the items.")
    if any(stated.values()):
        require_extra()


def fit_content(
    sheet: Sheet, texts: Sequence[str], images: str | None, stated: Stated
) -> list[tuple[ContentBlock, Floats]]:
    """Each block, with its features. The measures come first, as they find a broken picture."""
    columns = dict.fromkeys(texts, TEXT) | ({images: PICTURE} if images else {})
    encoders = {kind: find_encoder(name) for kind, name in stated.items() if name}
    fitted = [(ContentBlock(*each), _measures(sheet, *each)) for each in columns.items()]
    for column, kind in columns.items():
        if encoder := encoders.get(kind):
            record = SavedEncoder(encoder.name, encoder.revision, encoder.fingerprint)
            for layer, vectors in _vectors(sheet, column, kind, encoder).items():
                embedding = Embedding.fit(column, vectors)
                block = ContentBlock(column, kind, record, embedding, layer)
                fitted.append((block, embedding.apply(vectors)))
    return fitted


def apply_content(blocks: Sequence[ContentBlock], sheet: Sheet, stated: Stated) -> list[Floats]:
    """Each block's features for new items."""
    records = {block.kind: block.encoder for block in blocks if block.encoder}
    encoders = {kind: each.find(stated.get(kind), OPTIONS[kind]) for kind, each in records.items()}
    vectors: dict[str, dict[str, Any]] = {}
    features = []
    for block in blocks:
        column = sheet.find(block.column)
        if block.embedding is None:
            features.append(_measures(sheet, column, block.kind))
            continue
        if column not in vectors:
            vectors[column] = _vectors(sheet, column, block.kind, encoders[block.kind])
        features.append(block.embedding.apply(vectors[column][block.layer]))
    return features


def _measures(sheet: Sheet, column: str, kind: str) -> Floats:
    if kind == TEXT:
        return text_measures.measure_texts(sheet.columns[column])
    return picture_measures.measure_pictures(pictures_in(sheet, column))


def _vectors(sheet: Sheet, column: str, kind: str, encoder: Encoder) -> dict[str, Any]:
    """By `ContentBlock.layer`."""
    with announced(f"Encoding column {column!r} with {encoder}"):
        if kind == TEXT:
            return {"": text_encoders.embed_texts(encoder, sheet.columns[column])}
        return picture_encoders.embed_pictures(encoder, pictures_in(sheet, column))
