"""Texts as vectors. A long text is read whole, in pieces, whose vectors are averaged."""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.features.embedding_cache import BATCH, cached_vectors, text_hash
from ordcore.features.encoders.loading import NO_CODE, WEIGHTS, best_device, load_whole, loading
from ordcore.features.encoders.source import Encoder
from ordcore.features.text_measures import tidied
from ordcore.inputs.tables.numbers import is_blank

# Saved models rely on how texts are cut and averaged. Another way would need a new version.
VERSION = 1
# Some models take far more, but need memory by the square of it.
MAX_TOKENS = 512
# The e5 models were trained with a prefix, and their cards ask for this one to make features. The
# "instruct" ones want a description of the task instead.
E5_PREFIX = "query: "
_E5_NAME = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)
# The fingerprints of the two that the docs recommend, e5-small-v2 and e5-base-v2, begin so.
_E5_FILES = ("542e48d2a5f99711", "fb263a1bb6aacbbd")
_E5_CARD = b'"query: " prefix if you want to use embeddings as features'


def prefix_for(encoder: Encoder) -> str:
    """What a new fit puts before each text. It is stored, since a folder may be renamed.

    No setting of an e5 model says what it is, so it is known by its name, its files or its card.
    """
    name, card = Path(encoder.name), encoder.folder / "README.md"
    if name.parent.name == "snapshots":  # In Hugging Face's cache: MODEL/snapshots/COMMIT.
        name = name.parents[1]
    # The card is not fetched, so whether the cache happens to have it must not matter.
    card_asks = not encoder.revision and card.is_file() and _E5_CARD in card.read_bytes()
    is_known = _E5_NAME.search(name.name) or encoder.fingerprint.startswith(_E5_FILES)
    return E5_PREFIX if is_known or card_asks else ""


def embed_texts(encoder: Encoder, texts: Sequence[str], prefix: str = "") -> NDArray[np.float32]:
    """A row for each text. A blank is read as an empty text. Each piece gets the `prefix`."""
    cleaned = ["" if is_blank(text) else tidied(text) for text in texts]
    # Texts of like length share a batch, which saves padding.
    distinct = sorted(set(cleaned), key=lambda text: (len(text), text))
    load = cache(lambda: _load(encoder))

    def embed(places: Sequence[int]) -> Floats:
        return _embed(load(), [distinct[at] for at in places], prefix)

    maker = f"text-{VERSION}-{encoder.fingerprint[:32]}"
    maker += f"-{text_hash(prefix)[:8]}" if prefix else ""
    vectors = cached_vectors(maker, list(map(text_hash, distinct)), embed, "Encoding texts")
    place = {text: at for at, text in enumerate(distinct)}
    return vectors[[place[text] for text in cleaned]]


def _load(encoder: Encoder) -> Any:
    if (encoder.folder / "preprocessor_config.json").exists():
        raise InputError(f"The encoder {encoder.name} is not for texts. Is it an image encoder?")
    with loading(encoder, "texts"):
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(
            str(encoder.folder), device=best_device(), model_kwargs=dict(WEIGHTS), **NO_CODE
        )
        if model.transformers_model is None:
            raise ValueError("it is not a transformer.")
        # sentence-transformers does not say whether it found all the weights.
        load_whole(type(model.transformers_model), _transformer_folder(encoder))
        # Without its files, the library makes up a tokenizer that knows no word.
        if len(model.tokenizer) <= len(model.tokenizer.all_special_ids) + 1:
            raise ValueError("it lacks its tokenizer's files.")
        _embed(model, ["A first text shows whether it works."])
    return model


def _transformer_folder(encoder: Encoder) -> Path:
    modules = encoder.folder / "modules.json"
    return encoder.folder / (
        json.loads(modules.read_bytes())[0]["path"] if modules.exists() else ""
    )


def _embed(model: Any, texts: list[str], prefix: str = "") -> Floats:
    limit = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    limit -= len(model.tokenizer.tokenize(prefix))
    pieces = [split_text(text, model.tokenizer, limit) for text in texts]
    flat = [piece for each in pieces for piece in each]
    vectors = model.encode(flat, prompt=prefix or None, batch_size=BATCH, show_progress_bar=False)
    ends = np.cumsum([len(each) for each in pieces])
    return np.array([part.mean(axis=0) for part in np.split(vectors, ends[:-1])])


def split_text(text: str, tokenizer: Any, limit: int) -> list[str]:
    """The fewest pieces of about equal length that each fit in `limit` tokens."""
    tokens = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    starts = [start for start, _ in tokens["offset_mapping"]]
    room = limit - tokenizer.num_special_tokens_to_add()
    if len(starts) <= room:
        return [text]
    # A tenth is kept spare, so that each cut can move back to the start of its word.
    spare = room // 10
    count = -(-len(starts) // (room - spare))
    cuts = []
    for even in (len(starts) * at // count for at in range(1, count)):
        near = (starts[at] for at in range(even, even - spare, -1))
        cuts.append(next((at for at in near if " " in text[at - 1 : at + 1]), starts[even]))
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]
