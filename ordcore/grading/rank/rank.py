"""Rank items by their votes alone: one board, or one for each value of a column."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.errors import InputError, errors_about
from ordcore.core.normal import Z
from ordcore.data.votes import Comparisons
from ordcore.grading.rank.board import Board
from ordcore.grading.rank.effects import PROMPT, Effect, effects_of
from ordcore.grading.rank.misfit import anchors_misfit
from ordcore.grading.rank.raters import rater_table
from ordcore.grading.rank.reading import VotedItems
from ordcore.grading.rows import Rows


@dataclass
class Ranking:
    voted: VotedItems
    boards: list[Board]

    @cached_property
    def whole(self) -> Board:
        """Of all the votes. The raters are judged on it."""
        return self.boards[0] if self.voted.by is None else _fit(None, self.voted.votes, self.voted)

    @cached_property
    def effects(self) -> list[list[Effect]]:
        """Of each board."""
        return [effects_of(board.model) for board in self.boards]

    @cached_property
    def rater_rows(self) -> Rows:
        with progress.stage("Judging the raters"):
            return rater_table(self.whole.model)

    @cached_property
    def rows(self) -> Rows:
        """Items that are on no board come last, with blanks."""
        items, table = self.voted.items, self._joined(list(map(self._columns, self.boards)))
        # The id is first. The group follows the board's own columns, whatever its header.
        at_votes, at_group = table.header.index("votes"), table.header.index("component") + 1
        for item in self.row_items[len(table.rows) :]:
            row: list[Any] = [items.written_ids[item], *[None] * (len(table.header) - 1)]
            row[at_votes] = type(table.rows[0][at_votes])(0)
            if items.group_column is not None:
                row[at_group] = items.written_groups[item]
            table.rows.append(row)
        return table

    @cached_property
    def effect_rows(self) -> Rows:
        tables = []
        for effects in self.effects:
            of = {name: [getattr(each, name) for each in effects] for name in Effect._fields}
            estimate, reach = np.array(of["estimate"]), Z * np.array(of["se"])
            last = {name: of.pop(name) for name in ("worth", "of_proxy")}
            least = [0.0 if each.kind == PROMPT else -np.inf for each in effects]
            ends = {"low": np.maximum(estimate - reach, least), "high": estimate + reach}
            tables.append(list((of | ends | last).items()))
        return self._joined(tables)

    @cached_property
    def pair_rows(self) -> Rows:
        tables, known = [], self.voted.items
        ids = np.array(known.ids if known.is_by_group else known.written_ids, object)
        for board in self.boards:
            named = ids[board.model.merged.rows]
            items = {side: named[board.pairs[side]] for side in ("first", "second")}
            tables.append(list((board.pairs | items).items()))
        return self._joined(tables)

    @cached_property
    def row_items(self) -> list[int]:
        """The item that each of `rows` is about."""
        ranked = np.concatenate([board.model.merged.rows[board.order] for board in self.boards])
        others = np.setdiff1d(np.arange(len(self.voted.items)), ranked)
        return [*ranked.tolist(), *others.tolist()]

    def _columns(self, board: Board) -> list[tuple[str, Any]]:
        items, order = self.voted.items, board.order
        rows = board.model.merged.rows[order]
        columns: list[tuple[str, Any]] = [("id", [items.written_ids[row] for row in rows])]
        columns += [(name, values[order]) for name, values in board.columns().items()]
        if items.group_column is not None:
            columns.append((items.group_column, [items.written_groups[row] for row in rows]))
        if self.voted.baseline is not None:
            against = board.against(self.voted.baseline)
            columns += [(name, values[order]) for name, values in against.items()]
        return columns

    def _joined(self, tables: list[list[tuple[str, Any]]]) -> Rows:
        """From each board's headers and columns. The last column says which board a row is of."""
        parts = []
        for board, table in zip(self.boards, tables, strict=True):
            if self.voted.by is not None:
                table = [*table, (self.voted.by, [board.value] * len(table[0][1]))]
            parts.append(Rows.of_columns([name for name, _ in table], [each for _, each in table]))
        return Rows(parts[0].header, [row for part in parts for row in part.rows])


def rank(voted: VotedItems) -> Ranking:
    with progress.steps("Fitting each board", voted.boards) as each_board:
        return Ranking(voted, [_fit(value, votes, voted) for value, votes in each_board])


def _fit(value: str | None, votes: Comparisons, voted: VotedItems) -> Board:
    with nullcontext() if value is None else errors_about(f"Where {voted.by} is {value!r}"):
        if votes.proxy is not None and votes.proxy.all():
            raise InputError(
                "All the votes are those of a proxy, so no other rater's set the scale. Add some "
                "people's votes, or leave out --proxy to rank as the proxy does."
            )
        if voted.anchors is not None:
            is_free = np.isnan(voted.anchors.scores[votes.compared()])
            if is_free.all():
                raise InputError(
                    "No anchor is in any vote, so nothing ties these items to the anchors' scale. "
                    "Compare some of them with some of the anchors, and check the ids."
                )
        board = Board.fit(value, votes, voted.anchors)
        if voted.anchors is not None and anchors_misfit(board.model.fit, board.anchor_errors):
            raise InputError(
                "The votes contradict the anchors' scores. Anchors must be in logits, as `rank` "
                "gives them, with the higher the better. If they are, rank the earlier votes "
                "together with these, and leave out --anchors."
            )
        return board
