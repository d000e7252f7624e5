"""Read the votes to rank by, and any list of the items."""

from dataclasses import dataclass

from ordcore.core.errors import InputError, listing
from ordcore.data.items import Items
from ordcore.data.votes import Comparisons
from ordcore.inputs.items import ItemFinder, id_column, read_items
from ordcore.inputs.options import Options
from ordcore.inputs.roles import read_item_sheet
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.all_files import read_votes
from ordcore.inputs.votes.one_file import VoteReading


@dataclass
class VotedItems:
    """What `rank` read."""

    items: Items
    votes: Comparisons
    files: list[VoteReading]
    # The items' own file, if there is one.
    sheet: Sheet | None
    notes: list[str]


def read_voted_items(options: Options) -> VotedItems:
    if not options.comparisons:
        raise InputError("There is no file of votes to rank by.")
    reader, sheet = Reader.of(options), None
    if options.items is None:
        if options.id:
            raise InputError("--id names a column of --items, so it needs that too.")
        items = Items([], [], group_column=options.group, is_by_group=options.group is not None)
    else:
        sheet = read_item_sheet(options, reader)
        if (id := id_column(sheet, options.id)) is None:
            raise InputError(f"Say which column of {sheet.name} has the ids: --id COL.")
        items = read_items(sheet, id, options.group and sheet.find(options.group))
    finder = ItemFinder(items, adds_unknown_ids=sheet is None)
    votes, files = read_votes(options, reader, finder)
    reader.account_for_sheets()
    if votes is None:
        skipped = [f"{count:,} for {why}" for file in files for why, count in file.skipped.items()]
        raise InputError(f"There is no vote to rank by. Rows skipped: {listing(skipped) or 0}.")
    return VotedItems(
        items, votes, files, sheet, sheet.notes if sheet else list(finder.lookalikes())
    )
