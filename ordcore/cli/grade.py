"""`ordcore grade`, `rank`, `predict` and `example`."""

from pathlib import Path
from typing import Annotated

import typer

import ordcore
from ordcore.cli import options
from ordcore.cli.calling import call
from ordcore.core.errors import InputError, unknown_name

EXAMPLE = Path(__file__).parents[1] / "example"
JOBS = ("cheeses", "essays", "outputs", "tasting")


def grade(
    items: options.Items,
    out: options.Out,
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
    privileged: options.Privileged = None,
    method: options.Method = None,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For `ordcore predict`.")
    ] = None,
    report: options.Report = None,
    raters: options.Raters = None,
    graders: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of each grader's severity and agreement."),
    ] = None,
) -> None:
    """Give every item a grade and probabilities, from a few labels plus votes."""
    call(ordcore.grade, locals())


def rank(
    votes: Annotated[
        list[Path], typer.Argument(metavar="VOTES...", help="Files of votes or rankings.")
    ],
    out: options.Out,
    items: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="All the items, so that any other id is an error."),
    ] = None,
    id: options.Id = None,
    group: options.Group = None,
    vote_columns: options.VoteColumns = None,
    sided: options.Sided = None,
    drop_rater: options.DropRater = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    raters: options.Raters = None,
    report: options.Report = None,
) -> None:
    """Rank items by their votes alone, and check the raters."""
    call(ordcore.rank, locals())


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `grade --save-model`.")],
    items: options.Items,
    out: options.Out,
    encoder: options.MovedEncoder = None,
    image_encoder: options.MovedEncoder = None,
    features: options.Features = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Grade new items with a saved model."""
    given = {name: value for name, value in locals().items() if name != "model"}
    from ordcore.api import outputs

    outputs.check_outputs([out], [model, items])  # Before the model, which is slow to open.
    call(ordcore.load(model).predict, given)


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the files.")],
    job: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(JOBS)}.")] = JOBS[0],
) -> None:
    """Copy the files of a simulated example."""
    from ordcore.api import outputs

    if job not in JOBS:
        raise unknown_name("job", job, JOBS)
    source = EXAMPLE if job == JOBS[0] else EXAMPLE / job
    files = {folder / file.name: file.read_bytes() for file in sorted(source.glob("*.*"))}
    for path, content in files.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise InputError(f"{path} exists, and would be overwritten. Choose another folder.")
    outputs.write_all(files)
    print(f"Wrote {' and '.join(map(str, files))}.")
