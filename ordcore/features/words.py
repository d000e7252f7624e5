"""Free text as a few features: TF-IDF of words and of parts of words, reduced by an SVD.

SciPy and scikit-learn are slow to import, so that waits until there is a text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError, listing
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.sheet import Sheet

MAX_COMPONENTS = 100
MAX_TERMS = 10_000
# The vocabulary and the SVD come from at most this many texts.
SAMPLE = 5000
# Stated in full, since saved models rely on them. Parts of words catch inflections and typos.
PLAIN = {"lowercase": True, "strip_accents": "unicode"}
KINDS: tuple[dict[str, Any], ...] = (
    PLAIN | {"token_pattern": r"(?u)\b\w+\b"},
    PLAIN | {"analyzer": "char_wb", "ngram_range": (3, 5)},
)


@dataclass(frozen=True)
class TextFeatures:
    column: str
    # For each of KINDS, its vocabulary.
    terms: list[list[str]]
    rarity: Floats
    components: Floats

    @classmethod
    def fit(cls, column: str, texts: Sequence[str]) -> Self:
        """It uses no grades, and row order does not matter."""
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.utils.extmath import randomized_svd

        texts = sorted(text for text in texts if not is_blank(text))
        texts, terms, counts = texts[:: len(texts) // SAMPLE + 1], [], []
        for kind in KINDS:
            counter = CountVectorizer(min_df=2, max_features=MAX_TERMS, **kind)
            try:
                counts.append(counter.fit_transform(texts))
                terms.append(counter.get_feature_names_out().tolist())
            except ValueError:  # No term of this kind occurs twice.
                terms.append([])
        if not counts:
            raise InputError(
                f"No two rows of the text column {column!r} have anything in common, so nothing "
                "can be learned from it. Ignore the column."
            )
        rarity = 1 + np.log((1 + len(texts)) / (1 + hstack(counts).getnnz(axis=0)))
        size = max(1, min(MAX_COMPONENTS, len(texts) // 4, len(rarity)))
        weights = _weighted(counts, rarity)
        _, strength, axes = randomized_svd(
            weights, size, n_oversamples=size, n_iter=6, random_state=0
        )
        return cls(column, terms, rarity, axes[strength > 1e-6 * strength[0]].astype(np.float32))

    @property
    def names(self) -> list[str]:
        return [f"{self.column} {at + 1}" for at in range(len(self.components))]

    def apply(self, texts: Sequence[str]) -> Floats:
        from sklearn.feature_extraction.text import CountVectorizer

        cleaned, parts = ["" if is_blank(text) else text for text in texts], []
        counters = [
            CountVectorizer(vocabulary=terms, **kind)
            for kind, terms in zip(KINDS, self.terms, strict=True)
            if terms
        ]
        with progress.steps("Counting words", range(0, len(cleaned), SAMPLE)) as each_start:
            for at in each_start:
                counts = [counter.transform(cleaned[at : at + SAMPLE]) for counter in counters]
                parts.append(_weighted(counts, self.rarity) @ self.components.T)
        return np.vstack(parts)


def describe_blank_texts(sheet: Sheet, column: str) -> list[str]:
    """A note, if there are any."""
    blank = [row for row, cell in enumerate(sheet.columns[column]) if is_blank(cell)]
    if not blank:
        return []
    rows = listing((str(sheet.lines[row]) for row in blank), 5)
    return [f"Column {column!r} has no text in these rows, which count as empty texts: {rows}."]


def _weighted(counts: list[Any], rarity: Floats) -> Any:
    """Each kind of term gives a row of length 1."""
    from scipy.sparse import hstack
    from sklearn.preprocessing import normalize

    blocks, start = [], 0
    for block in counts:
        weights = block.astype(np.float64)
        weights.data = (1 + np.log(weights.data)) * rarity[start + weights.indices]
        blocks.append(normalize(weights))
        start += block.shape[1]
    return hstack(blocks, format="csr")
