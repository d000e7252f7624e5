"""Which items the study of real votes scores beside the held-out ones."""

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.datasets.dataset import Dataset


def compared_items(dataset: Dataset, train: Ints, n_labels: int) -> Ints:
    """The training items that have votes and no label."""
    assert dataset.votes is not None
    votes = dataset.votes.among(train)
    return np.intersect1d(train[n_labels:], [votes.first, votes.second])
