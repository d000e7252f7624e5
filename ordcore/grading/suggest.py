"""The next items to label and pairs to compare, as a file to be filled in."""

from collections.abc import Iterator
from math import isnan
from pathlib import Path

import numpy as np

from ordcore.errors import InputError
from ordcore.folds import stream
from ordcore.grading.budget import Prices
from ordcore.grading.grade import Rows
from ordcore.grading.learner import Learner
from ordcore.grading.project import Project
from ordcore.inputs.sheet import read_sheet
from ordcore.models.fusion_parts.evidence import as_keys
from ordcore.models.fusion_parts.questions import Question, label_questions, make_pool, pair_questions

HEADER = ["question", "item_a", "item_b", "choice", "grade"]
MAX_QUESTIONS = 20_000


def suggest(project: Project, prices: Prices, spend: float, n_labels: int | None) -> list[Question]:
    """By worth for money, unless `n_labels` fixes the mix."""
    if spend / min(prices) > MAX_QUESTIONS:
        raise InputError(
            f"That could be {spend / min(prices):,.0f} questions, and the limit is {MAX_QUESTIONS:,}. "
            "Spend less at a time: later questions are better for knowing the earlier answers."
        )
    votes = project.votes()
    model = Learner(project, "FUSION", votes, None).fit(project.labelled)
    rng = stream("questions", len(project.labelled), 0 if votes is None else len(votes.first))
    pool = make_pool(model._predictor, project.X, as_keys(np.array(project.ids, object)), rng)
    pairs = [] if votes is None else np.sort([votes.first, votes.second], axis=0).T.tolist()
    for_labels = label_questions(model._predictor, pool, project.position >= 0)
    for_pairs = pair_questions(model._predictor, model._stage, pool, set(map(tuple, pairs)), rng)
    if n_labels is None and votes is None:  # Nothing shows yet what a vote is worth.
        n_labels = int(0.5 * spend / prices.label)
    return _spend([for_labels, for_pairs], prices, spend, n_labels)


def _spend(queues: list[Iterator[Question]], prices: Prices, spend: float, n_labels: int | None) -> list[Question]:
    heads, bought = [next(queue, None) for queue in queues], ([], [])  # type: ignore[var-annotated]
    while True:
        offers = [
            (0.0 if isnan(head.worth) else head.worth / prices[kind], kind, head)
            for kind, head in enumerate(heads)
            if head is not None and prices[kind] <= spend + 1e-9
            and not (kind == 0 and len(bought[0]) == n_labels)
        ]  # fmt: skip
        if not offers:
            return bought[0] + bought[1]
        _, kind, head = max(offers) if n_labels is None else offers[0]
        bought[kind].append(head)
        spend, heads[kind] = spend - prices[kind], next(queues[kind], None)


def question_rows(project: Project, questions: list[Question]) -> Rows:
    """The sides of each pair are shuffled, so that neither is usually the better."""
    rng, rows = stream("sides"), []
    for question in questions:
        names = [project.ids[row] for row in rng.permutation(question.rows)]
        rows.append(["label", *names, "", "", ""] if len(names) == 1 else ["compare", *names, "", ""])
    return HEADER, rows


def require_no_answers(path: Path) -> None:
    """Answers cost money, so a file that has any is never replaced."""
    try:
        sheet = read_sheet(path, [HEADER[1:4]])
    except InputError:
        return
    answers = filter(None, map(sheet.get, ("choice", "grade", "winner")))
    if any(any(sheet.columns[name]) for name in answers):
        raise InputError(f"{path} has answers in it, which would be lost. Choose another --out.")
