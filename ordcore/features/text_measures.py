"""Plain measures of how a text is written, such as its length and variety of words."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.inputs.tables.numbers import is_blank

# Saved models rely on these. Other measures would need a new version beside this one.
VERSION = 1
NAMES = (
    *("characters", "words", "different words", "variety of words", "word length", "long words"),
    *("sentences", "sentence length", "paragraphs", "commas", "other punctuation"),
    *("exclamations and questions", "capitals", "sentences without a capital", "digits"),
)
LONG_WORD = 7
# Variety falls with length, so it is measured in stretches of this many words.
STRETCH = 50
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:['\u2019][^\W{_UNSPACED}]+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n\u3002\uff01\uff1f]")


def measure_texts(texts: Sequence[str]) -> Floats:
    """A row for each text, and a column for each of NAMES. A blank is a text of no length."""
    return np.array([_measures("" if is_blank(text) else text) for text in texts])


def tidied(text: str) -> str:
    """Spacing, and the way that accents are stored, differ from one program's file to another's."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _measures(written: str) -> list[float]:
    paragraphs = [tidied(line) for line in written.splitlines() if line.strip()]
    text = "\n".join(paragraphs)
    words = _WORD.findall(text.casefold())
    sentences = [each for each in _SENTENCE_END.split(text) if _WORD.search(each)]
    n_words, n_sentences = max(len(words), 1), max(len(sentences), 1)
    size = min(STRETCH, n_words)
    starts = [*range(0, n_words - size, size), n_words - size]
    marks = len(re.findall(r"[^\w\s.,!?]", text)), len(re.findall("[!?]", text))
    # Logarithms and roots keep a few extreme texts from setting the scale.
    return [
        *np.log1p([len(text), len(words), len(set(words))]),
        fmean(len(set(words[at : at + size])) / size for at in starts),
        np.log1p(sum(map(len, words)) / n_words),
        sum(len(word) >= LONG_WORD for word in words) / n_words,
        *np.log1p([len(sentences), len(words) / n_sentences, len(paragraphs)]),
        *np.sqrt(np.array([text.count(","), *marks]) / n_words),
        np.sqrt(sum(map(str.isupper, text)) / max(len(text), 1)),
        sum(each[0].islower() for each in sentences) / n_sentences,
        np.sqrt(sum(map(str.isdigit, text)) / max(len(text), 1)),
    ]
