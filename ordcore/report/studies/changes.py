"""What `ordcore diff` prints."""

import pandas as pd
from tabulate import tabulate

from ordcore.core.terminal import printable
from ordcore.pipeline.provenance.diff import KEYS, Changes

MAX_LINES = 25


def describe_changes(changes: Changes, show_all: bool) -> list[str]:
    limit, lines = None if show_all else MAX_LINES, []
    for title in ("config", "data", "code", "software"):
        found: list[str] = getattr(changes, title)
        lines.append(f"{title.capitalize()}:{'' if found else ' the same'}")
        lines += [f"  {line}" for line in found[:limit]] + _rest(len(found), limit)
    if changes.scores.empty:
        return [*lines, f"Scores: all {changes.n_equal} are the same"]
    scores = changes.scores.assign(change=changes.scores["after"] - changes.scores["before"])
    scores = scores.sort_values("change", key=abs, ascending=False, kind="stable")
    rows = [
        [
            *(printable(str(row[key])) for key in KEYS),
            *("none" if pd.isna(row[side]) else f"{row[side]:.4f}" for side in ("before", "after")),
            "" if pd.isna(row["change"]) else f"{row['change']:+.4f}",
            f"{row['n_changed']} of {row['n']}",
        ]
        for row in scores.to_dict("records")[:limit]
    ]
    header = [*KEYS, "before", "after", "change", "differing"]
    table = tabulate(rows, header, "plain", disable_numparse=True)
    n_differing = scores["n_changed"].sum() - changes.n_unmatched
    unmatched = f"; {changes.n_unmatched} are in one run only" if changes.n_unmatched else ""
    lines.append(f"Scores: {n_differing} differ, and {changes.n_equal} are the same{unmatched}")
    lines += [f"  {line}" for line in table.splitlines()] + _rest(len(scores), limit)
    return lines


def _rest(count: int, limit: int | None) -> list[str]:
    return [f"  and {count - limit} more; --all shows them"] if limit and count > limit else []
