"""Encode a dataset's texts and pictures, for a run and later for its models' new items."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ordcore.features.encoders.pictures import embed_pictures
from ordcore.features.encoders.source import Encoder
from ordcore.features.encoders.texts import embed_texts
from ordcore.inputs.pictures import Picture


def embed_columns(
    texts: Mapping[str, Sequence[str]],
    pictures: Mapping[str, Sequence[Picture]],
    encoders: Mapping[str, Encoder],
) -> dict[str, NDArray[np.float32]]:
    """As `Dataset.embeddings` holds them. `encoders` go by their keys in the config."""
    embeddings = {}
    if encoder := encoders.get("encoder"):
        embeddings = {column: embed_texts(encoder, cells) for column, cells in texts.items()}
    if encoder := encoders.get("image_encoder"):
        for column, files in pictures.items():
            for layer, vectors in embed_pictures(encoder, files).items():
                embeddings[f"{column}, {layer}"] = vectors
    return embeddings
