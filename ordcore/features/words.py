"""Free text as a few features: TF-IDF of words and of parts of words, reduced by an SVD.

SciPy and scikit-learn are slow to import, so that waits until there is a text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.features.blocks import MAX_COMPONENTS, Block

MAX_TERMS = 10_000
# The vocabulary and the SVD come from at most this many texts.
SAMPLE = 5000
# Stated in full, since saved models rely on them. Parts of words catch inflections and typos.
PLAIN = {"lowercase": True, "strip_accents": "unicode"}
TERMS: tuple[dict[str, Any], ...] = (
    PLAIN | {"token_pattern": r"(?u)\b\w+\b"},
    PLAIN | {"analyzer": "char_wb", "ngram_range": (3, 5)},
)


@dataclass(frozen=True)
class Words(Block):
    """Its values are the texts, with "" for a blank."""

    KIND = "words"
    IS_SCALED_TOGETHER = True

    # For each of TERMS, its vocabulary.
    terms: list[list[str]] = field(default_factory=list)
    idf: Floats = field(default_factory=partial(np.empty, 0))
    components: Floats = field(default_factory=partial(np.empty, 0))

    def fit(self, values: Sequence[str]) -> Self:
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.utils.extmath import randomized_svd

        texts = sorted(filter(None, values))
        texts, terms, counts = texts[:: len(texts) // SAMPLE + 1], [], []
        for kind in TERMS:
            counter = CountVectorizer(min_df=2, max_features=MAX_TERMS, **kind)
            try:
                counts.append(counter.fit_transform(texts))
                terms.append(counter.get_feature_names_out().tolist())
            except ValueError:  # No term of this kind occurs twice.
                terms.append([])
        if not counts:
            raise InputError(
                f"No two rows of the text column {self.column!r} have anything in common, so "
                "nothing can be learned from it. Ignore the column."
            )
        idf = 1 + np.log((1 + len(texts)) / (1 + hstack(counts).getnnz(axis=0)))
        size = max(1, min(MAX_COMPONENTS, len(texts) // 4, len(idf)))
        weights = _weighted(counts, idf)
        _, strength, axes = randomized_svd(
            weights, size, n_oversamples=size, n_iter=6, random_state=0
        )
        kept = axes[strength > 1e-6 * strength[0]].astype(np.float32)
        return replace(self, terms=terms, idf=idf, components=kept)

    @property
    def width(self) -> int:
        return len(self.components)

    def transform(self, values: Sequence[str]) -> Floats:
        from sklearn.feature_extraction.text import CountVectorizer

        parts = []
        counters = [
            CountVectorizer(vocabulary=terms, **kind)
            for kind, terms in zip(TERMS, self.terms, strict=True)
            if terms
        ]
        with progress.steps("Counting words", range(0, len(values), SAMPLE)) as each_start:
            for at in each_start:
                counts = [counter.transform(values[at : at + SAMPLE]) for counter in counters]
                parts.append(_weighted(counts, self.idf) @ self.components.T)
        return np.vstack(parts)


def _weighted(counts: list[Any], idf: Floats) -> Any:
    """Each kind of term gives a row of length 1."""
    from scipy.sparse import hstack
    from sklearn.preprocessing import normalize

    blocks, start = [], 0
    for block in counts:
        weights = block.astype(np.float64)
        weights.data = (1 + np.log(weights.data)) * idf[start + weights.indices]
        blocks.append(normalize(weights))
        start += block.shape[1]
    return hstack(blocks, format="csr")
