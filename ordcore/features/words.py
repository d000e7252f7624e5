"""Free text as a few features: TF-IDF of words and of parts of words, reduced by an SVD.

It gives what scikit-learn's CountVectorizer and randomized_svd do. But importing those takes longer
than a small job, and they split a word anew each time that it occurs. SciPy is also slow to import,
so that waits until there is a text.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count, filterfalse
from typing import Any, Self

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.features.blocks import MAX_COMPONENTS, Block

MAX_TERMS = 10_000
# The vocabulary and the SVD come from at most this many texts.
SAMPLE = 5000
POWER_STEPS = 6


def _parts(token: str) -> list[str]:
    """Three to five characters in a row, which catch inflections and typos."""
    padded = f" {token} "
    return [padded[at : at + size] for size in (3, 4, 5) for at in range(len(padded) - size + 1)]


# The kinds of term in a token, which is what stands between spaces. Saved models rely on these.
TERMS: tuple[Callable[[str], list[str]], ...] = (re.compile(r"\w+").findall, _parts)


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
        texts = sorted(filter(None, values))
        texts, terms, counts = texts[:: len(texts) // SAMPLE + 1], [], []
        in_texts, tokens = _tally(map(_tokens, texts))
        for split in TERMS:
            in_tokens, found = _tally(map(split, tokens))
            chosen, table = _commonest(found, in_texts @ in_tokens)
            terms.append(chosen)
            counts += [table] if chosen else []
        if not counts:
            raise InputError(
                f"No two rows of the text column {self.column!r} have anything in common, so "
                "nothing can be learned from it. Ignore the column."
            )
        idf = 1 + np.log((1 + len(texts)) / (1 + np.concatenate(list(map(_n_texts, counts)))))
        size = max(1, min(MAX_COMPONENTS, len(texts) // 4, len(idf)))
        strength, axes = _leading_axes(_weighted(counts, idf), size)
        kept = axes[strength > 1e-6 * strength[0]].astype(np.float32)
        return replace(self, terms=terms, idf=idf, components=kept)

    @property
    def width(self) -> int:
        return len(self.components)

    def transform(self, values: Sequence[str]) -> Floats:
        parts, axes = [], np.ascontiguousarray(self.components.T, np.float64)
        with progress.steps("Counting words", range(0, len(values), SAMPLE)) as each_start:
            for at in each_start:
                in_texts, tokens = _tally(map(_tokens, values[at : at + SAMPLE]))
                counts = [
                    in_texts @ _tally_known(map(split, tokens), terms)
                    for split, terms in zip(TERMS, self.terms, strict=True)
                    if terms
                ]
                parts.append(_weighted(counts, self.idf) @ axes)
        return np.vstack(parts)


def _tokens(text: str) -> list[str]:
    """In lower case, and without accents."""
    text = text.lower()
    if not text.isascii():
        text = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    return text.split()


def _tally(rows: Iterable[list[str]]) -> tuple[Any, list[str]]:
    """A sparse table of how often each row has each string; and the strings of its columns."""
    column: dict[str, int] = defaultdict(count().__next__)
    return _table([list(map(column.__getitem__, row)) for row in rows], len(column)), list(column)


def _tally_known(rows: Iterable[list[str]], terms: list[str]) -> Any:
    """With a column for each of the terms."""
    column = dict(zip(terms, count()))
    return _table([[column[each] for each in row if each in column] for row in rows], len(terms))


def _table(rows: list[list[int]], width: int) -> Any:
    """How often each row names each column."""
    from scipy.sparse import csr_array

    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones_like(columns), columns, starts), (len(rows), width))


def _commonest(terms: list[str], counts: Any) -> tuple[list[str], Any]:
    """Of the terms that two texts have: the commonest, sorted, and their columns of the counts."""
    kept = np.array(sorted(np.flatnonzero(_n_texts(counts) > 1), key=terms.__getitem__), np.int64)
    kept = kept[np.sort(np.argsort(-counts.sum(axis=0)[kept])[:MAX_TERMS])]
    return [terms[at] for at in kept], counts[:, kept]


def _n_texts(counts: Any) -> Ints:
    """How many have each term."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _weighted(counts: list[Any], idf: Floats) -> Any:
    """Each kind of term gives a row of length 1."""
    from scipy.sparse import hstack

    blocks, start = [], 0
    for block in counts:
        # Turning it twice is the quickest way to sort each row, so that equal counts round alike.
        weights = block.tocsc().astype(np.float64).tocsr()
        weights.data = (1 + np.log(weights.data)) * idf[start + weights.indices]
        lengths = np.sqrt(weights.power(2).sum(axis=1))
        weights.data /= np.repeat(lengths, np.diff(weights.indptr))
        blocks.append(weights)
        start += block.shape[1]
    return hstack(blocks, format="csr")


def _leading_axes(weights: Any, size: int) -> tuple[Floats, Floats]:
    """The largest singular values and their right vectors, by Halko's randomised method."""
    from scipy.linalg import lu, qr, svd

    is_wide = weights.shape[0] < weights.shape[1]
    tall = (weights.T if is_wide else weights).tocsr()
    probes = np.random.RandomState(0).normal(size=(tall.shape[1], 2 * size))
    for _ in range(POWER_STEPS):
        probes = lu(tall.T @ (tall @ probes), permute_l=True)[0]
    basis = qr(tall @ probes, mode="economic")[0]
    short, strength, turn = svd(tall.T @ basis, full_matrices=False)
    short, long = short[:, :size], basis @ turn[:size].T
    of_texts, of_terms = (short, long) if is_wide else (long, short)
    signs = np.sign(of_texts[np.abs(of_texts).argmax(axis=0), np.arange(of_texts.shape[1])])
    return strength[:size], (of_terms * signs).T
