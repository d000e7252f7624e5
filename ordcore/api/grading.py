"""`ordcore.grade`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Names, Sources, VoteColumns, as_path, request_of
from ordcore.api.messages import announce, at_work
from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.grading.grade.methods import choose_method, require_features
from ordcore.grading.reading import read_project
from ordcore.grading.rows import Rows
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind, sheet_bytes

if TYPE_CHECKING:
    from ordcore.api.results.grades import Grades


def grade(
    items: Source,
    label: Names = None,
    *,
    order: str | Iterable[Any] | None = None,
    comparisons: Sources = None,
    grades: Source | None = None,
    id: str | None = None,
    group: str | None = None,
    vote_columns: VoteColumns = None,
    sided: bool | None = None,
    drop_rater: Names = None,
    text: Names = None,
    encoder: FilePath | None = None,
    images: str | None = None,
    image_encoder: FilePath | None = None,
    features: Any = None,
    privileged: Names = None,
    ignore: Names = None,
    numeric: Names = None,
    categorical: Names = None,
    sheet: Names = None,
    encoding: str | None = None,
    method: str | None = None,
    out: FilePath | None = None,
    save_model: FilePath | None = None,
    report: FilePath | None = None,
    raters: FilePath | None = None,
    graders: FilePath | None = None,
) -> "Grades":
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
    request = request_of(locals())
    method = choose_method(method, bool(request.comparisons), bool(request.privileged))
    out, raters, graders, save_model, report = map(
        as_path, (out, raters, graders, save_model, report)
    )
    outputs.check_outputs([out, save_model, report, raters, graders], request.files)
    check_kind(out, raters, graders)
    with at_work():
        project = read_project(request)
        if raters and project.joined_votes is None:
            raise InputError("--raters needs votes, in --comparisons.")
        if graders and project.panel is None:
            raise InputError("--graders needs several graders: repeat --label, or give --grades.")
        require_features(project, method)
        with progress.stage("Summing up the input"):
            # Slow to import, so a mistake above is reported without them.
            from ordcore.api.results.grades import Grades
            from ordcore.grading.grade import grade as grading
            from ordcore.report.grading.inputs import describe, notes_of

            read = describe(project, method)
        announce(read, notes_of(project))
        found = grading.grade(project, method)
        with progress.stage("Summing up the grades"):
            result = Grades(found, read, request)
    result._write(
        {
            out: result._table_bytes,
            save_model: result._model_bytes,
            report: result._page_bytes,
            raters: lambda path: sheet_bytes(path, found.rater_rows or Rows([], [])),
            graders: lambda path: sheet_bytes(path, found.grader_rows or Rows([], [])),
        }
    )
    return result
