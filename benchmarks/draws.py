"""Repeat a measurement over seeded draws, and keep each result so that a stopped run can go on."""

import argparse
import logging
import pickle
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import starmap
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import data
from ordcore.core.files import value_hash, write_bytes

Found = dict[str, Any]


def parser(description: str) -> argparse.ArgumentParser:
    """With the options that `make figures` gives to a step."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--mirror", type=Path, help="a folder of the raw downloads")
    made.add_argument("--data", type=Path, help="a folder of tables that are not downloaded")
    made.add_argument("--cores", type=int, help="processes at once; by default one for each core")
    made.add_argument("--keep", type=Path, help="a folder for images, and for the work so far")
    return made


def options(
    description: str, n_draws: int, seed: int = 0, own: argparse.ArgumentParser | None = None
) -> argparse.Namespace:
    """The defaults are the docs' draws and seed. `own` is a `parser` with more arguments."""
    made = own or parser(description)
    made.add_argument("--draws", type=int, default=n_draws)
    made.add_argument("--seed", type=int, default=seed)
    given = made.parse_args()
    data.mirror = given.mirror
    return given


def kept(folder: Path | None, key: object, work: Callable[[], Any]) -> Any:
    """The result of `work`, which is done only if `folder` has none under this key."""
    if folder is None:
        return work()
    file = folder / "kept" / value_hash(repr(key))[:20]
    if not file.exists():
        write_bytes(file, pickle.dumps(work()))
    return pickle.loads(file.read_bytes())


def table(
    measure: Callable[..., Found | list[Found]], cases: Sequence[Any], given: argparse.Namespace
) -> pd.DataFrame:
    """The rows of each case and draw. `measure` takes a case's values, and then a generator."""
    calls = [(case, draw) for case in cases for draw in range(given.draws)]
    if given.cores == 1:
        found = list(starmap(partial(_one, measure, given), calls))
    else:
        with Pool(given.cores) as pool:
            found = pool.starmap(partial(_one, measure, given), calls, chunksize=2)
    return pd.DataFrame(row for rows in found for row in rows)


def _one(
    measure: Callable[..., Any], given: argparse.Namespace, case: Any, draw: int
) -> list[Found]:
    data.mirror = given.mirror
    logging.getLogger("ordcore.notes").disabled = True
    work = partial(measure, *case, np.random.default_rng([given.seed, draw]))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        found = kept(given.keep, (case, given.seed, draw), work)
    return found if isinstance(found, list) else [found]
