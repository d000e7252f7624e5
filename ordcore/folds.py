"""Stratified folds, and random streams that do not depend on what ran before."""

import hashlib
from typing import Any

import numpy as np

from ordcore.errors import InputError
from ordcore.solvers.arrays import Ints


def stream(*names: object) -> np.random.Generator:
    """A generator that depends on `names` alone, such as the seed, a dataset and a fold."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "big"))


def as_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state must be a whole number from 0, not {random_state!r}."
        ) from None


def deal(grade: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each row: shuffle, sort stably by grade, and deal round-robin."""
    order = rng.permutation(len(grade))
    order = order[np.argsort(grade[order], kind="stable")]
    fold = np.empty(len(grade), np.int64)
    fold[order] = np.arange(len(grade)) % n_folds
    return fold


def stratified_splits(
    grade: Ints, n_folds: int, rng: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """Training and test rows of each fold; with fewer rows than folds, one fold a row."""
    fold = deal(grade, n_folds, rng)
    return [
        (np.flatnonzero(fold != each), np.flatnonzero(fold == each))
        for each in range(min(n_folds, len(grade)))
    ]
