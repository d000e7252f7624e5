"""A user's items, labels and votes, read and encoded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_values
from ordcore.data.votes import Comparisons
from ordcore.features.encoding import Encoding
from ordcore.inputs.items import Roster
from ordcore.inputs.pictures import Picture
from ordcore.inputs.votes.all_files import Votes
from ordcore.inputs.votes.one_file import VoteFile

if TYPE_CHECKING:
    from ordcore.grading.grade.graders import Panel


@dataclass
class Project:
    name: str
    form: str
    label_columns: list[str]
    id_column: str | None
    roster: Roster
    grades: list[str]
    # -1 for an unlabelled item. With several graders, their consensus.
    position: Ints
    encoding: Encoding
    # It may have no columns.
    X: Floats
    blanks: dict[str, int]
    notes: list[str]
    privileged: Floats | None = None
    privileged_columns: list[str] = field(default_factory=list)
    vote_files: list[VoteFile] = field(default_factory=list)
    panel: "Panel | None" = None
    feature_blocks: Ints | None = None
    # What a rater is shown: the cells of each column of text, and each item's picture.
    texts: dict[str, list[str]] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return self.roster.ids

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.position >= 0)

    @property
    def has_two_grades(self) -> bool:
        return len(np.unique(self.position[self.labelled])) > 1

    @cached_property
    def is_compared(self) -> NDArray[np.bool_]:
        is_named = np.zeros(len(self.ids), bool)
        for file in self.vote_files:
            is_named[file.first] = is_named[file.second] = True
        return is_named

    @cached_property
    def group(self) -> Ints:
        """A number for each item. Without groups, all have 0."""
        if not self.roster.groups:
            return np.zeros(len(self.ids), np.int64)
        return np.unique(self.roster.groups, return_inverse=True)[1]

    @cached_property
    def feature_pattern(self) -> Ints:
        """A number for each item, which items with equal features share."""
        return distinct_values([row.tobytes() for row in self.X + 0.0]).codes  # No -0.0.

    @cached_property
    def joined_votes(self) -> Votes | None:
        return Votes.join(self.vote_files)

    def in_fixed_order(self, rows: Ints) -> Ints:
        """Sorted by grade, features and id, so that the file's order does not matter."""
        ids = np.array([self.ids[row] for row in rows])
        return rows[np.lexsort([ids, *self.X[rows].T, self.position[rows]])]

    @cached_property
    def votes(self) -> Comparisons | None:
        votes = self.joined_votes
        return None if votes is None else votes.as_comparisons(self.X, self.ids)

    def asked_pairs(self) -> Ints:
        """A row for each vote."""
        votes = self.joined_votes
        return np.empty((0, 2), np.int64) if votes is None else np.column_stack(votes[:2])
