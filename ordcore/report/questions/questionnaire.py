"""The questions of one round as each rater gets them: the rows to fill in, and what is shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ordcore.core.files import value_hash
from ordcore.grading.advice.sharing import Question
from ordcore.grading.project import Project
from ordcore.grading.rows import Rows
from ordcore.inputs.votes.question_sheets import (
    BEFORE_SITTING,
    FORMAT,
    HEADER,
    RATER,
    ROUND,
    VERSION,
    group_header,
)

# In characters. A workbook can show few more beside a cell.
MAX_QUESTION = 200


@dataclass
class Questionnaire:
    project: Project
    # For each rater, the items to label and then the pairs.
    shares: list[list[Question]]
    # What the user wants raters to be asked of a pair.
    stated_question: str | None = None

    @property
    def pair_question(self) -> str:
        """A vote is read as "has the higher grade", and on a scale of severity that is worse."""
        if self.stated_question:
            return self.stated_question
        if not self.scale:
            return "Which is better?"
        return f"Which gets the higher grade, from {self.scale[0]} up to {self.scale[-1]}?"

    @property
    def questions(self) -> list[Question]:
        return [question for share in self.shares for question in share]

    @property
    def is_shared(self) -> bool:
        return len(self.shares) > 1

    @property
    def has_labels(self) -> bool:
        return any(len(question) == 1 for question in self.questions)

    @property
    def scale(self) -> list[str]:
        """Empty if it is not known."""
        return self.project.grades.scale if self.project.grades.size > 1 else []

    @property
    def shows_only_ids(self) -> bool:
        return not (self.project.roles.texts or self.project.pictures)

    @cached_property
    def round(self) -> str:
        """A name for these questions. Its first letter keeps it text in a spreadsheet."""
        named = [[self.project.ids[item] for item in question] for question in self.questions]
        return "r" + value_hash(named)[:10]

    @property
    def header(self) -> list[str]:
        group = self.project.items.group_column
        return [*HEADER, *([] if group is None else [group_header(group)])]

    def texts(self, item: int) -> list[str]:
        """What stands for the item in words. An id may sway a rater, so it is the last resort."""
        if self.shows_only_ids:
            return [self.project.items.written_ids[item]]
        columns = self.project.sheet.columns
        return [columns[name][item] or "(no text)" for name in self.project.roles.texts]

    def rows(self, rater: int | None = None, has_version: bool = False) -> Rows:
        """The sheet of one rater, or of all. One that is shared always has a version."""
        items, header, rows = self.project.items, self.header, []
        # A sheet cannot tell who fills it in, so its sitting is named after what it asks.
        round = self.round + BEFORE_SITTING + value_hash(self.pair_question)[:6]
        for at in range(len(self.shares)) if rater is None else [rater]:
            marks: dict[str, Any] = {RATER: f"rater {at + 1}"} if self.is_shared else {}
            marks |= {ROUND: round, VERSION: FORMAT} if marks or has_version else {}
            header = [*self.header, *marks]
            for question in self.shares[at]:
                names = [items.written_ids[item] for item in question]
                cells = ["label", *names, None] if len(names) == 1 else ["compare", *names]
                groups = [] if items.group_column is None else [items.written_groups[question[0]]]
                rows.append([*cells, None, None, *groups, *marks.values()])
        return Rows(header, rows)
