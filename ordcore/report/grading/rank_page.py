"""The report of `ordcore rank`."""

import numpy as np

from ordcore.core.errors import listing
from ordcore.core.normal import Z
from ordcore.grading.rank.board import Board
from ordcore.grading.rank.rank import Ranking
from ordcore.grading.rank.reading import VotedItems
from ordcore.report.figures.canvas import theme
from ordcore.report.grading import figures
from ordcore.report.grading.inputs import describe_voted_items
from ordcore.report.grading.item_tables import ranked_items
from ordcore.report.grading.ranks import describe_ranking
from ordcore.report.grading.row_tables import column, people_tables, span, table_of
from ordcore.report.pages.charts import Chance, Interval, IntervalChart, PairChart
from ordcore.report.pages.page import Drawing, Part, Section, Text, report_page
from ordcore.report.pages.tables import PageTable

# The most boards that are drawn; and of each, the most items in its two charts.
MAX_BOARDS, MAX_NAMED, MAX_PAIRED = 20, 30, 10


@theme()
def ranking_page(ranking: Ranking) -> bytes:
    voted = ranking.voted
    boards: list[Part] = []
    for at, board in enumerate(ranking.boards[:MAX_BOARDS], 1):
        title = f"Where {voted.by} is {board.value}"
        parts = _figures(board, voted)
        boards += parts if board.value is None else [Section(title, parts, f"board-{at}")]
    if n_left := len(ranking.boards[MAX_BOARDS:]):
        remark = f"Boards that are not drawn: {n_left:,}. The table of items has them."
        boards.append(Text("note", [remark]))
    sections = [
        Section("Items", [ranked_items(ranking)]),
        Section("Scores and pairs", boards),
        Section("Effects", [_effects(ranking)]),
        Section("People", people_tables(ranking.rater_rows, None)),
        Section("What was read", [Text("verbatim", describe_voted_items(voted))]),
    ]
    assert voted.votes.file is not None
    files = listing(dict.fromkeys(voted.votes.file.tolist()), 3)
    return report_page(f"Ranks from {files}", describe_ranking(ranking), sections)


def _figures(board: Board, voted: VotedItems) -> list[Part]:
    """Only the first component is drawn, since its scores cannot be set beside another's."""
    model = board.model
    order = board.order[: np.count_nonzero(model.component == 0)]
    names = [voted.items.ids[row] for row in model.merged.rows[order[:MAX_NAMED]]]
    scores, reach = model.scores[order], Z * board.errors[order]
    intervals = list(map(Interval, names, scores, scores - reach, scores + reach))
    only = " This is component 1; the table has the others." * bool(model.component.any())
    caption = f"Scores, in logits of winning, with 95% intervals.{only}"
    parts: list[Part] = []
    if len(order) > MAX_NAMED:
        sample = f" It shows {figures.MAX_BARS} items, evenly spaced by rank."
        sample *= len(order) > figures.MAX_BARS
        parts.append(Drawing(figures.ranking(scores, reach), caption + sample))
        caption = f"The same for the best {MAX_NAMED} items."
    parts.append(IntervalChart(intervals, caption, reference=0.0))
    return [*parts, _pair_chart(board, names[:MAX_PAIRED])]


def _pair_chart(board: Board, names: list[str]) -> PairChart:
    """Of the board's first items, which have these names."""
    upper, lower = np.triu_indices(len(names), 1)
    pairs = board.compare(board.order[upper], board.order[lower])
    chances: list[list[Chance | None]] = [[None] * len(names) for _ in names]
    for one, other, chance, is_significant in zip(
        upper, lower, pairs["chance"], pairs["significant"], strict=True
    ):
        chances[one][other] = Chance(float(chance), is_significant)
        chances[other][one] = Chance(1 - float(chance), is_significant)
    caption = (
        "The chance, in percent, that the row's item beats the column's. A significant lead is "
        "underlined."
    )
    if len(names) < len(board.order):
        caption += f" These are the best {len(names)}, and --pairs writes a table with more."
    return PairChart(list(zip(names, chances, strict=True)), caption)


def _effects(ranking: Ranking) -> PageTable:
    rows, by = ranking.effect_rows, ranking.voted.by
    ends = zip(rows.column("low"), rows.column("high"), strict=True)
    columns = [
        column("Kind", rows.column("kind")),
        column("Name", rows.column("name")),
        column("Estimate", rows.column("estimate"), "z.3g"),
        column("95% interval", [span(*each, "z.3g") for each in ends]),
        column("Worth, in votes", rows.column("worth"), ",.0f"),
        column("In the votes of", rows.column("of_proxy")),
        *([] if by is None else [column(by, [row[-1] for row in rows.rows])]),
    ]
    note = (
        "In logits. A control's is for one unit more than the opponent has. A proxy's is the slope "
        "of the scores on its own."
    )
    return table_of("What else moved the votes", columns, note)
