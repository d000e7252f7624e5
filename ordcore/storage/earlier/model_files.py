"""Model files of formats 1 and 3, which listed each kind of feature under a key of its own."""

from typing import Any

import numpy as np

from ordcore.core.files import Arrays, under
from ordcore.core.likeness import FAR, Profile
from ordcore.features.blocks import Block, Category, Embedding, Encoded, Measures, Number
from ordcore.features.words import Words
from ordcore.storage.blocks import stored_blocks

# Format 1 had none of these.
_ADDED_IN_FORMAT_3: dict[str, Any] = {
    "group_column": None,
    "ids_by_group": False,
    "error_on_new": None,
    "review_cutoff": None,
    "unlikely_labels": {},
    "embeddings": [],
    "content": [],
}


def upgrade_model(meta: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    meta, encoders = _ADDED_IN_FORMAT_3 | meta | {"has_optional_answers": False}, {}
    blocks: list[Block] = []
    for each in meta["features"]:
        if each["levels"] is None:
            at = sum(block.width for block in blocks)
            limits = {key: _limits(arrays, key, at) for key in ("limits", "code_limits")}
            blocks.append(Number(each["column"], False, **limits))
        else:
            blocks.append(Category(each["column"], each["levels"]))
    for at, each in enumerate(meta["texts"]):
        learned = under(f"text/{at}", arrays)
        blocks.append(
            Words(each["column"], each["terms"], learned["rarity"], learned["components"])
        )
    for at, each in enumerate(meta["embeddings"]):
        blocks.append(Embedding(each["column"], **under(f"embedding/{at}", arrays)))
    for at, each in enumerate(meta["content"]):
        column, content, version = each["column"], each["kind"], each["version"]
        if "encoder" in each:
            learned = under(f"content/{at}", arrays)
            block = Encoded(
                column, content=content, version=version, layer=each["layer"], **learned
            )
            blocks.append(block)
            encoders[block.option] = each["encoder"]
        else:
            blocks.append(Measures(column, content, {"text": 15, "picture": 16}[content], version))
    entries, more = stored_blocks(blocks)
    is_number = np.repeat([isinstance(b, Number) for b in blocks], [b.width for b in blocks])
    for name, is_tested in (("profile", is_number), ("score_profile", [False])):
        more |= {f"{name}/{key}": each for key, each in _profile(is_tested)._asdict().items()}
    return meta | {"blocks": entries, "encoders": encoders}, arrays | more


def _profile(is_number: Any) -> Profile:
    """All that is known of the items is that each number was standardised.

    So only the mean of a number is tested, with room for a skewed one and for few items.
    """
    width, spreads = len(is_number), np.full((len(is_number), 2), np.inf)
    spreads[np.flatnonzero(is_number), 0] = 1.0
    # Far values count for less, as they do by rank.
    knots, scores = (np.tile(each, (width, 1)) for each in ([-50, -3, 3, 50], [-FAR, -3, 3, FAR]))
    return Profile(
        knots, scores, np.zeros((width, 2)), spreads, np.ones((width, 2)), np.array(50.0)
    )


def _limits(arrays: Arrays, key: str, at: int) -> list[float] | None:
    """Format 1 had none, and format 3 had infinite ones for none."""
    limits = arrays[key].reshape(-1, 2)[at] if key in arrays else np.array([np.inf])
    return limits.tolist() if np.isfinite(limits).all() else None
