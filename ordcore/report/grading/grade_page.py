"""The report of `ordcore grade`."""

from ordcore.core.errors import counted
from ordcore.grading.grade import diagnostics
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.influence import influence_rows
from ordcore.grading.rows import Rows
from ordcore.pipeline.summary import Table
from ordcore.report.figures.canvas import theme
from ordcore.report.grading import figures
from ordcore.report.grading.grades import estimates_title, verdict
from ordcore.report.grading.inputs import describe
from ordcore.report.grading.item_tables import graded_items, with_intervals
from ordcore.report.grading.row_tables import (
    SHARES,
    as_table,
    column,
    output,
    people_tables,
    span,
    table_of,
)
from ordcore.report.pages.charts import Interval, IntervalChart, Legend, ShareChart
from ordcore.report.pages.page import Drawing, Part, Section, Text, report_page
from ordcore.report.pages.tables import PageTable

HELD_OUT = "A graded item is predicted by a model that did not see its grade."
# A longer chart would not fit on a sheet of paper.
MAX_CHART_ROWS = 40


@theme()
def grading_page(grading: Grading) -> bytes:
    project, n_labels = grading.project, len(grading.project.labelled)
    opening = (
        f"{grading.method} graded {counted(len(project.ids) - n_labels, 'item')} from {n_labels:,} "
        "labels."
    )
    if error := grading.estimates.get(grading.method):
        opening += (
            f" Expect it to be off by {error.mae:.2f} grades on average (95% interval: "
            f"{error.low:.2f} to {error.high:.2f})."
        )
    legend = figures.legend_of_grades(project.grades.scale)
    sections = [
        Section("Items", [graded_items(grading)]),
        Section("To review", _to_review(grading)),
        Section("Shares", _shares(grading.share_rows, legend) if grading.share_rows else []),
        Section("Boundaries", _boundaries(grading, legend)),
        Section("Accuracy", _accuracy(grading)),
        Section("People", people_tables(grading.rater_rows, grading.grader_rows)),
        Section("What was read", [Text("verbatim", describe(project, grading.method))]),
    ]
    return report_page(f"Grades for {project.sheet.name}", [opening, *verdict(grading)], sections)


def _to_review(grading: Grading) -> list[Part]:
    review = ["Item", "Given", "Predicted", "Predicted range", "Reason"]
    labels = ["Item", "Given", "Predicted", "Chance of the given grade"]
    votes = ["Where", "Winner", "Loser", "Rater", "Winner's score is lower by"]
    return [
        as_table(
            "Items to review",
            Rows(review, diagnostics.review_rows(grading)),
            f"{HELD_OUT} The model gives its range a probability of at least 90%.",
            output("table"),
        ),
        as_table(
            "Labels that most disagree with the model",
            Rows(labels, diagnostics.surprising_label_rows(grading)),
            HELD_OUT,
            form=".0%",
        ),
        as_table(
            "Votes that most disagree with the model",
            Rows(votes, diagnostics.surprising_vote_rows(grading)),
        ),
    ]


def _shares(shares: Rows, legend: Legend) -> list[Part]:
    by, names = shares.header[0], [row[0] or "(blank)" for row in shares.rows]
    # After the name and two counts come the mean and the shares, each followed by its interval.
    means = [Interval(name, *row[3:6]) for name, row in zip(names, shares.rows, strict=True)]
    stacks = [(name, row[6::3]) for name, row in zip(names, shares.rows, strict=True)]
    rest = f" These are the {MAX_CHART_ROWS} highest, and the table has all." * bool(
        names[MAX_CHART_ROWS:]
    )
    columns = [
        column(by, names),
        column("Items", shares.column("items")),
        column("Labels", shares.column("labels")),
        with_intervals("Mean", shares, "mean", "z.2f"),
        *(
            with_intervals(grade, shares, name, ".0%")
            for (grade, _), name in zip(legend, shares.header[6::3], strict=True)
        ),
    ]
    return [
        IntervalChart(
            means[:MAX_CHART_ROWS], f"The mean grade by {by}, with any 95% interval.{rest}"
        ),
        ShareChart(stacks[:MAX_CHART_ROWS], legend, f"Each grade's share, by {by}.{rest}"),
        table_of(f"Grades by {by}", columns, SHARES),
    ]


def _boundaries(grading: Grading, legend: Legend) -> list[Part]:
    cuts = grading.boundary_rows
    ends = zip(cuts.column("low"), cuts.column("high"), strict=True)
    columns = [
        column("Lower grade", cuts.column("lower_grade")),
        column("Upper grade", cuts.column("upper_grade")),
        column("Score", cuts.column("score")),
        column("95% interval", [span(*each) for each in ends]),
        column("Nearest item below", cuts.column("item_below")),
        column("Nearest item above", cuts.column("item_above")),
    ]
    caption = (
        "The scores of all items by their grade, and below them those of the labelled items, which "
        "were part of the fit. A dashed line is a boundary, and its grey band is its 95% interval."
    )
    note = (
        "At a boundary, the grades up to the lower one are as likely as those from the upper one."
    )
    return [
        Drawing(figures.scores(grading, legend), caption, legend),
        table_of("Boundaries between the grades", columns, note),
    ]


def _accuracy(grading: Grading) -> list[Part]:
    errors = [
        [name, mae, span(low, high), f"{mze:.0%}"]
        for name, (mae, low, high, mze) in grading.estimates.items()
    ]
    counts = diagnostics.confusion_rows(grading)
    confusion = Table(
        "Confusion matrix",
        ["Given", *grading.project.grades.scale],
        counts,
        f"The number of labels that got each predicted grade. {HELD_OUT}",
        [(at, at + 1) for at in range(len(counts))],
    )
    return [
        as_table(
            estimates_title(grading),
            Rows(["", "MAE", "95% interval", "Wrong"], errors),
            "Each fold is tuned without its held-out labels. A compared item keeps its votes, and "
            "a new one has none. The first row weighs the two as they occur among ungraded items.",
        ),
        PageTable.of(confusion),
        as_table(
            "Features that matter",
            Rows(["Column", "Effect", "More of it means a grade that is"], influence_rows(grading)),
            "The effect is how many grades the expected grade moves when the column is shuffled.",
        ),
    ]
