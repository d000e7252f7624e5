"""Run arena-rank, which brings JAX, in the environment that ARENA_RANK_PYTHON names.

This file is also the script that runs there, so it imports nothing of ordcore.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

VARIABLE = "ARENA_RANK_PYTHON"


def fit(votes: pd.DataFrame, repeats: int = 1) -> dict[str, Any] | None:
    """The ratings, any `length` coefficient, and the least seconds. None without the variable.

    The votes have the columns model_a, model_b and winner, and may have length_a and length_b.
    """
    if not (python := os.environ.get(VARIABLE)):
        print(
            f"Set {VARIABLE} to a Python that has arena-rank, to compare with it.", file=sys.stderr
        )
        return None
    with tempfile.TemporaryDirectory() as folder:
        votes.to_csv(file := Path(folder, "votes.csv"), index=False)
        command = [python, "-P", __file__, str(file), str(repeats)]
        return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def _fit_here(votes: pd.DataFrame) -> dict[str, Any]:
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
    from arena_rank.utils.data_utils import ContextualPairDataset, PairDataset

    if "length_a" in votes:
        votes = votes.assign(length=(votes["length_a"] - votes["length_b"]).astype(float))
        data = ContextualPairDataset.from_pandas(votes, feature_cols=["length"], reweighted=False)
        # Its default penalty is on the mean loss, and would remove most of any effect.
        model = ContextualBradleyTerry(len(data.competitors), 1, reg=1e-9)
    else:
        data = PairDataset.from_pandas(votes)
        model = BradleyTerry(len(data.competitors))
    found = model.compute_ratings_and_cis(data)
    found["rating_lower"].tolist()  # JAX computes only what is asked for.
    ratings = dict(zip(found["competitors"], found["ratings"].tolist(), strict=True))
    length = float(found["coeffs"][0] / votes["length"].std()) if "length" in votes else None
    return {"ratings": ratings, "length": length}


if __name__ == "__main__":
    table, seconds = pd.read_csv(sys.argv[1]), []
    for _ in range(int(sys.argv[2])):
        started = time.process_time()
        result = _fit_here(table)
        seconds.append(time.process_time() - started)
    print(json.dumps(result | {"seconds": min(seconds)}))
