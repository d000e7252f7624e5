"""Choose the blocks of features for a table's columns, and read their values."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.errors import InputError, listing
from ordcore.core.messages import announced
from ordcore.features import picture_measures, text_measures
from ordcore.features.blocks import (
    PICTURE,
    TEXT,
    Block,
    Category,
    Embedding,
    Encoded,
    Measures,
    Number,
)
from ordcore.features.encoders import pictures as picture_encoders
from ordcore.features.encoders import texts as text_encoders
from ordcore.features.encoders.source import Encoder
from ordcore.features.encoding import RawFeatures
from ordcore.features.unusual import note_outliers
from ordcore.features.words import Words
from ordcore.inputs.embeddings import ARRAY, embeddings_in, holds_embeddings, read_array
from ordcore.inputs.pictures import pictures_in
from ordcore.inputs.roles import Roles
from ordcore.inputs.tables import columns
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet

# By the option that names each: "encoder" or "image_encoder".
Encoders = Mapping[str, Encoder]
# The newest version of the code that gives a block its values, by the block's kind and content.
VERSIONS = {
    (Measures.KIND, TEXT): text_measures.VERSION,
    (Measures.KIND, PICTURE): picture_measures.VERSION,
    (Encoded.KIND, TEXT): text_encoders.VERSION,
    (Encoded.KIND, PICTURE): picture_encoders.VERSION,
}


def choose_blocks(
    sheet: Sheet, roles: Roles, encoders: Encoders, has_array: bool = False
) -> list[Block]:
    """The sheet's notes say what was left out."""
    stated = roles.numeric + roles.categorical
    lists = [name for name in roles.others if name not in stated and holds_embeddings(sheet, name)]
    tabular = tabular_blocks(sheet, [name for name in roles.others if name not in lists], roles)
    embeddings = [Embedding(name) for name in [*lists, *([ARRAY] if has_array else [])]]
    words = [Words(name) for name in roles.texts]
    return [*tabular, *words, *embeddings, *content_blocks(roles.texts, roles.images, encoders)]


def tabular_blocks(sheet: Sheet, names: Sequence[str], roles: Roles) -> list[Block]:
    """The numbers and categories among `names`."""
    blocks: list[Block] = []
    stated = dict.fromkeys(roles.numeric, "number") | dict.fromkeys(roles.categorical, "category")
    numeric, categorical = sheet.option("numeric"), sheet.option("categorical")
    for name in names:
        kind = stated.get(name) or columns.kind_of(sheet, name)
        if kind == "number":
            blocks.append(Number(name, keeps_outliers=name in stated))
        elif kind == "category":
            columns.require_few_levels(sheet, name)
            blocks.append(Category(name))
        elif kind == "empty":
            sheet.notes.append(f"Column {name!r} is empty: left out.")
        elif kind == "date":
            sheet.notes.append(
                f"Column {name!r} holds dates or times, such as {max(sheet.columns[name])!r}: left "
                f"out. To use it, name it in {categorical}, or if they are numbers in {numeric}."
            )
        else:
            looks = "an id" if kind == "id" else "a row number"
            sheet.notes.append(
                f"Column {name!r} looks like {looks}: left out. To use it, name it in {numeric}."
            )
    return blocks


def content_blocks(texts: Sequence[str], images: Sequence[str], encoders: Encoders) -> list[Block]:
    """The measures come first, as they find a broken picture sooner than an encoder does."""
    blocks: list[Block] = []
    for content, names, code in ((TEXT, texts, text_measures), (PICTURE, images, picture_measures)):
        blocks += [Measures(name, content, len(code.NAMES), code.VERSION) for name in names]
    for name in texts if "encoder" in encoders else []:
        prefix = text_encoders.prefix_for(encoders["encoder"])
        blocks.append(Encoded(name, content=TEXT, version=text_encoders.VERSION, prefix=prefix))
    for name, layer in product(
        images if "image_encoder" in encoders else [], picture_encoders.LAYERS
    ):
        blocks.append(Encoded(name, content=PICTURE, version=picture_encoders.VERSION, layer=layer))
    return blocks


def read_features(
    sheet: Sheet, blocks: Sequence[Block], encoders: Encoders, array: Any = None
) -> RawFeatures:
    """For training or for new items. `array` is that of --features."""
    if missing := [name for name in columns_of(blocks) if sheet.get(name) is None]:
        raise InputError(
            f"{sheet.name} lacks {listing(map(repr, missing))}, which the model needs. "
            f"It has: {listing(sheet.columns, 30)}."
        )

    @cache
    def encoded(name: str, option: str, version: int, prefix: str) -> dict[str, Any]:
        """The vectors of each layer."""
        encoder, after = encoders[option], f", after the prefix {prefix!r}" if prefix else ""
        with announced(f"Encoding column {name!r} with {encoder}{after}"):
            if option == "encoder":
                return {"": text_encoders.embed_texts(encoder, sheet.columns[name], prefix)}
            return picture_encoders.embed_pictures(encoder, pictures_in(sheet, name), version)

    def values_of(block: Block) -> Any:
        if block.column == ARRAY:
            return read_array(array, sheet)
        name = sheet.find(block.column)
        match block:
            case Number():
                advice = f" If it holds categories, name it in {sheet.option('categorical')}."
                return columns.numbers_in(sheet, name, "" if block.code_limits else advice)
            case Category():
                return np.array(columns.categories_in(sheet, name, block.levels or ()), object)
            case Words():
                return _texts(sheet, name)
            case Measures() | Encoded() if block.version > VERSIONS[block.KIND, block.content]:
                raise InputError(
                    f"The model has features of column {name!r} that this release cannot "
                    "compute. Upgrade ordcore."
                )
            case Measures() if block.content == TEXT:
                return text_measures.measure_texts(sheet.columns[name])
            case Measures():
                return picture_measures.measure_pictures(pictures_in(sheet, name), block.version)
            case Encoded():
                return encoded(name, block.option, block.version, block.prefix)[block.layer]
            case Embedding():
                return embeddings_in(sheet, name)
        raise InputError(f"The features of {name!r} cannot be read from a table. Pass an array.")

    return RawFeatures(list(blocks), list(map(values_of, blocks)), sheet.n_rows)


def read_privileged(sheet: Sheet, roles: Roles) -> RawFeatures:
    """The sheet's notes name any outliers among them."""
    raw = read_features(sheet, tabular_blocks(sheet, roles.privileged, roles), {})
    note_outliers(sheet, raw.fitted())
    return raw


def columns_of(blocks: Sequence[Block]) -> list[str]:
    return list(dict.fromkeys(block.column for block in blocks if block.column != ARRAY))


def _texts(sheet: Sheet, name: str) -> NDArray[Any]:
    texts = np.array(["" if is_blank(cell) else cell for cell in sheet.columns[name]], object)
    if blank := [sheet.lines[row] for row in np.flatnonzero(texts == "").tolist()]:
        sheet.notes.append(
            f"Column {name!r} has no text in these rows, which count as empty texts: "
            f"{listing(blank, 5)}."
        )
    return texts
