"""Words are counted and reduced as scikit-learn does it, which earlier saved models rely on."""

import numpy as np
import pytest
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from ordcore.features import words
from ordcore.features.words import Words

ODD = ["Café", "cafe\u0301", "ΟΔΟΣ", "a", "it's", "x_1", "?!", "ﬁne", "a\u00a8b", "熟成した", "İ"]
SPACES = [" ", "  ", "\n", ", ", "\u00a0", "-"]


def texts_of(count, n_words, seed):
    rng = np.random.default_rng(seed)
    known = [*ODD, *("".join(rng.choice(list("abcde"), 4)) for _ in range(n_words))]
    return [
        "".join(word + rng.choice(SPACES) for word in rng.choice(known, rng.integers(1, 12)))
        for _ in range(count)
    ]


@pytest.mark.parametrize(("n_texts", "most"), [(120, 10_000), (300, 40)], ids=["wide", "tall"])
def test_the_features_are_those_of_scikit_learn(monkeypatch, n_texts, most):
    monkeypatch.setattr(words, "MAX_TERMS", most)
    texts, new = sorted(texts_of(n_texts, 200, 0)), [*texts_of(30, 200, 1), "", "zzz"]
    shared = {"strip_accents": "unicode", "min_df": 2, "max_features": most, "sublinear_tf": True}
    kinds = {"token_pattern": r"(?u)\b\w+\b"}, {"analyzer": "char_wb", "ngram_range": (3, 5)}
    theirs = [TfidfVectorizer(**shared, **kind).fit(texts) for kind in kinds]
    known, later = (hstack([each.transform(part) for each in theirs]) for part in (texts, new))
    ours = Words("notes").fit(texts)
    assert ours.terms == [each.get_feature_names_out().tolist() for each in theirs]
    size = min(n_texts // 4, known.shape[1])
    axes = randomized_svd(known, size, n_oversamples=size, n_iter=6, random_state=0)[2]
    np.testing.assert_allclose(ours.transform(new), later @ axes[: ours.width].T, atol=1e-6)


def test_equal_words_give_equal_features_in_any_order_and_company():
    texts = texts_of(100, 50, 0)
    block, turned = Words("notes").fit(texts), [" ".join(text.split()[::-1]) for text in texts]
    np.testing.assert_array_equal(block.transform(texts)[60:], block.transform(turned[60:]))


def test_texts_without_letters_have_only_parts_of_words():
    block = Words("notes").fit(["?!", "?! ...", "...", "?!"])
    assert block.terms[0] == [] and block.transform(["?!", "word"]).tolist()[1] == [0.0]
