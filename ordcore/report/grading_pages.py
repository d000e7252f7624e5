"""The pages of `ordcore grade` and `ordcore budget`."""

from ordcore.grading import diagnostics
from ordcore.grading.budget import Advice, Curves, Surfaces
from ordcore.grading.description import describe
from ordcore.grading.grade import Grading
from ordcore.grading.project import Project
from ordcore.models.registry import USE_NO_FEATURES
from ordcore.pipeline.summary import Table
from ordcore.report.figures import grading as grading_figures
from ordcore.report.figures.canvas import image_bytes
from ordcore.report.html import render


def grading_page(grading: Grading) -> bytes:
    project, error = grading.project, grading.estimates[grading.method]
    opening = (
        f"{grading.method} graded {len(project.ids) - len(project.labelled):,} items from "
        f"{len(project.labelled):,} labels. Expect it to be off by {error.mae:.2f} grades on "
        f"average (95% interval: {error.low:.2f} to {error.high:.2f})."
    )
    confusion = diagnostics.confusion_rows(grading)
    tables = [
        Table(
            diagnostics.estimates_title(grading),
            ["", "MAE", "From", "To", "Share wrong"],
            [[name, *error] for name, error in grading.estimates.items()],
            "Each fold is tuned without its held-out labels. A compared item keeps its votes, and "
            "a new one has none. The first row weighs the two as they occur among ungraded items.",
        ),
        Table(
            "Confusion matrix",
            ["Given \\ predicted", *project.grades],
            confusion,
            "Of the held-out labels.",
            [(at, at + 1) for at in range(len(confusion))],
        ),
        Table(
            "Features that matter",
            ["Column", "Effect", "More of it means a grade that is"],
            diagnostics.influence_rows(grading),
            "The effect is how many grades the expected grade moves when the column is shuffled.",
        ),
        Table(
            "Labels that most disagree with the model",
            ["Item", "Given", "Predicted", "Probability of the given grade"],
            diagnostics.doubtful_label_rows(grading),
            "Each is judged by a model that did not see it.",
        ),
    ]
    if project.vote_files:
        header = ["Where", "Winner", "Loser", "Rater", "Winner's score is lower by"]
        tables.append(
            Table(
                "Votes that most disagree with the model",
                header,
                diagnostics.doubtful_vote_rows(grading),
            )
        )
    if hasattr(grading.model, "thresholds_"):
        cuts = zip(project.grades, project.grades[1:], grading.model.thresholds_, strict=False)
        tables.append(
            Table(
                "Thresholds on the score",
                ["Below", "Above", "Threshold"],
                [list(cut) for cut in cuts],
            )
        )
    caption = "Scores and thresholds. The labelled items here were part of the fit."
    return render(
        "grading.html",
        title=f"Grades for {project.name}",
        findings=[opening, *diagnostics.verdict(grading)],
        picture=image_bytes(grading_figures.scores(grading)),
        caption=caption,
        tables=[table for table in tables if table.rows or grading.method not in USE_NO_FEATURES],
        read=describe(project, grading.method),
    )


def curves_table(project: Project, curves: Curves, advice: Advice) -> Table:
    votes = project.votes()
    assert votes is not None
    rows = [
        ["measured", round(labels), round(n_votes), errors.mean(), *ends]
        for labels, n_votes, errors, ends in zip(
            curves.labels, curves.votes, curves.errors, curves.intervals(), strict=True
        )
    ]
    for at in sorted(
        {
            *range(0, len(advice.labels), len(advice.labels) // 10 + 1),
            advice.best,
            len(advice.labels) - 1,
        }
    ):
        totals = (
            len(project.labelled) + advice.labels[at],
            round(votes.weight.sum() + advice.votes[at]),
        )
        kind = "extrapolated, advised" if at == advice.best else "extrapolated"
        rows.append([kind, *totals, advice.errors[:, at].mean(), *advice.interval(at)])
    note = "Intervals are 95% where measured, and 80% where extrapolated."
    return Table(
        "Learning curves", ["kind", "labels", "comparisons", "mae", "low", "high"], rows, note
    )


def budget_page(
    project: Project,
    method: str,
    curves: Curves,
    surfaces: Surfaces,
    advice: Advice,
    answer: list[str],
) -> bytes:
    caption = (
        "Points are measured by cross-validation. Lines are fitted, and dashed where extrapolated."
    )
    return render(
        "grading.html",
        title=f"What to buy next for {project.name}",
        findings=answer,
        caption=caption,
        picture=image_bytes(grading_figures.learning_curves(curves, surfaces, advice)),
        tables=[curves_table(project, curves, advice)],
        read=describe(project, method),
    )
