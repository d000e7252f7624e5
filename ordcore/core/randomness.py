"""Random streams that do not depend on what ran before."""

import hashlib
from typing import Any

import numpy as np

from ordcore.core.errors import InputError


def stream(*names: object) -> np.random.Generator:
    """A generator that depends on `names` alone, such as the seed, a dataset and a fold."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "big"))


def repeat_stream(seed: int, dataset: str, repeat: int, *names: object) -> np.random.Generator:
    """The first repeat is the same as a run with no repeats."""
    return stream(seed, dataset, *names, *([f"repeat {repeat}"] if repeat else []))


def as_generator(random_state: Any) -> np.random.Generator:
    """A generator from an estimator's `random_state`."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state must be a whole number from 0, not {random_state!r}."
        ) from None
