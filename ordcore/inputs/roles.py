"""Read the items' table, and settle what each of its columns is for."""

from pathlib import Path
from typing import NamedTuple, Self

from ordcore.core.errors import InputError, listing
from ordcore.inputs.folders import is_folder
from ordcore.inputs.items import USUAL_HEADERS, id_column
from ordcore.inputs.marks import headers_of_marks
from ordcore.inputs.options import Options, listed
from ordcore.inputs.pictures import FOLDER_COLUMN, sheet_of_folder
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import Sheet
from ordcore.inputs.votes.layouts import headers_of_votes
from ordcore.inputs.votes.stated import stated_layout

# An id that recurs from group to group, as a model's name does, is also a category, if there
# are at most so many and each recurs so often.
MAX_RECURRING_IDS, MIN_RECURRENCES = 100, 5


def picture_columns(options: Options) -> list[str]:
    return listed(options.images or (FOLDER_COLUMN if is_folder(options.items) else None))


def read_item_sheet(options: Options, reader: Reader) -> Sheet:
    if options.items is None:
        raise InputError("items must be a path or a pandas DataFrame, not None.")
    if is_folder(options.items):
        if options.label:
            raise InputError(
                "A folder of pictures has no column for --label. Give the grades in --grades FILE, "
                "with the columns item and grade."
            )
        [column] = picture_columns(options)
        return sheet_of_folder(Path(options.items), options.id or "id", column)
    wanted = options.label or [name for name in (options.id, options.group) if name]
    layouts = [wanted] if wanted else [[name] for name in USUAL_HEADERS]
    unlike = [
        *headers_of_votes(stated_layout(options.vote_columns), are_sure=True),
        *headers_of_marks(options, options.id, reader.option),
    ]
    return reader.read(options.items, layouts, reader.name_of(options.items, "items"), unlike)


class Roles(NamedTuple):
    """The items' columns, as the sheet spells them."""

    id: str | None
    group: str | None
    # The column by which the grades are summed up.
    by: str | None
    labels: list[str]
    privileged: list[str]
    texts: list[str]
    images: list[str]
    ignored: list[str]
    numeric: list[str]
    categorical: list[str]
    # Those that may be features.
    others: list[str]

    @classmethod
    def of(cls, sheet: Sheet, options: Options, may_guess_id: bool = True) -> Self:
        images = picture_columns(options)
        roles = {"label": options.label, "privileged": options.privileged, "text": options.text}
        named = _resolve(sheet, roles | {"images": images, "ignore": options.ignore})
        kinds = _resolve(sheet, {"numeric": options.numeric, "categorical": options.categorical})
        keys = {"label": options.label, "id": listed(options.id), "group": listed(options.group)}
        found = _resolve(sheet, keys)
        id, group = (next(iter(found[key]), None) for key in ("id", "group"))
        taken = {name for names in named.values() for name in names}
        features = {name for names in kinds.values() for name in names}
        if id is None and may_guess_id:
            id = _guess_id(sheet, {group, *taken, *features}, named["images"])
        # As a feature, a control would bring back into the scores what it is to remove.
        taken |= {id or "", group or "", *filter(None, map(sheet.get, options.control))} - features
        if records := [name for name in sheet.record_columns if name not in taken | features]:
            taken.update(records)
            sheet.notes.append(
                f"Left out, as the survey tool's own records: {listing(records, 20)}. To use one, "
                f"name it in {sheet.option('numeric')} or {sheet.option('categorical')}."
            )
        uses = {"by": listed(options.by), "label": options.label, "text": options.text}
        by = next(iter(_resolve(sheet, uses)["by"]), None)
        return cls(
            id=id,
            group=group,
            by=by,
            labels=named["label"],
            privileged=named["privileged"],
            texts=named["text"],
            images=named["images"],
            ignored=named["ignore"],
            numeric=kinds["numeric"],
            categorical=kinds["categorical"],
            others=[name for name in sheet.columns if name not in taken],
        )

    @property
    def features(self) -> list[str]:
        """All the columns that features may come from."""
        return [*self.others, *self.texts, *self.images]

    def with_recurring_id(self, sheet: Sheet) -> Self:
        """For ids that go by group. They become a category, if they recur often enough."""
        if self.id is None or self.id in (*self.texts, *self.images, *self.ignored, *self.others):
            return self
        most = min(MAX_RECURRING_IDS, len(sheet.lines) // MIN_RECURRENCES)
        if len(set(sheet.columns[self.id])) > most:
            return self
        return self._replace(
            others=[*self.others, self.id], categorical=[*self.categorical, self.id]
        )


def _guess_id(sheet: Sheet, taken: set[str | None], images: list[str]) -> str | None:
    """A column with a usual header and no other role; or else the pictures' paths."""
    if (id := id_column(sheet, None)) is not None and (id not in taken or id in images):
        return id
    return next(
        (name for name in images if len(set(sheet.columns[name])) == len(sheet.lines)), None
    )


def _resolve(sheet: Sheet, named: dict[str, list[str]]) -> dict[str, list[str]]:
    """The sheet's own spelling of the columns named in each option. None may be in two."""
    found = {option: list(dict.fromkeys(map(sheet.find, names))) for option, names in named.items()}
    taken: dict[str, str] = {}
    for option, names in found.items():
        for name in names:
            if taken.setdefault(name, option) != option:
                both = f"{sheet.option(taken[name])} and in {sheet.option(option)}"
                raise InputError(f"Column {name!r} is named both in {both}.")
    return found
