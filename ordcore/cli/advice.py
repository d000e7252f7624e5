"""`ordcore suggest` and `ordcore budget`."""

from pathlib import Path
from typing import Annotated

import typer

import ordcore
from ordcore.cli import options
from ordcore.cli.calling import call


def suggest(
    items: options.Items,
    spend: options.Spend,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="A page to answer (.html), a form (.xlsx), or a table: .csv, .tsv, .parquet or "
            ".jsonl.",
        ),
    ],
    label: options.Label = None,
    label_cost: Annotated[
        float | None,
        typer.Option(metavar="PRICE", help="What one label costs. Without it, all goes to pairs."),
    ] = None,
    comparison_cost: Annotated[
        float, typer.Option(metavar="PRICE", help="What one comparison costs.")
    ] = 1.0,
    labels: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Buy this many labels, as `budget` may advise."),
    ] = None,
    raters: Annotated[
        int | None,
        typer.Option(metavar="N", help="Share the questions out, in a file for each rater."),
    ] = None,
    question: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help='What raters are asked of a pair: "Which is clearer?"'),
    ] = None,
    id: options.Id = None,
    order: options.Order = None,
    comparisons: options.Votes = None,
    grades: options.Grades = None,
    group: options.Group = None,
    vote_columns: options.VoteColumns = None,
    sided: options.Sided = None,
    drop_rater: options.DropRater = None,
    text: options.Text = None,
    encoder: options.Encoder = None,
    images: options.Images = None,
    image_encoder: options.ImageEncoder = None,
    features: options.Features = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """List the items to label and the pairs to compare next, or in a first round."""
    call(ordcore.suggest, locals())


def budget(
    items: options.Items,
    spend: options.Spend,
    label_cost: Annotated[float, typer.Option(metavar="PRICE", help="What one label costs.")],
    comparison_cost: Annotated[
        float, typer.Option(metavar="PRICE", help="What one comparison costs.")
    ],
    label: options.Label = None,
    id: options.Id = None,
    order: options.Order = None,
    comparisons: options.Votes = None,
    grades: options.Grades = None,
    group: options.Group = None,
    vote_columns: options.VoteColumns = None,
    sided: options.Sided = None,
    drop_rater: options.DropRater = None,
    text: options.Text = None,
    encoder: options.Encoder = None,
    images: options.Images = None,
    image_encoder: options.ImageEncoder = None,
    features: options.Features = None,
    ignore: options.Ignore = None,
    numeric: options.Numeric = None,
    categorical: options.Categorical = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    method: options.Method = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The curves as a table.")] = None,
    report: options.Report = None,
) -> None:
    """Say how many more labels and comparisons to buy."""
    call(ordcore.budget, locals())
