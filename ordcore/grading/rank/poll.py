"""Read the votes to rank by, and any list of the items."""

from dataclasses import dataclass

from ordcore.core.errors import InputError, listing
from ordcore.grading.reading import read_items
from ordcore.inputs.items import Roster, id_column
from ordcore.inputs.options import Request
from ordcore.inputs.votes.all_files import Votes, read_vote_files
from ordcore.inputs.votes.one_file import VoteFile
from ordcore.report.grading.inputs import describe_votes


@dataclass
class Poll:
    """What `rank` read."""

    roster: Roster
    files: list[VoteFile]
    votes: Votes
    # The first line on the items' file, if there is one.
    heading: str | None
    notes: list[str]

    def describe(self) -> list[str]:
        notes = [f"  {note}" for note in self.notes]
        votes = describe_votes(self.files, None)
        return [*votes, *notes] if self.heading is None else [self.heading, *notes, *votes]


def read_poll(request: Request) -> Poll:
    if not request.comparisons:
        raise InputError("There is no file of votes to rank by.")
    reader, heading, notes = request.reader(), None, []
    if request.items is None:
        if request.id:
            raise InputError("--id names a column of --items, so it needs that too.")
        roster = Roster([], True, request.group, request.group is not None)
    else:
        sheet = read_items(request, reader)
        if (id := id_column(sheet, request.id)) is None:
            raise InputError(f"Say which column of {sheet.name} has the ids: --id COL.")
        roster = Roster.of(sheet, id, request.group and sheet.find(request.group))
        heading, notes = f"{sheet.name}: {len(roster.ids):,} items ({sheet.form})", sheet.notes
    files = read_vote_files(request, reader, roster)
    reader.account_for_sheets()
    if (votes := Votes.join(files)) is None:
        skipped = [f"{count:,} for {why}" for file in files for why, count in file.skipped.items()]
        raise InputError(f"There is no vote to rank by. Rows skipped: {listing(skipped) or 0}.")
    return Poll(
        roster, files, votes, heading, [*notes, *(roster.lookalikes() if roster.is_open else [])]
    )
