"""The pages of `ordcore grade`, `ordcore rank` and `ordcore budget`."""

from typing import NamedTuple

import numpy as np

from ordcore.grading.advice.budget import Advice, Curves, Surfaces, curves_rows
from ordcore.grading.grade import diagnostics
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.influence import influence_rows
from ordcore.grading.project import Project
from ordcore.grading.rank.board import Board
from ordcore.grading.rank.rank import Ranking
from ordcore.grading.rank.reading import VotedItems
from ordcore.grading.rows import Rows
from ordcore.pipeline.summary import Table
from ordcore.report.figures.canvas import COLOURS, image_bytes, theme
from ordcore.report.grading import figures
from ordcore.report.grading.grades import estimates_title, verdict
from ordcore.report.grading.inputs import describe, describe_voted_items
from ordcore.report.grading.ranks import describe_ranking
from ordcore.report.grading.row_tables import BOUNDARIES, as_table, people_tables, share_tables
from ordcore.report.html import render

MAX_BOARDS_DRAWN = 20
EFFECTS = (
    "In logits, with 95% intervals from low to high. A control's is for one unit more than the "
    "opponent has. A proxy's is the slope of the scores on its own."
)


class Picture(NamedTuple):
    png: bytes
    caption: str
    # Whether it can be read at a phone's width. The others scroll.
    may_shrink: bool = False


@theme()
def grading_page(grading: Grading) -> bytes:
    project, n_labels = grading.project, len(grading.project.labelled)
    opening = (
        f"{grading.method} graded {len(project.ids) - n_labels:,} items from {n_labels:,} labels."
    )
    if error := grading.estimates.get(grading.method):
        opening += (
            f" Expect it to be off by {error.mae:.2f} grades on average (95% interval: "
            f"{error.low:.2f} to {error.high:.2f})."
        )
    confusion = diagnostics.confusion_rows(grading)
    tables = [
        Table(
            estimates_title(grading),
            ["", "MAE", "From", "To", "Share wrong"],
            [[name, *error] for name, error in grading.estimates.items()],
            "Each fold is tuned without its held-out labels. A compared item keeps its votes, and "
            "a new one has none. The first row weighs the two as they occur among ungraded items.",
        ),
        Table(
            "Confusion matrix",
            ["Given \\ predicted", *project.grades.scale],
            confusion,
            "Of the held-out labels.",
            [(at, at + 1) for at in range(len(confusion))],
        ),
        Table(
            "Features that matter",
            ["Column", "Effect", "More of it means a grade that is"],
            influence_rows(grading),
            "The effect is how many grades the expected grade moves when the column is shuffled.",
        ),
        Table(
            "Labels that most disagree with the model",
            ["Item", "Given", "Predicted", "Probability of the given grade"],
            diagnostics.surprising_label_rows(grading),
            "Each is judged by a model that did not see it.",
        ),
    ]
    if project.vote_files:
        header = ["Where", "Winner", "Loser", "Rater", "Winner's score is lower by"]
        tables.append(
            Table(
                "Votes that most disagree with the model",
                header,
                diagnostics.surprising_vote_rows(grading),
            )
        )
    tables.append(as_table("Boundaries between the grades", grading.boundary_rows, BOUNDARIES))
    caption = "Scores and thresholds. The labelled items here were part of the fit."
    review = Rows(["Item", "Given", "Model", "Range", "Reason"], diagnostics.review_rows(grading))
    parts: list[Table | Picture] = [
        as_table(
            "Items to review", review, "The output marks them all, in its column 'review'.", 30
        ),
        *share_tables(grading.share_rows),
        _ranking_of_grades(grading),
        tables[0],
        *people_tables(grading.rater_rows, grading.grader_rows),
        Picture(image_bytes(figures.scores(grading)), caption),
        *tables[1:],
    ]
    return render(
        "grading.html",
        title=f"Grades for {project.sheet.name}",
        findings=[opening, *verdict(grading)],
        parts=[part for part in parts if isinstance(part, Picture) or part.rows],
        read=describe(project, grading.method),
    )


def _ranking_of_grades(grading: Grading) -> Picture:
    project, found = grading.project, grading.assessment
    order = np.argsort(-found.score, kind="stable")
    names, grades = [project.ids[row] for row in order], grading.rows.column("grade")
    kinds, legend = [grades[row] for row in order], project.grades.scale[::-1]
    figure = figures.ranking(names, found.score[order], found.error[order], kinds, legend)
    intervals = "" if np.isnan(found.error).all() else ", with its 95% interval"
    caption = f"The ranking: each item's score{intervals}, and its grade."
    return Picture(image_bytes(figure), caption, may_shrink=True)


@theme()
def ranking_page(ranking: Ranking) -> bytes:
    voted = ranking.voted
    note = "An item's rank is between rank_low and rank_high with a probability of 95%."
    effects = as_table("Effects", ranking.effect_rows, EFFECTS)
    return render(
        "grading.html",
        title=f"Ranks from {', '.join(dict.fromkeys(file.name for file in voted.files))}",
        findings=describe_ranking(ranking),
        parts=[
            *(_picture_of(board, voted) for board in ranking.boards[:MAX_BOARDS_DRAWN]),
            *([effects] if effects.rows else []),
            *people_tables(ranking.rater_rows, None),
            as_table("The ranking", ranking.rows, note, 1000),
        ],
        read=describe_voted_items(voted),
    )


def _picture_of(board: Board, voted: VotedItems) -> Picture:
    order, model = board.order, board.model
    names = [voted.items.ids[row] for row in model.merged.rows[order]]
    # Colours recur, so that very many groups are still drawn at once.
    n_groups, n_colours = model.component.max() + 1, len(COLOURS) + 1
    legend = [f"group {at + 1}" for at in range(min(n_groups, n_colours))]
    kinds = [legend[each % n_colours] for each in model.component[order]]
    figure = figures.ranking(names, model.scores[order], board.errors[order], kinds, legend)
    caption = "" if board.value is None else f"Where {voted.by} is {board.value}. "
    caption += "Each item's score, in logits of winning, with its 95% interval."
    caption += " Groups that never meet cannot be compared." * bool(n_groups > 1)
    return Picture(image_bytes(figure), caption, may_shrink=True)


@theme()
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
    note = "Intervals are 95% where measured, and 80% where extrapolated."
    return render(
        "grading.html",
        title=f"What to buy next for {project.sheet.name}",
        findings=answer,
        parts=[
            Picture(image_bytes(figures.learning_curves(curves, surfaces, advice)), caption),
            as_table("Learning curves", curves_rows(project, curves, advice), note),
        ],
        read=describe(project, method),
    )
