"""The features that a fold learns from its training rows: components of texts and embeddings."""

from collections.abc import Mapping, Sequence
from typing import Any

from ordcore.core.arrays import Floats, Ints
from ordcore.datasets.dataset import Dataset


class Components:
    """Learned from `rows` alone."""

    def __init__(self, dataset: Dataset, rows: Ints) -> None:
        self._of_texts, self._of_embeddings = [], []
        if dataset.texts or dataset.embeddings:
            # scikit-learn is slow to import.
            from ordcore.features.words import TextFeatures
            from ordcore.inputs.embeddings import Embedding

            for column, cells in dataset.texts.items():
                self._of_texts.append(TextFeatures.fit(column, [cells[row] for row in rows]))
            for column, vectors in dataset.embeddings.items():
                self._of_embeddings.append(Embedding.fit(column, vectors[rows]))

    def apply(
        self, texts: Mapping[str, Sequence[str]], embeddings: Mapping[str, Any]
    ) -> list[Floats]:
        """Those of each text column, and then of each embedding."""
        return [
            *(each.apply(texts[each.column]) for each in self._of_texts),
            *(each.apply(embeddings[each.column]) for each in self._of_embeddings),
        ]


def learn_components(dataset: Dataset, rows: Ints) -> list[Floats]:
    """Of every row, as learned from `rows`."""
    return Components(dataset, rows).apply(dataset.texts, dataset.embeddings)
