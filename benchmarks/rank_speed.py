"""The speed of `rank`, beside its peers and as the votes grow."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import evalica
import numpy as np
import pandas as pd

import ordcore
from benchmarks import arena_rank
from benchmarks.intervals import cast
from benchmarks.job_files import simulated_votes
from benchmarks.simulated import random_pairs
from benchmarks.timing import Row, timed


def beside_evalica() -> Iterator[Row]:
    """Both start from data in memory. evalica gets lists, which it reads fastest."""

    def table_of(votes: pd.DataFrame) -> pd.DataFrame:
        return ordcore.rank(votes).table

    def summary_of(votes: pd.DataFrame) -> str:
        return ordcore.rank(votes).summary

    for n_items, n_votes in ((130, 1_000_000), (2000, 40_000)):
        rng = np.random.default_rng(0)
        votes = simulated_votes(rng.normal(size=n_items), n_votes, rng)
        lists = votes["winner"].tolist(), votes["loser"].tolist(), [evalica.Winner.X] * n_votes
        ours, table = timed(partial(table_of, votes), 3)
        theirs, result = timed(partial(evalica.bradley_terry, *lists), 3)
        agreement = table.set_index("id")["score"].corr(result.scores, method="spearman")
        yield Row(
            f"`rank(...).table`, with errors: {n_items:,} items, {n_votes:,} votes",
            "evalica, with no errors",
            ours,
            theirs,
            f"Spearman's correlation is {agreement:.4f}",
        )
        ours = timed(partial(summary_of, votes), 3)[0]
        yield Row("The same, with the summary's reliabilities", "the same", ours, theirs)


def battles(n_items: int, n_votes: int, has_lengths: bool) -> pd.DataFrame:
    """An arena's votes, with ties and sides."""
    rng, names = np.random.default_rng(0), np.array([f"model{at}" for at in range(n_items)], object)
    true, (first, second) = rng.normal(size=n_items), random_pairs(n_items, n_votes, rng)
    a, b = rng.lognormal(6, 0.5, (2, n_votes)).round()
    lead = true[first] - true[second] + 0.002 * has_lengths * (a - b)
    winner = cast(first, second, lead, rng, 0.5)["choice"].replace({"a": "model_a", "b": "model_b"})
    votes = pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winner})
    return votes.assign(length_a=a, length_b=b) if has_lengths else votes


def beside_arena_rank() -> Iterator[Row]:
    """Both give intervals, from a DataFrame. Its first call, which compiles, is left out."""
    for controls in ([], ["length"]):
        votes = battles(130, 1_000_000, bool(controls))
        if (theirs := arena_rank.fit(votes, repeats=3)) is None:
            return
        ours, table = timed(lambda v=votes, c=controls: ordcore.rank(v, control=c).table, 3)
        agreement = table.set_index("id")["score"].corr(pd.Series(theirs["ratings"]), "spearman")
        work = "`rank(...).table`: 130 models, 1,000,000 votes with ties and sides"
        yield Row(
            "The same, with length as a control" if controls else work,
            "arena-rank",
            ours,
            theirs["seconds"],
            f"Spearman's correlation is {agreement:.4f}",
        )


def growth_of_ranking() -> Iterator[Row]:
    """With 20 raters and a control, and at first with 30 votes on each prompt."""

    def cost(n_items: int, n_votes: int, has_prompts: bool) -> tuple[float, float]:
        votes = battles(n_items, n_votes, True).assign(judge=np.arange(n_votes) % 20)
        votes = votes.assign(prompt_id=np.arange(n_votes) // 30) if has_prompts else votes
        seconds = timed(lambda: ordcore.rank(votes, control="length").table)[0]
        tracemalloc.start()
        ordcore.rank(votes, control="length").table  # noqa: B018
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak / 2**20

    for work, beside, small, large in (
        (
            "20 models, 500,000 votes on prompts",
            "a tenth of the votes",
            (20, 50_000, True),
            (20, 500_000, True),
        ),
        (
            "130 models, 1,000,000 votes",
            "a tenth of the votes",
            (130, 100_000, False),
            (130, 1_000_000, False),
        ),
        (
            "20,000 items, 400,000 votes",
            "a tenth of the items",
            (2000, 400_000, False),
            (20_000, 400_000, False),
        ),
        ("the same", "a tenth of each", (2000, 40_000, False), (20_000, 400_000, False)),
    ):
        (seconds, memory), (less_time, less_memory) = cost(*large), cost(*small)
        yield Row(f"Time, `rank`: {work}", beside, seconds, less_time, is_cost=True)
        yield Row(f"Memory, `rank`: {work}", beside, memory, less_memory, is_cost=True, unit="MiB")
