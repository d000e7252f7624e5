"""Where each cut between two grades lies on the scale of the scores."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.randomness import stream
from ordcore.grading.grade.calibration import draw_links
from ordcore.grading.grade.learner import HeldOut
from ordcore.grading.grade.sample import Sample
from ordcore.grading.grade.table import as_cells
from ordcore.grading.project import Project
from ordcore.grading.rows import Rows

HEADER = ["lower_grade", "upper_grade", "score", "low", "high", "item_below", "item_above"]


def boundary_table(
    project: Project, scores: Floats, cuts: Floats | None, held_out: HeldOut, sample: Sample
) -> Rows:
    """At a cut, the grades above and those below are equally likely. `cuts` are the model's own."""
    scale, centre, spread = as_cells(project.grades.scale), scores.mean(), scores.std() or 1.0
    rows, given = (held_out.score[:, None] - centre) / spread, project.position[project.labelled]
    slopes, drawn = draw_links(rows, given, sample, len(scale), [np.empty(0)], stream("cuts"))
    # If the grades may not rise with the score at all, a cut could be anywhere.
    drawn = centre + spread * drawn / slopes.clip(min=1e-9)
    low, middle, high = np.quantile(drawn, [0.025, 0.5, 0.975], axis=0)
    cuts = middle if cuts is None else np.where(np.isfinite(cuts), cuts, middle)
    # The model's own cut is not the middle of the draws, so it gets as much room on either side.
    ends = np.array([low, high]) + np.sort([0 * cuts, cuts - middle], axis=0)
    if not sample.can_promise or (slopes <= 0).mean() > 0.025:
        ends[:] = np.nan
    order = np.lexsort([np.array(project.ids), scores])
    ids, above = (
        [None, *(project.ids[row] for row in order), None],
        scores[order].searchsorted(cuts),
    )
    nearest = ([ids[at + step] for at in above] for step in (0, 1))
    return Rows.of_columns(HEADER, [scale[:-1], scale[1:], cuts, *ends, *nearest])
