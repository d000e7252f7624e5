"""Files that repeat other files' votes, such as a second download, or an export of all so far."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.distinct import distinct_rows, distinct_values
from ordcore.data.votes import Comparisons
from ordcore.inputs.votes.one_file import VoteReading

# Two people could give fewer answers than this alike, so without names those are no copy.
MIN_VOTES = 20
# Sorted files of a few items have long runs of equal rows, which show nothing.
MIN_DISTINCT = 3
# Files overlap if they have the same answer to this share of the questions that both ask once.
MIN_AGREEMENT = 0.98


def without_copies(files: list[VoteReading]) -> list[VoteReading]:
    """A vote is a copy only if all its cells are the same, and the files show it is no chance."""
    if len(files) < 2 or not sum(len(file.votes.first) for file in files):
        return files
    questions, answers = _numbered([file.votes for file in files])
    is_kept, files = [np.ones(len(each), bool) for each in answers], list(files)
    once = list(map(_asked_once, questions, answers))
    # The larger file keeps the votes.
    order = sorted(range(len(files)), key=lambda at: -len(answers[at]))
    for large, small in combinations(order, 2):
        _, here, there = np.intersect1d(once[small][0], once[large][0], True, True)
        agree = once[small][1][here] == once[large][1][there]
        if len(agree) >= MIN_VOTES and agree.mean() >= MIN_AGREEMENT:
            is_copy = _are_among(answers[small], answers[large])
        else:
            is_copy = _shared_run(files[small].votes, answers[small], answers[large])
        if (is_copy := is_copy & is_kept[small]).any():
            is_kept[small] &= ~is_copy
            count = len(np.unique(files[small].votes.columns["line"][is_copy]))
            skipped = {f"a copy of a row of {files[large].name}": count}
            files[small] = replace(files[small], skipped=files[small].skipped | skipped)
    return [
        replace(file, votes=file.votes.where(kept))
        for file, kept in zip(files, is_kept, strict=True)
    ]


def _numbered(tables: list[Comparisons]) -> tuple[list[Ints], list[Ints]]:
    """For each table, a number for each vote's question, and one for the whole vote."""
    votes = Comparisons.joined(tables)
    shared = set.intersection(*(set(table.extra) for table in tables))
    asked: list[Any] = [votes.rater, votes.cluster, *(votes.extra[name] for name in shared)]
    answered = [votes.first, votes.outcome, votes.strength, votes.probability, votes.weight]

    def codes(columns: list[Any]) -> list[Ints]:
        return [
            distinct_values(each.tolist()).codes
            if each.dtype == object
            else np.unique(each, return_inverse=True)[1]
            for each in columns
            if each is not None
        ]

    pair = np.sort([votes.first, votes.second], axis=0)
    question = distinct_rows([*pair, *codes([*asked, *votes.control_columns.values()])]).codes
    answer = distinct_rows([question, *codes(answered)]).codes
    ends = np.cumsum([len(table.first) for table in tables])[:-1]
    return np.split(question, ends), np.split(answer, ends)


def _asked_once(question: Ints, answer: Ints) -> tuple[Ints, Ints]:
    distinct, firsts, counts = np.unique(question, return_index=True, return_counts=True)
    return distinct[counts == 1], answer[firsts[counts == 1]]


def _shared_run(votes: Comparisons, small: Ints, large: Ints) -> Any:
    """The rows of the smaller file that are, in order, within the larger or at either end of it."""
    is_shared = np.zeros(len(small), bool)
    has_names = votes.rater is not None and all(votes.rater[:MIN_VOTES])
    if np.array_equal(small, large):
        return ~is_shared if has_names or len(small) >= MIN_VOTES else is_shared
    for step in (1, -1):
        start, within = small[::step][:MIN_VOTES], large[::step]
        if len(start) < MIN_VOTES or len(set(start)) < MIN_DISTINCT:
            continue
        at, misaligned = divmod(within.tobytes().find(start.tobytes()), within.itemsize)
        run = within[at : at + len(small)]
        if at >= 0 and not misaligned and np.array_equal(run, small[::step][: len(run)]):
            is_shared[::step][: len(run)] = True
    return is_shared


def _are_among(small: Ints, large: Ints) -> Any:
    """A vote that the larger file has twice accounts for up to two of the smaller's."""
    order, large = np.argsort(small, kind="stable"), np.sort(large)
    nth = np.empty(len(small), np.int64)
    nth[order] = np.arange(len(small)) - small[order].searchsorted(small[order])
    return nth < large.searchsorted(small, "right") - large.searchsorted(small)
