"""What `rank` found, in words."""

from collections.abc import Iterator

import numpy as np

from ordcore.core.errors import counted, listing, with_stop
from ordcore.core.normal import Z
from ordcore.grading.rank import effects as kinds
from ordcore.grading.rank.board import Board
from ordcore.grading.rank.effects import Effect
from ordcore.grading.rank.misfit import tastes_differ
from ordcore.grading.rank.rank import Ranking
from ordcore.grading.rank.raters import DISAGREES, GUESSES, REVERSED, SIDED
from ordcore.grading.rank.reading import VotedItems

MAX_COHORTS = 5
# Two raters vote opposite ways if each shares less than this of the other's many preferences.
OPPOSED, ENOUGH_VOTES = 0.4, 30


def describe_ranking(ranking: Ranking) -> list[str]:
    voted, lines = ranking.voted, []
    for board, effects in zip(ranking.boards, ranking.effects, strict=True):
        of_board = [
            *_on_scores(board),
            *_on_components(board, voted),
            *_on_doubts(board, voted),
            *_on_effects(board, effects),
        ]
        if board.value is not None:
            of_board = [f"Where {voted.by} is {board.value!r}:", *(f"  {x}" for x in of_board)]
        lines += of_board
    if n_unseen := ranking.rows.column("rank").count(None):
        where = "" if voted.by is None else " on any board"
        lines.append(
            f"{counted(n_unseen, 'item has', 'items have')} no votes{where}, and so no rank."
        )
    return [*lines, *_on_raters(ranking)]


def _on_scores(board: Board) -> Iterator[str]:
    separation, halves = (
        "unknown" if np.isnan(each) else f"{each:.2f}"
        for each in (board.separation, board.split_half)
    )
    yield (
        f"Ranked {len(board.errors):,} items. Separation reliability {separation}; "
        f"split-half reliability {halves}."
    )
    if board.separation < 0.7 or board.split_half < 0.7:
        yield "With either below 0.7, a ranking is rough. More votes would firm it up."
    is_significant = board.pairs["significant"]
    pairs = "pairs" if board.lists_all_pairs else "pairs of neighbours"
    yield f"Significant leads: {is_significant.sum():,} of {len(is_significant):,} {pairs}."


def _on_components(board: Board, voted: VotedItems) -> Iterator[str]:
    model = board.model
    if not model.component.any():
        return
    firsts = model.merged.rows[np.unique(model.component, return_index=True)[1]]
    sets = [
        f"{size:,} with {voted.items.ids[row]!r}"
        for size, row in zip(np.bincount(model.component), firsts, strict=True)
    ]
    yield (
        f"The items fall into {len(sets):,} groups that never meet ({listing(sets, 5)}). Ranks "
        "and scores hold only within a group; the column `component` numbers them."
    )
    if voted.anchors is not None:
        yield "Only group 1 meets any anchor, so the other groups are not on the anchors' scale."


def _on_doubts(board: Board, voted: VotedItems) -> Iterator[str]:
    model, rows = board.model, board.model.merged.rows
    if len(unseen := np.delete(rows, model.fit.merged.votes.compared())):
        names = listing((repr(voted.items.ids[row]) for row in unseen), 5)
        yield (
            f"Only a proxy voted on {names}. If it favours those more than it does others, their "
            "scores are wrong, so get some people's votes on them."
        )
    if voted.baseline is not None and voted.baseline not in rows:
        yield "The baseline has no vote here, so the chances and ratings are blank."


def _on_effects(board: Board, effects: list[Effect]) -> Iterator[str]:
    n_cohorts = 0
    for each in (each for each in effects if not each.of_proxy):
        size = _with_interval(each)
        match each.kind:
            case kinds.CONTROL:
                yield describe_control(each)
            case kinds.SIDE_BIAS:
                yield f"Mean bias for the first side, now removed: {size} logits."
            case kinds.PROMPT if each.estimate > Z * each.se:
                yield (
                    f"An item's score varies from prompt to prompt by {each.estimate:.2f} logits. "
                    "The errors allow for that."
                )
            case kinds.PROXY if not np.isnan(each.worth):
                yield f"The proxy {each.name} was worth about {each.worth:,.0f} people's votes."
            case kinds.COHORT if (n_cohorts := n_cohorts + 1) <= MAX_COHORTS:
                yield f"The level of {each.name} is {size} logits."
    for name in board.controls_of_items:
        yield (
            f"The control {name!r} never changes within an item, so all that goes with it is "
            "removed, even if such items are really better."
        )
    if board.has_unknown_side:
        yield (
            "No bias for a side is removed. The items hardly change sides, so the votes cannot "
            "tell it from their strength."
        )
    for name in board.unlinked_cohorts[:MAX_COHORTS]:
        yield f"No vote links the cohort {name} to another, so its level is unknown."


def describe_control(effect: Effect) -> str:
    return f"Removed: {_with_interval(effect)} logits for each unit of {effect.name}."


def _with_interval(effect: Effect) -> str:
    """With about two digits of the error."""
    digits = int(np.clip(1 - np.floor(np.log10(Z * effect.se + 1e-12)), 2, 12))
    estimate, low, high = (
        f"{effect.estimate + side * Z * effect.se:+z.{digits}f}" for side in (0, -1, 1)
    )
    return f"{estimate} (95% interval {low} to {high})"


def _on_raters(ranking: Ranking) -> Iterator[str]:
    rows, whole = ranking.rater_rows, ranking.whole
    names, flags = np.array(rows.column("rater"), object), np.array(rows.column("flag"))
    names[names == ""] = "(unnamed)"
    are_two_opposed = len(names) == 2 and all(
        agreement is not None and agreement < OPPOSED and votes >= ENOUGH_VOTES
        for agreement, votes in zip(rows.column("agreement"), rows.column("votes"), strict=True)
    )
    if are_two_opposed or any(board.is_split for board in (whole, *ranking.boards)):
        yield (
            "The raters fall into two equal camps that vote opposite ways, and all count alike. "
            "If one camp misread the question, leave it out with --drop-rater NAME."
        )
    advice = {
        GUESSES: "Their votes count for little.",
        REVERSED: "Their votes are turned round, since most raters disagree.",
        DISAGREES: "They are busy enough to overrule the others, so they count as a proxy.",
        SIDED: "" if whole.votes.sided else "If those are the sides shown, --sided removes it.",
    }
    for flag in filter(flags.__contains__, advice):
        flagged = with_stop(f"Flagged as '{flag}': {listing(names[flags == flag])}")
        yield f"{flagged} {advice[flag]}".strip()
    if tastes_differ(whole.model.fit):
        yield (
            "The raters clearly differ in which items they favour. The scores pool their tastes, "
            "and the errors do not allow for that. If some are machines, name each in --proxy."
        )
    if len(repeating := names[whole.repeating_raters]):
        yield with_stop(
            f"Repeated votes on a pair mostly agree, and so count for less: {listing(repeating)}"
        )
