"""What `rank` found, in words."""

import numpy as np

from ordcore.core.errors import listing
from ordcore.grading.rank.rank import Ranking
from ordcore.grading.rank.raters import GUESSES, REVERSED, SIDED


def describe_ranking(ranking: Ranking) -> list[str]:
    n_items, n_ranked = len(ranking.voted.items.ids), len(ranking.errors)
    halves = "unknown" if np.isnan(ranking.split_half) else f"{ranking.split_half:.2f}"
    lines = [
        f"Ranked {n_ranked:,} items. Separation reliability {ranking.separation:.2f}; "
        f"split-half reliability {halves}."
    ]
    if not min(ranking.separation, ranking.split_half) >= 0.7:
        lines.append("With either below 0.7, a ranking is rough. More votes would firm it up.")
    if n_ranked < n_items:
        lines.append(f"{n_items - n_ranked:,} items have no votes, and so no rank.")
    return lines + _on_components(ranking) + _on_raters(ranking)


def _on_components(ranking: Ranking) -> list[str]:
    component, ids = ranking.scores.component, ranking.voted.items.ids
    if not component.any():
        return []
    firsts = ranking.scores.merged.rows[np.unique(component, return_index=True)[1]]
    sets = [
        f"{size:,} with {ids[row]!r}"
        for size, row in zip(np.bincount(component), firsts, strict=True)
    ]
    return [
        f"The items fall into {len(sets):,} groups that never meet ({listing(sets, 5)}). Ranks "
        "and scores hold only within a group; the column `component` numbers them."
    ]


def _on_raters(ranking: Ranking) -> list[str]:
    lines, rows = [], ranking.rater_rows
    names, flags = np.array(rows.column("rater"), object), np.array(rows.column("flag"))
    names[names == ""] = "(unnamed)"
    drop = "Their votes count like any others; --drop-rater NAME leaves them out."
    sided = (
        "" if ranking.scores.merged.sides else "If those are the sides shown, --sided removes it."
    )
    for flag, advice in ((GUESSES, drop), (REVERSED, drop), (SIDED, sided)):
        if flag in flags:
            lines.append(f"Flagged as '{flag}': {listing(names[flags == flag])}. {advice}".strip())
    if (bias := ranking.mean_side_bias) is not None:
        lines.append(f"Mean bias for the first side, now removed: {bias:+.2f} logits.")
    return lines
