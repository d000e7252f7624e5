"""`ordcore.grade`."""

from typing import TYPE_CHECKING, Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Names, as_options, as_path, takes_options
from ordcore.api.messages import announce, showing_progress
from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.grading.grade.methods import choose_method, require_suitable_data
from ordcore.grading.reading import read_project
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind, sheet_bytes

if TYPE_CHECKING:
    from ordcore.api.results.grades import GradeResult


@takes_options
def grade(
    items: Source,
    label: Names = None,
    *,
    method: str | None = None,
    out: FilePath | None = None,
    save_model: FilePath | None = None,
    report: FilePath | None = None,
    raters: FilePath | None = None,
    graders: FilePath | None = None,
    shares: FilePath | None = None,
    boundaries: FilePath | None = None,
    **keywords: Any,
) -> "GradeResult":
    """Give every item a grade, from a few labels plus any votes.

    Each table is a path or a DataFrame, and each keyword is the option of `ordcore grade` of that
    name: docs/grading.md describes them. Nothing is written unless a keyword names a file.

    >>> import pandas as pd
    >>> items = pd.DataFrame({"id": list("abcde"), "grade": ["poor", None, "good", None, "good"]})
    >>> votes = pd.DataFrame({"winner": list("cdecdea"), "loser": list("aaabbbb")})
    >>> result = grade(items, "grade", order=["poor", "good"], comparisons=votes)
    >>> result.table["grade"].tolist()
    ['poor', 'poor', 'good', 'good', 'good']
    """
    options = as_options(items, label=label, **keywords)
    method = choose_method(method, bool(options.comparisons), bool(options.privileged))
    tables = out, raters, graders, shares, boundaries = tuple(
        map(as_path, (out, raters, graders, shares, boundaries))
    )
    save_model, report = as_path(save_model), as_path(report)
    outputs.check_outputs([*tables, save_model, report], options.files)
    check_kind(*tables)
    if shares and options.by is None:
        raise InputError("--shares needs --by COL, the column whose values are compared.")
    with showing_progress():
        project = read_project(options)
        if raters and project.votes is None:
            raise InputError("--raters needs votes, in --comparisons.")
        if graders and project.marks.grader is None:
            raise InputError("--graders needs several graders: repeat --label, or give --grades.")
        require_suitable_data(project, method)
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.grades import GradeResult
            from ordcore.grading.grade import grade as grading
            from ordcore.report.grading.inputs import describe, notes_of

            read = describe(project, method)
        announce(read, notes_of(project))
        found = grading.grade(project, method)
        with progress.stage("Summing up the grades"):
            result = GradeResult(found, read, options)
    result._write(
        {
            out: result._table_bytes,
            save_model: result._model_bytes,
            report: result._page_bytes,
            raters: lambda path: sheet_bytes(path, found.rater_rows or Rows([], [])),
            graders: lambda path: sheet_bytes(path, found.grader_rows or Rows([], [])),
            shares: lambda path: sheet_bytes(path, found.share_rows or Rows([], [])),
            boundaries: lambda path: sheet_bytes(path, found.boundary_rows),
        }
    )
    return result
