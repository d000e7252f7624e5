"""The files of a dataset's pictures. They are read where they lie, and not copied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ordcore.datasets.user_table import reading_of
from ordcore.features.embedding_cache import picture_hash
from ordcore.inputs.options import listed
from ordcore.inputs.pictures import Picture, pictures_in
from ordcore.inputs.roles import read_item_sheet

# For each of a dataset's tables, the picture that each cell names.
Pictures = list[dict[str, Picture]]


def find_pictures(
    entry: Mapping[str, Any], tables: Sequence[Path], folders: Sequence[str]
) -> Pictures:
    """Each table's paths start from its folder, even if the table is a copy that lies elsewhere."""
    found: Pictures = []
    options, reader = reading_of(entry, tables)
    for table, folder in zip(tables, folders, strict=True):
        sheet = read_item_sheet(replace(options, items=table), reader)
        sheet.folder = Path(folder)
        found.append({})
        for column in map(sheet.find, listed(options.images)):
            found[-1] |= zip(sheet.columns[column], pictures_in(sheet, column), strict=True)
    return found


def hashes_of(pictures: Pictures) -> list[dict[str, str]]:
    return [{cell: picture_hash(each) for cell, each in table.items()} for table in pictures]
