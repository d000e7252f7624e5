"""Repeat a measurement over seeded draws, on every core."""

import argparse
import logging
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import data


def options(description: str, n_draws: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=n_draws)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mirror", type=Path, help="a folder of the raw downloads")
    parser.add_argument("--data", type=Path, help="a folder of tables that are not downloaded")
    return parser.parse_args()


def table(
    measure: Callable[..., dict[str, Any]], cases: Sequence[Any], given: argparse.Namespace
) -> pd.DataFrame:
    """A row for each case and draw. `measure` takes a case's values, and then a generator."""
    calls = [(case, draw) for case in cases for draw in range(given.draws)]
    with Pool() as pool:
        return pd.DataFrame(pool.starmap(partial(_one, measure, given), calls, chunksize=2))


def _one(measure: Callable[..., Any], given: argparse.Namespace, case: Any, draw: int) -> Any:
    data.mirror = given.mirror
    logging.getLogger("ordcore.notes").disabled = True
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return measure(*case, np.random.default_rng([given.seed, draw]))


def show(summary: pd.DataFrame) -> None:
    print(summary.reset_index().to_markdown(index=False, floatfmt=".3f"), end="\n\n", flush=True)
