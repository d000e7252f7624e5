"""What a user asks to have read, checked before any file is opened."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ordcore.features.reading import PICTURE, TEXT, Stated
from ordcore.inputs.folders import is_folder, is_table, visible_files
from ordcore.inputs.tables.reader import Reader, Source
from ordcore.inputs.tables.sheet import Options
from ordcore.inputs.votes.layouts import NOTHING_STATED, Layout


@dataclass
class Request:
    """Each field is the commands' option of that name."""

    items: Source | None
    label: list[str] = field(default_factory=list)
    id: str | None = None
    order: list[str] | None = None
    comparisons: list[Source] = field(default_factory=list)
    grades: Source | None = None
    group: str | None = None
    vote_columns: Layout = NOTHING_STATED
    # None leaves it to each file's layout.
    sided: bool | None = None
    drop_rater: list[str] = field(default_factory=list)
    privileged: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    encoder: str | None = None
    images: str | None = None
    image_encoder: str | None = None
    ignore: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    # An array, or the path of one.
    features: Any = None
    sheet: list[str] = field(default_factory=list)
    encoding: str | None = None

    @property
    def files(self) -> list[Path]:
        sources = [self.items, *self.comparisons, self.grades, self.features]
        for folder in filter(is_folder, self.comparisons):
            sources += [file for file in visible_files(Path(folder)) if is_table(file)]
        return [Path(each) for each in sources if isinstance(each, str | os.PathLike)]

    @property
    def encoders(self) -> Stated:
        return {TEXT: self.encoder, PICTURE: self.image_encoder}

    def reader(self) -> Reader:
        return Reader(self.sheet, self.encoding, Options(ignore="--id or --ignore"))
