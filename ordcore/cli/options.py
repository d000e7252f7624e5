"""The options that say how to read a user's items and votes."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _columns(help: str) -> Any:
    return typer.Option(metavar="COL,..", help=help)


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


Items = Annotated[
    Path,
    typer.Argument(
        metavar="ITEMS",
        help="A row an item: CSV, a workbook, Parquet or JSON Lines. Or a folder of pictures.",
    ),
]
Label = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="The grades; blank where unknown. Repeat for each grader."),
]
Grades = Annotated[Path | None, _file("Several graders' marks, as rows of item, grader, grade.")]
Id = Annotated[str | None, typer.Option(metavar="COL", help="The ids that the votes use.")]
Group = Annotated[
    str | None,
    typer.Option(metavar="COL", help="The prompt, batch or class. Ids may repeat between them."),
]
Order = Annotated[str | None, typer.Option(metavar="LOW,..,HIGH", help="The grades, lowest first.")]
Votes = Annotated[
    list[Path] | None,
    typer.Option(metavar="VOTES", help="Votes, rankings or answered questions. Repeatable."),
]
VoteColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=COL,..",
        help="For votes in another layout: first,second,choice; winner,loser; ranking,item,rank; "
        "or best,worst,shown. Also rater, count, strength and group; and if_first, if_second, "
        "if_tie and if_skip for the words of the answers.",
    ),
]
Sided = Annotated[
    bool | None,
    typer.Option(
        "--sided/--no-sided",
        help="The first item was shown first, or on the left: remove any bias for a side. The "
        "default for model_a,model_b and left,right.",
        show_default=False,
    ),
]
DropRater = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave out this rater's votes. Repeatable.")
]
Privileged = Annotated[list[str] | None, _columns("Known for graded items only. Selects SVORIM+.")]
Text = Annotated[list[str] | None, _columns("Free text, to be turned into features.")]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_FOLDER",
        help="A pretrained model that also reads the texts, such as intfloat/e5-base-v2.",
    ),
]
Images = Annotated[
    str | None, typer.Option(metavar="COL", help="Paths of pictures, relative to the items file.")
]
ImageEncoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_FOLDER",
        help="A pretrained model that looks at the pictures, such as microsoft/resnet-50.",
    ),
]
MovedEncoder = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FOLDER", help="Where the model's own encoder is, if it moved."),
]
Features = Annotated[Path | None, _file("A .npy array of embeddings, with a row for each item.")]
Ignore = Annotated[list[str] | None, _columns("Not features.")]
Numeric = Annotated[list[str] | None, _columns("Numbers, though they look like ids.")]
Categorical = Annotated[list[str] | None, _columns("Categories, though they look like numbers.")]
Sheet = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A workbook's sheet, where several fit. Repeatable."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text files not in UTF-8, such as cp1250.")
]
Method = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="FUSION (the default), POM-R, SVORIM-R, DMLNN-R and so on."),
]
Spend = Annotated[float, typer.Option(metavar="SUM", help="How much more there is to spend.")]
Out = Annotated[Path, _file("Where to write the table: .csv, .tsv, .xlsx, .parquet or .jsonl.")]
Raters = Annotated[Path | None, _file("A table of each rater's agreement, misfit and side bias.")]
Report = Annotated[Path | None, _file("An HTML page.")]
