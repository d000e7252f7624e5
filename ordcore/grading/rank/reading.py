"""Read the votes to rank by, and any list of the items, anchors, baseline and column of boards."""

from dataclasses import dataclass, field

import numpy as np

from ordcore.core.distinct import distinct_values
from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.data.items import Items
from ordcore.data.votes import Comparisons
from ordcore.inputs.anchors import Anchors, read_anchors
from ordcore.inputs.items import ItemFinder, finder_of_listed, id_column, read_items
from ordcore.inputs.options import Options
from ordcore.inputs.pictures import Picture, pictures_in
from ordcore.inputs.roles import picture_columns, read_item_sheet
from ordcore.inputs.tables.columns import group_form
from ordcore.inputs.tables.numbers import is_blank
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_votes
from ordcore.inputs.votes.one_file import BY, VoteReading

MAX_BOARDS = 200


@dataclass
class VotedItems:
    """What `rank` read."""

    items: Items
    votes: Comparisons
    files: list[VoteReading]
    # The items' own file, if there is one.
    sheet: Sheet | None
    notes: list[str]
    # The header of the column that the boards go by, if any; and each board's value and votes.
    by: str | None
    boards: list[tuple[str | None, Comparisons]]
    anchors: Anchors | None = None
    # The row of the baseline.
    baseline: int | None = None
    # What the report shows of the items: the sheet's columns of text, and each item's picture.
    texts: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


def read_voted_items(options: Options) -> VotedItems:
    if not options.comparisons:
        raise InputError("There is no file of votes to rank by.")
    reader, sheet = Reader.of(options), None
    if options.items is None:
        for name in filter(vars(options).get, ("id", "text", "images")):
            raise InputError(f"--{name} names a column of --items, so it needs that too.")
        items = Items([], [], group_column=options.group, is_by_group=options.group is not None)
        finder = ItemFinder(items, adds_unknown_ids=True)
    else:
        sheet = read_item_sheet(options, reader)
        if (id := id_column(sheet, options.id)) is None:
            raise InputError(f"Say which column of {sheet.name} has the ids: --id COL.")
        group = options.group and sheet.find(options.group)
        items = read_items(sheet, id, group, options.add_items or None)
        finder = finder_of_listed(items, sheet, options)
    votes, files = read_votes(options, reader, finder, sheet)
    if sheet is not None:
        finder.add_rows_to(sheet)
    if votes is None:
        skipped = [f"{count:,} for {why}" for file in files for why, count in file.skipped.items()]
        raise InputError(f"There is no vote to rank by. Rows skipped: {listing(skipped) or 0}.")
    notes = sheet.notes if sheet else list(finder.lookalikes())
    voted = VotedItems(items, votes, files, sheet, notes, None, [(None, votes)])
    if sheet is not None:
        voted.texts = list(map(sheet.find, options.text))
        for name in picture_columns(options):
            voted.pictures = pictures_in(sheet, sheet.find(name))
    if options.by is not None:
        _split_into_boards(voted, options.by)
    if options.anchors is not None:
        voted.anchors = read_anchors(options.anchors, reader, items, votes.compared(), notes)
    if options.baseline is not None:
        compared = {items.ids[row]: row for row in votes.compared().tolist()}
        if options.baseline.strip() not in compared:
            raise unknown_name("compared item in --baseline:", options.baseline, compared)
        voted.baseline = compared[options.baseline.strip()]
    reader.account_for_sheets()
    return voted


def _split_into_boards(voted: VotedItems, name: str) -> None:
    """By a column of the votes. Or by one of the items, which must be the same for both."""
    votes, sheet = voted.votes, voted.sheet
    if BY in votes.extra:
        voted.by = next(
            file.layout.columns[BY] for file in voted.files if BY in file.layout.columns
        )
        cells = votes.extra[BY]
    elif sheet is not None and (column := sheet.get(name)):
        voted.by, of_items = column, np.array(list(sheet.columns[column]), object)
        forms = np.array(list(map(group_form, of_items)), object)
        cells = np.where(forms[votes.first] == forms[votes.second], of_items[votes.first], "")
    else:
        columns = [*votes.extra, *(sheet.columns if sheet else [])]
        raise unknown_name("column in --by:", name, columns)
    firsts, codes = distinct_values(cells.tolist())
    values: dict[str, list[int]] = {}
    for code, cell in enumerate(cells[firsts]):
        if not is_blank(cell):
            values.setdefault(group_form(cell), []).append(code)
    if not 0 < len(values) <= MAX_BOARDS:
        raise InputError(
            f"The votes have {len(values):,} values of {voted.by!r}, and --by takes from 1 to "
            f"{MAX_BOARDS}. If it names the prompts, give it in --cluster or --group."
        )
    voted.boards = [
        (cells[firsts[same[0]]], votes.where(np.isin(codes, same)))
        for _, same in sorted(values.items())
    ]
    if n_left := len(cells) - sum(len(board.first) for _, board in voted.boards):
        voted.notes.append(
            f"Votes whose {voted.by!r} is blank, or differs between their items, are on no board: "
            f"{n_left:,}."
        )
    of_proxies = [
        value for value, board in voted.boards if board.proxy is not None and board.proxy.all()
    ]
    if 0 < len(of_proxies) < len(voted.boards):
        voted.boards = [board for board in voted.boards if board[0] not in of_proxies]
        voted.notes.append(
            f"Only a proxy voted where {voted.by} is {listing(map(repr, of_proxies), 5)}, so no "
            "other rater's votes set the scale: no board."
        )
