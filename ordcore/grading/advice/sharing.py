"""Share questions out among raters. A few go to two, which shows how the raters differ."""

from ordcore.core.errors import InputError
from ordcore.core.randomness import stream

# One item to label, or two to compare.
Question = tuple[int, ...]
MAX_RATERS = 1000


def count_repeats(n_answers: int, n_raters: int) -> int:
    """How many of the answers that are paid for are second ones.

    A tenth; or, up to a quarter, one for each rater.
    """
    return 0 if n_raters == 1 else min(max(n_answers // 10, n_raters), n_answers // 4)


def share_out(
    labels: list[Question], pairs: list[Question], n_repeats: tuple[int, int], n_raters: int
) -> list[list[Question]]:
    """Each rater's labels and then pairs. `n_repeats` of each kind are asked twice.

    They are in random order, since the order in which they were picked may follow the scores.
    """
    rng = stream("shares")
    shares: list[list[Question]] = [[] for _ in range(n_raters)]
    for questions, n_twice in zip((labels, pairs), n_repeats, strict=True):
        shuffled = [questions[at] for at in rng.permutation(len(questions))]
        dealt: list[list[Question]] = [[] for _ in shares]
        for at, question in enumerate(shuffled[:n_twice]):
            # To neighbours in a ring, which links the most raters; and on opposite sides, so that
            # a taste for one side does not look like agreement.
            dealt[at % n_raters].append(question)
            dealt[(at + 1) % n_raters].append(question[::-1])
        for question in shuffled[n_twice:]:
            idlest = min(range(n_raters), key=lambda at: len(shares[at]) + len(dealt[at]))
            dealt[idlest].append(question)
        for share, own in zip(shares, dealt, strict=True):
            share += [own[at] for at in rng.permutation(len(own))]
    if n_raters > 1 and not all(shares):
        raise InputError(
            f"{sum(map(len, shares))} questions are too few to share among {n_raters} raters."
        )
    return shares
